"""The terminal as a host: arguments in, text and an exit code out."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from skillward.commands.dispatch import Surface, dispatch
from skillward.commands.interface import Table
from skillward.commands.table import GROUPS
from skillward.health import ON_WINDOWS

if TYPE_CHECKING:
    from skillward.library import Library

_INTERRUPTED = 130


def run(
    argv: Sequence[str],
    program: str = "skillward",
    library: Library | None = None,
    table: Table = GROUPS,
) -> int:
    if sys.platform == "win32":
        print(ON_WINDOWS, file=sys.stderr)
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    color = sys.stdout.isatty() and not plain
    try:
        output = dispatch(argv, Surface(program, library, False, color, sys.stderr.isatty()), table)
    except KeyboardInterrupt:
        return _INTERRUPTED
    _write(sys.stdout, output.stdout)
    _write(sys.stderr, output.stderr)
    return output.exit_code


def _write(stream: TextIO, text: str) -> None:
    if not text:  # the MCP server has closed its output by now
        return
    try:
        stream.write(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding))
        stream.flush()
    except BrokenPipeError:  # `| head` has seen enough; keep Python's exit from flushing again
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
