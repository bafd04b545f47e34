"""Runs one shell command on a scratch copy of a skill, apart from the rest of the machine."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from skillward.services.sandbox.interface import Execution, Limits, Sandbox, SandboxError

if TYPE_CHECKING:
    from skillward.profile import Profile

__all__ = ["Execution", "Limits", "Sandbox", "SandboxError", "local_sandbox"]


def local_sandbox(profile: Profile) -> Sandbox:
    """Raises `SandboxError` where there is none. Nothing ever runs without one."""
    from skillward.services.sandbox.view import View

    limits = Limits(memory=profile.settings.sandbox_memory_mb * 1024 * 1024)
    private = [Path.home(), profile.home, *filter(None, [profile.hermes_home])]
    view = View.of(profile.settings.sandbox_paths, private)
    if (system := sys.platform) == "linux":
        from skillward.services.sandbox.bubblewrap import Bubblewrap

        return Bubblewrap(view, limits)
    if system == "darwin":
        from skillward.services.sandbox.seatbelt import Seatbelt

        return Seatbelt(view, limits)
    raise SandboxError("there is no sandbox for this system; use `verification_mode: remote`")
