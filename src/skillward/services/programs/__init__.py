"""What is installed on this machine, and which subcommands it has: from PATH and cached help."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from skillward.cache import Cache, machine_folder, stamp
from skillward.services.programs.recipes import RECIPES, Recipe, recipe_for

PATIENCE = 0.3
"""With `wait=False`, the seconds that one instance spends on all uncached probes together."""

_SUBCOMMAND = re.compile(r"[a-z][a-z0-9-]*")
_FORMAT = 4  # raise it when help is read differently
_KEEP_SECONDS = 7 * 24 * 3600  # a version manager's shim stays when the program behind it changes
_FAILURE_SECONDS = 3600  # a failure may be the fault of a busy machine


class Question(NamedTuple):
    """What the program at `path` lists under `command`. Every profile shares the answers."""

    path: str
    command: tuple[str, ...]
    identity: str
    """The state of the binary, and of whatever else its help depends on."""

    @property
    def cache(self) -> Cache:
        return Cache(f"{machine_folder()}/programs", "help", 2000)

    @property
    def key(self) -> tuple[str, ...]:
        return self.path, *self.command

    def recall(self) -> Sequence[str] | None:
        """Empty where there is no complete list, and None if that is not known yet."""
        listed: Sequence[str] | None = self.cache.get(
            self.key, (_FORMAT, self.identity), _KEEP_SECONDS
        )
        if listed is None:
            listed = self.cache.get(self.key, (_FORMAT, self.identity, "failed"), _FAILURE_SECONDS)
        return listed

    def remember(self, listed: Sequence[str] | None) -> None:
        """None is for a program that failed to print its help."""
        version = (_FORMAT, self.identity, "failed") if listed is None else (_FORMAT, self.identity)
        self.cache.put(self.key, tuple(listed or ()), version)


class Programs:
    """An instance remembers its answers, so make one for each run.

    Only well-known programs and `extra_allowed` are ever run, and only to print their help. What
    they print is cached for the machine, failures included.

    By default a question waits for its probe. With `wait=False` the probe runs in a process of its
    own, which outlives the caller and fills the cache. The instance waits `PATIENCE` seconds for
    all such probes together and then answers None, so a later instance may know more. The first
    level of `hermes`, whose help takes seconds, is meanwhile read from its source.
    """

    def __init__(self, extra_allowed: Iterable[str] = (), *, wait: bool = True) -> None:
        self._allowed = {*RECIPES, *extra_allowed}
        self._wait = wait
        self._patience = PATIENCE
        self.waits_within: str | None = None
        """With `wait=False`: if set, patience is spent only on programs that this text names."""
        self._paths: dict[str, str | None] = {}
        self._subcommands: dict[tuple[str, ...], tuple[str, ...] | None] = {}
        self._listed: dict[tuple[str, ...], Sequence[str] | None] = {}

    def installed(self, program: str) -> bool:
        return self._path(program) is not None

    def identity(self, program: str) -> str | None:
        """Text that changes when the binary does; None if it is not installed. Runs nothing."""
        path = self._path(program)
        return f"{os.path.realpath(path)}:{stamp(path)}" if path else None

    def subcommands(self, *command: str) -> Sequence[str] | None:
        """Every word that may follow `command`, such as `("hermes", "cron")`; None if not sure."""
        if command not in self._subcommands:
            self._subcommands[command] = self._complete(command)
        return self._subcommands[command]

    def _complete(self, command: tuple[str, ...]) -> tuple[str, ...] | None:
        if not 1 <= len(command) <= 2 or command[0] not in self._allowed:
            return None
        path, recipe = self._path(command[0]), recipe_for(command[0])
        if not path or not (listed := self._list(command, path, recipe)):
            return None
        names = {*listed, *recipe.unlisted(command[1:], listed)}
        if len(command) == 1:
            names.update(recipe.added(path))
            if prefix := recipe.plugin_prefix:
                plugins = (name for name in self._on_path if name.startswith(prefix))
                names.update(recipe.plugin_name(name.removeprefix(prefix)) for name in plugins)
        return tuple(sorted(names))

    def _list(self, command: tuple[str, ...], path: str, recipe: Recipe) -> Sequence[str] | None:
        """What the help of `command` lists."""
        if command not in self._listed:
            words = command[1:]
            may_ask = not words or (
                _SUBCOMMAND.fullmatch(words[0])
                and recipe.may_descend(words[0])
                and words[0] in (self._list(command[:1], path, recipe) or ())
            )
            self._listed[command] = self._ask(command, path, recipe) if may_ask else None
        return self._listed[command]

    def _ask(self, command: tuple[str, ...], path: str, recipe: Recipe) -> Sequence[str] | None:
        state = [self.identity(command[0]), *map(stamp, recipe.watched(path))]
        state += [int(time.time() // 3600)] if recipe.extensible else []
        question = Question(path, command, " ".join(map(str, state)))
        if (listed := question.recall()) is not None:
            return listed
        from skillward.services.programs import probe

        if self._wait:
            return probe.answer(question)
        started = time.monotonic()
        awaited = self.waits_within is None or command[0] in self.waits_within
        listed = probe.answer_within(question, self._patience if awaited else 0)
        self._patience -= time.monotonic() - started
        return recipe.meanwhile(path) if listed is None and len(command) == 1 else listed

    def _path(self, program: str) -> str | None:
        if program not in self._paths:
            candidates = self._on_path.get(program.lower() if os.name == "nt" else program, [])
            if program == "hermes":  # a service is often started without its environment on PATH
                beside = os.path.join(os.path.dirname(sys.executable), program)
                candidates = [*candidates, beside, f"{beside}.exe"]
            self._paths[program] = next(filter(_is_executable, candidates), None)
        return self._paths[program]

    @cached_property
    def _on_path(self) -> dict[str, list[str]]:
        # A relative entry would let the folder that is being checked supply the program.
        folders = filter(os.path.isabs, dict.fromkeys(os.get_exec_path()))
        return _programs_in(tuple((folder, stamp(folder)) for folder in folders))


@lru_cache(maxsize=1)
def _programs_in(folders: tuple[tuple[str, int], ...]) -> dict[str, list[str]]:
    """Listing each folder once is cheaper than looking for each name in all of them."""
    found: dict[str, list[str]] = {}
    suffixes = os.environ.get("PATHEXT", "").lower().split(";") if os.name == "nt" else []
    for folder, _ in folders:
        with suppress(OSError):
            for name in os.listdir(folder):
                key, suffix = os.path.splitext(name.lower()) if suffixes else (name, "")
                if not suffixes or suffix in suffixes:
                    found.setdefault(key, []).append(f"{folder}{os.sep}{name}")
    return found


def _is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
