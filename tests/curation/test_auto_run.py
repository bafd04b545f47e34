"""`auto-run`: what it writes, what it leaves alone, and how a write is taken back."""

import json
from pathlib import Path

import pytest

from skillward.atomic import locked
from skillward.curation.block import SPILL_FILE
from skillward.curation.revision import withdraw
from skillward.history.change import Author
from skillward.history.transaction import Transaction
from skillward.library import Library
from skillward.skills.managed import END, START
from tests.curation.world import FIX, LESSON, NEW, OLD, TOKEN
from tests.support.cli import skillward, skillward_json
from tests.support.skills import skill_text


def many_fixes(world, count):
    steps = [s for n in range(count) for s in ((f"tool{n} --a", "bad option"), f"tool{n} --b")]
    world.talk(*steps, times=2)


def manifest_of(run):
    return Path(run["candidates"][0]["apply_result"]["manifest_path"])


@pytest.mark.parametrize("flags", [(), ("--apply-low-risk",), ("--approve-auto-apply",)])
def test_without_both_flags_it_only_shows_the_diff(world, flags):
    world.skill()
    world.talk(*FIX, times=2)
    before = world.files()
    output = skillward("auto-run", *flags)
    assert f"+{LESSON}" in output.stdout
    assert ("needs both" in output.stderr) == bool(flags)
    assert world.files() == before


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip() + "  ",
        lambda text: f"{text}\n```\n{START}\nan example\n{END}\n```\n",
    ],
    ids=["plain", "windows", "no last line end", "markers in an example"],
)
def test_every_other_byte_stays_and_undo_brings_all_back(world, saved):
    original = saved(skill_text("deploy", "1. Push it to prod. 部署")).encode()
    page = world.skill(text=original)
    world.talk(*FIX, times=2)
    run = world.write()
    written = page.read_bytes()
    assert written.startswith(original)
    assert LESSON.encode() in written
    assert written.count(b"\r\n") in (0, written.count(b"\n"))
    assert world.write("--variants", 4)["candidates"] == []
    skillward_json("undo", run["batch"])
    assert page.read_bytes() == original


def test_a_lesson_that_quotes_a_wrong_command_leaves_the_skill_verified(world):
    page = world.skill()
    world.talk(("git stauts", "not a git command"), "git status", times=2)
    world.talk(("sh scripts/a.sh", "No such file"), "sh scripts/b.sh", times=2)
    assert len(world.write()["candidates"][0]["added"]) == 2
    assert skillward_json("list")[0]["verification_status"] == "verified"
    assert skillward_json("verify", page)[0]["status"] == "verified"


def test_a_lesson_outlives_the_window_but_not_a_contradiction(world):
    page = world.skill()
    world.talk(*FIX, times=2, days_ago=20)
    assert world.write("--days", 7)["candidates"] == []
    world.write()
    world.write("--days", 7)
    assert LESSON in page.read_text()
    world.talk(OLD)
    assert world.write()["candidates"][0]["retired"][0]["worked"] == NEW
    assert page.read_text().endswith(f"{START}\n{END}\n")


def test_a_lesson_outlives_the_store(world):
    page = world.skill()
    world.talk(*FIX, times=2)
    world.write()
    Library.open().store.run("DELETE FROM evidence")
    many_fixes(world, 1)
    world.write()
    assert LESSON in page.read_text()
    assert "tool0 --b" in page.read_text()


@pytest.mark.parametrize("how", ["undo", "withdraw"])
def test_a_lesson_that_was_taken_out_returns_only_on_newer_evidence(world, how):
    page = world.skill()
    world.talk(*FIX, times=2)
    change = world.write()["candidates"][0]["apply_result"]["change"]
    if how == "undo":
        skillward_json("undo")
    else:
        transaction = Library.open().part(Transaction)
        assert withdraw(
            transaction, transaction.history.get(change), Author("curator"), "it did harm"
        )
    world.write()
    assert NEW not in page.read_text()
    world.talk(*FIX, times=2)
    world.write()
    assert "(4 conversations)" in page.read_text()
    assert world.write()["candidates"] == []


def test_an_existing_block_is_adopted_in_its_place(world):
    old_spill = "references/curator-evolver-auto-deploy-20260501.md"
    body = f"Before.\n\n{START}\n## Auto-curated\n- rows in `{old_spill}`\n{END}\n\nAfter."
    page = world.skill(body=body, files={old_spill: "rows"})
    head, tail = page.read_text().split(START)[0], page.read_text().split(END)[1]
    before = world.files()
    assert world.write()["candidates"] == []
    world.talk(*FIX, times=2)
    run = world.write()
    assert page.read_text().startswith(f"{head}{START}\n## Lessons")
    assert page.read_text().endswith(f"{LESSON}\n{END}{tail}")
    assert not (page.parent / old_spill).exists()
    skillward_json("rollback", "--manifest", manifest_of(run))
    assert world.files() == before


