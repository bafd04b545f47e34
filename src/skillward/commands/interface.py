"""What a verb is.

A verb is a function `(call) -> Reply`, with an `@option` for each of its own arguments.
It prints nothing, so the same code serves the terminal, `hermes skillward` and `/skillward`.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from operator import length_hint
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from skillward.profile import Profile

if TYPE_CHECKING:
    from skillward.library import Library

T = TypeVar("T")
Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]


class Styled(NamedTuple):
    text: str
    style: Style


Line = str | Styled | list[str | Styled]
"""One line of output. Control characters in it, line breaks included, are shown as text."""


@dataclass(frozen=True)
class Verb:
    """A command: its name, its function, and where it is offered."""

    name: str
    summary: str
    function: str = ""
    """`module:function`. The module is in `skillward.commands`, unless it is named in full."""
    in_chat: bool = True
    """Whether it is also a slash command."""
    table: str = ""
    """Instead of `function`: a module whose `GROUPS` are the verbs that may follow this one."""
    default: bool = False
    """Whether it is what a command line with no verb runs."""
    common: bool = False
    """Whether `--help` lists it without `--all`."""
    personal: bool | str = False
    """Whether it is refused in an agent's shell; or the flag with which it is."""

    def load_table(self) -> Table:
        groups: Table = import_module(self.table).GROUPS
        return groups


Table = Mapping[str, Sequence[Verb]]


def verbs_of(table: Table) -> dict[str, Verb]:
    return {verb.name: verb for group in table.values() for verb in group}


@dataclass(frozen=True)
class Reply:
    """What a verb has to say, as data and as text."""

    data: Any
    """What `--json` prints. Dataclasses and paths are converted."""
    lines: Callable[[], Iterable[Line]]
    """What is printed otherwise."""
    exit_code: int = 0
    json_lines: bool = False
    """Print `data`, a sequence, as one JSON value a line."""


@dataclass
class Call:
    """One run of a verb: its arguments, and the library that it works on."""

    args: Namespace
    profile: Profile
    host_library: Library | None = None
    """Set when the verb runs inside a host."""
    in_chat: bool = False
    show_progress: bool = False
    table: Table = field(default_factory=dict)
    """The verbs that this one was chosen from."""

    @cached_property
    def library(self) -> Library:
        """The folders given with `--skills`, or else the host's."""
        from skillward.library import Library

        if self.host_library and not self.args.skills:
            return self.host_library
        return Library.open(self.args.skills, self.profile)

    def progress(
        self, items: Iterable[T], label: str, long_from: int = 200, total: int = 0
    ) -> Iterable[T]:
        """Iterate, with a progress bar where a person is watching and the work is long.

        `total` is for items that have no length.
        """
        total = total or length_hint(items)
        if not self.show_progress or total < long_from:
            return items
        from rich.console import Console
        from rich.progress import track

        return track(items, label, total, console=Console(stderr=True), transient=True)


Run = Callable[[Call], Reply]


def options(declare: Callable[[ArgumentParser], object]) -> Callable[[Run], Run]:
    """Give a verb the arguments that `declare` adds: those that verbs share, or a group."""

    def decorate(run: Run) -> Run:
        vars(run).setdefault("declarations", []).insert(0, declare)
        return run

    return decorate


def option(*names: str, **how: Any) -> Callable[[Run], Run]:
    """Give a verb one argument, as `add_argument` would."""
    return options(lambda parser: parser.add_argument(*names, **how))
