"""Runs one program's help, kept apart from the user's work, and caches what it lists."""

from __future__ import annotations

import os
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from skillward.atomic import locked
from skillward.services import threads
from skillward.services.process import run, start_module
from skillward.services.programs import Question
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


def answer(question: Question) -> Sequence[str]:
    """Probe, unless another process does so first. A cache that cannot be written is no error."""
    with ExitStack() as stack:
        with suppress(OSError):
            lock = Path(f"{question.cache.file(question.key)}.lock")
            lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(locked(lock, TIMEOUT + 5))
        if (listed := question.recall()) is None:
            question.remember(listed := _probe(question))
        return listed or ()


def answer_within(question: Question, seconds: float) -> Sequence[str] | None:
    """Probe in a process that needs nobody to wait for it, and give it this long."""
    worker = _workers.get(question)
    if worker is None or not worker.is_alive():
        if sum(other.is_alive() for other in list(_workers.values())) >= MAX_WORKERS:
            return None
        try:
            process = start_module(__name__, question.path, question.identity, *question.command)
        except OSError:
            return None
        worker = _workers[question] = threads.start("probe", process.wait)
    worker.join(max(0.0, seconds))
    return question.recall()


def _probe(question: Question) -> list[str] | None:
    recipe, words = recipe_for(question.command[0]), question.command[1:]
    try:
        with tempfile.TemporaryDirectory(prefix="skillward-", ignore_cleanup_errors=True) as folder:
            inherited = {k: v for k, v in os.environ.items() if k.startswith(_INHERITED)}
            own = {name: value.replace("{}", folder) for name, value in recipe.variables.items()}
            environment = inherited | _PLAIN | _QUIET | own
            arguments = [question.path, *words, *(recipe.asks_below if words else recipe.asks)]
            status, text, _ = run(
                arguments, TIMEOUT, cwd=folder, env=environment, max_output=MAX_OUTPUT
            )
    except OSError:
        return None
    return recipe.read(text, words) if status in recipe.statuses else None


if __name__ == "__main__":
    answer(Question(sys.argv[1], tuple(sys.argv[3:]), sys.argv[2]))