def test_a_secret_is_taken_out_of_an_old_block_and_shown_nowhere(world):
    page = world.skill(body=f"Steps.\n\n{START}\n- `terminal` ok: {TOKEN}\n{END}")
    assert TOKEN not in json.dumps(world.write())
    assert "ok: [REDACTED]" in page.read_text()


@pytest.mark.parametrize(
    "body",
    [f"A\n{START}\nB", f"{END}\nA\n{START}", f"{START}\n{END}\n" * 2, "```\nopen", "x " * 50_000],
    ids=["unclosed", "reversed", "two", "open fence", "over the hard cap"],
)
def test_a_skill_that_cannot_be_written_safely_is_skipped(world, body):
    world.skill(body=body)
    world.talk(*FIX, times=2)
    before = world.files()
    (candidate,) = world.write()["candidates"]
    assert (candidate["status"], world.files()) == ("skipped", before)


def test_only_skills_of_proven_provenance_are_written(world):
    world.skill("mine", usage={})
    world.skill("pinned", usage={"created_by": "agent", "pinned": True})
    for name in ("bundled", "hermes-x", "blocked", "free"):
        world.skill(name)
    (world.skills / ".bundled_manifest").write_text("bundled:abc\n")
    for name in ("mine", "pinned", "bundled", "hermes-x", "blocked", "free"):
        world.talk(*FIX, skill=name, times=2)

    def reasons(*flags):
        return {
            c["skill_name"]: c["reason"] or c["status"] for c in world.write(*flags)["candidates"]
        }

    protected = {"mine": "user", "pinned": "pinned", "bundled": "bundled"}
    assert reasons("--block-auto-apply-skill", "BLO*") == protected | {
        "hermes-x": "core-skill-auto-apply-protected",
        "blocked": "auto-apply-blocklisted",
        "free": "applied",
    }
    assert reasons("--allow-auto-apply-skill", "[hmp]*") == protected | {
        "hermes-x": "applied",
        "blocked": "auto-apply-not-allowlisted",
    }


def test_what_followed_another_skill_of_its_name_teaches_it_nothing(world, tmp_path):
    world.skill()
    world.talk(*FIX, times=2)
    (other := tmp_path / "project/.claude/skills/deploy").mkdir(parents=True)
    library = Library.open()
    library.store.run("UPDATE evidence SET target = ?", library.profile.key(other))
    assert world.write()["candidates"] == []
    other.rmdir()  # as if it had been moved from there
    assert world.write()["summary"]["applied"] == 1


def test_the_same_lessons_do_not_make_two_skills_duplicates(world):
    for name in ("bake", "ship"):
        world.skill(name)
        world.talk(*FIX, skill=name, times=2)
        assert world.write()["summary"]["applied"] == 1
    assert [verdict["status"] for verdict in skillward_json("verify")] == ["verified"] * 2


def test_a_run_is_capped_and_is_one_batch(world):
    for name in "abc":
        world.skill(name)
        world.talk(*FIX, skill=name, times=2)
    before = world.files()
    run = world.write("--max-skills", 2)
    assert [c["reason"] for c in run["candidates"]] == ["", "", "max-skills"]
    assert f"skillward undo {run['batch']}" in run["receipt"]
    assert "left for the next run: c." in run["receipt"]
    assert len(skillward_json("undo", run["batch"])) == 2
    assert world.files() == before


def test_a_warning_that_a_scheduled_run_finds_does_not_make_a_skill_unfit(world):
    world.skill(body="The browser tool does not work, never use it.", description="Push a build.")
    (before,) = skillward_json("route", "push a build")["candidates"][:1]
    world.write("--scheduled")
    (after,) = skillward_json("route", "push a build")["candidates"][:1]
    assert after["score"] == pytest.approx(20 + 0.9 * (before["score"] - 20), abs=0.1)


def test_variants_are_scored_and_the_losers_are_only_summed_up(world):
    world.skill()
    many_fixes(world, 7)
    (candidate,) = skillward_json("auto-run", "--variants", 4)["candidates"]
    assert [(v["inline"], v["spilled"]) for v in candidate["variants"]] == [
        (7, 0),
        (5, 2),
        (3, 4),
        (0, 7),
    ]
    assert candidate["diff"].count("tool0 --b") == 1
    assert skillward_json("auto-run", "--variants", 4)["candidates"] == [candidate]


def test_over_the_soft_cap_lessons_spill_and_rollback_removes_the_file(world):
    page = world.skill(body="Some words.\n" * 7600)
    world.talk(*FIX, times=2)
    before = world.files()
    manifest = manifest_of(world.write())
    assert NEW in (page.parent / SPILL_FILE).read_text()
    assert NEW not in page.read_text()
    assert world.write()["candidates"] == []
    page.write_text(page.read_text() + "Later.\n")
    assert (
        skillward_json("rollback", "--manifest", manifest, exit_code=1)["reason"]
        == "target-changed"
    )
    skillward_json("rollback", "--manifest", manifest, "--force")
    assert world.files() == before
    assert json.loads(manifest.read_text())["rolled_back"] is True


