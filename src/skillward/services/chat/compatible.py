"""A client of `/chat/completions`, as OpenAI, Ollama, llama.cpp and vLLM serve it."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec

from skillward.services.chat import (
    Answer,
    BusyError,
    ChatError,
    TooLongError,
    check_context,
    is_overflow,
    messages_for,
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
class CompatibleChat:
    url: str
    model: str
    key: str = field(default="", repr=False)
    samples: bool = False
    """Whether to leave the temperature to the server, as an agent does. Otherwise it is 0."""

    @property
    def destination(self) -> str:
        """Without a password that the address may hold."""
        server = self.url.rpartition("://")[2].partition("/")[0].rpartition("@")[2]
        return f"{self.model or 'the model'} at {server}"

    def ask(
        self,
        instructions: str,
        text: str,
        *,
        seconds: float,
        max_tokens: int,
        schema: Mapping[str, Any] | None = None,
    ) -> Answer:
        deadline, messages = time.monotonic() + seconds, messages_for(instructions, text)
        options: dict[str, object] = {"max_tokens": max_tokens}
        if not self.samples:
            options["temperature"] = 0
        if schema:
            described = {"name": "answer", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": described}
        answer = self._complete(messages, options, deadline)
        if answer.is_all_thought and not self.samples:
            options |= {"reasoning_effort": "none", "max_tokens": 4 * max_tokens}
            again = self._complete(messages, options, deadline)
            return replace(again, tokens=answer.tokens + again.tokens)
        return answer

    def _complete(
        self, messages: list[dict[str, str]], options: Mapping[str, object], deadline: float
    ) -> Answer:
        url = f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        request = {"model": self.model, "messages": messages, **options}
        seconds = round(max(0.1, deadline - time.monotonic()), 1)
        try:
            reply = post(url, request, _Completion, token=self.key, seconds=seconds)
        except ServerError as error:
            message, is_refused = f"The model's server {error}.", error.status in (400, 413, 422)
            if error.status in (429, 503):
                raise BusyError(message, error.retry_after) from None
            if is_refused and is_overflow(error.reply.decode(errors="replace")):
                raise TooLongError from None
            if is_refused and options:  # each of them is refused by some model
                return self._complete(messages, {}, deadline)
            raise ChatError(message) from None
        choice, usage = reply.choices[0], reply.usage or _Usage()
        check_context(messages, usage.prompt_tokens or 0)
        return Answer(
            choice.message.content or "",
            reply.model or "",
            tokens=(usage.prompt_tokens or 0) + (usage.completion_tokens or 0),
            is_cut=choice.finish_reason == "length",
        )
