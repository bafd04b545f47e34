"""Runs the curator now and then, through the user's own service manager. Nothing stays running."""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Sequence

from skillward.profile import Profile
from skillward.services.schedule.interface import Job, Timer
from skillward.services.schedule.launchd import LaunchAgent
from skillward.services.schedule.systemd import SystemdTimer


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


def job_for(profile: Profile, words: Sequence[str], every: str) -> Job:
    """`skillward WORDS` for this profile, with the programs that the user's shell finds."""
    environment = {"PATH": os.environ.get("PATH", os.defpath)}
    if profile.hermes_home:
        environment["HERMES_HOME"] = str(profile.hermes_home)
    if chosen := os.environ.get("SKILLWARD_HOME"):
        environment["SKILLWARD_HOME"] = os.path.abspath(os.path.expanduser(chosen))
    return Job([sys.executable, "-P", "-m", "skillward", *words], environment, every)
