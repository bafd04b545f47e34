"""The sandbox on Linux: namespaces of its own for files, network, processes and IPC."""

from __future__ import annotations

import glob
import os
import re
import secrets
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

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

_SKILL = "/skill"
_SCRIPT = f'read -r _; cp -RP /source/. {_SKILL} && mkdir "$HOME" && {START}'
# What programs need in order to start. The rest of /etc can hold keys and passwords.
_ETC = ("alternatives", "ld.so.*", "localtime", "fonts", "java*", "perl", "python3*", "ssl/certs")
_TABLES = ("os-release", "mime.types", "protocols", "services")
_SETPRIV = shutil.which("setpriv", path=os.defpath) or "setpriv"
_REMEDIES = {
    "RTM_NEWADDR|setting up uid map": (
        "AppArmor denies bwrap its namespaces, as on Ubuntu 24.04. As root, put `abi <abi/4.0>, "
        "profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }` into "
        "/etc/apparmor.d/bwrap, and run `apparmor_parser -r /etc/apparmor.d/bwrap`"
    ),
    "Unknown option": "This bubblewrap is too old, as Ubuntu 22.04's is. Install 0.8 or later",
    "namespace": "This machine or container forbids new namespaces. Allow them",
}
_RESIDENT = re.compile(rb"^Rss(?:Anon|Shmem):\s*(\d+)", re.MULTILINE)


class Bubblewrap:
    def __init__(self, view: View, limits: Limits) -> None:
        if not (program := shutil.which("bwrap")):
            raise SandboxError("there is no sandbox: install bubblewrap")
        self._program, self._view, self._limits = program, view, limits

    def run(self, files: Tree, command: str, seconds: float) -> Execution:
        with scratch_copy(files, self._limits.skill) as scratch:
            # The kernel exempts root from the cap on processes, so root runs as nobody in
            # particular: a user that owns no file, and shares its count with no other run.
            stranger = 2_000_000_000 + secrets.randbelow(100_000_000) if _is_root() else None
            _write_accounts(scratch / "etc", stranger or os.getuid())
            words = [*self._mounts(scratch), *self._confinement(stranger)]
            words += ["sh", "-c", _SCRIPT, command.replace(SKILL_DIR, _SKILL)]
            process, first = self._start(words)
            try:
                return watch(process, seconds, self._limits, memory=first.memory, kill=first.kill)
            except SandboxError as error:
                raise _with_remedy(error) from None

    def _start(self, words: list[str]) -> tuple[subprocess.Popen[bytes], _FirstProcess]:
        reader, writer = os.pipe()
        with open(reader, "rb") as info:
            with open(writer, "wb"):
                process = subprocess.Popen(
                    [self._program, "--info-fd", str(writer), *words],
                    env=self._view.environment(_SKILL, "/tmp"),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=[writer],
                )
            assert process.stdin and process.stdout
            # Or root's stranger could not open /dev/stderr. The script waits for its input to end.
            for pipe in (process.stdin, process.stdout):
                os.fchmod(pipe.fileno(), 0o666)
            first = _FirstProcess(info.read())
            process.stdin.close()
            return process, first

    def _mounts(self, scratch: Path) -> list[str]:
        view, words = self._view, ["--proc", "/proc", "--dev", "/dev"]
        for folder in ("/tmp", _SKILL, "/dev/shm"):
            words += ["--perms", "1777", "--size", str(self._limits.disk), "--tmpfs", folder]
        etc = [p for name in _ETC + _TABLES for p in glob.glob(f"/etc/{name}") if os.path.exists(p)]
        words += _read_only(view.system)
        for path in view.hidden:
            words += ["--tmpfs", path]
        words += _read_only([*etc, *view.added])
        for file in (scratch / "etc").iterdir():
            words += ["--ro-bind", str(file), f"/etc/{file.name}"]
        words += ["--ro-bind", str(scratch / "skill"), "/source", "--chdir", _SKILL]
        for folder in (*view.hidden, "/dev", "/"):
            words += ["--remount-ro", folder]
        return words

    def _confinement(self, stranger: int | None) -> list[str]:
        limits = self._limits
        words = ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts"]
        words += ["--unshare-cgroup-try", "--hostname", "localhost", "--die-with-parent"]
        words += ["--new-session"]
        if stranger:  # the first thing to run gives up root, and every capability for good
            words += ["--", _SETPRIV, f"--reuid={stranger}", f"--regid={stranger}"]
            words += ["--clear-groups", "--inh-caps=-all", "--bounding-set=-all"]
        else:
            words += ["--cap-drop", "ALL", "--unshare-user", "--disable-userns", "--"]
        caps = {"nproc": limits.processes, "data": limits.memory, "fsize": limits.disk, "core": 0}
        return [*words, "prlimit", *(f"--{name}={cap}" for name, cap in caps.items())]


class _FirstProcess:
    """Process 1 of the sandbox. It cannot end before the kernel has killed all the others."""

    def __init__(self, info: bytes) -> None:
        found = re.search(rb'"child-pid": *(\d+)', info)
        self._pid = int(found[1]) if found else 0
        self._birth = self._started()

    def memory(self) -> int:
        kilobytes = 0
        # Until the sandbox is set up, its first process still sees the whole machine.
        if os.path.exists(f"/proc/{self._pid}/root/source"):
            for path in glob.glob(f"/proc/{self._pid}/root/proc/[0-9]*/status"):
                with suppress(OSError):
                    kilobytes += sum(map(int, _RESIDENT.findall(Path(path).read_bytes())))
        return kilobytes * 1024

    def kill(self) -> None:
        deadline = time.monotonic() + 10
        while self._birth and self._started() == self._birth and time.monotonic() < deadline:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
            time.sleep(0.001)

    def _started(self) -> bytes | None:
        """When it started, which tells it from a later process of that number; None once dead."""
        try:
            fields = Path(f"/proc/{self._pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            return None
        return None if fields[0] in b"ZX" else fields[19]


def _read_only(paths: Iterable[str]) -> list[str]:
    # The folders that a mount would make on its way could be entered by root alone.
    return [w for path in paths for w in ("--dir", os.path.dirname(path), "--ro-bind", path, path)]


def _with_remedy(error: SandboxError) -> SandboxError:
    for sign, remedy in _REMEDIES.items():
        if re.search(sign, str(error)):
            said = str(error).rstrip(".")
            return SandboxError(f"{said}. {remedy}, or use `verification_mode: remote`")
    return error


def _is_root() -> bool:
    """Root of a rootless container is an ordinary user to the kernel, whose root owns /proc."""
    return os.geteuid() == os.stat("/proc").st_uid == 0


def _write_accounts(etc: Path, user: int) -> None:
    etc.mkdir()
    for name, text in {
        "passwd": f"skill:x:{user}:{user}:skill:/tmp/home:/bin/sh\n",
        "hosts": "127.0.0.1 localhost\n",
    }.items():
        (etc / name).write_text(text)
        (etc / name).chmod(0o644)
