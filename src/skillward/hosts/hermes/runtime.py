"""What the plugin holds for one Hermes profile. One process may serve several."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from skillward.cache import stamps
from skillward.errors import SkillwardError
from skillward.history.log import log_error
from skillward.library import Library
from skillward.profile import Profile
from skillward.skills.roots import hermes_roots

T = TypeVar("T")


class Runtime:
    _by_home: ClassVar[dict[Path, Runtime]] = {}
    _lock = threading.RLock()

    def __init__(self, ctx: Any, hermes_home: Path) -> None:
        self.ctx = ctx
        profile = Profile.find(hermes_home)
        self._configured = stamps(profile.config_files)
        self.library = Library(profile, hermes_roots(profile))
        self.open_calls: dict[tuple[str, str], Any] = {}
        """Under isolation, what each tool call's next hook needs, by its tool and id."""
        self._parts: dict[Callable[[Runtime], Any], Any] = {}

    @classmethod
    def current(cls, ctx: Any) -> Runtime:
        from hermes_constants import get_hermes_home

        home = Path(get_hermes_home())
        with cls._lock:
            if home not in cls._by_home:
                cls._by_home[home] = cls(ctx, home)
            return cls._by_home[home]

    def part(self, make: Callable[[Runtime], T]) -> T:
        """This profile's one `make(runtime)`, which is made on first use."""
        with self._lock:
            if make not in self._parts:
                self._parts[make] = make(self)
            part: T = self._parts[make]
            return part

    def reload(self) -> None:
        """Take up edits to the configuration."""
        library = self.library
        if (found := stamps(library.profile.config_files)) != self._configured:
            self._configured = found
            library.profile = Profile(library.profile.home, library.profile.hermes_home)
            library.move_to(hermes_roots(library.profile))

    def report(self, where: str, error: Exception) -> None:
        log_error(self.library.profile, where, error)

    @contextmanager
    def carrying_on(self, where: str, loss: str = "") -> Iterator[None]:
        """One part's failure must not stop the others. The user is told the `loss`, if given."""
        try:
            yield
        except Exception as error:
            if loss and isinstance(error, OSError | SkillwardError):
                self.library.report(f"{loss}: {error}")
            else:
                self.report(where, error)
