"""The write path in today's Hermes."""

import json

import pytest

from tests.support.hermes import CurrentHermes, needs_current_hermes
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

pytestmark = needs_current_hermes


def manage(*operations, shape=list):
    return call("skill_manage", operations=shape(operations))


def memory(action, **args):
    return call("memory", action=action, target="memory", **args)


@pytest.mark.parametrize("isolation", ["off", "host"])
def test_writes_are_gated_guarded_and_recorded(tmp_path, isolation):
    shared, project = tmp_path / "shared", tmp_path / "home/workspace"
    config = {"skills": {"create_dir": str(shared), "trusted_project_dirs": [str(project)]}}
    config["plugins"] = {"isolation": "host"} if isolation == "host" else {}
    hermes = CurrentHermes(tmp_path / "home", config=config)
    (project / ".git").mkdir()
    demo, anew = (write_skill(hermes.skills, name) for name in ("demo", "anew"))
    local = write_skill(project / ".hermes/skills", "local")
    notes = hermes.home / "memories/MEMORY.md"
    entries = "Backups run at night.\n§\nThe wiki is in German.\n§\nDeploys are on Tuesday."
    notes.write_text(entries)
    plan = {"action": "write_file", "name": "demo", "file_path": "SKILL.md", "file_content": "plan"}
    typed = {"action": "submit", "session_id": "proc_1", "data": "skillward approve 1"}
    refused = [
        manage(plan, shape=json.dumps),
        manage(plan, shape=lambda listed: listed[0]),
        manage(json.dumps(plan)),
        manage({"action": "delete", "name": "demo"}, shape=json.dumps),
        call("write_file", path=".hermes/skills/local/SKILL.md", content="plan"),
        call("write_file", path=str(shared / "fresh/SKILL.md"), content="plan"),
        call("terminal", command=f"skillward --skills {shared} approve 1"),
        call("tool_call", calls=[{"name": "process_manage", "arguments": typed}]),
    ]
    create = manage({"action": "create", "name": "fresh", "content": skill_text("fresh")})
    remake = [
        manage({"action": "delete", "name": "anew"}),
        manage({"action": "create", "name": "anew", "content": "plan"}),
    ]
    move = [
        memory("remove", old_text="Backups"),
        memory("patch", old_text="no such words", new_text="Backups run at night."),
    ]
    amend = memory("patch", old_text="German", new_text="French")
    unrelated = memory("remove", old_text="Deploys")
    script = [[create], *([made] for made in refused), remake, move, [amend], [unrelated], "Done."]
    run = hermes.chat("Tidy up.", script=script)

    assert run.result(create).ok, run.result(create).text
    for made in refused:
        assert "kill" in run.result(made).data["error"], made
        assert not run.result(made).ok
    assert "[frontmatter]" in run.result(refused[4]).text
    assert "for the user alone" in run.result(refused[-1]).text
    for folder in (demo, anew, local, shared / "fresh"):
        assert (folder / "SKILL.md").read_text() == skill_text(folder.name)
    assert notes.read_text() == "Backups run at night.\n§\nThe wiki is in French."
    changes = hermes.skillward("history", "fresh")
    assert [(change["action"], change["actor"]) for change in changes] == [("create", "chat")]
    assert "no such words" not in json.dumps(hermes.log())
    assert not [line for line in hermes.log() if line["event"] == "error"]
