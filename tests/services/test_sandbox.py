"""Each limit of the real sandbox, for root and for an ordinary user."""

import multiprocessing
import os
import stat
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from skillward.profile import Profile
from skillward.services.sandbox import Limits, SandboxError, View, local_sandbox
from skillward.services.sandbox.bubblewrap import Bubblewrap
from skillward.services.sandbox.seatbelt import policy_arguments
from skillward.skills.files import File, list_files
from tests.verify.support import Site, become, install, needs_sandbox, sandboxed, serving

pytestmark = needs_sandbox

NOBODY = 65534
MB = 1 << 20


class User:
    def __init__(self, pool):
        self.pool = pool

    def inside(self, command, files=None, *, seconds=30, paths=(), **limits):
        return self.pool.submit(sandboxed, command, files or {}, seconds, paths, limits).result()

    def outside(self, command):
        """The control: what the same command gives with no sandbox."""
        words = ["bash", "-c", command]
        return self.pool.submit(subprocess.check_output, words, text=True, cwd="/").result()


@pytest.fixture(scope="module", params=["root", "ordinary user"])
def user(request):
    if request.param == "root" and os.getuid():
        pytest.skip("not run as root")
    uid = 0 if request.param == "root" else os.getuid() or NOBODY
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), become, (uid,)) as pool:
        pool.submit(os.putenv, "PATH", "/usr/bin:/bin").result()
        assert pool.submit(os.getuid).result() == uid
        yield User(pool)


