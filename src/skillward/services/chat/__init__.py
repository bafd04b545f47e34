"""The user's chat model: an OpenAI-compatible endpoint, or the model of one of their agents."""

from __future__ import annotations

import json
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from skillward.errors import SkillwardError
from skillward.text.words import count_tokens

if TYPE_CHECKING:
    from skillward.profile import Profile
    from skillward.settings import Settings

T = TypeVar("T")

NO_MODEL = "There is no model to ask: set `second_model_url`, or install Hermes, claude or codex."
OUT_OF_TOKENS = "The model ran out of tokens before it had answered. It may think for too long."

_MOST_CHARS_A_TOKEN = 8
_MOST_BROKEN_OBJECTS = 20
_OBJECT = re.compile(r'\{\s*["}]')

_lent: Chat | None = None


class ChatError(SkillwardError):
    """There is no answer. The message never quotes what was asked."""


class BadAnswerError(ChatError):
    """The model was reached, and its answer to this one request is of no use."""


class TooLongError(BadAnswerError):
    """The request does not fit the model's context, and was refused or cut."""

    def __init__(self) -> None:
        super().__init__("The text does not fit the model's context. Raise it on the server.")


class BusyError(ChatError):
    """A rate limit, or a model that is still loading."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Answer:
    text: str
    model: str
    """The model that really answered, which may not be the one asked for. Empty if unknown."""
    from_main_model: bool = False
    """Whether the host fell back to the model that the agent itself runs on."""
    tokens: int = 0
    """Of the request and the answer together; 0 where the server does not say."""
    is_cut: bool = False
    """Whether it ended at `max_tokens`."""

    @property
    def is_all_thought(self) -> bool:
        """Whether it was cut before the answer itself began."""
        said = self.text.rpartition("</think>")[2].strip()
        return self.is_cut and (not said or said.startswith("<think>"))

    def read(self, kind: type[T]) -> T:
        """The longest JSON object after the model's thoughts, whatever prose is around it."""
        import msgspec

        try:
            return msgspec.json.decode(max(map(json.dumps, self.objects()), key=len), type=kind)
        except (msgspec.DecodeError, ValueError, RecursionError):
            why = OUT_OF_TOKENS if self.is_cut else "The model's answer does not follow the schema."
            raise BadAnswerError(why) from None

    def objects(self) -> Iterator[dict[str, Any]]:
        """Each JSON object after the model's thoughts. Its strings may hold raw line breaks.

        A `</think>` inside an object is a quotation, and ends no thought.
        """
        text, last = self.text, self.text.rfind("</think>")
        if last < 0 and self.is_all_thought:
            return
        for at in sorted({0, text.find("</think>") + 1, last + 1}):
            broken = 0
            while broken < _MOST_BROKEN_OBJECTS and (start := _OBJECT.search(text, at)):
                try:
                    value, at = json.JSONDecoder(strict=False).raw_decode(text, start.start())
                except json.JSONDecodeError as error:
                    at, broken = max(error.pos, start.end()), broken + 1
                except (ValueError, RecursionError):  # a number too long, or nesting too deep
                    return
                else:
                    yield from [value] if at > last else ()


class ChatRequest(NamedTuple):
    instructions: str
    text: str
    seconds: float
    """For all of it."""
    max_tokens: int
    schema: Mapping[str, Any] | None = None
    """A JSON schema, which a model may ignore: validate the answer."""
    may_think: bool = True

    @property
    def messages(self) -> list[dict[str, str]]:
        roles = {"system": self.instructions, "user": self.text}
        return [{"role": role, "content": content} for role, content in roles.items()]

    def check_fit(self, prompt_tokens: int) -> None:
        """Ollama cuts a request to its context without a word. Only its count of tokens tells."""
        sent = " ".join(f"{self.instructions} {self.text}".split())
        is_full = -prompt_tokens % 2048 <= 1 and count_tokens(sent) > 0.9 * prompt_tokens
        if prompt_tokens >= 1024 and (is_full or len(sent) > _MOST_CHARS_A_TOKEN * prompt_tokens):
            raise TooLongError


class Chat(ABC):
    """Any model. A back end says where the text goes, and sends one request."""

    samples: bool = False
    """Whether it plays an agent: the temperature is the server's, and one answer is final."""

    @property
    @abstractmethod
    def destination(self) -> str:
        """In words for the user."""

    @abstractmethod
    def send(self, request: ChatRequest) -> Answer:
        """Raises `ChatError`."""

    def ask(
        self,
        instructions: str,
        text: str,
        *,
        seconds: float,
        max_tokens: int,
        schema: Mapping[str, Any] | None = None,
        waits: int = 3,
    ) -> Answer:
        """Answer within `seconds` in all, or raise `ChatError`.

        A rate limit is waited out, `waits` times at most. A model that spends all its tokens on
        thought is asked once more, with room for more.
        """
        deadline = time.monotonic() + seconds
        request = ChatRequest(instructions, text, seconds, max_tokens, schema)
        answer = self._send_patiently(request, waits)
        if self.samples or not answer.is_all_thought:
            return answer
        seconds = max(0.1, round(deadline - time.monotonic(), 1))
        request = request._replace(seconds=seconds, max_tokens=4 * max_tokens, may_think=False)
        again = self._send_patiently(request, waits)
        return replace(again, tokens=answer.tokens + again.tokens)

    def _send_patiently(self, request: ChatRequest, waits: int) -> Answer:
        deadline = time.monotonic() + request.seconds
        for attempt in range(waits):
            try:
                return self.send(request)
            except BusyError as error:
                pause = error.retry_after or 2**attempt
                request = request._replace(seconds=round(deadline - time.monotonic() - pause, 1))
                if request.seconds <= 0:
                    raise
                time.sleep(pause)
        return self.send(request)


def users_model(profile: Profile, hosts: Collection[str] = ()) -> Chat | None:
    """The endpoint in the settings, or else the model of the first agent that is installed.

    With `hosts`, only those agents count: a skill then goes to no model that did not see it before.
    """
    settings = profile.settings
    if settings.second_model_url or (_lent and (not hosts or "hermes" in hosts)):
        return second_model(settings)
    from skillward.services.chat.programs import program_of

    return program_of(profile, hosts)


def second_model(settings: Settings) -> Chat | None:
    """The endpoint in the settings, or else the host's model; None if there is neither."""
    if not settings.second_model_url:
        return _lent
    from skillward.services.chat.compatible import CompatibleChat

    key = os.environ.get(settings.second_model_key_env, "").strip()
    return CompatibleChat(settings.second_model_url, settings.second_model, key)


def lent_model() -> Chat | None:
    return _lent


def lend(chat: Chat) -> None:
    """Called by the host that this process belongs to."""
    global _lent
    _lent = chat


def same_model(one: str, other: str) -> bool:
    """`openai/gpt-4o`, `GPT-4o:latest` and `gpt-4o-2024-08-06` are one model."""
    return _plain(one) == _plain(other)


def is_overflow(refusal: str) -> bool:
    """Whether a server's refusal says that the request is too long for the model."""
    return bool(re.search(r"(?i)context[ _](?:length|size|window)|prompt is too long", refusal))


def _plain(model: str) -> str:
    name = model.strip().casefold().rpartition("/")[2]
    name = re.sub(r"([-:@](latest|free|nitro|preview|\d{4}-\d\d-\d\d|\d{3,8})|\.gguf)+$", "", name)
    return re.sub(r"[\W_]", "", name)
