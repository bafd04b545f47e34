"""These run in a process of their own, since only one with a single thread may fork."""

import os
import subprocess
import sys

import pytest

from tests.support.skills import write_skill

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2, reason="one core"
)
START = "import os, threading, time\nfrom skillward.verify.workers import spread, workers_for\n"


def python(*words, **options):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=60, check=False, **options
    )


def test_only_much_work_in_a_lone_thread_is_shared():
    code = """
print(workers_for(10), workers_for(100))
threading.Thread(target=time.sleep, args=(9,), daemon=True).start()
print(workers_for(100))"""
    assert python("-c", START + code).stdout.split() == ["1", "2", "1"]


def test_a_killed_worker_is_an_error():
    code = """
me = os.getpid()
def work(n):
    if n == 70 and os.getpid() != me:
        os._exit(9)
    return n
with spread(work, range(100), 2) as results:
    print(list(results))"""
    done = python("-c", START + code)
    assert not done.stdout and "ended early" in done.stderr


def test_workers_end_with_their_parent():
    code = """
with spread(time.sleep, [0.5] * 1000, 2):
    os._exit(7)"""
    assert python("-c", START + code).returncode == 7  # they hold the pipes while they live


def test_workers_give_the_verdicts_of_one_process(tmp_path):
    for number in range(110):
        write_skill(tmp_path / "skills", f"s{number}", f"Write to maria.k{number}@gmail.com.")

    write_skill(tmp_path / "skills", "empty", text="")

    def verify(home, cores):
        return python(
            *("-m", "skillward", "verify", tmp_path / "skills", "--json"),
            env=os.environ | {"SKILLWARD_HOME": str(tmp_path / home)},
            preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores]),
        ).stdout

    forked = verify("forked", 2)
    assert forked.count("personal-data") == 110
    assert forked == verify("alone", 1) == verify("forked", 2)