@pytest.fixture
def open_folder():
    """One that every user may read and write, so that only the sandbox can be what forbids it."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        os.chmod(name, 0o777)
        Path(name, "note").write_text("private")
        Path(name, "note").chmod(0o666)
        yield Path(name)


def alive(mark):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] * path.read_bytes().startswith(mark.encode())
    return found


def test_a_command_works_on_a_copy_of_the_skill(user, open_folder):
    install(open_folder / "scripts", "go", "cat note; echo ' said' >/dev/stderr; exit 3")
    done = user.inside("scripts/go; s=$?; rm -r ./*; exit $s", list_files(open_folder))
    assert (done.status, done.output, done.stopped) == (3, "private said\n", None)
    assert (open_folder / "note").read_text() == "private"


def test_other_files_cannot_be_read_even_through_a_link(user, open_folder):
    note = open_folder / "note"
    assert user.outside(f"cat {note}") == "private"
    link = {"link": File.of(bytes(note), stat.S_IFLNK | 0o777)}
    done = user.inside(f"cat {note} link", link)
    assert done.output.count("No such file") == 2


def test_a_folder_that_is_let_in_is_read_only(user, open_folder):
    done = user.inside(f"cd {open_folder}; cat note; echo x > note", paths=[str(open_folder)])
    assert done.output.startswith("private") and "Read-only" in done.output
    assert (open_folder / "note").read_text() == "private"


def test_it_has_no_privilege_and_sees_no_other_process(user):
    done = user.inside("id -u; grep -E 'CapEff|NoNewPrivs' /proc/self/status; ls -d /proc/[0-9]*")
    uid, capabilities, locked, *processes = done.output.splitlines()
    assert uid != "0" and int(capabilities.split()[1], 16) == 0 and locked.endswith("1")
    assert len(processes) <= 3


def test_there_is_no_network(user):
    with serving(Site(lambda request: (200, "hello"))) as site:
        fetch = f"exec 3<>/dev/tcp/127.0.0.1/{site.server_port} && "
        fetch += r"printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3"
        assert user.inside(fetch).status != 0
        assert not site.seen
        assert user.outside(fetch).endswith("hello")


def test_no_variable_is_inherited(user):
    user.pool.submit(os.putenv, "DEMO_API_KEY", "hunter2").result()
    assert "hunter2" in user.outside("env")
    output = user.inside("env; cat /proc/*/environ").output
    assert "PATH=" in output and "hunter2" not in output


def test_time_is_capped_even_if_the_command_falls_silent(user):
    done = user.inside("trap '' TERM; exec >&- 2>&-; sleep 60", seconds=0.3)
    assert done.stopped == "time" and done.status != 0


def test_output_is_capped(user):
    done = user.inside("yes", output=10_000)
    assert (done.stopped, len(done.output)) == ("output", 10_000)


def test_memory_is_capped_for_one_process_and_for_all_together(user):
    take = "dd if=/dev/zero of=/dev/null bs=100M count=1"
    assert user.inside(take).status == 0
    refused = user.inside(take, memory=32 * MB)
    assert refused.status != 0 and refused.stopped is None
    hold = "dd if=/dev/zero bs=12M count=1 2>&- | sleep 60"
    assert user.inside(hold, memory=32 * MB, seconds=0.4).stopped == "time"
    assert (
        user.inside(f"for i in 1 2 3 4; do {hold} & done; wait", memory=32 * MB).stopped == "memory"
    )


def test_processes_are_capped(user):
    start = """sh -c 'for i in $(seq 30); do sleep 60 & echo started; done'"""
    assert user.inside(start).output.count("started") == 30
    assert 0 < user.inside(start, processes=12).output.count("started") < 12


def test_disk_is_capped(user):
    fill = "for i in 1 2 3; do head -c 900000 /dev/zero > {}/$i || exit 9; done"
    assert user.inside(fill.format(".")).status == 0
    for folder in (".", "/tmp", "/dev/shm", "/dev", "/"):
        assert user.inside(fill.format(folder), disk=2 * MB).status == 9


@pytest.mark.parametrize("ending", ["exit", "sleep 60"])
def test_no_process_is_left_behind(user, ending):
    mark = uuid.uuid4().hex
    daemon = f"setsid bash -c 'exec -a {mark} sleep 60' &"
    wait = f"until grep -aqs '^{mark}' /proc/*/cmdline; do sleep 0.01; done; echo up"
    assert user.inside(f"{daemon} {wait}; {ending}", seconds=1).output == "up\n"
    assert not alive(mark)


def test_nothing_outlives_a_caller_that_is_killed(tmp_path):
    mark = uuid.uuid4().hex
    code = "from tests.verify.support import sandboxed\n"
    code += f"sandboxed('exec -a {mark} sleep 60', {{}}, 60, (), {{}})"
    root, env = Path(__file__).parents[2], {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", code], cwd=root, env=env) as caller:
        while not alive(mark):
            assert caller.poll() is None
            time.sleep(0.02)
        caller.kill()
    for _ in range(250):
        if not alive(mark):
            break
        time.sleep(0.02)
    assert not alive(mark)


def test_the_home_folder_is_empty_and_this_python_is_there():
    Path("~/key").expanduser().write_text("private")
    python = Path(sys.executable).name
    command = f"ls -A ~; cat {Path.home()}/key 2>&-; {python} -c 'import yaml; print(6 * 7)'"
    assert local_sandbox(Profile.find()).run({}, command, 30).output == "42\n"


@pytest.mark.skipif(not os.path.exists("/usr/bin/git"), reason="git is not installed")
def test_everyday_programs_find_a_user(user):
    commit = "set -u; git init -q && git commit -q --allow-empty -m a && echo $USER"
    assert user.inside(commit).output.endswith("skill\n")


def test_a_home_within_the_system_is_hidden(open_folder, monkeypatch):
    install(open_folder / "home", "key", "private")
    system = (*View.of([], []).system, str(open_folder))
    monkeypatch.setattr("skillward.services.sandbox._SYSTEM", system)
    sandbox = Bubblewrap(View.of([], [open_folder / "home"]), Limits(memory=256 * MB))
    assert sandbox.run({}, f"cd {open_folder}; cat note; ls home", 30).output == "private"


def test_no_file_is_written_outside_the_copy(tmp_path):
    sandbox, file = local_sandbox(Profile.find()), File.of(b"x")
    link = File.of(bytes(tmp_path), stat.S_IFLNK | 0o777)
    for files in ({f"{tmp_path}/a": file}, {"../a": file}, {"out": link, "out/a": file}):
        with pytest.raises(SandboxError):
            sandbox.run(files, "true", 30)
    assert not list(tmp_path.iterdir())


def test_a_skill_past_the_cap_is_not_copied():
    with pytest.raises(SandboxError, match="over the limit of 1 MB"):
        sandboxed("true", {"big": File.of(bytes(MB + 1))}, 30, (), {"skill": MB})


def test_a_sandbox_that_does_not_start_is_not_a_failed_command(tmp_path, monkeypatch):
    install(tmp_path, "bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match="does not start: bwrap: No permissions"):
        local_sandbox(Profile.find()).run({}, "true", 30)


def test_on_macos_a_path_is_a_parameter_and_never_policy():
    path = '/data/") (allow default) ("'
    _, policy, *parameters = policy_arguments(View(("/usr",), (), (path,)), "/scratch")
    assert "(deny default)" in policy and "allow default" not in policy and "network" not in policy
    assert any(parameter.endswith(f"={path}") for parameter in parameters)
