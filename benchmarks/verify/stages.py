"""What the sandbox adds to a run, and what it costs to re-check skills that have not changed.

python -m benchmarks.verify.stages

The whole process, beside agnix, is in benchmarks.verify.speed.
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.corpus import records, shared
from skillward.library import Library
from skillward.profile import Profile
from skillward.services.sandbox import local_sandbox
from skillward.skills.files import list_files
from skillward.verify.drift import reverify
from skillward.verify.verifier import Verifier
from tests.support.skills import write_skill

EXAMPLE = Path(__file__).parents[2] / "examples/skills/ops/free-disk-space"


def timed(work, times):
    """Wall and CPU milliseconds of each call. On a busy machine the CPU time says more."""

    def cpu():
        children = os.times()
        return time.process_time() + children.children_user + children.children_system

    wall, used = [], cpu()
    for _ in range(times):
        started = time.perf_counter()
        work()
        wall.append((time.perf_counter() - started) * 1000)
    p50, p95 = statistics.median(wall), sorted(wall)[int(0.95 * (times - 1))]
    mean = (cpu() - used) * 1000 / times
    return f"best {min(wall):.0f} ms, p50 {p50:.0f} ms, p95 {p95:.0f} ms, mean CPU {mean:.0f} ms"


def sandbox(home):
    profile, files = Profile(home), list_files(EXAMPLE)
    print("bash -c true:", timed(lambda: subprocess.run(["bash", "-c", "true"]), 100))
    print("  in the sandbox:", timed(lambda: local_sandbox(profile).run(files, "true", 10), 100))


def in_process(home, skills):
    for skill in records(shared("data/routing/skills.jsonl.gz"))[:1000]:
        write_skill(skills, skill["name"], text=skill["text"])
    time.sleep(0.1)  # files this fresh are read again on the next look

    def verify():
        library = Library.open([skills], Profile(home))
        assert len(Verifier(library).verify(library.catalog.entries)) == 1000

    def drift():
        assert not list(reverify(Verifier(Library.open([skills], Profile(home)))))

    verify()
    print("verify 1,000 unchanged skills, from a new Library:", timed(verify, 20))
    print("look for drift in them:", timed(drift, 20))


def main():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        sandbox(root / "home")
        in_process(root / "home", root / "routing")


if __name__ == "__main__":
    main()
