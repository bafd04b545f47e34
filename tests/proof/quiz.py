"""A skill that holds facts, its cases, and a scripted model that knows only what it has read."""

import json
import re
from http.server import BaseHTTPRequestHandler

from tests.hosts import programs
from tests.support.cli import skillward_json
from tests.support.model import MODEL, ScriptedModel, call
from tests.support.skills import skill_text, write_skill

ROOMS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty"]


def floor(room):
    return f"floor-{ROOMS.index(room) + 11}"


def facts(wrong=(), more=""):
    lines = (f"- Room {r} is on {'floor-99' if r in wrong else floor(r)}." for r in ROOMS)
    return "\n".join(lines) + more


def evals(count=10, *, words=False):
    def case(number, room):
        checks = {"checks": [{"type": "output_contains", "text": floor(room)}]}
        graded = {"assertions": [f"It says {floor(room)}"]} if words else checks
        return {"id": number, "prompt": f"Where is room {room}?", **graded}

    return {"evals": [case(number, room) for number, room in enumerate(ROOMS[:count], 1)]}


def write_quiz(root, name="rooms", body=None, cases=None):
    files = {"evals/evals.json": json.dumps(cases or evals())}
    return write_skill(root, name, body or facts(), files=files)


def rewrite(folder, body):
    """Returns the id of the change."""
    skillward_json("sync")
    (folder / "SKILL.md").write_text(skill_text(folder.name, body))
    return skillward_json("history", folder.name)[0]["id"]


def configure(home, model, **settings):
    """Points both `--agent model` and `--agent hermes` at the model."""
    url = f"{model.origin}/v1"
    settings = {"second_model_url": url, "second_model": MODEL, "prove_agent": "model"} | settings
    config = {
        "model": {"provider": "custom", "default": MODEL, "base_url": url, "api_key": Pupil.KEY},
        "plugins": {"entries": {"skillward": {"settings": settings}}},
    }
    config["model"]["context_length"] = 200_000
    (home / "config.yaml").write_text(json.dumps(config))


class Pupil(ScriptedModel):
    """Loads a skill that is offered, makes the calls in `steps`, and answers from what it read."""

    KEY = "outside-only-4f9a1c77"

    def __init__(self):
        super().__init__()
        self.steps, self.keys, self.status = [], set(), 200
        self.judge = honest_judge
        self.RequestHandlerClass = _AnyProtocol

    def answer(self, request):
        seen = json.dumps(request)
        if "<work>" in seen:
            return {"role": "assistant", "content": self.judge(request["messages"][-1]["content"])}
        skill = re.search(r"- (\w+): (?:Handle|\(file: r0)", seen) if request.get("tools") else None
        steps = [*([self._load(seen, skill[1])] if skill else []), *self.steps]
        if request.get("tools") and (made := len(set(re.findall(r"call_\w{12}", seen)))) < len(
            steps
        ):
            return ScriptedModel.answer(_Once(self.issued, [steps[made]]), request)
        room = re.search(r"Where is room (\w+)\?", seen)
        known = room and re.search(rf"Room {room[1]} is on (floor-\d+)", seen)
        return {
            "role": "assistant",
            "content": f"It is on {known[1]}." if known else self.side(seen),
        }

    def _load(self, seen, name):
        if '"skill_view"' in seen:
            return call("skill_view", name=name)
        if '"name": "Skill"' in seen:
            return call("Skill", skill=name)
        return call("exec_command", cmd=f"cat ~/.agents/skills/{name}/SKILL.md")


def honest_judge(request):
    work, wanted = re.search(r"(?s)<work>\n(.*)\n</work>.*It says (\S+)", request).groups()
    return json.dumps({"passed": wanted in work, "evidence": work[-40:]})


class _Once:
    def __init__(self, issued, turn):
        from collections import deque

        self.issued, self.script = issued, deque([turn])


class _AnyProtocol(BaseHTTPRequestHandler):
    def do_POST(self):
        from tests.support import model

        self.server.keys.add(self.headers.get("x-api-key") or self.headers.get("Authorization"))
        if self.server.status != 200:
            self.rfile.read(int(self.headers["Content-Length"]))
            return model._Handler._send(self, self.server.status, f'"bad key {Pupil.KEY}"')
        is_chat = self.path.endswith("/chat/completions")
        self.__class__ = model._Handler if is_chat else programs._Handler
        return self.do_POST()

    def log_message(self, *_):
        pass
