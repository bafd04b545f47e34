"""Runs other programs: one with a limit on time and output, or a module of ours left to itself."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

MAX_OUTPUT = 16 << 20
_TICK = 0.1


class Finished(NamedTuple):
    status: int | None
    """None if it was stopped, for its time or for the size of its output."""
    output: str
    errors: str
    """Its standard error, where that was asked for apart from `output`."""


def run(
    words: Sequence[str | Path],
    seconds: float,
    *,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    errors_apart: bool = False,
    max_output: int = MAX_OUTPUT,
) -> Finished:
    """Raises `OSError` if it cannot be started. One that is stopped takes its children with it."""
    with ExitStack() as stack:
        # Files, because a pipe stays open for as long as any child of the program lives.
        given, output, errors = (stack.enter_context(TemporaryFile()) for _ in range(3))
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        process = subprocess.Popen(
            words,
            cwd=cwd,
            env=env,
            stdin=given,
            stdout=output,
            stderr=errors if errors_apart else output,
            start_new_session=True,
        )
        deadline = time.monotonic() + seconds
        try:
            while process.returncode is None and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_TICK)
                if max(os.fstat(file.fileno()).st_size for file in (output, errors)) > max_output:
                    return Finished(None, _text(output, max_output), _text(errors, max_output))
            return Finished(
                process.returncode, _text(output, max_output), _text(errors, max_output)
            )
        finally:
            if process.poll() is None:
                _kill(process)


def start_module(module: str, *words: str) -> subprocess.Popen[bytes]:
    """Start `python -m module`, silent, in a process that may outlive this one.

    It gets this process's import path, since a host's own Python may not have our packages.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *words],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def own_command() -> list[str] | None:
    """The words that run Skillward from a hook or a timer, which may have another PATH.

    None if only the host can load it: a Hermes that manages its own environment puts the plugin
    and its dependencies on the import path as it starts.
    """
    import shutil
    import sysconfig

    if (script := Path(sysconfig.get_path("scripts"), "skillward")).is_file():
        return [str(script)]
    # Without -P, a `json.py` in the user's project would be imported.
    if run([sys.executable, "-E", "-P", "-c", "import skillward.library"], 60).status == 0:
        return [sys.executable, "-P", "-m", "skillward"]
    return [os.path.abspath(found)] if (found := shutil.which("skillward")) else None


def _kill(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _text(file: IO[bytes], limit: int) -> str:
    file.seek(0)
    return file.read(limit).decode(errors="replace")
