"""The profile as another agent sees it: Skillward's settings, without the rest of Hermes's."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from skillward.atomic import replace_file
from skillward.profile import Profile
from skillward.settings import Settings


class GuestProfile(Profile):
    @property
    def hermes_config(self) -> Mapping[str, Any]:
        """What Hermes disables, and where it runs commands, says nothing of this host."""
        return {}

    @cached_property
    def settings(self) -> Settings:
        """Kept between prompts, since importing a YAML parser takes as long as routing does."""
        found = [*map(os.stat, filter(os.path.isfile, self.config_files))]
        if not found:
            return Settings()
        stamp = (sys.version, vars(Settings()), [(s.st_ctime_ns, s.st_size) for s in found])
        with suppress(OSError, EOFError, ValueError, TypeError):
            known, values = marshal.loads((self.home / "cache/settings").read_bytes())
            if known == stamp:
                return Settings(**values)
        settings = Profile(self.home, self.hermes_home).settings
        with suppress(OSError):  # only a cache
            content = marshal.dumps((stamp, vars(settings)))
            replace_file(self.cache / "settings", content, durable=False)
        return settings
