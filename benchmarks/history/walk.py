"""Whether history loses anything in a long random walk, and what large inputs cost.

python -m benchmarks.history.walk [--steps N] [--seed N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from skillward.history.diffs import diff_trees
from skillward.skills.files import File
from tests.history.machine import Machine
from tests.support.skills import write_skill


def diffs():
    for size in (250_000, 1_000_000, 4_000_000):
        rows = [
            f"{n:06},item-{n * 7919 % 100_000:05},{n % 97:02}.50,ok\n" for n in range(size // 27)
        ]
        changed = [row.replace("ok", "no") if n % 2 else row for n, row in enumerate(rows)]
        trees = [{"data.csv": File.of("".join(side).encode())} for side in (rows, changed)]
        started = time.process_time()
        diff_trees(*trees)
        print(f"diff of {size / 1e6} MB, every second row: {time.process_time() - started:.2f} s")


def large_file(scratch):
    """Each command is a process of its own, so that its memory can be measured."""
    data = write_skill(scratch / "skills") / "data.bin"
    with data.open("wb") as stream:
        stream.writelines(os.urandom(2**20) for _ in range(400))
    for words in (["sync"], ["restore", "demo", "--at", "1"]):
        command = [sys.executable, "-m", "skillward", *words, "--skills", scratch / "skills"]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(child.pid, 0)
        assert status == 0 and data.stat().st_size == 400 * 2**20
        seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
        print(f"{words[0]} of a 400 MB file: {seconds:.1f} s, {megabytes:.0f} MB of memory")
        data.unlink()


def walk(steps, number):
    """A failure is printed with the steps that led to it."""
    how = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
    each = settings(max_examples=10, stateful_step_count=50, phases=[Phase.generate], **how)
    failures = 0
    while Machine.steps < steps:
        try:
            run_state_machine_as_test(seed(number)(lambda: Machine()), settings=each)
        except Exception:
            failures += 1
            print(f"seed {number}: {traceback.format_exc()}", flush=True)
        number += 1
    print(f"{Machine.steps:,} steps: {failures} losses or other failures")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only-walk", action="store_true")
    args = parser.parse_args()
    if not args.only_walk:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["SKILLWARD_HOME"] = f"{scratch}/state"
            large_file(Path(scratch))
        diffs()
    walk(args.steps, args.seed)


if __name__ == "__main__":
    main()
