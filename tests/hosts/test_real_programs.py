"""The real Claude Code and Codex, wired up by `skillward init`."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from skillward.profile import Profile
from tests.hosts.programs import (
    BROKEN,
    FAILING,
    LESSON,
    PDF,
    PROMPT,
    actions,
    claude,
    claude_plugin,
    codex,
    needs,
    uses,
)
from tests.support.cli import skillward_json
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

REPOSITORY = Path(__file__).parents[2]
EVENTS = ("--output-format", "stream-json", "--verbose")  # they hold what the user is shown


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


@needs("claude")
def test_claude_code_is_routed_gated_and_recorded(project):
    skills = Path.home() / ".claude/skills"
    file, gone = (
        write_skill(skills, "pdf", description=PDF) / "SKILL.md",
        write_skill(skills, "old"),
    )
    skillward_json("init", "--yes", "--host", "claude-code")
    user_says_yes(skills.with_name("settings.json"))
    broken = call("Write", file_path=str(file), content=BROKEN)
    edit = call("Edit", file_path=str(file), old_string="the thing", new_string="it well")
    lesson = call("Write", file_path=str(skills / "lesson/SKILL.md"), content=LESSON)
    removal = call("Bash", command=f"rm -r {gone}")
    tries = [[call("Bash", command=command)] for command in (FAILING, "git status")]
    reading = [[call("Skill", skill="pdf")], [call("Read", file_path=str(file))]]
    memory = skills.with_name("projects") / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory"
    note = call("Write", file_path=str(memory / "MEMORY.md"), content="- Tables first.")
    script = [*reading, [broken], [edit], *tries, [lesson], [removal], [note]]
    run = claude(PROMPT, script, *EVENTS, cwd=project)

    assert "PRIMARY: pdf" in run.opening
    assert "Skillward refused this write" in run.after(broken)
    assert "it well" in file.read_text()
    assert actions("pdf") == [("patch", "chat"), ("baseline", "unknown")]
    assert "retracted" in run.after(lesson) and actions("lesson")[-1] == ("create", "chat")
    assert "skillward restore old" in run.after(removal)
    assert "1 write refused (pdf); 1 changed (pdf); 2 created (lesson, " in run.stdout
    assert actions("MEMORY.md") == [("create", "chat")]
    assert [(use.calls, use.failures) for use in uses(file.parent)] == [(7, 1)]
    skillward_json("restore", "old")
    assert (gone / "SKILL.md").read_text() == skill_text("old")


@needs("claude")
def test_the_plugin_installs_guards_and_routes_and_is_not_doubled_by_init(project):
    file = write_skill(Path.home() / ".claude/skills", "pdf", description=PDF) / "SKILL.md"
    for folder in (REPOSITORY, REPOSITORY / "plugins/claude-code"):
        assert claude_plugin("validate", str(folder)).endswith("Validation passed\n")
    claude_plugin("marketplace", "add", str(REPOSITORY))
    claude_plugin("install", "skillward@skillward")
    broken = call("Write", file_path=str(file), content=BROKEN)
    script = [[call("Read", file_path=str(file))], [broken]]
    run = claude(PROMPT, script, "--allowedTools", "Read", cwd=project)
    assert run.opening.count("PRIMARY: pdf") == 1
    assert "Skillward refused this write" in run.after(broken)

    settings = file.parents[2] / "settings.json"
    installed = settings.read_text()
    settings.write_text("{}")  # as if `init` had come first
    skillward_json("init", "--yes", "--host", "claude-code")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | json.loads(installed)))
    run = claude(PROMPT, script, *EVENTS, "--allowedTools", "Read", cwd=project)
    assert run.opening.count("PRIMARY: pdf") == 1 and "1 write refused (pdf)" in run.stdout


@needs("claude")
def test_another_plugins_skill_is_routed_by_the_name_that_loads_it(project):
    write_skill(project / "market/office/skills", "pdf", description=PDF)
    listed = {"name": "office", "source": "./office"}
    (project / "market/.claude-plugin").mkdir()
    market = {"name": "market", "owner": {"name": "Me"}, "plugins": [listed]}
    (project / "market/.claude-plugin/marketplace.json").write_text(json.dumps(market))
    claude_plugin("marketplace", "add", str(project / "market"))
    claude_plugin("install", "office@market")
    skillward_json("init", "--yes", "--host", "claude-code")
    load = call("Skill", skill="office:pdf")
    run = claude(PROMPT, [[load]], cwd=project)
    assert "PRIMARY: office:pdf" in run.opening
    assert "Do the thing" in json.dumps(run.requests[-1])


@needs("claude")
def test_with_the_program_gone_only_writes_to_skills_are_stopped(project):
    file = write_skill(Path.home() / ".claude/skills") / "SKILL.md"
    skillward_json("init", "--yes", "--host", "claude-code")
    user_says_yes(settings := file.parents[2] / "settings.json")
    settings.write_text(settings.read_text().replace("bin/skillward", "gone/skillward"))
    script = [
        [call("Read", file_path=str(file))],
        [call("Edit", file_path=str(file), old_string="the thing", new_string="it well")],
        [call("Write", file_path=str(project / ".claude/skills/new/SKILL.md"), content=LESSON)],
        [call("Write", file_path=str(project / "notes.md"), content="Notes.")],
    ]
    claude("Write", script, cwd=project)
    assert file.read_text() == skill_text() and not (project / ".claude/skills").exists()
    assert (project / "notes.md").exists()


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
    script = [
        [call("exec_command", cmd=f"cat {file}")],
        [broken],
        [edit],
        *tries,
        [lesson],
        [removal],
    ]
    run = codex(PROMPT, script, *flags, "--sandbox", "workspace-write", cwd=project)

    assert "PRIMARY: pdf" in run.opening and f"pdf is {file}" in run.opening
    assert "Skillward refused this write" in run.after(broken)
    assert "Do well" in file.read_text()
    assert actions("pdf") == [("patch", "chat"), ("baseline", "unknown")]
    assert "retracted" in run.after(lesson) and actions("lesson")[-1] == ("create", "chat")
    assert "skillward restore lesson" in run.after(removal)
    assert len(uses(file.parent)) == 1
    assert "Failed" not in run.stdout
