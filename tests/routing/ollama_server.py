"""A stand-in for Ollama's `/api/embed` on loopback, as its documentation describes it."""

import json
import re
import zlib
from contextlib import suppress

from tests.routing.loopback import Handler, Server

DIMENSIONS = 256


def bag_of_words(text, same=None):
    """Texts are near if they share words. `same` maps a word to one that means the same."""
    vector = [0.0] * DIMENSIONS
    for word in re.findall(r"\w{3,}", text.lower()) or [""]:
        vector[zlib.crc32((same or {}).get(word, word).encode()) % DIMENSIONS] += 1
    return vector


class OllamaServer(Server):
    def __init__(self):
        super().__init__(_Handler)
        self.same = {}

    @property
    def settings(self):
        return {"embedding_url": self.url, "embedding_dimensions": DIMENSIONS}

    @property
    def texts(self):
        return [text for request in self.requests for text in request["input"]]


class _Handler(Handler):
    def do_POST(self):  # noqa: N802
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


def ollama_server():
    return OllamaServer()
