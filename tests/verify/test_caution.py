"""An agent that loads a flawed skill is told so, once in a conversation."""

import pytest

from skillward.hosts.mcp.tools import Tools
from skillward.library import Library
from tests.support.cli import skillward, skillward_json
from tests.support.hooks import Host
from tests.support.skills import write_skill

DEAD = "\n\n".join(f"Read [part {n}](references/part-{n}.md)." for n in range(9))
PDF = "Extract text and tables from PDF files. Use when asked to read or merge a PDF."


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setenv("SKILLWARD_HOME", str(tmp_path / "state"))


def test_claude_code_is_told_briefly_and_not_of_what_is_waived(tmp_path):
    host = Host(tmp_path)
    for name in ("flawed", "typed", "waived"):
        write_skill(host.skills, name, DEAD.replace("part", name), description=f"For {name}.")
    write_skill(host.skills, "sound")
    skillward_json("waive", "waived", "missing-file", "--reason", "They follow.")
    told = host.after("Skill", skill="flawed")["additionalContext"]
    assert "9 known faults" in told and "SKILL.md:6 [missing-file]" in told and len(told) < 500
    assert [host.after("Skill", skill=name) for name in ("flawed", "sound", "waived")] == [{}] * 3
    assert "known faults" in host.prompt("/typed now")
    other = {"tool_name": "Skill", "tool_input": {"skill": "flawed"}, "session_id": "s2"}
    assert host.send("PostToolUse", **other)["additionalContext"] == told


def test_codex_is_told_when_it_prints_one_or_with_the_plan(tmp_path):
    codex = Host(tmp_path, "codex")
    folder = write_skill(codex.skills, "flawed", DEAD)
    write_skill(codex.skills, "pdf", "Read `references/forms.md`.", description=PDF)
    skillward("verify")
    command = f"sed -n '1,200p' {folder}/SKILL.md"
    assert "known faults" in codex.after("Bash", command=command)["additionalContext"]
    assert codex.after("Bash", command=command) == {}
    assert "1 known fault" in codex.prompt("extract the tables from this PDF")


def test_an_mcp_client_is_told(tmp_path):
    write_skill(tmp_path / "skills", body=DEAD)
    tools = Tools(Library.open([tmp_path / "skills"]))
    tools.catch_up()
    assert "known faults" in tools.read_skill("demo")["caution"]
    assert "caution" not in tools.read_skill("demo")
