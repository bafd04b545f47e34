"""A Hermes profile with skills, in which conversations can be made to have happened."""

import itertools
import json
import time
from datetime import datetime

from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill

WRITE = ("--apply-low-risk", "--approve-auto-apply")
TOKEN = "ghp_" + "q7Vx2LmN0tR3a1Zp9RkT4wYb8HcJ5sDf6GeA"
OLD, NEW = "shipit push --env prod", "shipit push --target prod"
ERROR = "error: unknown flag: --env"
FIX = ((OLD, ERROR), NEW)
LESSON = f"- `{OLD}` failed with `{ERROR}`; `{NEW}` worked (2 conversations)."
_ids = itertools.count()


def exchange(tool, arguments, result):
    call_id = f"call_{next(_ids)}"
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": call_id, "function": function}],
        },
        {"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)},
    ]


def messages(skill, *steps):
    """A step is a command that worked, or a pair of a command and the output of its failure."""
    said = [{"role": "user", "content": "A private request."}]
    said += exchange("skill_view", {"name": skill}, {"success": True}) if skill else []
    for step in steps:
        command, output = (step, "done") if isinstance(step, str) else step
        result = {"output": output, "exit_code": int(not isinstance(step, str)), "error": None}
        said += exchange("terminal", {"command": command}, result)
    return [*said, {"role": "assistant", "content": "A private reply."}]


class World:
    def __init__(self, home):
        self.home, self.skills = home, home / "skills"
        self.skills.mkdir(parents=True)
        (home / "sessions").mkdir()
        self._usage = {}

    def skill(self, name="deploy", body="1. Push it.", *, usage=None, **fields):
        """Its SKILL.md. Unless `usage` says otherwise, an agent wrote it."""
        self._usage[name] = {"created_by": "agent"} if usage is None else usage
        (self.skills / ".usage.json").write_text(json.dumps(self._usage))
        fields.setdefault("description", f"Handle {name}. Use when asked about {name} on prod.")
        return write_skill(self.skills, name, body, **fields) / "SKILL.md"

    def talk(self, *steps, skill="deploy", times=1, days_ago=0):
        for _ in range(times):
            self.happened(messages(skill, *steps), days_ago)

    def happened(self, said, days_ago=0):
        name, at = f"s{next(_ids)}", datetime.fromtimestamp(time.time() - days_ago * 86400)
        session = {"session_id": name, "last_updated": at.isoformat(), "messages": said}
        (self.home / f"sessions/session_{name}.json").write_text(json.dumps(session))
        assert skillward("backfill", "--days", 365, "--limit", 1).exit_code == 0

    def lessons(self, skill="deploy"):
        found = skillward_json("lessons")["lessons"].get(skill, [])
        return [(lesson["failed"], lesson["worked"], lesson["conversations"]) for lesson in found]

    def write(self, *words, exit_code=0):
        return skillward_json("auto-run", *WRITE, *words, exit_code=exit_code)

    def files(self):
        return {p: p.is_file() and p.read_bytes() for p in self.skills.glob("[!.]*/**/*")}
