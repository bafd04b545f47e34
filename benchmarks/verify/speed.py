"""How long `skillward verify` takes on the 766 real skills, beside agnix (`pip install agnix`).

python -m benchmarks.verify.speed [--runs N] [--times N]

The target is for one process, which is what runs when pinned to one core. By default a first run
forks workers, and agnix uses threads. Only CPU time means anything on a busy machine.
Help probes are cached for the machine by a first run, and not counted.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.corpus import shared, unpack


def timed(command, home, *, pinned=False):
    """Wall and CPU seconds of one command."""
    if pinned:
        command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]
    homes = {"SKILLWARD_HOME": str(home), "HERMES_HOME": str(home / "hermes")}
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, env=os.environ | homes, capture_output=True, check=False)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{command[0]} failed: {done.stderr.decode()[-500:]}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def verify(skills):
    return [sys.executable, "-m", "skillward", "verify", skills, "--json"]


def best(timings):
    return tuple(map(min, zip(*timings, strict=True)))


def report(label, timing, base=None, of="agnix"):
    line = f"{label:<30}{timing[0]:6.2f} s wall {timing[1]:6.2f} s CPU"
    if base:
        line += f"   {timing[0] / base[0]:.1f} and {timing[1] / base[1]:.1f} times {of}"
    print(line, flush=True)


def multiplied(skills, into, times):
    """Copies whose descriptions differ by a word: the worst case for finding duplicates."""
    for number in range(times):
        for file in shutil.copytree(skills, into / str(number), symlinks=True).rglob("SKILL.md"):
            text = file.read_bytes()
            file.write_bytes(text.replace(b" and ", b" and v%d " % number, 1))
    return into


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts")
    parser.add_argument("--times", type=int, default=10, help="the larger library; 0 for none")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, runs = Path(folder), range(args.runs)
        skills = scratch / "skills"
        for name in ("curated", "agent-written"):
            unpack(shared(f"data/skills/{name}.jsonl.gz"), skills / name)
        timed(verify(skills), scratch / "warm")
        agnix = None
        if shutil.which("agnix"):
            agnix = best(timed(["agnix", skills], scratch) for _ in runs)
            report("agnix", agnix)
        first = best(timed(verify(skills), scratch / f"one-{run}", pinned=True) for run in runs)
        report("first run, one process", first, agnix)
        forked = best(timed(verify(skills), scratch / f"all-{run}") for run in runs)
        report("first run, default", forked, agnix)
        warm = best(timed(verify(skills), scratch / "warm") for _ in runs)
        report("nothing changed", warm, agnix)
        if args.times:
            large = multiplied(skills, scratch / "large", args.times)
            timing = timed(verify(large), scratch / "large-home", pinned=True)
            report(f"{args.times} times the skills", timing, first, "one process")


if __name__ == "__main__":
    main()
