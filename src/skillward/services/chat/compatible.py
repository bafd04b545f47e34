"""A client of `/chat/completions`, as OpenAI, Ollama, llama.cpp and vLLM serve it."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from skillward.services.chat import Answer, ChatError, messages_for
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
class CompatibleChat:
    url: str
    model: str
    key: str = field(default="", repr=False)
    samples: bool = False
    """Whether to leave the temperature to the server, as an agent does. Otherwise it is 0."""

    def ask(
        self,
        instructions: str,
        text: str,
        *,
        seconds: float,
        max_tokens: int,
        schema: Mapping[str, Any] | None = None,
    ) -> Answer:
        started = time.monotonic()
        url = f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        request = {"model": self.model, "messages": messages_for(instructions, text)}
        options: dict[str, object] = {"max_tokens": max_tokens}
        if not self.samples:
            options["temperature"] = 0
        if schema:
            described = {"name": "answer", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": described}
        try:
            try:
                reply = post(url, request | options, _Completion, token=self.key, seconds=seconds)
            except ServerError as error:
                if error.status not in (400, 422):
                    raise
                # Each of the options is refused by some model.
                left = round(max(0.1, seconds - (time.monotonic() - started)), 1)
                reply = post(url, request, _Completion, token=self.key, seconds=left)
        except ServerError as error:
            raise ChatError(f"The model's server {error}.") from None
        choice, usage = reply.choices[0], reply.usage or _Usage()
        return Answer(
            choice.message.content or "",
            reply.model or "",
            tokens=(usage.prompt_tokens or 0) + (usage.completion_tokens or 0),
            is_cut=choice.finish_reason == "length",
        )
