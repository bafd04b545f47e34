"""curator-evolver's flags for what Skillward spells otherwise, or always does."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from skillward.commands.interface import option, options


class _Format(Action):
    def __call__(self, _: ArgumentParser, args: Namespace, value: Any, flag: Any = None) -> None:
        args.json = value == "json"


output_format = option("--format", action=_Format, choices=("json", "markdown", "text"))
always_json = options(lambda parser: parser.set_defaults(json=True))
skills_dir = option(
    "--skills-dir", dest="skills", action="append", default=[], metavar="DIR", help="as --skills"
)
staged = option("--staged-verify", action="store_true", help="always on")


def add_ordering(parser: ArgumentParser, *both: str) -> None:
    """The last one given counts."""
    for names, mode, means in (
        (["--semantic-candidates"], "embedding", "embeddings"),
        (["--rerank-candidates", *both], "hybrid", "embeddings and words"),
    ):
        shown = f"take first the skills nearest to the new lessons, by {means}"
        parser.add_argument(*names, dest="ranking", action="store_const", const=mode, help=shown)
