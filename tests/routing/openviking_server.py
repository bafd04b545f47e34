"""A stand-in for OpenViking 0.5.2 on loopback. Like the real one, it refuses unknown fields."""

import json
import re
from contextlib import suppress

import yaml

from tests.routing.loopback import Handler, Server

_FIELDS = {
    "/api/v1/skills/find": {"query", "limit", "score_threshold"},
    "/api/v1/content/write": {"uri", "content", "mode", "wait"},
}


class OpenVikingServer(Server):
    def __init__(self, host="127.0.0.1"):
        super().__init__(_Handler, host)
        self.skills, self.files = {}, {}
        self.scores = {}
        """What a search gives to each skill whose name holds the key."""
        self.headers = None

    @property
    def settings(self):
        return {"openviking_enabled": True, "openviking_url": self.url}

    @property
    def writes(self):
        return [(m, path) for m, path, _ in self.requests if m != "GET" and "find" not in path]


class _Handler(Handler):
    def do_POST(self):  # noqa: N802
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        self.server.requests.append((self.command, path, body))
        self.server.headers = self.headers
        self.server.open.wait()
        with suppress(OSError):  # the client gave up
            if self.server.misbehave:
                return self.server.misbehave(self)
            unknown = body.keys() - _FIELDS.get(path, {"data", "wait"})
            result = 400 if unknown else self._result(path, body)
            if isinstance(result, int):
                return self.reply({"status": "error", "error": {"message": str(body)}}, result)
            return self.reply({"status": "ok", "result": result})

    do_GET = do_PUT = do_DELETE = do_POST  # noqa: N815

    def _result(self, path, body):
        skills, name = self.server.skills, path.removeprefix("/api/v1/skills").lstrip("/")
        if path == "/api/v1/content/write":
            self.server.files[body["uri"]] = body["content"]
        elif name == "find":
            scores = self.server.scores.items()
            return {
                "skills": [{"name": n, "score": s} for k, s in scores for n in skills if k in n]
            }
        elif self.command == "GET":
            return {"skills": [{"name": name} for name in skills], "total": len(skills)}
        elif name and name not in skills:
            return 404
        elif self.command == "DELETE":
            del skills[name]
        else:
            declared = yaml.safe_load(body["data"].split("---\n")[1])["name"]
            if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", declared) or "unwelcome" in declared:
                return 400
            skills[declared] = body["data"]
        return {}
