"""curator-evolver's commands, and a model's drafts."""

import json
import re
from pathlib import Path

import pytest

from skillward.commands.dispatch import Surface, dispatch, parser_for
from skillward.curation.applying import sha256
from skillward.predecessors.curator_evolver import GROUPS
from skillward.skills.managed import END
from tests.curation.world import FIX, NEW, OLD, TOKEN, WRITE
from tests.routing.ollama_server import ollama_server
from tests.support.cli import skillward
from tests.support.model import ScriptedModel

V = "verify-command verify-cwd pre-verify-command staged-verify"
P = "protect-core-skills no-protect-core-skills allow-auto-apply-skill block-auto-apply-skill"
S = "semantic-candidates rerank-candidates"
FLAGS = {
    "status": "",
    "report": "days format",
    "analyze": "skill days format",
    "propose": "skill skill-file days output draft-with-model model-timeout format",
    "verify": "proposal-file skill days format",
    "candidates": "query skills-dir semantic execute-semantic rerank limit format",
    "candidates-mine": "input-jsonl queue-db format",
    "candidates-list": "queue-db status candidate-type format",
    "apply": f"target content-file expected-sha256 approve backup-dir {V}",
    "rollback": "manifest force",
    "restore-drill": "manifest target-dir state-file format",
    "auto-run": "days skills-dir backup-dir max-skills min-evidence variants apply-low-risk format "
    f"approve-auto-apply require-restore-drill restore-drill-state-file {P} {S} {V}",
    "backfill-sessions": "sessions-dir days limit format",
    "bootstrap": "days sessions-dir skills-dir schedule proposal-only semantic enable "
    f"no-enable {S} format",
    "install-auto": "schedule skills-dir proposal-only no-verify-skills verify-command "
    f"verify-cwd enable {P} {S}",
    "uninstall-auto": "keep-enabled",
}


def evolver(*words, exit_code=0):
    output = skillward("evolver", *words)
    assert output.exit_code == exit_code, output
    return json.loads(output.stdout) if output.stdout.startswith("{") else output.stdout


@pytest.fixture
def page(world):
    page = world.skill(body=f"1. Run `{OLD}`.")
    world.talk(*FIX, times=2)
    return page


@pytest.mark.parametrize("flag", ["--semantic-candidates", "--rerank-candidates"])
def test_the_skill_nearest_to_the_lessons_can_go_first(world, flag):
    world.skill("bake", description="Bake bread.")
    world.skill("ship", description="Push to a target with shipit.")
    world.talk(*FIX, skill="bake", times=3)
    world.talk(*FIX, skill="ship", times=2)

    def order(*words):
        run = evolver("auto-run", "--format", "json", *words)
        return [candidate["skill_name"] for candidate in run["candidates"]]

    with ollama_server() as server:
        (world.home / "skillward/config.yaml").write_text(json.dumps(server.settings))
        assert (order(), order(flag)) == (["bake", "ship"], ["ship", "bake"])
        server.misbehave = lambda handler: handler.reply({"error": "no memory"}, 500)
        assert order(flag) == ["bake", "ship"]


def test_every_command_has_every_flag():
    verbs = {verb.name: verb for group in GROUPS.values() for verb in group}
    assert verbs.keys() == FLAGS.keys()
    for name, flags in FLAGS.items():
        offered = re.findall(r"--([\w-]+)", parser_for(verbs[name]).format_help())
        assert set(flags.split()) <= set(offered), name


def test_reports(page):
    assert evolver("report", "--format", "json")["summary"]["skills"] == [
        {"skill_name": "deploy", "event_count": 6, "errors": 2}
    ]
    assert f"`{NEW}` worked" in evolver("analyze", "--skill", "deploy", "--format", "markdown")
    assert "6 tool calls in 2 conversations" in evolver("status")


def test_in_chat_it_reports_and_runs_no_shell(page):
    chat = Surface("/curator-evolver", in_chat=True)
    assert "last 7 days" in dispatch([], chat, GROUPS).stdout
    assert "last 3 days" in dispatch(["--days", "3"], chat, GROUPS).stdout
    assert dispatch(["auto-run", *WRITE, "--verify-command", "true"], chat).exit_code == 2


def test_a_proposal_verifies_until_it_is_tampered_with(page):
    evolver(
        "propose",
        "--skill",
        "deploy",
        "--skill-file",
        page,
        "--format",
        "json",
        "--output",
        "p.json",
    )
    assert evolver("verify", "--proposal-file", "p.json") == "Verifier: PASSED\n"
    proposal = json.loads(Path("p.json").read_text())
    proposal |= {"mutation_allowed": True, "proposed_actions": [{"kind": "delete-skill"}]}
    Path("p.json").write_text(json.dumps(proposal))
    verdict = evolver("verify", "--proposal-file", "p.json", "--format", "json", exit_code=1)
    assert verdict["failures"] == ["non_destructive", "mutation_blocked_by_default"]


