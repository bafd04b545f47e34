"""A stand-in for Ollama's `/api/embed` on loopback, as its documentation describes it."""

import json
import re
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIMENSIONS = 256


def bag_of_words(text, same=None):
    """Texts are near if they share words. `same` maps a word to one that means the same."""
    vector = [0.0] * DIMENSIONS
    for word in re.findall(r"\w{3,}", text.lower()) or [""]:
        vector[zlib.crc32((same or {}).get(word, word).encode()) % DIMENSIONS] += 1
    return vector


class Server(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.same = {}
        self.open = threading.Event()
        """Clear it to make the server hang, and set it to let the server go on."""
        self.open.set()
        self.misbehave = None
        """Given the handler, answers in place of the server."""

    @property
    def settings(self):
        return {"embedding_url": self.url, "embedding_dimensions": DIMENSIONS}

    @property
    def texts(self):
        return [text for request in self.requests for text in request["input"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.open.wait()
        with suppress(OSError):  # the client gave up
            if self.server.misbehave:
                self.server.misbehave(self)
            elif self.path != "/api/embed":
                self.reply({"error": "not found"}, 404)
            else:
                vectors = [bag_of_words(text, self.server.same) for text in request["input"]]
                self.reply({"model": request["model"], "embeddings": vectors})

    def reply(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def ollama_server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.open.set()
            server.shutdown()
