"""The hosts of a folder decide what is valid, what is routed and what `doctor` reports."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from skillward.library import Library
from skillward.skills.locating import link_out, skill_holding
from tests.skills.odd_host_skills import TEXTS, write
from tests.support.cli import skillward, skillward_json
from tests.support.rules import findings
from tests.support.skills import skill_text, write_skill


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return Path.home()


def verdict(*words):
    (found,) = json.loads(skillward("verify", *words, "--json").stdout)
    return found


def status(*words):
    found = verdict(*words)
    return "error" if found["issues"] else "warning" if found["warnings"] else "fine"


def doctor(name):
    checks = json.loads(skillward("doctor", "--json").stdout)["checks"]
    return [c["detail"] for c in checks if c["name"] == name and c["status"] == "WARN"]


@pytest.mark.parametrize(
    ("odd", "expected"),
    [
        ("no-name", "error error fine fine fine"),
        ("colon", "error error fine fine fine"),
        ("hints", "error error fine fine error"),
        ("no-frontmatter", "error error fine error error"),
        ("unclosed", "error error warning error error"),
        ("hash", "error warning warning warning warning"),
        ("bom", "fine fine fine error fine"),
    ],
)
def test_the_hosts_of_the_folder_judge(home, odd, expected):
    owners = ("loose", ".hermes", ".claude", ".codex", ".openclaw")
    files = [write(home / owner / "skills" / odd, TEXTS[odd]) for owner in owners]
    assert " ".join(map(status, files)) == expected


def test_a_named_host_judges_a_loose_folder(tmp_path):
    file = write(tmp_path / "loose/demo", TEXTS["no-name"])
    assert status(file, "--host", "claude-code") == "fine"
    assert status(file, "--host", "agentskills") == "error"


def test_a_verdict_follows_the_hosts_that_are_installed(home):
    write(home / ".agents/skills/demo", TEXTS["bom"])
    assert status() == "error"
    (home / ".openclaw").mkdir()
    assert status() == "fine"
    (home / ".codex").mkdir()
    assert status() == "warning"
    assert skillward_json("list")[0]["hidden"] is None


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("Run `awk '{print $2}' f`.", "$2"),
        ("It costs $5 a month.", "$5"),
        ("The fee is $15.", "$15"),
        ("```sql\nSELECT 1 WHERE id = $1\n```", "$1"),
        ('```sh\ngreet() {\n  echo "$1"\n}\n```', "$1"),
        ("End with `a !` and then `b`.", " and then "),
        ("Fix issue $1, then read src/$2/index.ts.", None),
        ("```sh\ngh issue view $1\n```", None),
        ("Run `awk '{print \\$2}' f`.", None),
        ("The status: !`git status`", None),
    ],
)
def test_what_claude_code_would_substitute(body, found):
    subjects = [f.subject for f in findings("portability", body, used_by=("claude-code",))]
    assert subjects == ([found.strip()] if found else [])
    assert findings("portability", body, used_by=("codex",)) == []


def test_an_argument_is_escaped_by_fix(home):
    body = "Run `awk '{print $2, $3}' f` on $ARGUMENTS."
    file = write_skill(home / ".claude/skills", body=body) / "SKILL.md"
    assert status() == "warning"
    skillward("verify", "--fix")
    assert "'{print \\$2, \\$3}'" in file.read_text()


def test_what_a_host_could_not_run(home):
    body = "```sh\n${CLAUDE_SKILL_DIR}/scripts/go.sh now\n```"
    folder = write_skill(home / ".codex/skills", body=body, files={"scripts/go.sh": "echo\n"})
    said = [f["message"] for f in verdict("--host", "codex")["warnings"]]
    assert ["does not replace" in said[0], "not executable" in said[1]] == [True, True]
    (folder / "scripts/go.sh").chmod(0o755)
    assert len(verdict("--host", "codex")["warnings"]) == 1


def test_a_hidden_skill_is_reported_until_the_other_goes(home, tmp_path):
    personal = write_skill(home / ".claude/skills", description="Sort the mail.")
    write_skill(tmp_path / ".claude/skills", description="Test the shop.")
    first, second = skillward_json("verify")
    assert (first["warnings"], second["warnings"][0]["rule"]) == ([], "portability")
    assert f"{personal} hides" in doctor("loading")[0]
    personal.rename(home / "away")
    assert (status(), doctor("loading")) == ("fine", [])


def test_copies_are_one_skill_and_their_drift_is_reported(home):
    write_skill(home / ".claude/skills", files={"notes.md": "A.\n"})
    text = skill_text().replace("\n", "\r\n")
    copy = write_skill(home / ".codex/skills", text=text, files={"notes.md": "A.\n"})
    assert [skill["hidden"] for skill in skillward_json("list")] == [None, "shadowed"]
    assert [found["warnings"] for found in skillward_json("verify")] == [[], []]
    assert doctor("copies") == []
    (copy / "notes.md").write_text("B.\n")
    os.utime(copy / "notes.md", (2e9, 2e9))
    assert f"the newest, {copy}, in notes.md" in doctor("copies")[0]


def test_doctor_names_an_overrun_a_wrong_file_name_and_damaged_records(home):
    for number in range(20):
        write_skill(home / ".claude/skills", f"s{number}", description="Long. " * 80)
    write(home / ".claude/skills/lower", file="skill.md")
    write(home / ".hermes/skills", "<<<<<<< HEAD\n", ".usage.json")
    assert "budget of 8,000" in doctor("lists")[0]
    assert "lower/skill.md" in doctor("loading")[0]
    assert "not valid JSON" in doctor("records")[0]
    write(home / ".claude", '{"skillListingBudgetFraction": 0.02}', "settings.json")
    assert doctor("lists") == []


def test_commands_and_plugins_are_routed_and_nothing_else(home):
    command = write(home / ".claude/commands", "Water the office plants.\n", "water.md")
    write_skill(home / "kit/skills", "hens", description="Feed the hens. Use at dawn.")
    installed = {"plugins": {"kit@mk": [{"installPath": str(home / "kit")}]}}
    write(home / ".claude/plugins", json.dumps(installed), "installed_plugins.json")
    write(home / ".claude", '{"enabledPlugins": {"kit@mk": true}}', "settings.json")
    assert skillward_json("route", "feed the hens")["primary"] == "kit:hens"
    assert skillward_json("route", "water the office plants")["primary"] == "water"
    assert skillward_json("sync") == skillward_json("verify") == []
    assert skill_holding(Library.open().catalog, command) is None
    write(home / ".claude", '{"enabledPlugins": {"kit@mk": false}}', "settings.json")
    assert skillward_json("route", "feed the hens")["primary"] is None


def test_hermes_records_cover_its_create_dir(home):
    write(home / ".hermes", "skills: {create_dir: made}", "config.yaml")
    write_skill(home / ".hermes/made")
    usage = {"demo": {"created_by": "learn", "use_count": 605}}
    write(home / ".hermes/skills", json.dumps(usage), ".usage.json")
    shown = skillward_json("inspect", "demo")
    assert (shown["origin"], shown["execution_count"]) == ("agent", 605)


def test_an_old_name_of_a_tool_passes_and_other_hosts_have_other_tools():
    text = "Call the `cronjob` tool."
    assert findings("unknown-tool", text, tools=("terminal",))
    assert not findings("unknown-tool", text, tools=("terminal", "cronjob_manage"))
    assert not findings("unknown-tool", text, tools=("terminal",), used_by=("codex",))


def test_a_link_that_leads_out_of_the_library_is_told(home):
    folder = write_skill(home / ".claude/skills")
    (folder / "style.md").symlink_to(write(home / "shared", "A.", "style.md"))
    (folder / "references").symlink_to(home / "shared")
    catalog = Library.open().catalog
    for path in ("style.md", "references/new.md"):
        assert link_out(catalog, folder / path) == (folder, path)
    assert link_out(catalog, folder / "own.md") is link_out(catalog, home / "shared/a") is None


def test_the_tables_import_nothing_slow():
    code = "import sys, skillward.skills.hosts; print({'typing', 'pathlib'} & set(sys.modules))"
    source = str(Path(sys.modules["skillward"].__file__).parents[1])
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=source, capture_output=True)
    assert done.stdout == b"set()\n"
