"""From the README's one command to a guarded, routed library, in a Hermes that manages itself."""

import json
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.corpus import records, unpack
from tests.hosts.current.managed import ManagedHermes, repository
from tests.support.hermes import BIN, CURRENT, Terminal, needs_current_hermes
from tests.support.model import call
from tests.support.skills import SHARED, needs_shared, skill_text, write_skill

pytestmark = needs_current_hermes

SCAN = """
import json, pathlib, sys
from tools.plugin_guard import scan_plugin
result = scan_plugin(pathlib.Path(sys.argv[1]))
grave = [f for f in result.findings if f.severity in ("high", "critical")]
named = [f"{f.file}:{f.line} {f.pattern_id} {f.severity}" for f in grave]
print(json.dumps([result.verdict, named]))
"""
KNOWN_TO_ALARM = (
    *(f"src/skillward/{package}/" for package in ("rules", "text", "skills")),
    *("docs/rules.md", "tests/", "benchmarks/"),
    "src/skillward/store/database.py",  # it reads the table of mounts, to tell a network drive
)
DECISION = "We are adopting Typesense. Write the architecture decision record, with consequences."


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    return repository(tmp_path_factory.mktemp("origin"))


@pytest.fixture(scope="module")
def hermes(tmp_path_factory, origin):
    hermes = ManagedHermes(tmp_path_factory.mktemp("hermes"))
    command = [hermes.bin / "hermes", "plugins", "install", origin.as_uri(), "--enable"]
    with closing(Terminal(command, hermes.home, hermes.online_environment())) as terminal:
        for question in ("Install anyway?", "through PM now?"):
            terminal.until(lambda question=question: question in terminal.screen)
            terminal.enter("y")
        terminal.until(lambda: terminal.process.poll() is not None)
    assert terminal.process.returncode == 0, terminal.screen[-3000:]
    return hermes


def checks(hermes, *words):
    found = json.loads(hermes.run(*words, "skillward", "doctor", "--json").stdout)["checks"]
    return {check["name"]: check["status"] for check in found}


def test_the_install_scan_refuses_nothing_and_finds_nothing_new(origin):
    """A critical finding refuses the install, and a high one has Hermes ask the user."""
    printed = subprocess.check_output([Path(CURRENT, "bin/python"), "-c", SCAN, origin])
    verdict, grave = json.loads(printed)
    assert [finding for finding in grave if finding.endswith("critical")] == []
    assert [finding for finding in grave if not finding.startswith(KNOWN_TO_ALARM)] == []
    assert verdict != "dangerous"


def manage(**operation):
    return call("skill_manage", operations=[operation])


@needs_shared
def test_real_skills_are_guarded_and_routed(hermes):
    corpus = SHARED / "data/routing/skills.jsonl.gz"
    unpack(corpus, hermes.skills)
    hermes.configure({"plugins": {"entries": {"skillward": {"settings": {"skill_list": "short"}}}}})
    assert hermes.run("skillward", "refresh", "--wait").returncode == 0
    kept = write_skill(hermes.skills, "water-ferns") / "SKILL.md"
    before = kept.read_text()
    made = SimpleNamespace(
        search=call("tool_call", calls=[{"name": "find_skill", "arguments": {"query": "ferns"}}]),
        read=call("read_file", path=str(kept)),
        broken=call("write_file", path=str(kept), content="Step 1: think. Step 2: act."),
        patch=manage(action="patch", name="water-ferns", old_string="absent", new_string="x"),
        delete=manage(action="delete", name="water-ferns"),
        create=manage(action="create", name="repot-cacti", content=skill_text("repot-cacti")),
    )
    run = hermes.chat(DECISION, script=[*([one] for one in vars(made).values()), "Written."])

    assert "develop-adr" in run.prompt
    system = next(r for r in run.requests if r.get("tools"))["messages"][0]["content"]
    assert system.count("\n    - ") < 20 < len(records(corpus))
    assert "through tool_call" in system
    assert run.result(made.search).data["skills"][0]["name"] == "water-ferns"
    assert [run.result(one).ok for one in (made.broken, made.patch, made.delete)] == [False] * 3
    assert kept.read_text() == before
    history = json.loads(hermes.run("skillward", "history", "repot-cacti", "--json").stdout)
    assert [(change["action"], change["actor"]) for change in history] == [("create", "chat")]
    assert run.stdout.count("Skillward:") == 1
    assert run.returncode == 0
    assert [line for line in hermes.log() if line["event"] == "error"] == []


def test_init_wires_a_second_profile_and_both_survive_an_update(hermes):
    curating = {"curator": {"enabled": True}}
    work = ManagedHermes(hermes.home / "profiles/work", root=hermes, config=curating)
    write_skill(work.skills)
    assert "after 30 idle days" in work.online(BIN / "skillward", "init", "--host=hermes", "--yes")
    assert "nothing to change" in work.online(BIN / "skillward", "init", "--host=hermes", "--yes")
    earlier = hermes.environment_in_use
    hermes.rebuild()
    assert hermes.environment_in_use != earlier
    for name in ("default", "work"):
        found = checks(hermes, "-p", name)
        assert (found["plugin"], found["hooks"]) == ("PASS", "PASS")

    work.online(BIN / "skillward", "uninstall", "--host=hermes", "--yes")
    assert not (work.home / "plugins/skillward").exists()
    assert (hermes.home / "plugins/skillward/.git").exists()
    assert "skillward" not in hermes.run("-p", "work", "plugins", "list", "--enabled").stdout
