"""Runs the curator now and then, through the user's own service manager. Nothing stays running."""

from __future__ import annotations

import os
import shutil
import sys
import zlib
from collections.abc import Sequence

from skillward.errors import SkillwardError
from skillward.profile import Profile
from skillward.services.process import own_command
from skillward.services.schedule.interface import TimedCommand, Timer
from skillward.services.schedule.launchd import LaunchAgent
from skillward.services.schedule.systemd import SystemdTimer

_FOLDER_VARIABLES = (
    "SKILLWARD_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "OPENCLAW_STATE_DIR",
    "HF_HOME",
)


def timer_of(profile: Profile) -> Timer:
    """Each profile has its own."""
    suffix = f"{zlib.crc32(os.fsencode(profile.home)):08x}"
    if sys.platform == "darwin":
        return LaunchAgent(f"dev.skillward.curator.{suffix}")
    return SystemdTimer(f"skillward-curator-{suffix}")


def predecessors_timer() -> Timer:
    if sys.platform == "darwin":
        return LaunchAgent("com.pingchesu.hermes-curator-evolver.auto")
    return SystemdTimer("hermes-curator-evolver-auto")


def job_for(profile: Profile, words: Sequence[str], every: str) -> TimedCommand:
    """`skillward WORDS` for this profile. A timer gets none of the shell's variables."""
    environment = {"PATH": os.environ.get("PATH", os.defpath)}
    for name in _FOLDER_VARIABLES:
        if chosen := os.environ.get(name):
            environment[name] = os.path.abspath(os.path.expanduser(chosen))
    if profile.hermes_home:
        environment["HERMES_HOME"] = str(profile.hermes_home)
    if not (program := own_command()):
        if not (hermes := shutil.which("hermes")):
            raise SkillwardError("A timer needs `skillward` or `hermes` on PATH.")
        program = [os.path.abspath(hermes), "skillward"]
    return TimedCommand([*program, *words], environment, every)
