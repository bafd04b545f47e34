"""A systemd user timer, and the service that it starts."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillward.atomic import replace_file
from skillward.errors import SkillwardError
from skillward.services.schedule.interface import TimedCommand, manage, succeeds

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


@dataclass(frozen=True)
class SystemdTimer:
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
        manage("systemctl", "--user", "daemon-reload")
        manage("systemctl", "--user", "enable", "--now", f"{self.name}.timer")

    def stop(self) -> None:
        manage("systemctl", "--user", "disable", "--now", f"{self.name}.timer")

    def is_running(self) -> bool:
        return succeeds("systemctl", "--user", "is-active", "--quiet", f"{self.name}.timer")

    def obstacle(self) -> str | None:
        if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            return None  # it catches up at each login
        with suppress(SkillwardError):
            if "Linger=no" in manage("loginctl", "show-user", str(os.getuid()), "-p", "Linger"):
                return "It stops whenever you log out. Run `loginctl enable-linger`."
        return None


def _quoted(word: str) -> str:
    """One word, by the rules of systemd.syntax(7) and the specifiers of systemd.unit(5)."""
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%")
    return '"' + re.sub(r"[\0-\x1f]", lambda char: f"\\x{ord(char[0]):02x}", escaped) + '"'
