"""A launchd agent."""

from __future__ import annotations

import os
import plistlib
from dataclasses import dataclass
from pathlib import Path

from skillward.atomic import replace_file
from skillward.services.schedule.interface import TimedCommand, manage, succeeds

# Unlike an interval, a calendar time that passed during sleep is made up for on waking.
_TIMES = {
    "hourly": {"Minute": 0},
    "daily": {"Minute": 0, "Hour": 3},
    "weekly": {"Minute": 0, "Hour": 3, "Weekday": 1},
}


@dataclass(frozen=True)
class LaunchAgent:
    label: str

    @property
    def files(self) -> list[Path]:
        return [Path.home() / "Library/LaunchAgents" / f"{self.label}.plist"]

    def write(self, job: TimedCommand) -> None:
        log = Path.home() / "Library/Logs" / f"{self.label}.log"
        agent = {
            "Label": self.label,
            "ProgramArguments": list(job.command),
            "EnvironmentVariables": dict(job.environment),
            "StartCalendarInterval": _TIMES[job.every],
            "ProcessType": "Background",
            "StandardOutPath": str(log),
            "StandardErrorPath": str(log),
        }
        self.files[0].parent.mkdir(parents=True, exist_ok=True)
        replace_file(self.files[0], plistlib.dumps(agent), 0o644)
        if not self.is_running():  # or launchd would load it at the next login, unasked
            succeeds("launchctl", "disable", self._service)

    def start(self) -> None:
        self.stop()  # launchd keeps the version that it loaded
        manage("launchctl", "enable", self._service)
        manage("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self.files[0]))

    def stop(self) -> None:
        manage("launchctl", "disable", self._service)
        if self.is_running():
            manage("launchctl", "bootout", self._service)

    def is_running(self) -> bool:
        return succeeds("launchctl", "print", self._service)

    def obstacle(self) -> str | None:
        if succeeds("launchctl", "print", f"gui/{os.getuid()}"):
            return None
        return "launchd runs it only while you are logged in at the desktop. Use cron instead."

    @property
    def _service(self) -> str:
        return f"gui/{os.getuid()}/{self.label}"
