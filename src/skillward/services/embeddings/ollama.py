"""A client of Ollama's `/api/embed` that cannot be led off this machine.

It is built on `http.client`, which knows nothing of proxies and follows no redirect. The
prompt's hook loads it, and `services.posting` would add the import of httpx to every prompt.
"""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from math import ceil
from urllib.parse import urlsplit

from skillward.services.embeddings import MAX_TEXT_CHARS, EmbeddingError, Vector, unit_vector
from skillward.services.threads import within
from skillward.settings import Settings
from skillward.text.display import excerpt

_LOAD_SECONDS = 120
_TEXTS_AT_A_TIME = 8  # each so many get `embedding_timeout_seconds`
_BYTES_PER_NUMBER = 40
_BYTES_BESIDES = 16_384


class OllamaEmbedder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._server = f"The embedding server at {settings.embedding_url}"
        self.identity = f"ollama {settings.embedding_model} {settings.embedding_dimensions}"
        self._host, self._port = loopback_origin(settings.embedding_url)
        if settings.embedding_model.lower().endswith((":cloud", "-cloud")):
            raise EmbeddingError(
                f"embedding_model '{excerpt(settings.embedding_model)}' is a cloud model: "
                "Ollama would send prompts off this machine. Choose a local one."
            )

    def embed(self, texts: Sequence[str], *, patient: bool = False) -> list[Vector]:
        settings = self._settings
        request = {
            "model": settings.embedding_model,
            "input": [text[:MAX_TEXT_CHARS] for text in texts],
            "dimensions": settings.embedding_dimensions,
            "keep_alive": settings.embedding_keep_alive,
        }
        limit = len(texts) * settings.embedding_dimensions * _BYTES_PER_NUMBER + _BYTES_BESIDES
        post = partial(self._post, json.dumps(request).encode(), limit)
        # Ollama drops the load of a model when its client hangs up. So a request that a prompt
        # has stopped waiting for goes on, and the next prompt finds the model loaded.
        seconds = settings.embedding_timeout_seconds * ceil(len(texts) / _TEXTS_AT_A_TIME)
        seconds = max(seconds, _LOAD_SECONDS * patient)
        try:
            reply = within(seconds, post)
        except TimeoutError:
            raise EmbeddingError(f"{self._server} did not answer within {seconds:g} s.") from None
        try:
            # With whole numbers as floats, a huge one becomes infinity and is refused as that.
            vectors = json.loads(reply, parse_int=float)["embeddings"]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise EmbeddingError("The embedding server's reply has no `embeddings`.") from None
        if not isinstance(vectors, list) or len(vectors) != len(texts):
            raise EmbeddingError("The embedding server did not return one vector for each text.")
        return [self._checked(vector) for vector in vectors]

    def _checked(self, vector: object) -> Vector:
        if not isinstance(vector, list) or any(type(value) is not float for value in vector):
            raise EmbeddingError("The embedding server returned a vector that is not numbers.")
        if len(vector) != (wanted := self._settings.embedding_dimensions):
            raise EmbeddingError(
                f"The model's vectors have {len(vector)} dimensions, "
                f"and embedding_dimensions is {wanted}."
            )
        return unit_vector(vector)

    def _post(self, body: bytes, limit: int) -> bytes:
        server = self._server
        try:
            with closing(HTTPConnection(self._host, self._port, _LOAD_SECONDS)) as connection:
                connection.request("POST", "/api/embed", body, {"Content-Type": "application/json"})
                with connection.getresponse() as response:
                    status, reply = response.status, response.read(limit + 1)
        except TimeoutError:
            raise
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "strerror", None) or "its reply is not HTTP"
            raise EmbeddingError(f"{server} cannot be used: {reason}.") from None
        if status == 404:
            model = excerpt(self._settings.embedding_model)
            raise EmbeddingError(f"{server} lacks the model. Run `ollama pull {model}`.")
        if status != 200:  # its explanation is left out, since it may quote the prompt
            raise EmbeddingError(f"{server} answered with status {status}.")
        if len(reply) > limit:
            raise EmbeddingError(f"{server} sent more than {limit:,} bytes.")
        return reply


def loopback_origin(url: str) -> tuple[str, int]:
    """The address and port of `url`, if it is nothing but those and on this machine."""
    with suppress(ValueError):
        parts = urlsplit(url)
        address = ip_address(parts.hostname or "")
        bare = parts.path in ("", "/") and not any(mark in url for mark in "@?#%")
        if parts.scheme == "http" and address.is_loopback and bare and url.isprintable():
            return str(address), 80 if parts.port is None else parts.port
    # The value is not repeated: it may hold a password.
    raise EmbeddingError(
        "embedding_url must be a numeric loopback address and a port, such as "
        "http://127.0.0.1:11434, without credentials, path or query."
    )
