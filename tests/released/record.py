"""Records what release 0.1.0 stores and prints, for the tests beside this file.

Run it with that release installed, from a checkout of its commit, 765f3cd:

    PYTHONPATH=. python PATH/TO/tests/released/record.py

It uses that release's own modules, and so does not run against today's source.
"""

import argparse
import json
import os
import shlex
import shutil
import sqlite3
import tempfile
import time
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
PROMPT = "the disk is almost full, what can I delete?"
CALLS = f"""
    summary | list | list deploy | verify | verify check-dashboard --fail-on warning
    verify nothing
    verify notes --host agentskills | rules | rules secret | drift | history | history notes | diff
    diff notes | undo | undo notes | undo 9999 | restore gone | restore nothing | sync | pending
    approve --all | reject --all | adopt clean-csv | forget gone | blame notes | route '{PROMPT}'
    route 'what is the capital of Peru?' | recommend '{PROMPT}' | why free-disk-space '{PROMPT}'
    eval | status | plan | inspect deploy | refresh | doctor | canary | rollout-check | audit
    quality | enforcement | learning | performance | events | lessons | auto-run | propose deploy
    backfill | lifecycle | duplicates | merge notes memos --into notes --dry-run | profiles
    completion bash | report --output report.html | evolver status | evolver report
    evolver analyze --skill deploy | evolver propose --skill deploy | evolver auto-run
    evolver candidates --query disk | evolver backfill-sessions
"""


def make_profile(home):
    """Some weeks of use: hand edits, an agent's writes, uses, a lesson and a held write."""
    world, cli = import_module("tests.curator.world"), import_module("tests.support.cli")
    agents, skills = import_module("tests.support.agent"), import_module("tests.support.skills")
    hermes, turns = import_module("tests.support.hermes"), import_module("skillward.routing.turn")
    router = import_module("skillward.routing.router")
    manage, text = hermes.manage, skills.skill_text
    used = world.World(home)
    shutil.copytree("examples/skills", home / "skills", dirs_exist_ok=True)
    used.skill(body=f"1. Run `{world.OLD}`.")
    about = "Keep meeting notes in one folder. Use when asked to file notes."
    files = {"scripts/run.sh": "#!/bin/sh\necho ok\n", "assets/logo.bin": bytes(range(256))}
    notes = skills.write_skill(home / "skills", "notes", files=files, description=about)
    skills.write_skill(home / "skills", "memos", description=about)
    (notes / "scripts/run.sh").chmod(0o755)
    (notes / "latest").symlink_to("scripts/run.sh")
    agent, states = agents.Agent(home), {}

    def remember(*names):
        for name in names:
            (change, *_) = cli.skillward_json("history", name)
            held = agents.on_disk(home / "skills" / name)
            states[change["id"]] = {"name": name, "files": held and encoded(held)}

    cli.skillward_json("sync")
    remember("notes", "deploy")
    for step in range(1, 4):
        body = "".join(f"{n}. 第{n}步: file the notes of day {n}.\r\n" for n in range(1, 40 * step))
        (notes / "SKILL.md").write_bytes(("\ufeff" + text("notes", body, about)).encode())
        cli.skillward_json("sync")
        remember("notes")
    agent.do(manage("create", "gone", content=text("gone")))
    remember("gone")
    agent.do(manage("patch", "gone", old_string="the thing", new_string="it well"))
    remember("gone")
    agent.do(manage("delete", "gone"))
    agent.do(hermes.call("memory", action="add", target="memory", content="Tea, no sugar."))
    agent.turn.end()
    used.talk(*world.FIX, times=2)
    used.write()
    remember("deploy")
    used.talk(("shipit log --all", "error: unknown flag: --all"), "shipit log --every", times=2)
    for _ in range(2):
        plan = router.Router(agent.library).route(PROMPT)
        turns.RoutedTurn(agent.library, turns.Ids("a-conversation"), PROMPT, plan).finish()
    held = agents.Agent(home, gate_mode="approval")
    flawed = text("held", "The dashboard always runs on port 8648.")
    assert held.do(manage("create", "held", content=flawed)).state == "held"
    cli.skillward("verify")
    return states, encoded(agents.on_disk(home))


def encoded(files):
    """Bytes are written as Latin-1, which keeps every one."""
    return {
        path: [mode, content.decode("latin-1") if isinstance(content, bytes) else content]
        for path, (mode, content) in sorted(files.items())
        if not path.startswith(("skillward/cache", "skillward/skillward.db"))
    }


def shape(value):
    """The keys and types of a value. A list has those of its first item."""
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shape(item) for item in value[:1]]
    return {bool: "bool", int: "number", float: "number", str: "text"}.get(type(value))


def flags(table, prefix=""):
    dispatch = import_module("skillward.commands.dispatch")
    for verb in (verb for group in table.values() for verb in group):
        if verb.table:
            yield from flags(import_module(verb.table).GROUPS, f"{verb.name} ")
        else:
            yield prefix + verb.name, sorted(dispatch.parser_for(verb)._option_string_actions)


def record(room):
    home, cli = room / "hermes", import_module("tests.support.cli")
    os.environ |= {"HOME": str(room), "HERMES_HOME": str(home), "XDG_CACHE_HOME": str(room / "c")}
    states, files = make_profile(home)
    dump = list(sqlite3.connect(home / "skillward/skillward.db").iterdump())
    profile = {"at": time.time(), "files": files, "store": dump, "states": states}
    profile |= {verb: cli.skillward_json(verb) for verb in ("history", "pending")}
    calls = {}
    for number, call in enumerate(c.strip() for c in CALLS.strip().replace("\n", "|").split("|")):
        copy = shutil.copytree(home, room / f"copy-{number}", symlinks=True)
        os.environ["HERMES_HOME"] = str(copy)
        os.chdir(copy)
        output = cli.skillward(*shlex.split(call), "--json")
        printed = shape(json.loads(output.stdout)) if output.stdout else None
        calls[call] = {"exit_code": output.exit_code, "json": printed}
    settings = import_module("skillward.settings").Settings.declared
    verbs = dict(flags(import_module("skillward.hosts.table").GROUPS))
    rules = [rule["id"] for rule in cli.skillward_json("rules")]
    interface = {"calls": calls, "flags": verbs, "settings": list(settings), "rules": rules}
    for name, data in {"profile": profile, "interface": interface}.items():
        text = json.dumps(data, indent=1).replace(str(home), "<home>").replace(str(room), "<user>")
        (HERE / f"{name}-0.1.0.json").write_text(text + "\n")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder).resolve())
