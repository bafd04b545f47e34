"""curator-evolver's flags for what Skillward spells otherwise, or always does."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from typing import Any

_NEEDLESS = {
    "--staged-verify": "verification is always staged",
    "--no-verify-skills": "the in-process check always runs",
    "--semantic": "skills are ordered by their evidence",
    "--semantic-candidates": "skills are ordered by their evidence",
    "--rerank-candidates": "skills are ordered by their evidence",
}
ORDERING = ("--semantic-candidates", "--rerank-candidates")


class _Format(Action):
    def __call__(self, _: ArgumentParser, args: Namespace, value: Any, flag: Any = None) -> None:
        args.json = value == "json"


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", action=_Format, choices=("json", "markdown", "text"))


def add_skills_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--skills-dir",
        dest="skills",
        action="append",
        default=[],
        metavar="DIR",
        help="as --skills",
    )


def add_needless(parser: ArgumentParser, *flags: str) -> None:
    """They are accepted, so that existing scripts and timers go on working."""
    for flag in flags:
        parser.add_argument(flag, action="store_true", help=f"no effect: {_NEEDLESS[flag]}")
