"""Routing regression, the lifecycle and merges, in real Hermes."""

import json
import time

from skillward.library import Library
from skillward.profile import Profile
from skillward.skills.files import list_files, tree_digest
from skillward.store.uses import record_use
from tests.curation.library import BACKUP, RECOVER, owned_by_agent, stock
from tests.support.hermes import Hermes, manage
from tests.support.model import call
from tests.support.skills import skill_text, write_skill


def store_of(hermes):
    return Library.open([hermes.skills], Profile.find(hermes.home)).store


def test_a_write_is_warned_with_a_prompt_from_an_earlier_conversation(tmp_path):
    hermes = Hermes(tmp_path)
    stock(hermes.skills)
    prompt = "snapshot the zanzibar Postgres database to a dump"
    hermes.ask(prompt, [[call("skill_view", name="pg-backup")], "Done."])
    content = skill_text("snapshots", description="Snapshot a Postgres database to a dump.")
    create = manage("create", "snapshots", content=content)
    result = hermes.ask("Save a skill.", [[create], "Saved."]).result(create)
    assert result.ok
    assert "steals-routes" in result.text
    assert prompt in result.text
    own = (path for path in (hermes.home / "skillward").rglob("*") if path.is_file())
    assert [path for path in own if b"zanzibar" in path.read_bytes()] == []


def test_the_curator_is_briefed_and_must_prove_its_merge(tmp_path):
    config = {
        "curator": {"enabled": True},
        "auxiliary": {
            "curator": {
                "provider": "custom",
                "model": "other-model",
                "base_url": "${SCRIPTED_MODEL_URL}",
                "api_key": "unused",
            }
        },
    }
    hermes = Hermes(tmp_path, settings={"curator_second_opinion": True}, config=config)
    stock(hermes.skills)
    write_skill(hermes.skills, "flawed", "The dashboard always runs on port 8648.")
    caller = skill_text("caller", "Load the `pg-recover` skill.")
    write_skill(hermes.skills, "caller", text=caller)
    owned_by_agent(hermes.skills, "pg-backup", "pg-recover", "flawed", "caller", use_count=1)
    (hermes.skills / "db/pg-recover/assets/logo.bin").unlink()
    body = RECOVER["body"].replace("run.sh", "recover.sh")
    both = f"{BACKUP['description']} {RECOVER['description']}"
    early, proven = (manage("delete", "pg-recover", absorbed_into="pg-backup") for _ in range(2))
    script = [
        *([call("skill_view", name=name)] for name in ("pg-backup", "pg-recover", "caller")),
        [early],
        [
            manage(
                "write_file",
                "pg-backup",
                file_path="scripts/recover.sh",
                file_content="echo recover\n",
            )
        ],
        [
            manage(
                "edit",
                "pg-backup",
                content=skill_text("pg-backup", f"{BACKUP['body']}\n\n{body}", both),
            )
        ],
        [manage("edit", "caller", content=caller.replace("pg-recover", "pg-backup"))],
        [proven],
        "Consolidated.",
    ]
    remark = {
        "quote": "The dashboard always runs",
        "problem": "Ports differ.",
        "fix": "Look it up.",
    }
    opinion = json.dumps({"findings": [remark]})
    run = hermes.run("curator", "run", "--consolidate", script=script, side=lambda _: opinion)

    assert next(r for r in run.requests if r.get("tools"))["model"] == "other-model"
    assert "- flawed: degraded (magic-constant)" in run.prompt
    assert "Ports differ." in run.prompt
    refusal = run.result(early).data["error"]
    for dropped in ("echo load --clean", "scripts/run.sh", "skill 'caller' still points"):
        assert dropped in refusal
    assert run.result(proven).ok, run.result(proven).text
    assert (hermes.skills / ".archive/pg-recover").is_dir()


def test_hermes_can_restore_what_the_lifecycle_archived(tmp_path):
    hermes = Hermes(tmp_path)
    folder = write_skill(hermes.skills)
    owned_by_agent(hermes.skills, "demo")
    for days in (3, 2, 1):
        run = {"at": time.time() - days * 86400, "digest": tree_digest(list_files(folder))}
        store_of(hermes).insert("test_runs", target="skills/demo", outcome="failed", **run)
    hermes.skillward("lifecycle", "--apply")
    assert json.loads((hermes.skills / ".usage.json").read_text())["demo"]["state"] == "archived"
    hermes.run("curator", "restore", "demo")
    assert hermes.skillward("lifecycle", "--apply")["transitions"] == []
    assert (folder / "SKILL.md").read_text() == skill_text()


def test_the_failure_that_settles_it_brings_one_notice(tmp_path):
    hermes = Hermes(tmp_path)
    write_skill(hermes.skills)
    hermes.skillward("sync")
    store = store_of(hermes)
    for number in range(10):
        record_use(store, "skills/demo", "", f"before-{number}", "worked")
    write_skill(hermes.skills, body="1. Do it wrong.")
    hermes.skillward("sync")
    for number in range(4):
        record_use(store, "skills/demo", "", f"after-{number}", "failed")
    failing = [[call("skill_view", name="demo")], [call("terminal", command="ls /no/such")], "No."]
    assert hermes.ask("Do the thing.", failing).stdout.strip() == "No."
    reply = hermes.ask("Hello.", ["Hi."], chat=True).stdout
    assert "got worse: it ran without failure or correction in 10 of 10" in reply
    assert "`skillward undo 2`" in reply
    assert not store.rows("SELECT 1 FROM notices WHERE audience = 'owner'")
