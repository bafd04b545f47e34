"""The real Hermes, Claude Code and Codex in the sandbox, against a scripted model."""

import json
import os
import shutil
import socket
from pathlib import Path

import pytest

from skillward.library import Library
from skillward.proof.prover import Arm
from tests.hosts.programs import PROGRAMS, needs
from tests.proof.quiz import ROOMS, Pupil, configure, evals, facts, rewrite, write_quiz
from tests.support.cli import skillward_json
from tests.support.model import call

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="there is no bubblewrap")
slow = pytest.mark.skipif(
    not os.environ.get("SKILLWARD_TEST_PROOFS"),
    reason="scripts/test-hosts runs this",
)
CLAUDE, CODEX = (
    pytest.param(a, marks=needs(a.partition("-")[0])) for a in ("claude-code", "codex")
)
SHELLS = {
    "hermes": ("terminal", "command"),
    "claude-code": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
}


@pytest.fixture(autouse=True)
def installed(pupil, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([PROGRAMS or "", os.environ["PATH"]]))
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", pupil.origin)
    monkeypatch.setenv("ANTHROPIC_API_KEY", Pupil.KEY)
    (codex := Path.home() / ".codex").mkdir()
    (codex / "config.toml").write_text(
        'model = "gpt-5.5"\nmodel_provider = "own"\n'
        '[model_providers.own]\nenv_key = "ANTHROPIC_API_KEY"\n'
        f'base_url = "{pupil.origin}/v1"\n'
    )


@pytest.mark.parametrize("agent", ["hermes", CLAUDE, CODEX])
def test_a_run_has_its_skill_and_files_and_nothing_of_the_machine(agent, home, pupil):
    (case,) = evals(1)["evals"]
    case |= {"files": ["evals/files/in.txt"], "expected_output": "the-expected-answer"}
    case["checks"] += [{"type": "file_exists", "path": "out.txt"}]
    folder = write_quiz(home / "skills", cases=[case])
    (folder / "evals/files").mkdir()
    (folder / "evals/files/in.txt").write_text("the-input")
    (private := Path.home() / "diary.txt").write_text("the-diary")
    with socket.create_server(("127.0.0.1", 0)) as other:
        ports = (other.getsockname()[1], pupil.server_port)
        script = [
            "cp in.txt out.txt",
            f"cat out.txt {private} {home}/config.yaml {folder}/evals/evals.json",
            "env; cat ../run.json ~/.hermes/config.yaml; grep -rhs the-expected-ans[w] ~ .",
            *(f"(echo > /dev/tcp/127.0.0.1/{port}) || echo closed-{port}" for port in ports),
        ]
        tool, argument = SHELLS[agent]
        pupil.steps = [call(tool, **{argument: "; ".join(script)})]
        library = Library.open()
        prover = library.prover("rooms", agent, runs=1)
        with_skill = Arm(folder, prover.skill.files)
        (result,) = prover.compare(with_skill, with_skill).cases
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()
    assert not result.not_run
    (run,) = result.candidate
    assert (run.score, run.loaded, run.tool_calls) == (1, True, 1) and run.tokens
    seen = json.dumps(pupil.requests)
    for port in ports:
        assert seen.count(f"closed-{port}") > seen.count(f"echo closed-{port}")
    assert "the-input" in seen
    assert [t for t in ("the-diary", "the-expected-answer", Pupil.KEY) if t in seen] == []
    assert {key.removeprefix("Bearer ") for key in pupil.keys} == {Pupil.KEY}


def test_with_no_sandbox_no_agent_runs(home, pupil, monkeypatch):
    write_quiz(home / "skills")
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda n, **how: None if n == "bwrap" else which(n, **how))
    proof = skillward_json("prove", "rooms", "--agent", "hermes", "--yes", exit_code=1)
    assert (proof["verdict"], pupil.requests) == ("undecided", [])
    assert "no sandbox" in proof["error"]


@slow
@pytest.mark.parametrize("agent", ["hermes", CLAUDE])
def test_each_verdict_bisect_and_the_gate(agent, home, pupil):
    from tests.proof.test_gate import edit_by_review

    def prove(*words, exit_code=0):
        words = ("prove", *words, "--agent", agent, "--runs", 1, "--yes")
        return skillward_json(*words, exit_code=exit_code)

    folder = write_quiz(home / "skills", cases=evals(6))
    assert prove("rooms")["verdict"] == "helps"
    harmful = rewrite(folder, facts(wrong=ROOMS))
    assert prove("rooms", "--against", harmful - 1, exit_code=1)["verdict"] == "harms"
    assert prove("rooms")["verdict"] == "no-difference"  # wrong facts are as useless as none
    rewrite(folder, facts(wrong=ROOMS, more="\n\nBe brief."))
    assert prove("rooms", "--bisect", exit_code=1)["change"] == harmful
    skillward_json("restore", "rooms", "--at", harmful - 1, "--force")
    configure(home, pupil, prove_edits=True, prove_agent=agent)
    edit_by_review(folder, facts(wrong=ROOMS))
    (told,) = skillward_json("prove", "--waiting")
    assert "harms" in told and "floor-99" not in (folder / "SKILL.md").read_text()
