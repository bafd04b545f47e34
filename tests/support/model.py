"""An OpenAI-compatible chat endpoint on loopback that plays a script."""

import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted-model"


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict


def call(tool, /, **args):
    return Call(tool, args)


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request that offers tools with the next turn of `script`.

    A turn is a final text, a list of calls that are sent as one batch, or a function that is
    called at that moment and gives one of those. Requests without tools are answered by `side`.
    It is also Hermes's proxy, and forwards nothing.
    """

    def __init__(self, script=(), side=lambda request: "ok"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.side = deque(script), side
        self.requests = []
        self.issued = {}

    @property
    def origin(self):
        return f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, request):
        if not request.get("tools"):
            return {"role": "assistant", "content": self.side(request)}
        turn = self.script.popleft() if self.script else "Done."
        turn = turn() if callable(turn) else turn
        if isinstance(turn, str):
            return {"role": "assistant", "content": turn}
        calls = []
        for index, made in enumerate(turn):
            call_id = f"call_{uuid.uuid4().hex[:12]}"
            self.issued[call_id] = made
            function = {"name": made.tool, "arguments": json.dumps(made.args)}
            calls.append({"index": index, "id": call_id, "type": "function", "function": function})
        return {"role": "assistant", "content": None, "tool_calls": calls}


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self._send(403, '{"error": {"message": "no outside access"}}')

    def do_GET(self):
        if self.path == "/v1/models":
            self._send(200, json.dumps({"object": "list", "data": [{"id": MODEL}]}))
        else:
            self._send(404, '{"error": {"message": "not found"}}')

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/v1/chat/completions":
            return self.do_GET()
        request = json.loads(body)
        self.server.requests.append(request)
        message = self.server.answer(request)
        finish = "tool_calls" if "tool_calls" in message else "stop"

        def reply(kind, **choice):
            head = {"id": "scripted", "object": kind, "created": 0, "model": request.get("model")}
            usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
            return json.dumps({**head, "choices": [{"index": 0, **choice}], "usage": usage})

        if not request.get("stream"):
            return self._send(200, reply("chat.completion", message=message, finish_reason=finish))
        events = [
            reply("chat.completion.chunk", delta=message, finish_reason=None),
            reply("chat.completion.chunk", delta={}, finish_reason=finish),
            "[DONE]",
        ]
        return self._send(200, "".join(f"data: {e}\n\n" for e in events), "text/event-stream")

    def _send(self, status, text, content_type="application/json"):
        payload = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
