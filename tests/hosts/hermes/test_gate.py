"""The gate, the records and `verify_skill`, in real Hermes."""

import json
from types import SimpleNamespace

import pytest

from tests.support.hermes import Hermes, manage
from tests.support.model import MODEL, call
from tests.support.skills import skill_text, write_skill

FLAWED = """\
Send the report with `hermes deliver --target ops`.

The dashboard always runs on port 8648.

The browser tool does not work, never use it."""
TOKEN = "ghp_" + "q7Vx2LmN0tR3a1Zp9RkT4wYb8HcJ5sDf6GeA"
NEEDS_GUIDE = "Follow [the guide](references/guide.md)."


def rules(result):
    return sorted(warning["rule"] for warning in result.data.get("warnings", []))


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    hermes = Hermes(tmp_path_factory.mktemp("home"))
    write_skill(hermes.skills, "old", "Run [the script](scripts/gone.sh).\n\nCheck the log.")
    write_skill(hermes.skills, "live", "First line.\nSecond line.\nThird line.")
    write_skill(hermes.skills, "grows", "Start here.")
    write_skill(hermes.skills, "untouched")
    c = SimpleNamespace(
        colon=manage("create", "colon", content=skill_text("colon", description="Rule: be kind")),
        secret=manage("create", "leaky", content=skill_text("leaky", f"Use `{TOKEN}`.")),
        flawed=manage("create", "report", content=skill_text("report", FLAWED)),
        before_fix=call("verify_skill", skill_name="report"),
        listing=call("skills_list"),
        fix=manage("edit", "report", content=skill_text("report", "Use `hermes send`.")),
        after_fix=call("verify_skill", skill_name="report"),
        load_old=call("skill_view", name="old"),
        load_sound=call("skill_view", name="untouched"),
        load_again=call("skill_view", name="old", file_path="SKILL.md"),
        mend_old=manage("patch", "old", old_string="Check the log.", new_string="Read the log."),
        fuzzy=manage("patch", "live", old_string="First   line.", new_string=NEEDS_GUIDE),
        script=manage("write_file", "live", file_path="scripts/a.py", file_content="def (:"),
        tool=manage("create", "t", content=skill_text("t", "Call the `web_serch` tool.")),
        twin=manage(
            "create", "twin", content=skill_text("untouched").replace(": untouched", ": twin")
        ),
        in_steps=manage("create", "steps", content=skill_text("steps", NEEDS_GUIDE)),
        abandoned=manage("create", "half", content=skill_text("half", NEEDS_GUIDE)),
        hidden=call("skills_list", category=None),
        guide=manage("write_file", "steps", file_path="references/guide.md", file_content="Go."),
        ahead=manage("patch", "grows", old_string="Start here.", new_string=NEEDS_GUIDE),
        follows=manage("write_file", "grows", file_path="references/guide.md", file_content="Go."),
        unknown=call("verify_skill", skill_name="reprot"),
    )
    script = [[made] for made in vars(c).values() if made not in (c.ahead, c.follows)]
    run = hermes.ask("Save what you learnt.", [*script, [c.ahead, c.follows], "Saved."], chat=True)
    results = {name: run.result(made) for name, made in vars(c).items()}
    return SimpleNamespace(hermes=hermes, run=run, **results)


def test_a_broken_skill_is_refused_with_the_line_that_would_pass(chat):
    assert not chat.colon.ok
    assert "[frontmatter] SKILL.md:3" in chat.colon.data["error"]
    assert 'description: "Rule: be kind"' in chat.colon.data["error"]
    assert not (chat.hermes.skills / "colon").exists()


def test_a_refused_secret_is_nowhere(chat):
    assert not chat.secret.ok
    assert TOKEN not in chat.secret.text
    state = (path for path in (chat.hermes.home / "skillward").rglob("*") if path.is_file())
    assert not any(TOKEN.encode() in path.read_bytes() for path in state)


def test_three_warnings_come_back_and_a_fix_clears_them(chat):
    assert chat.flawed.ok
    expected = ["magic-constant", "negative-claim", "unknown-subcommand"]
    assert rules(chat.flawed) == rules(chat.before_fix) == expected
    assert chat.before_fix.data["status"] == "degraded"
    assert (chat.after_fix.data["status"], rules(chat.after_fix)) == ("verified", [])


def test_the_list_shows_statuses(chat):
    statuses = {s["name"]: s["verification_status"] for s in chat.listing.data["skills"]}
    assert (statuses["report"], statuses["untouched"]) == ("degraded", "unverified")


