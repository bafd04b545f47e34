"""The sandbox on macOS, by `sandbox-exec`. It has not been run on a Mac (docs/verification.md)."""

from __future__ import annotations

import os
import signal
import subprocess
from contextlib import suppress

from skillward.services.process import run
from skillward.services.sandbox import (
    SKILL_DIR,
    Execution,
    Limits,
    SandboxError,
    View,
    scratch_copy,
)
from skillward.services.sandbox.watch import START, watch
from skillward.skills.files import Tree

_PROGRAM = "/usr/bin/sandbox-exec"
# What is not allowed here is denied: the network, other processes, and services like the keychain.
_BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero"))
(allow file-read* (subpath "/private/var/db/timezone" "/private/var/select"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"""


class Seatbelt:
    def __init__(self, view: View, limits: Limits) -> None:
        if not os.path.exists(_PROGRAM):
            raise SandboxError(f"there is no sandbox: {_PROGRAM} is missing")
        self._view, self._limits = view, limits

    def run(self, files: Tree, command: str, seconds: float) -> Execution:
        limits = self._limits
        with scratch_copy(files, limits.skill) as scratch:
            (scratch / "home").mkdir()
            # The cap counts all of the user's processes, so it is set above those there are.
            processes = len(_ps("pid", "-U", os.getuid())) + limits.processes
            script = f"ulimit -c 0 -u {processes} -f {limits.disk // 1024} && {START}"
            policy = policy_arguments(self._view, str(scratch))
            command = command.replace(SKILL_DIR, str(scratch / "skill"))
            process = subprocess.Popen(
                [_PROGRAM, *policy, "/bin/bash", "-c", script, command],
                cwd=scratch / "skill",
                env=self._view.environment(str(scratch / "skill"), str(scratch)),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

            def kill() -> None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

            def memory() -> int:
                return sum(_ps("rss", "-g", process.pid)) * 1024

            return watch(process, seconds, limits, memory=memory, kill=kill)


def policy_arguments(view: View, scratch: str) -> list[str]:
    """The last rule that matches wins. Paths go in as parameters, so none can add a rule."""
    rules = [
        *(("allow file-read*", path) for path in view.system),
        *(("deny file-read*", path) for path in (*view.hidden, "/System/Volumes/Data")),
        *(("allow file-read*", os.path.realpath(path)) for path in view.added),
        ("allow file-read* file-write*", scratch),
    ]
    policy = "".join(f'({rule} (subpath (param "P{n}")))\n' for n, (rule, _) in enumerate(rules))
    return ["-p", _BASE + policy, *(f"-DP{n}={path}" for n, (_, path) in enumerate(rules))]


def _ps(column: str, option: str, number: int) -> list[int]:
    listed = run(["/bin/ps", "-o", f"{column}=", option, str(number)], 10, errors_apart=True)
    return [int(word) for word in listed.output.split()]
