"""The real Claude Code and Codex, wired up by `skillward init`."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from skillward.profile import Profile
from tests.hosts.programs import claude, codex, needs
from tests.support.cli import skillward_json
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

PDF = "Extract text and tables from PDF files. Use when asked to read or merge a PDF."
PROMPT = "extract the tables from this PDF"
FAILING = "git status --no-such-flag"
LESSON = skill_text("lesson", f"1. Look at the tree:\n\n```sh\n{FAILING}\n```")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("XDG_CACHE_HOME")  # the hosts' hooks do not have it either
    subprocess.run(["git", "init", "-q"], check=True)
    return tmp_path


def user_says_yes(settings):
    """Claude Code asks before any write to `.claude`, and here nobody is at the keyboard."""
    reply = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    command = shlex.join(["echo", json.dumps({"hookSpecificOutput": reply})])
    data = json.loads(settings.read_text())
    data["hooks"]["PermissionRequest"] = [{"hooks": [{"type": "command", "command": command}]}]
    settings.write_text(json.dumps(data))


def actions(name):
    return [(change["action"], change["actor"]) for change in skillward_json("history", name)]


@needs("claude")
def test_claude_code_is_routed_gated_and_recorded(project):
    skills = Path.home() / ".claude/skills"
    file, gone = (
        write_skill(skills, "pdf", description=PDF) / "SKILL.md",
        write_skill(skills, "old"),
    )
    skillward_json("init", "--yes", "--host", "claude-code")
    user_says_yes(skills.with_name("settings.json"))
    broken = call("Write", file_path=str(file), content="My plan.")
    edit = call("Edit", file_path=str(file), old_string="the thing", new_string="it well")
    lesson = call("Write", file_path=str(skills / "lesson/SKILL.md"), content=LESSON)
    removal = call("Bash", command=f"rm -r {gone}")
    tries = [[call("Bash", command=command)] for command in (FAILING, "git status")]
    reading = [[call("Skill", skill="pdf")], [call("Read", file_path=str(file))]]
    run = claude(PROMPT, [*reading, [broken], [edit], *tries, [lesson], [removal]], cwd=project)

    assert "PRIMARY: pdf" in run.opening
    assert "Skillward refused this write" in run.after(broken)
    assert "it well" in file.read_text()
    assert actions("pdf") == [("patch", "chat"), ("baseline", "unknown")]
    assert "retracted" in run.after(lesson)
    assert "skillward restore old" in run.after(removal)
    skillward_json("restore", "old")
    assert (gone / "SKILL.md").read_text() == skill_text("old")


@needs("claude")
def test_a_passing_gate_leaves_the_question_to_claude_code(project):
    file = write_skill(project / ".claude/skills") / "SKILL.md"
    skillward_json("init", "--yes", "--host", "claude-code")
    edit = call("Edit", file_path=str(file), old_string="the thing", new_string="it well")
    run = claude("Edit it", [[call("Read", file_path=str(file))], [edit]], cwd=project)
    assert "permission" in run.after(edit)
    assert file.read_text() == skill_text() and actions("demo") == [("baseline", "unknown")]


@needs("claude")
def test_a_doubtful_write_needs_the_user_even_where_edits_are_accepted(project):
    (skills := project / "skills").mkdir()
    skillward_json("init", "--yes", "--host", "claude-code")
    (Profile.find().home / "config.yaml").write_text("gate_mode: approval")
    settings = Path.home() / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("claude-code", "claude-code --skills skills"))
    bodies = {"sound": "1. Start.", "doubtful": "1. Start.\n\nTODO: fill in the remaining steps"}
    sound, doubtful = (
        call("Write", file_path=str(skills / name / "SKILL.md"), content=skill_text(name, body))
        for name, body in bodies.items()
    )
    run = claude("Save", [[sound], [doubtful]], "--permission-mode", "acceptEdits", cwd=project)
    assert [folder.name for folder in skills.iterdir()] == ["sound"]
    assert "placeholder" in run.after(doubtful)


@needs("claude")
def test_claude_code_can_use_the_mcp_server(project):
    write_skill(project / "skills", "pdf", description=PDF)
    server = {"command": sys.executable, "args": ["-m", "skillward", "mcp", "--skills", "skills"]}
    config = json.dumps({"mcpServers": {"skillward": server}})
    find = call("mcp__skillward__find_skill", task=PROMPT)
    flags = ["--mcp-config", config, "--allowedTools", find.tool]
    assert PDF in claude("Find it", [[find]], *flags, cwd=project).after(find)


@needs("codex")
def test_codex_is_routed_gated_and_recorded(project):
    skills = project / ".agents/skills"
    file = write_skill(skills, "pdf", description=PDF) / "SKILL.md"
    skillward_json("init", "--yes", "--host", "codex")

    def patch(*lines):
        return call("apply_patch", input="\n".join(["*** Begin Patch", *lines, "*** End Patch"]))

    update = ["*** Update File: .agents/skills/pdf/SKILL.md", "@@", "-1. Do the thing."]
    broken, edit = patch(*update, "+1. See [it](references/it.md)."), patch(*update, "+1. Do well.")
    added = (f"+{line}" for line in LESSON.splitlines())
    lesson = patch("*** Add File: .agents/skills/lesson/SKILL.md", *added)
    removal = call("exec_command", cmd="mv .agents/skills/lesson moved")
    tries = [[call("exec_command", cmd=command)] for command in (FAILING, "git status")]
    # Nobody is at the keyboard to trust the hooks, or to allow a write to `.agents`.
    flags = ["-m", "gpt-5.5", "--dangerously-bypass-hook-trust", "--add-dir", str(skills)]
    script = [[broken], [edit], *tries, [lesson], [removal]]
    run = codex(PROMPT, script, *flags, "--sandbox", "workspace-write", cwd=project)

    assert "PRIMARY: pdf" in run.opening and f"pdf is {file}" in run.opening
    assert "Skillward refused this write" in run.after(broken)
    assert "Do well" in file.read_text()
    assert actions("pdf") == [("patch", "chat"), ("baseline", "unknown")]
    assert "retracted" in run.after(lesson)
    assert "skillward restore lesson" in run.after(removal)
    assert "Failed" not in run.stdout
