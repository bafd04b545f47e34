import json
import threading

from skillward.hosts.hermes.middleware import around_tool
from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.turns import Turns
from tests.support.skills import skill_text, write_skill


def test_a_read_does_not_wait_for_the_first_snapshot_and_still_guards_the_file(agent, monkeypatch):
    file, runtime = write_skill(agent.skills) / "SKILL.md", Runtime(None, agent.home)
    may_end, done = threading.Event(), json.dumps({"success": True})
    monkeypatch.setattr(
        "skillward.hosts.hermes.background.Background._snapshot", lambda _: may_end.wait(30)
    )
    snapshot = runtime.part(Turns).background.snapshot
    snapshot.start()

    def use(tool, **args):
        return around_tool(
            runtime, tool_name=tool, args=args, next_call=lambda _: done, turn_id="t"
        )

    assert use("skill_view", name="demo") == done
    assert not snapshot.wait(0)
    may_end.set()
    file.write_text(skill_text(body="By hand."))
    assert "changed since you read it" in use("write_file", path=str(file), content=skill_text())
