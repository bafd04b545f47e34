"""Runs the curator now and then, through the user's own service manager. Nothing stays running."""

from __future__ import annotations

import os
import plistlib
import re
import shutil
import sys
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from skillward.atomic import replace_file
from skillward.errors import SkillwardError
from skillward.profile import Profile
from skillward.services.process import own_command, run
from skillward.text.display import excerpt

PERIODS = ("hourly", "daily", "weekly")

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
_SERVICE = """\
[Unit]
Description=Skillward curator

[Service]
Type=oneshot
Nice=10
Environment={environment}
ExecStart={command}
"""
_TIMER = """\
[Unit]
Description=Skillward curator, {every}

[Timer]
OnCalendar={every}
RandomizedDelaySec=10min
Persistent=true

[Install]
WantedBy=timers.target
"""
# Unlike an interval, a calendar time that passed during sleep is made up for on waking.
_TIMES = {
    "hourly": {"Minute": 0},
    "daily": {"Minute": 0, "Hour": 3},
    "weekly": {"Minute": 0, "Hour": 3, "Weekday": 1},
}


@dataclass(frozen=True)
class TimedCommand:
    command: Sequence[str]
    environment: Mapping[str, str]
    every: str


class Timer(Protocol):
    @property
    def files(self) -> list[Path]:
        """It is installed if any of them exists."""

    def write(self, job: TimedCommand) -> None: ...

    def start(self) -> None:
        """Now, and at every login. Raises `SkillwardError`, as `stop` does."""

    def stop(self) -> None:
        """Now, and for later logins. Its files stay."""

    def is_running(self) -> bool: ...

    def obstacle(self) -> str | None:
        """What keeps it idle on a machine without a desktop login, with the remedy."""


def is_installed(timer: Timer) -> bool:
    return any(file.exists() for file in timer.files)


def remove(timer: Timer, *, stop: bool = True) -> list[Path]:
    """The files that were removed. One that cannot be stopped keeps its files, and raises."""
    present = [file for file in timer.files if file.exists()]
    if present and stop:
        try:
            timer.stop()
        except SkillwardError:
            if timer.is_running():
                raise
    for file in present:
        file.unlink()
    return present


def _manage(*command: str) -> str:
    try:
        done = run(command, 30)
    except OSError as error:
        raise SkillwardError(f"`{command[0]}` cannot be used: {error.strerror}.") from error
    if done.status is None:
        raise SkillwardError(f"`{command[0]}` cannot be used: it gave no answer.")
    if done.status:
        said = excerpt(done.output, 200) or done.status
        raise SkillwardError(f"`{' '.join(command)}` failed: {said}")
    return done.output


def _succeeds(*command: str) -> bool:
    try:
        _manage(*command)
    except SkillwardError:
        return False
    return True


def timer_named(unit: str, label: str) -> Timer:
    """By systemd's name for it, or on macOS by launchd's."""
    return LaunchAgent(label) if sys.platform == "darwin" else SystemdTimer(unit)


def timer_of(profile: Profile) -> Timer:
    """Each profile has its own."""
    suffix = f"{zlib.crc32(os.fsencode(profile.home)):08x}"
    return timer_named(f"skillward-curator-{suffix}", f"dev.skillward.curator.{suffix}")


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


@dataclass(frozen=True)
class SystemdTimer:
    """A systemd user timer, and the service that it starts."""

    name: str

    @property
    def files(self) -> list[Path]:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
        return [folder / f"{self.name}.service", folder / f"{self.name}.timer"]

    def write(self, job: TimedCommand) -> None:
        service, timer = self.files
        service.parent.mkdir(parents=True, exist_ok=True)
        environment = " ".join(_quoted(f"{key}={value}") for key, value in job.environment.items())
        program, *words = job.command  # systemd puts variables into the arguments only
        command = " ".join(map(_quoted, [program, *(word.replace("$", "$$") for word in words)]))
        text = _SERVICE.format(environment=environment, command=command)
        replace_file(service, os.fsencode(text), 0o644)
        replace_file(timer, _TIMER.format(every=job.every).encode(), 0o644)

    def start(self) -> None:
        _manage("systemctl", "--user", "daemon-reload")
        _manage("systemctl", "--user", "enable", "--now", f"{self.name}.timer")

    def stop(self) -> None:
        _manage("systemctl", "--user", "disable", "--now", f"{self.name}.timer")

    def is_running(self) -> bool:
        return _succeeds("systemctl", "--user", "is-active", "--quiet", f"{self.name}.timer")

    def obstacle(self) -> str | None:
        if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            return None  # it catches up at each login
        with suppress(SkillwardError):
            if "Linger=no" in _manage("loginctl", "show-user", str(os.getuid()), "-p", "Linger"):
                return "It stops whenever you log out. Run `loginctl enable-linger`."
        return None


def _quoted(word: str) -> str:
    """One word, by the rules of systemd.syntax(7) and the specifiers of systemd.unit(5)."""
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%")
    return '"' + re.sub(r"[\0-\x1f]", lambda char: f"\\x{ord(char[0]):02x}", escaped) + '"'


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
            _succeeds("launchctl", "disable", self._service)

    def start(self) -> None:
        self.stop()  # launchd keeps the version that it loaded
        _manage("launchctl", "enable", self._service)
        _manage("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self.files[0]))

    def stop(self) -> None:
        _manage("launchctl", "disable", self._service)
        if self.is_running():
            _manage("launchctl", "bootout", self._service)

    def is_running(self) -> bool:
        return _succeeds("launchctl", "print", self._service)

    def obstacle(self) -> str | None:
        if _succeeds("launchctl", "print", f"gui/{os.getuid()}"):
            return None
        return "launchd runs it only while you are logged in at the desktop. Use cron instead."

    @property
    def _service(self) -> str:
        return f"gui/{os.getuid()}/{self.label}"