def test_candidates(world, page):
    for number in range(14):
        world.skill(f"pdf-{number}", description="Merge PDF files.")
    words = ("--query", "merge pdf", "--skills-dir", world.skills, "--format", "json")
    found = evolver("candidates", *words, "--limit", 12)["candidates"]
    assert [c["skill_name"][:3] for c in found] == ["pdf"] * 12


def test_the_review_queue(world):
    records = {
        "replay_benchmark": {"text": f"bad key {TOKEN}", "is_error": True, "tool_name": "terminal"},
        "skill_new": {"text": "First run `a b`, then run `c d`."},
        "skill_update": {"text": "big", "target_skill": "x", "skill_md_size": 99_000},
        "memory": {"text": "The user prefers short answers."},
        "ignore": {"text": "no error here"},
    }
    Path("in.jsonl").write_text("\r\n".join(map(json.dumps, records.values())), "utf-8-sig")
    queue = ("--queue-db", "queue.sqlite", "--format", "json")
    mined = evolver("candidates-mine", "--input-jsonl", "in.jsonl", *queue)
    assert [c["candidate_type"] for c in mined["candidates"]] == list(records)
    assert evolver("candidates-mine", "--input-jsonl", "in.jsonl", *queue)["inserted"] == 0
    assert (
        evolver("candidates-list", *queue, "--status", "pending", "--candidate-type", "memory")[
            "count"
        ]
        == 1
    )
    assert TOKEN.encode() not in Path("queue.sqlite").read_bytes()
    evolver("candidates-list", "--queue-db", "none.sqlite", exit_code=1)
    assert not Path("none.sqlite").exists()


def test_apply_refuses_with_a_failing_exit_code(page):
    old = page.read_bytes()

    def apply(content, *flags, digest=sha256(old), exit_code=1):  # noqa: B008
        Path("new.md").write_bytes(content)
        files = ("--target", page, "--content-file", "new.md", "--expected-sha256", digest)
        return evolver("apply", *files, *flags, exit_code=exit_code)

    new = old + b"2. Check it.\r\n"
    assert apply(new)["reason"] == "approval-required"
    assert apply(new, "--approve", digest="0")["reason"] == "hash-mismatch"
    for broken in (b"No frontmatter.", old + TOKEN.encode(), old + END.encode()):
        assert apply(broken, "--approve")["verify"]["failed_stage"] == "builtin-structural"
    assert page.read_bytes() == old
    done = apply(new, "--approve", exit_code=0)
    assert page.read_bytes() == new
    assert evolver("rollback", "--manifest", done["manifest_path"])["rolled_back"]
    assert page.read_bytes() == old


def test_a_run_can_be_made_to_wait_for_a_drill(world, page):
    world.skill("second")
    world.talk(*FIX, skill="second", times=2)
    old, run = (
        page.read_bytes(),
        ("auto-run", *WRITE, "--require-restore-drill", "--format", "json"),
    )
    first, second = evolver(*run)["candidates"]
    assert second["reason"] == "restore-drill-missing"
    manifest = Path(first["apply_result"]["manifest_path"])
    drill = ("restore-drill", "--manifest", manifest, "--target-dir")
    written = manifest.read_text()
    manifest.write_text(json.dumps({**json.loads(written), "original_sha256": "0"}))
    evolver(*drill, "one", exit_code=1)
    assert evolver(*run)["candidates"][0]["reason"] == "restore-drill-failed"
    manifest.write_text(written)
    evolver(*drill, "one", exit_code=2)
    evolver(*drill, "two")
    assert Path("two/SKILL.md").read_bytes() == old
    assert evolver(*run)["summary"]["applied"] == 1


def drafted(world, answer, *flags, exit_code):
    with ScriptedModel(side=lambda request: answer) as model:
        settings = f"second_model_url: {model.origin}/v1\nsecond_model: drafter\n"
        (world.home / "skillward/config.yaml").write_text(settings)
        words = ("--skill", "deploy", "--format", "json", *flags)
        return evolver("propose", *words, exit_code=exit_code)["model_draft"], model.requests


def edits(new, old=OLD):
    return f"```json\n{json.dumps({'edits': [{'old': old, 'new': new}]})}\n```"


def test_a_draft_is_opt_in_and_waits_for_approval(world, page):
    assert drafted(world, edits(NEW), exit_code=0) == (None, [])
    draft, (request,) = drafted(world, edits(NEW), "--draft-with-model", exit_code=0)
    assert "private" not in json.dumps(request)
    assert OLD in page.read_text()
    assert skillward("approve", draft["proposal"]).exit_code == 0
    assert f"Run `{NEW}`." in page.read_text()


@pytest.mark.parametrize(
    ("answer", "flags", "error"),
    [
        ("Looks fine to me!", (), "not a list of edits"),
        (edits(NEW, old="invented"), (), "not in the skill"),
        (edits(f"{NEW} {TOKEN}"), (), "[secret]"),
        (edits(NEW), ("--verify-command", "false"), "verify-command failed"),
    ],
)
def test_a_bad_draft_is_not_queued(world, page, answer, flags, error):
    draft, _ = drafted(world, answer, "--draft-with-model", *flags, exit_code=1)
    assert error in draft["error"]
    assert json.loads(skillward("pending", "--json").stdout) == []
