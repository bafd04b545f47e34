"""What a person sees in a terminal."""

import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill


def test_with_no_command_it_fits_a_screen_and_its_next_step_works(tmp_path):
    for number in range(30):
        write_skill(tmp_path / "my skills", f"broken-{number}", text="No frontmatter.")
    lines = skillward("--skills", tmp_path / "my skills").stdout.splitlines()
    assert (lines[0], len(lines) < 24) == ("30 skills: 30 failed.", True)
    step = shlex.split(skillward_json("--skills", tmp_path / "my skills")["next"])
    assert "[frontmatter]" in skillward(*step[1:]).stdout


def test_with_nothing_installed_it_says_where_to_begin():
    assert "Next: skillward --skills DIR" in skillward().stdout


def test_it_points_out_claude_code_until_it_is_wired():
    write_skill(Path.home() / ".claude/skills")
    assert skillward_json()["next"] == "skillward init"
    skillward_json("init", "--yes", "--host", "claude-code")
    assert skillward_json()["next"] == "skillward prune"


def test_the_common_options_may_come_before_the_command(tmp_path):
    write_skill(tmp_path)
    for words in (["--skills", tmp_path, "--json"], ["--json", f"--skills={tmp_path}"]):
        assert [skill["name"] for skill in json.loads(skillward(*words, "list").stdout)] == ["demo"]


def test_a_mistyped_choice_gets_a_near_match():
    assert "Did you mean 'sarif'?" in skillward("verify", "--format", "sarf").stderr


def test_it_points_out_an_unguarded_hermes_and_what_an_agent_removed(tmp_path):
    agent = Agent(tmp_path)
    folder = write_skill(agent.skills)
    agent.do(manage("delete", "demo"))
    summary = skillward_json()
    assert summary["next"] == "skillward init"
    (concern,) = summary["attention"]
    skillward(*shlex.split(concern["command"])[1:])
    assert folder.is_dir()
    assert skillward_json()["attention"] == []


def test_a_finding_reads_like_a_compilers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_skill(tmp_path, text=skill_text(body="TODO: write this part."))
    place, source, fix = skillward("verify", "demo").stdout.splitlines()[:3]
    number = int(source.partition("|")[0])
    assert place.startswith(f"demo/SKILL.md:{number}: warning [placeholder] ")
    assert (source.partition("| ")[2], fix[:8]) == ("TODO: write this part.", "   fix: ")


@pytest.mark.parametrize(("no_color", "colored"), [("", True), ("1", False)])
def test_colour_in_a_terminal(no_color, colored):
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([sys.executable, "-m", "skillward"], stdout=theirs, env=environment, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == colored


@pytest.mark.parametrize(
    ("typed", "offered"), [("ver", "verify"), ("verify --fail-on w", "warning")]
)
def test_bash_completes(typed, offered):
    words = ["skillward", *typed.split()]
    script = f"""{skillward("completion", "bash").stdout}
        COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}
        _shtab_skillward; echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert done.stdout.split() == [offered]
