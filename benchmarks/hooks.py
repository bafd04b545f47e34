"""What Skillward adds to its hosts: each hook as a whole process, and the plugin at Hermes's start.

    python -m benchmarks.hooks [--runs N]

The hooks run from a wheel in a new environment without pip, where `python -c pass` is quickest.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from benchmarks.corpus import records, shared
from tests.support.skills import skill_text, write_skill

PROJECT = Path(__file__).resolve().parents[1]
RUNTIMES = {"torch", "tensorflow", "jax", "onnxruntime", "numpy", "tokenizers", "transformers"}
HERMES_CONFIG = "plugins:\n  enabled: [skillward]\n  entries:\n    skillward:\n"
HERMES_CONFIG += "      settings: {gate_mode: block}\n"
# A whole start varies by more than the plugin costs, so this times the step that loads it.
LOAD = """
import gc, sys, time
import hermes_cli.main
from hermes_cli.plugins import PluginManager, discover_plugins
if "chat" in sys.argv:
    import hermes_cli.commands  # which a chat loads with or without plugins
load = PluginManager._load_plugin
def timed(self, manifest):
    if manifest.name == "skillward":
        gc.collect()  # or one that Hermes's own imports have made due may fall into the step
    wall, cpu = time.perf_counter(), time.process_time()
    load(self, manifest)
    if manifest.name == "skillward" and self._plugins["skillward"].enabled:
        print(time.perf_counter() - wall, time.process_time() - cpu)
PluginManager._load_plugin = timed
discover_plugins()
"""


def install(folder):
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", PROJECT], check=True)
    listed = json.loads(subprocess.check_output([*pip, "list", "--format=json"]))
    names = sorted(package["name"].lower() for package in listed)
    print(f"base install: {len(names)} packages ({', '.join(names)})")
    print(f"machine-learning runtimes among them: {sorted(RUNTIMES.intersection(names)) or 'none'}")


def timed(command, home, event=None):
    """Seconds on the clock and on the processor, and what it printed."""
    sent, env = json.dumps(event).encode(), {"HOME": str(home), "PATH": os.environ["PATH"]}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, input=sent, cwd=home, env=env, capture_output=True, check=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert b"systemMessage" not in done.stdout, done.stdout
    return wall, sum(after[:2]) - sum(before[:2]), done.stdout


def compare(label, programs, home, events):
    """Bare starts alternate with the hook's, so that both meet the same load."""
    hook = [programs / "skillward", "hook", "claude-code"]
    common = {"session_id": "benchmark", "cwd": str(home)}
    for event in events[:3]:
        timed(hook, home, common | event)
    pairs = [
        (timed([programs / "python", "-c", "pass"], home), timed(hook, home, common | event))
        for event in events
    ]
    (bare, bare_cpu), (wall, cpu) = (
        [statistics.median(pair[side][column] for pair in pairs) for column in (0, 1)]
        for side in (0, 1)
    )
    print(
        f"{label}: p50 {wall * 1000:.1f} ms, {wall / bare:.2f} times {bare * 1000:.1f} ms "
        f"({cpu / bare_cpu:.2f} times by processor time); "
        f"{sum(bool(pair[1][2]) for pair in pairs)} of {len(pairs)} answered"
    )


def fill(home):
    for skill in records(shared("data/routing/skills.jsonl.gz"))[:1000]:
        write_skill(home / ".claude/skills", skill["name"], text=skill["text"])


def hooks(programs, home, runs):
    def before(tool, **args):
        return [{"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": args}] * runs

    queries = records(shared("data/routing/queries.jsonl"))
    prompts = [
        {"hook_event_name": "UserPromptSubmit", "prompt": query["prompt"]}
        for query in queries[:: len(queries) // runs][:runs]
    ]
    timed([programs / "skillward", "sync"], home)
    timed([programs / "skillward", "refresh", "--wait"], home)
    new = {"file_path": f"{home}/.claude/skills/demo/SKILL.md", "content": skill_text()}
    for label, events in {
        "prompt, 1,000 skills": prompts,
        "Write, no skill": before("Write", file_path=f"{home}/src/app.py", content="pass\n"),
        "Bash, no skill changed": before("Bash", command="ls"),
        "Bash that removes no skill": before("Bash", command="rm -r build && make > log"),
        "Write of a skill": before("Write", **new)[:10],
        "Stop": [{"hook_event_name": "Stop"}] * runs,
    }.items():
        compare(label, programs, home, events)
    (hermes := home / ".hermes").mkdir()
    (hermes / "config.yaml").write_text(HERMES_CONFIG)
    compare("prompt, with settings to read", programs, home, prompts)


def plugin(home):
    home.mkdir()
    (home / "config.yaml").write_text(HERMES_CONFIG)
    env = {**os.environ, "HOME": str(home), "HERMES_HOME": str(home)}
    for word in ("chat", "-z"):
        command = [sys.executable, "-c", LOAD, word]
        runs = [subprocess.check_output(command, env=env).split() for _ in range(7)]
        wall, cpu = (1000 * statistics.median(float(run[n]) for run in runs) for n in (0, 1))
        print(f"plugin in `hermes {word}`: p50 {wall:.1f} ms ({cpu:.1f} ms of processor time)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        fill(folder / "home")
        install(folder / "venv")
        hooks(folder / "venv/bin", folder / "home", runs)
        plugin(folder / "hermes")


if __name__ == "__main__":
    main()
