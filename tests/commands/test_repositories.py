"""`verify` as the check of a repository of skills."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from scripts.generate import ROOT
from tests.support.cli import skillward, skillward_json
from tests.support.skills import skill_text, write_skill

FLAWED = "The browser tool does not work, never use it."
SCHEMA = ROOT / ".tools/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_skill(tmp_path / "skills", "flawed", text=skill_text("flawed", FLAWED))
    return tmp_path


def rules(*words, exit_code=0):
    verdicts = skillward_json("verify", *words, exit_code=exit_code)
    return [f["rule"] for verdict in verdicts for f in verdict["issues"] + verdict["warnings"]]


def test_a_warning_fails_only_when_asked(repository):
    assert skillward("verify", "skills").exit_code == 0
    assert skillward("verify", "skills", "--fail-on", "warning").exit_code == 1


def test_sarif_follows_the_schema(repository):
    if not SCHEMA.exists():
        pytest.skip("the SARIF schema is not installed; .ci/run installs it")
    write_skill(repository / "skills", "技能 [1]", text="No frontmatter.")
    output = skillward("verify", repository / "skills", "--format", "sarif")
    log = json.loads(output.stdout)
    jsonschema.validate(log, json.loads(SCHEMA.read_bytes()))
    places = [
        (r["ruleId"], r["level"], r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
        for r in log["runs"][0]["results"]
    ]
    hashes = {
        r["partialFingerprints"]["primaryLocationLineHash"] for r in log["runs"][0]["results"]
    }
    assert (output.exit_code, len(hashes)) == (1, 2)
    assert places == [
        ("negative-claim", "warning", "skills/flawed/SKILL.md"),
        ("frontmatter", "error", "skills/%E6%8A%80%E8%83%BD%20%5B1%5D/SKILL.md"),
    ]


def test_a_folders_name_cannot_forge_a_workflow_command(repository):
    write_skill(repository / "other", "a,b\n::error::100%", text=skill_text("odd", FLAWED))
    (line,) = skillward("verify", "other", "--format", "github").stdout.splitlines()
    assert line.startswith("::warning file=other/a%2Cb%0A%3A%3Aerror%3A%3A100%25/SKILL.md,line=")


def test_only_findings_beyond_the_baseline_count(repository, monkeypatch):
    strict = ("--fail-on", "warning", "--baseline", repository / "known.json")
    assert rules("skills", *strict, "--update-baseline") == []
    file = repository / "skills/flawed/SKILL.md"
    file.write_text(skill_text("flawed", f"A new first line.\n\n{FLAWED}"))
    monkeypatch.chdir("skills")
    assert rules("flawed", *strict) == []
    file.write_text(skill_text("flawed", f"{FLAWED}\n\nTODO: write this part."))
    assert rules("flawed", *strict, exit_code=1) == ["placeholder"]


def test_updating_one_skills_baseline_keeps_the_others(repository):
    write_skill(repository / "skills", "broken", text="No frontmatter.")
    for folder in ("skills/flawed", "skills/broken"):
        skillward("verify", folder, "--baseline", "known.json", "--update-baseline")
    file = repository / "known.json"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert rules("skills", "--baseline", "known.json") == []


@pytest.mark.parametrize("content", [None, b"[]", b"\xff", b'{"version": 2, "findings": []}'])
def test_an_unusable_baseline_is_named_and_left_alone(repository, content):
    if content:
        Path("known.json").write_bytes(content)
    update = ["--update-baseline"] if content else []
    output = skillward("verify", "skills", "--baseline", "known.json", *update)
    assert (output.exit_code, "known.json" in output.stderr) == (2, True)
    assert not content or Path("known.json").read_bytes() == content


@pytest.mark.parametrize(
    ("host", "folder", "fields", "refused", "said"),
    [
        ("hermes", "demo", f"description: {'Long. ' * 11}", False, "lists it as"),
        ("hermes", "demo", f"description: {'x' * 1025}", True, "1,025 characters"),
        ("hermes", "Demo", "", True, "cannot create"),
        ("claude-code", "demo", f"when_to_use: {'x' * 1536}", False, "shows 1,536"),
        ("claude-code", "other", "", False, "`/other`"),
        ("codex", "demo", "disable-model-invocation: true", False, "Codex ignores"),
        ("openclaw", "demo", "tags: a\ntags: b", True, "has a key twice"),
        ("agentskills", "other", "", True, "not the name of its folder"),
        ("agentskills", "demo", "version: 1", True, "no field `version`"),
        ("agentskills", "demo", "metadata:\n  tags:\n    - a", True, "only strings"),
        ("agentskills", "demo", "metadata: {a: b}", True, "in brackets"),
        ("agentskills", "demo", "license: a --- b", True, "ends the frontmatter"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_a_host_would_refuse_or_cut(tmp_path, host, folder, fields, refused, said):
    description = "" if fields.startswith("description") else "description: Tidies notes.\n"
    text = f"---\nname: demo\n{description}{fields}\n---\nTidy them.\n"
    path = write_skill(tmp_path, folder, text=text)
    (verdict,) = skillward_json("verify", path, "--host", host, exit_code=int(refused))
    assert any(said in f["message"] for f in verdict["issues" if refused else "warnings"])
    assert "portability" not in json.dumps(json.loads(skillward("verify", path, "--json").stdout))


@pytest.mark.parametrize("host", ["hermes", "claude-code", "codex", "openclaw", "agentskills"])
def test_a_plain_skill_suits_every_host(tmp_path, host):
    text = "---\nname: demo\ndescription: Tidies notes.\n---\nTidy them.\n"
    assert rules(write_skill(tmp_path, text=text), "--host", host) == []


def test_pre_commit_stops_a_commit_that_deletes_a_needed_file(repository):
    """The hook is ours, but for its language: building its environment would need the network."""
    import yaml

    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [{**hook, "language": "system"}]}]}
    Path(".pre-commit-config.yaml").write_text(json.dumps(config))
    text = skill_text(body="Read [the guide](references/guide.md).")
    write_skill(repository / "skills", text=text, files={"references/guide.md": "Guide."})
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(script):
        commit = "git add -A && git -c user.name=a -c user.email=a@example.org commit -qm a"
        options = {"env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
        return subprocess.run(f"{script} && {commit}", shell=True, **options)

    assert run("git init -q && pre-commit install").returncode == 0
    refused = run("rm skills/demo/references/guide.md")
    assert (refused.returncode, "[missing-file]" in refused.stderr) == (1, True)


def test_under_pre_commit_options_alone_still_check_the_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(write_skill(tmp_path / "repository", text="No frontmatter.").parent)
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert skillward("verify", "--fail-on", "warning").exit_code == 1
