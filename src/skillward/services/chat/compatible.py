"""A client of `/chat/completions`, as OpenAI, Ollama, llama.cpp and vLLM serve it."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from skillward.services.chat import (
    Answer,
    BusyError,
    Chat,
    ChatError,
    ChatRequest,
    TooLongError,
    is_overflow,
)
from skillward.services.posting import ServerError, post


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    model: str | None = None
    usage: _Usage | None = None


@dataclass(frozen=True)
class CompatibleChat(Chat):
    url: str
    model: str
    key: str = field(default="", repr=False)
    samples: bool = False

    @property
    def destination(self) -> str:
        """Without a password that the address may hold."""
        server = self.url.rpartition("://")[2].partition("/")[0].rpartition("@")[2]
        return f"{self.model or 'the model'} at {server}"

    def send(self, request: ChatRequest) -> Answer:
        deadline = time.monotonic() + request.seconds
        options: dict[str, object] = {"max_tokens": request.max_tokens}
        if not self.samples:
            options["temperature"] = 0
        if not request.may_think:
            options["reasoning_effort"] = "none"
        if request.schema:
            described = {"name": "answer", "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": described}
        reply = self._post(request, options, deadline)
        choice, usage = reply.choices[0], reply.usage or _Usage()
        request.check_fit(usage.prompt_tokens or 0)
        return Answer(
            choice.message.content or "",
            reply.model or "",
            tokens=(usage.prompt_tokens or 0) + (usage.completion_tokens or 0),
            is_cut=choice.finish_reason == "length",
        )

    def _post(
        self, request: ChatRequest, options: dict[str, object], deadline: float
    ) -> _Completion:
        url = f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        body = {"model": self.model, "messages": request.messages, **options}
        seconds = round(max(0.1, deadline - time.monotonic()), 1)
        try:
            return post(url, body, _Completion, token=self.key, seconds=seconds)
        except ServerError as error:
            message, is_refused = f"The model's server {error}.", error.status in (400, 413, 422)
            if error.status in (429, 503):
                raise BusyError(message, error.retry_after) from None
            if is_refused and is_overflow(error.reply.decode(errors="replace")):
                raise TooLongError from None
            if is_refused and options:  # each of them is refused by some model
                return self._post(request, {}, deadline)
            raise ChatError(message) from None
