"""What the write path costs in a library of 1,000 real skills, and whether a kill loses anything.

python -m benchmarks.history.writes [--kills N]
"""

import argparse
import os
import random
import shutil
import signal
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.corpus import records, shared
from skillward.history.target import Target
from skillward.writes.shell import Watch
from tests.support.agent import Agent, on_disk
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill


def percentiles(seconds):
    cuts = statistics.quantiles(seconds, n=20)
    return f"p50 {cuts[9] * 1000:.1f} ms, p95 {cuts[18] * 1000:.1f} ms"


def clocks():
    return time.perf_counter(), time.process_time()


def since(started):
    return [now - then for now, then in zip(clocks(), started, strict=True)]


def latency(home, skills):
    agent, in_hermes = Agent(home), []
    for skill in skills:
        write_skill(agent.skills, skill["name"], text=skill["text"])
    time.sleep(0.1)
    started = time.perf_counter()
    agent.library.sync()
    print(f"baseline of {len(skills):,} skills: {time.perf_counter() - started:.1f} s")
    agent.library.refresh_index()  # as a host has done by its first write
    host = agent.host

    def timed_host(made):
        started = clocks()
        reply = host(made)
        in_hermes.append(since(started))
        return reply

    agent.host, added = timed_host, []
    for skill in random.Random(0).sample(skills, 205):
        edit = manage("edit", skill["name"], content=skill["text"] + "\nCheck the result.\n")
        in_hermes.clear()
        started = clocks()
        agent.do(edit)
        added.append(
            [whole - sum(own) for whole, *own in zip(since(started), *in_hermes, strict=True)]
        )
    wall, cpu = zip(*added, strict=True)
    print(f"gate and snapshot: {percentiles(wall[5:])}; the first write {wall[0]:.2f} s")
    print(f"the same by processor time: {percentiles(cpu[5:])}")

    checks = []
    for _ in range(205):
        started = time.perf_counter()
        watch = Watch(agent.turn, "ls -la && make test")
        watch.before()
        watch.after()
        checks.append(time.perf_counter() - started)
    print(f"check around a terminal call: {percentiles(checks[5:])}")


def size(home, skills):
    agent, generator = Agent(home), random.Random(0)
    skill = min(skills, key=lambda skill: abs(len(skill["text"].encode()) - 20_000))
    lines = skill["text"].split("\n")
    for number in range(1001):
        lines[generator.randrange(40, len(lines))] += f" ({number})"
        write_skill(agent.skills, text="\n".join(lines))
        with agent.library.transaction.lock():
            agent.library.transaction.history.snapshot(Target("skill", agent.skills / "demo"))
    agent.library.store.close()
    total = sum(path.stat().st_size for path in (home / "skillward").glob("skillward.db*"))
    print(f"1,000 small edits of a 20 KB skill: {total / 1e6:.1f} MB")


def kills(home, rounds):
    """A child edits, deletes, re-creates and restores a skill, and is killed at a random time."""
    generator, losses, midway = random.Random(0), 0, 0
    files = {f"references/{n}.md": f"Part {n}." for n in range(6)}
    Agent(home).batch(manage("create", "demo", content=skill_text()), manage("delete", "demo"))
    for _ in range(rounds):
        shutil.rmtree(home)
        folder = write_skill(home / "skills", files=files)
        original = on_disk(folder)
        ready, go = os.pipe()
        if not (child := os.fork()):
            churn(home, go)
        os.read(ready, 1)
        time.sleep(generator.uniform(0, 0.06))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(ready)
        os.close(go)
        agent = Agent(home)
        midway += bool(agent.library.store.rows("SELECT 1 FROM journal UNION SELECT 1 FROM holds"))
        losses += not is_whole(agent, folder, original, files)
        agent.library.store.close()
    print(f"{rounds:,} kills, {midway} of them inside a change: {losses} losses")


def churn(home, go):
    agent = Agent(home)
    agent.library.sync()
    os.write(go, b".")
    while True:
        agent.do(manage("edit", "demo", content=skill_text(body="Edited.")))
        agent.do(manage("delete", "demo"))
        agent.library.restore("demo")
        agent.batch(manage("delete", "demo"), manage("create", "demo", content="broken"))
        agent.library.restore("demo", at="1")


def is_whole(agent, folder, original, files):
    """The skill is in one of its complete states, and its first version can be restored."""
    agent.library.sync()
    if not folder.exists():
        agent.library.restore("demo")
    found = {path: content for path, (_, content) in on_disk(folder).items() if content}
    texts = [skill_text(), skill_text(body="Edited.")]
    whole = [{p: c.encode() for p, c in {**files, "SKILL.md": text}.items()} for text in texts]
    if on_disk(folder) != original:
        agent.library.restore("demo", at="1")
    return found in whole and on_disk(folder) == original


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    args = parser.parse_args()
    skills = records(shared("data/routing/skills.jsonl.gz"))[:1000]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("SKILLWARD_HOME", None)
        latency(Path(scratch, "latency"), skills)
        size(Path(scratch, "size"), skills)
        kills(Path(scratch, "kills"), args.kills)


if __name__ == "__main__":
    main()