def test_old_findings_never_refuse_an_edit(chat):
    assert chat.mend_old.ok
    assert rules(chat.mend_old) == []


def test_a_fuzzy_patch_is_judged_by_its_result(chat):
    assert "references/guide.md" in chat.fuzzy.data["error"]
    assert "First line." in (chat.hermes.skills / "live/SKILL.md").read_text()


def test_rules_see_bundled_files_the_registry_and_the_library(chat):
    assert rules(chat.script) == ["syntax"]
    assert rules(chat.tool) == ["unknown-tool"]
    assert rules(chat.twin) == ["duplicate"]
    assert "untouched" in chat.twin.text


def test_a_skill_may_be_built_in_steps(chat):
    assert chat.in_steps.ok
    assert "references/guide.md" in chat.in_steps.text
    assert {"steps", "half"}.isdisjoint(s["name"] for s in chat.hidden.data["skills"])
    assert chat.guide.data["verification_status"] == "verified"
    assert (chat.hermes.skills / "steps/references/guide.md").exists()


def test_an_edit_may_name_a_file_that_its_batch_writes(chat):
    assert (chat.ahead.ok, chat.follows.ok) == (True, True)
    assert NEEDS_GUIDE in (chat.hermes.skills / "grows/SKILL.md").read_text()


def test_an_unfinished_skill_is_set_aside_told_of_and_restorable(chat):
    hermes = chat.hermes
    assert not (hermes.skills / "half").exists()
    assert "1 set aside (half)" in chat.run.stdout
    assert "'half' was set aside" in hermes.ask("Go on.", resume=chat.run.session_id).prompt
    hermes.skillward("restore", "half")
    assert (hermes.skills / "half/SKILL.md").read_text() == skill_text("half", NEEDS_GUIDE)


def test_records_are_mirrored(chat):
    record = json.loads((chat.hermes.skills / ".usage.json").read_text())["report"]
    assert record["verification_status"] == "verified"
    assert record["verification_warnings"] == []
    assert (record["verifications_passed"], record["verifications_failed"]) == (4, 0)
    assert record["model_created_by"] == record["last_verified_with_model"] == MODEL
    assert record["patch_count"] == 1


def test_an_unknown_name_gets_a_suggestion(chat):
    assert "Did you mean 'report'?" in chat.unknown.data["error"]


def test_nothing_went_wrong_inside(chat):
    assert [line for line in chat.hermes.log() if line["event"] == "error"] == []


def test_the_background_review_is_gated_and_its_receipt_waits(tmp_path):
    hermes = Hermes(tmp_path)
    body = "Always restart the worker after a deploy. Never skip the migration."
    unscoped = manage("create", "learnt", content=skill_text("learnt", body))
    leaky = manage("create", "leaky", content=skill_text("leaky", f"Use `{TOKEN}`."))
    check = call("verify_skill", skill_name="learnt")
    review = [[unscoped, leaky], [check], "Reviewed."]
    first = hermes.ask("Deploy.", [[call("skills_list")], "Done."], review=review, chat=True)

    assert rules(first.result(unscoped)) == rules(first.result(check)) == ["no-scope"]
    assert not first.result(leaky).ok
    assert "Skillward" not in first.stdout
    (change,) = hermes.skillward("history", "learnt")
    assert (change["actor"], change["model"]) == ("review", MODEL)
    assert change["conversation"] == first.session_id
    assert [finding["rule"] for finding in change["findings"]] == ["no-scope"]
    assert hermes.skillward("list", "learnt")[0]["origin"] == "agent"

    second = hermes.ask("Thanks.", ["Welcome."], resume=first.session_id)
    assert "background review: 1 created (learnt); 1 write refused (leaky)" in second.stdout


def test_commands_run_under_hermes(tmp_path):
    hermes = Hermes(tmp_path)
    write_skill(hermes.skills, "bare", text="No frontmatter.\n")
    run = hermes.run("skillward", "verify", "--json")
    assert run.returncode == 1
    assert [verdict["status"] for verdict in json.loads(run.stdout)] == ["failed"]
    assert "usage: hermes skillward COMMAND" in hermes.run("skillward", "--help").stdout


def test_loading_a_flawed_skill_tells_the_agent_once(chat):
    assert "scripts/gone.sh" in chat.load_old.data["skillward"][0]
    assert "skillward" not in {*chat.load_sound.data, *chat.load_again.data}
