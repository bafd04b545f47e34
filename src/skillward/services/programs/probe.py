"""Runs one program's help, kept apart from the user's work, and caches what it lists."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from skillward.services.programs import cache
from skillward.services.programs.cache import Answer, Question
from skillward.services.programs.recipes import recipe_for

TIMEOUT = 30.0
MAX_OUTPUT = 1024 * 1024
MAX_WORKERS = 3  # one long skill can ask thirty questions, and each may cost seconds

# Only what a program needs in order to start is passed on: no token, proxy or server address.
_INHERITED = (
    *("PATH", "HOME", "USER", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONUSERBASE", "PYENV_"),
    *("ASDF_", "MISE_", "NVM_", "VOLTA_", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "GH_CONFIG_DIR", "DOCKER_CONFIG", "GIT_EXEC_PATH"),
    *("SYSTEMROOT", "COMSPEC", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES"),
)
_PLAIN = {"LC_ALL": "C", "NO_COLOR": "1", "TERM": "dumb", "COLUMNS": "200", "PAGER": "cat"}
_QUIET = {"PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1", "DO_NOT_TRACK": "1"}

_workers: dict[Question, threading.Thread] = {}


def answer(question: Question) -> Answer:
    """Probe, unless another process does so first. A cache that cannot be written is no error."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):
            question.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(question.file.with_suffix(".lock"), timeout=TIMEOUT + 5))
        if found := cache.read(question):
            return found
        found = _probe(question)
        cache.write(question, found)
        return found


def answer_within(question: Question, seconds: float) -> Answer | None:
    """Probe in a process that needs nobody to wait for it, and give it this long."""
    worker = _workers.get(question)
    if worker is None or not worker.is_alive():
        if sum(other.is_alive() for other in list(_workers.values())) >= MAX_WORKERS:
            return None
        # Installed as a Hermes plugin folder, this package is on no path but the caller's.
        roots = [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH", "")]
        arguments = [question.path, question.identity, *question.command]
        try:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *arguments],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, roots))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            return None
        worker = _workers[question] = threading.Thread(target=process.wait, daemon=True)
        worker.start()
    worker.join(max(0.0, seconds))
    return cache.read(question)


def _probe(question: Question) -> Answer:
    recipe, words = recipe_for(question.command[0]), question.command[1:]
    try:
        with tempfile.TemporaryDirectory(prefix="skillward-", ignore_cleanup_errors=True) as folder:
            inherited = {k: v for k, v in os.environ.items() if k.startswith(_INHERITED)}
            environment = inherited | _PLAIN | _QUIET | recipe.environment(folder)
            status, text = _run([question.path, *recipe.arguments(words)], folder, environment)
    except (OSError, subprocess.TimeoutExpired):
        return Answer(None, failed=True)
    if status not in recipe.statuses or len(text) >= MAX_OUTPUT:
        return Answer(None, failed=True)
    return Answer(tuple(recipe.read(text, words)) or None)


def _run(arguments: list[str], folder: str, environment: dict[str, str]) -> tuple[int, str]:
    # A file, because a pipe stays open for as long as any child of the program lives.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            arguments,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            _wait(process, output.fileno())
        finally:
            if process.returncode is None:
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(0)
        return process.returncode, output.read(MAX_OUTPUT).decode(errors="replace")


def _wait(process: subprocess.Popen[bytes], output: int) -> None:
    """Until the program ends, its time is up, or it has printed more than any help does."""
    step = 0.1
    for _ in range(round(TIMEOUT / step)):
        with suppress(subprocess.TimeoutExpired):
            process.wait(step)
        if process.returncode is not None or os.fstat(output).st_size >= MAX_OUTPUT:
            return
    raise subprocess.TimeoutExpired(process.args, TIMEOUT)


if __name__ == "__main__":
    answer(Question(sys.argv[1], tuple(sys.argv[3:]), sys.argv[2]))
