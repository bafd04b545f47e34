"""What the curator learns in a simulation, and what a backfill and a dry run cost.

python -m benchmarks.curation.curator [simulation|speed] [--seed N]
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.corpus import records, shared
from benchmarks.curation import simulation
from tests.curation.world import messages
from tests.support.skills import write_skill

MESSAGES, SKILLS, WITH_LESSONS = 100_000, 1000, 100


def fill(home, seed):
    """Hermes's own tables, with results of real sizes. A fifth of the commands fail."""
    from hermes_state import SCHEMA_SQL

    chance, count = random.Random(seed), 0
    skills = records(shared("data/routing/skills.jsonl.gz"))[:SKILLS]
    for skill in skills:
        write_skill(home / "skills", skill["name"], text=skill["text"])
    usage = {skill["name"]: {"created_by": "agent"} for skill in skills}
    (home / "skills/.usage.json").write_text(json.dumps(usage))
    with closing(sqlite3.connect(home / "state.db")) as state, state:
        state.executescript(SCHEMA_SQL)
        while count < MESSAGES:
            number, session, steps = chance.randrange(SKILLS), f"s{count}", []
            for _ in range(chance.randint(1, 30)):
                command = f"tool{chance.randrange(50)} build --in f{chance.randrange(999)}.txt"
                output = chance.choice(skills)["text"][:2000]
                steps.append(
                    (command, f"{output}\nerror: no such file")
                    if chance.random() < 0.2
                    else command
                )
            if number < WITH_LESSONS:
                steps += [("job sync --env a", "unknown flag: --env"), "job sync --target a"]
            said = messages(skills[number]["name"], *steps)[: MESSAGES - count]
            for message in said[2:3]:
                message["content"] = json.dumps(
                    {"success": True, "content": skills[number]["text"]}
                )
            for message in said[4:]:
                output = json.dumps(chance.choice(skills)["text"][:2000])
                message["content"] = message["content"] and message["content"].replace(
                    '"done"', output
                )
            at = time.time() - chance.uniform(0, 25 * 86400)
            state.execute(
                "INSERT INTO sessions (id, source, started_at) VALUES (?, 'cli', ?)", (session, at)
            )
            state.executemany(
                "INSERT INTO messages (session_id, timestamp, role, content, tool_call_id,"
                " tool_calls) VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (
                        session,
                        at,
                        m["role"],
                        m["content"],
                        m.get("tool_call_id"),
                        json.dumps(m.get("tool_calls")),
                    )
                    for m in said
                ],
            )
            count += len(said)


def measured(home, label, *words):
    """In a new process. Returns its seconds and its peak megabytes."""
    script = (
        "import atexit, runpy, sys;"
        "atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr));"
        "runpy.run_module('skillward', run_name='__main__')"
    )
    environment = {"HOME": str(home), "HERMES_HOME": str(home), "PATH": os.environ["PATH"]}
    before = os.times()
    done = subprocess.run(
        [sys.executable, "-c", script, *words, "--json"],
        env=environment,
        cwd=home,
        capture_output=True,
        text=True,
        check=True,
    )
    after = os.times()
    seconds, cpu = after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])
    megabytes = int(done.stderr.partition("VmHWM:")[2].split()[0]) / 1024
    data = json.loads(done.stdout)
    print(
        f"{label}: {seconds:.1f} s ({cpu:.1f} s of CPU), {megabytes:.0f} MB",
        data.get("summary", data),
    )
    return seconds, megabytes


def speed(home, seed):
    fill(home, seed)
    print(f"state.db: {(home / 'state.db').stat().st_size >> 20} MB")
    seconds, megabytes = measured(home, f"backfill of {MESSAGES:,} messages", "backfill")
    measured(home, "the same again", "backfill")
    first, _ = measured(home, f"first dry run over {SKILLS:,} skills", "auto-run")
    later, _ = measured(home, "a later dry run", "auto-run")
    return seconds <= 20 and megabytes <= 200 and max(first, later) <= 3


if __name__ == "__main__":
    parts = {"simulation": simulation.main, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--seed", type=int, default=1)
    args, met = parser.parse_args(), True
    for part in [args.part] if args.part else parts:
        with tempfile.TemporaryDirectory() as folder:
            met &= parts[part](Path(folder).resolve(), args.seed)
    print("Every target is met." if met else "A target is missed.")
    sys.exit(not met)
