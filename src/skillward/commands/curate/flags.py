"""Flags that several of the curator's verbs share."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable
from pathlib import Path

from skillward.commands.interface import Call, Run, options
from skillward.curation.applying import Commands
from skillward.curation.policy import Policy
from skillward.errors import UsageError


def number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
            raise ArgumentTypeError(f"must be a whole number from {least} to {most:,}")
        return int(text)

    return read


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def add_days(parser: ArgumentParser, default: int, meaning: str = "how far back to look") -> None:
    shown = f"{meaning} (default: %(default)s)"
    parser.add_argument("--days", type=number(1, 3650), default=default, metavar="N", help=shown)


def days(default: int) -> Callable[[Run], Run]:
    return options(lambda parser: add_days(parser, default))


def add_sessions(parser: ArgumentParser) -> None:
    add_days(parser, 30)
    parser.add_argument(
        "--sessions-dir", type=path, metavar="DIR", help="where Hermes's session_*.json files are"
    )


def add_commands(parser: ArgumentParser) -> None:
    for flag, meaning in (("pre-verify", "a quick check"), ("verify", "the full check")):
        shown = f"{meaning}, run in a shell on a copy of the changed skill"
        parser.add_argument(f"--{flag}-command", metavar="COMMAND", help=shown)
    parser.add_argument("--verify-cwd", type=path, metavar="DIR", help="where those run")


def commands(call: Call) -> Commands:
    args = call.args
    if call.in_chat and (args.pre_verify_command or args.verify_command):
        raise UsageError("Verify commands can be given only in the terminal.")
    if args.verify_cwd and not args.verify_cwd.is_dir():
        raise UsageError(f"{args.verify_cwd} is not a folder.")
    return Commands(args.pre_verify_command, args.verify_command, args.verify_cwd)


def add_policy(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--protect-core-skills",
        action=BooleanOptionalAction,
        default=True,
        help="leave alone skills that steer the agent, such as hermes-* (default: yes)",
    )
    for flag, meaning in (
        ("allow", "write lessons only to skills"),
        ("block", "write none to skills"),
    ):
        parser.add_argument(
            f"--{flag}-auto-apply-skill",
            action="append",
            default=[],
            metavar="GLOB",
            help=f"{meaning} whose name matches (repeatable)",
        )


def policy(args: Namespace) -> Policy:
    return Policy(
        args.protect_core_skills, args.allow_auto_apply_skill, args.block_auto_apply_skill
    )
