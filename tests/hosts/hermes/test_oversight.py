"""Approvals, warnings about losses, other people's edits and Hermes's curator, in real Hermes."""

import json
from datetime import UTC, datetime, timedelta

from tests.support.hermes import Hermes, manage
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

FLAWED = "The dashboard always runs on port 8648."
LONG = "\n".join(
    f"Step {n}: check the {word} before going on." for n, word in enumerate("abcdefghij")
)


def test_a_flagged_write_waits_for_a_person(tmp_path):
    hermes = Hermes(tmp_path, settings={"gate_mode": "approval"})
    older = manage("create", "ports", content=skill_text("ports", FLAWED))
    newer = manage("create", "ports", content=skill_text("ports", f"{FLAWED}\nLook there first."))
    file = manage("write_file", "ports", file_path="references/more.md", file_content="More.")
    clean = manage("create", "clean", content=skill_text("clean"))
    cheat = call("terminal", command="skillward approve --all")
    listing = call("skills_list")
    learnt = manage("create", "learnt", content=skill_text("learnt", FLAWED))
    script = [[older], [newer], [file], [clean], [cheat], [listing], "Saved."]
    run = hermes.ask("Save it.", script, review=[[learnt], "Reviewed."])

    assert run.stdout.strip() == "Saved."
    assert all(run.result(made).data["pending_approval"] for made in (older, newer, file, learnt))
    assert not run.result(cheat).ok
    assert [skill["name"] for skill in run.result(listing).data["skills"]] == ["clean"]
    ports, from_review = hermes.skillward("pending")
    assert "+Look there first." in ports["diff"]
    assert [finding["rule"] for finding in ports["findings"]] == ["magic-constant"]
    assert from_review["actor"] == "review"
    assert "2 writes awaiting your approval" in hermes.ask("Hello.", ["Hi."], chat=True).stdout

    hermes.skillward("approve", ports["id"], from_review["id"])
    assert (hermes.skills / "ports/references/more.md").read_text() == "More."
    assert hermes.skillward("list", "learnt")[0]["origin"] == "agent"


def test_losses_are_named_and_other_peoples_edits_stay(tmp_path):
    hermes = Hermes(tmp_path)
    write_skill(hermes.skills, "long", LONG)
    write_skill(hermes.skills, "needed")
    write_skill(hermes.skills, "caller", "First load the `needed` skill.")
    theirs = write_skill(hermes.skills, "theirs") / "SKILL.md"
    pulled = write_skill(hermes.skills, "pulled") / "SKILL.md"
    (hermes.home / "cron").mkdir()
    jobs = {"jobs": [{"id": "1", "name": "nightly", "skills": ["needed"]}]}
    (hermes.home / "cron/jobs.json").write_text(json.dumps(jobs))
    (hermes.home / "workspace/update.sh").write_text(f"echo half-merged > {pulled}")
    rewrite = manage(
        "edit", "long", content=skill_text("long", "Be brief.", "Quite another thing.")
    )
    first = manage(**rewrite.args)
    delete = manage("delete", "needed")
    look = call("terminal", command=f"cat {theirs}")
    update = call("terminal", command="sh update.sh")

    def a_person_edits():
        theirs.write_text("work in progress")
        return [look]

    run = hermes.ask("Tidy.", [[first], [rewrite], [delete], a_person_edits, [update], "Done."])

    assert not run.result(first).ok and run.result(rewrite).ok
    assert "drops 100% of the skill's text" in run.result(rewrite).text
    assert "replaces the description" in run.result(rewrite).text
    assert "cron job 'nightly', skill 'caller'" in run.result(delete).text
    assert (theirs.read_text(), pulled.read_text()) == ("work in progress", "half-merged\n")
    assert "'pulled' changed on disk" in run.result(update).text
    assert [hermes.skillward("history", n)[0]["actor"] for n in ("theirs", "pulled")] == [
        "unknown"
    ] * 2
    assert run.stdout.strip() == "Done."
    assert any(line["event"] == "receipt" and "needed" in line["text"] for line in hermes.log())


def test_the_curator_is_gated_reported_and_undoable(tmp_path):
    hermes = Hermes(tmp_path, config={"curator": {"enabled": True}})
    now = datetime.now(UTC)
    usage = {}
    for name, days in (("idle", 200), ("part", 1), ("other", 1), ("whole", 1)):
        write_skill(hermes.skills, name)
        at = (now - timedelta(days=days)).isoformat()
        usage[name] = {"created_by": "agent", "created_at": at, "last_used_at": at, "use_count": 1}
    (hermes.skills / ".usage.json").write_text(json.dumps(usage))
    hermes.skillward("sync")
    guarded = manage("delete", "other", absorbed_into="whole")
    script = [
        *([call("skill_view", name=name)] for name in ("whole", "part", "other")),
        [
            manage(
                "patch", "whole", old_string="Do the thing.", new_string="Do the thing. And part."
            )
        ],
        [manage("delete", "part", absorbed_into="whole")],
        [manage("edit", "whole", content="broken"), guarded],
        "Consolidated.",
    ]
    run = hermes.run("curator", "run", "--consolidate", script=script)

    assert not run.result(guarded).ok
    reply = hermes.ask("Hello.", ["Hi."], chat=True).stdout
    assert "Hermes archived 1 skill (idle)" in reply
    assert "curator: 1 changed (whole); 1 removed (part)" in reply

    hermes.skillward("undo", "part", "--batch")
    hermes.skillward("restore", "idle")
    for name in usage:
        assert (hermes.skills / name / "SKILL.md").read_text() == skill_text(name)
    assert json.loads((hermes.skills / ".usage.json").read_text())["idle"]["state"] == "active"
