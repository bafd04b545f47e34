"""A second model: an OpenAI-compatible endpoint, or the one that the host lends."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from skillward.errors import SkillwardError

if TYPE_CHECKING:
    from skillward.settings.stages import StageSettings

T = TypeVar("T")

_lent: Chat | None = None


class ChatError(SkillwardError):
    """There is no answer. The message never quotes what was asked."""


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

    def read(self, kind: type[T]) -> T:
        """The JSON object in the text. Models think aloud before it, and put it in a code fence."""
        import msgspec

        text = self.text.rpartition("</think>")[2]
        try:
            return msgspec.json.decode(text[text.index("{") : text.rindex("}") + 1], type=kind)
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise ChatError("The model's answer does not follow the schema.") from None


class Chat(Protocol):
    def ask(
        self,
        instructions: str,
        text: str,
        *,
        seconds: float,
        max_tokens: int,
        schema: Mapping[str, Any] | None = None,
    ) -> Answer:
        """Answer within `seconds` in all, or raise `ChatError`.

        A JSON `schema` is a request that a model may ignore: validate the answer.
        """


def second_model(settings: StageSettings) -> Chat | None:
    """The endpoint in the settings, or else the host's model; None if there is neither."""
    if not settings.second_model_url:
        return _lent
    from skillward.services.chat.compatible import CompatibleChat

    key = os.environ.get(settings.second_model_key_env, "").strip()
    return CompatibleChat(settings.second_model_url, settings.second_model, key)


def lend(chat: Chat) -> None:
    """Called by the host that this process belongs to."""
    global _lent
    _lent = chat


def same_model(one: str, other: str) -> bool:
    """`openai/gpt-4o`, `GPT-4o:latest` and `gpt-4o-2024-08-06` are one model."""
    return _plain(one) == _plain(other)


def messages_for(instructions: str, text: str) -> list[dict[str, str]]:
    return [{"role": "system", "content": instructions}, {"role": "user", "content": text}]


def _plain(model: str) -> str:
    name = model.strip().casefold().rpartition("/")[2]
    name = re.sub(r"([-:@](latest|free|nitro|preview|\d{4}-\d\d-\d\d|\d{3,8})|\.gguf)+$", "", name)
    return re.sub(r"[\W_]", "", name)