@pytest.mark.parametrize(
    ("pre", "stages", "code"),
    [("exit 3", ["pre-verify-command"], 3), ("true", ["pre-verify-command", "verify-command"], 7)],
)
def test_a_failed_stage_ends_verification_and_leaves_nothing(world, tmp_path, pre, stages, code):
    world.skill()
    many_fixes(world, 7)
    before, ran = world.files(), tmp_path / "ran"
    verify = f"touch {ran}; echo {TOKEN}; exit 7"
    run = world.write("--pre-verify-command", pre, "--verify-command", verify, exit_code=1)
    manifest = json.loads(manifest_of(run).read_text())
    assert (manifest["rolled_back"], manifest["rollback_failed_stage"]) == (True, stages[-1])
    assert (manifest["verify"]["passed"], manifest["verify"]["exit_code"]) == (False, code)
    assert [s["name"] for s in manifest["verify"]["stages"]] == ["builtin-structural", *stages]
    assert ran.exists() == (len(stages) == 2)
    assert TOKEN not in json.dumps(manifest)
    assert world.files() == before
    assert run["receipt"] == "Nothing was changed. Could not change: deploy."
    assert world.write()["summary"]["applied"] == 1


def test_unverified_text_is_never_live(world):
    page = world.skill()
    world.talk(*FIX, times=2)
    check = (
        f'grep -q shipit "$HERMES_CURATOR_TARGET_PATH" && ! grep -q shipit {page} '
        f'&& cmp {page} "$HERMES_CURATOR_BACKUP_PATH" && test -f "$HERMES_CURATOR_MANIFEST_PATH"'
    )
    assert world.write("--verify-command", check)["summary"]["applied"] == 1


def test_an_edit_during_verification_is_not_overwritten(world):
    page = world.skill()
    world.talk(*FIX, times=2)
    run = world.write("--verify-command", f"echo Mine. >> {page}", exit_code=1)
    assert run["candidates"][0]["reason"] == "hash-mismatch"
    assert page.read_text().endswith("1. Push it.\nMine.\n")


def test_there_is_no_write_without_a_backup(world, tmp_path):
    world.skill()
    world.talk(*FIX, times=2)
    before = world.files()
    (tmp_path / "file").touch()
    run = world.write("--backup-dir", tmp_path / "file", exit_code=1)
    assert run["candidates"][0]["reason"] == "backup-failed"
    assert skillward("auto-run", "--backup-dir", world.skills / "copies").exit_code == 2
    assert world.files() == before


def test_a_rollback_rests_on_history_and_else_on_a_copy_that_is_whole(world):
    page = world.skill()
    world.talk(*FIX, times=2)
    before, manifest = page.read_bytes(), manifest_of(world.write())
    written = manifest.read_text()
    (manifest.parent / "SKILL.md").write_text("cut")
    manifest.write_text(json.dumps({**json.loads(written), "change": None}))
    refused = skillward_json("rollback", "--manifest", manifest, exit_code=1)
    assert (refused["reason"], LESSON in page.read_text()) == ("backup-damaged", True)
    manifest.write_text(written)
    skillward_json("rollback", "--manifest", manifest)
    assert page.read_bytes() == before


def test_a_withdrawal_that_needs_approval_waits_for_it(world):
    page = world.skill()
    many_fixes(world, 5)
    change = world.write()["candidates"][0]["apply_result"]["change"]
    (world.home / "skillward/config.yaml").write_text("gate_mode: approval\n")
    written, transaction = page.read_bytes(), Library.open().part(Transaction)
    assert not withdraw(transaction, transaction.history.get(change), Author("curator"), "harm")
    assert page.read_bytes() == written
    assert [proposal["action"] for proposal in skillward_json("pending")] == ["withdraw"]


def test_a_lesson_waits_for_a_write_that_it_would_make_stale(world):
    page = world.skill(body="# Deploy\n\n## Codes\n\n" + "Code 7 means an empty tray.\n\n" * 900)
    world.talk(*FIX, times=2)
    (draft,) = skillward_json("mend", "--slim")
    assert [c["reason"] for c in world.write()["candidates"]] == ["awaiting-approval"]
    skillward_json("approve", draft["proposal"])
    world.write()
    assert LESSON in page.read_text()


def test_runs_never_overlap(world):
    skillward_json("auto-run")
    with locked(world.home / "skillward/curator.lock", 1):
        output = skillward("auto-run")
    assert output.exit_code == 1
    assert "in progress" in output.stderr
