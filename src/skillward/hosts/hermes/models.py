"""Hermes's models, as a `Chat`."""

from __future__ import annotations

from dataclasses import dataclass
from inspect import signature
from typing import Any

from skillward.services.chat import (
    Answer,
    BusyError,
    Chat,
    ChatError,
    ChatRequest,
    TooLongError,
    is_overflow,
    same_model,
)
from skillward.services.threads import within


@dataclass(frozen=True)
class AuxiliaryChat(Chat):
    """Follows `auxiliary.<task>` in Hermes's configuration. With no task, it is the main model."""

    task: str = "skillward"
    ctx: Any = None
    """The plugin's context, whose `llm` is Hermes's public interface to its models."""

    @property
    def destination(self) -> str:
        return "Hermes's model"

    def send(self, request: ChatRequest) -> Answer:
        """The schema is left out, since many of Hermes's providers refuse one."""
        try:
            return within(request.seconds, lambda: self._call(request))
        except TimeoutError:
            raise ChatError(
                f"Hermes's model did not answer within {request.seconds:g} s."
            ) from None
        except ChatError:
            raise
        except Exception as error:  # each provider has its own, and may quote what was asked
            if is_overflow(str(error)):
                raise TooLongError from None
            kind = BusyError if getattr(error, "status_code", 0) in (429, 503) else ChatError
            where = f"auxiliary.{self.task}" if self.task else "model"
            raise kind(
                f"Hermes's model failed ({type(error).__name__}). "
                f"Check `{where}` in its config.yaml."
            ) from None

    def _call(self, request: ChatRequest) -> Answer:
        from agent import auxiliary_client as hermes

        messages, seconds, max_tokens = request.messages, request.seconds, request.max_tokens
        options: dict[str, Any] = {"temperature": 0, "max_tokens": max_tokens, "timeout": seconds}
        config = hermes._get_auxiliary_task_config(self.task) if self.task else {}
        if self.ctx and (not self.task or "task" in signature(self.ctx.llm.complete).parameters):
            options |= {"task": self.task} if self.task else {}
            result = self.ctx.llm.complete(messages, **options)
            text, model = result.text, result.model
            read, written = result.usage.input_tokens, result.usage.output_tokens
            is_cut = written >= max_tokens
        else:  # the only way to a task's model in Hermes 0.19, and to another plugin's task
            response = hermes.call_llm(self.task, messages=messages, **options)
            choice, usage = response.choices[0], getattr(response, "usage", None)
            text, model = choice.message.content, getattr(response, "model", None)
            read, written = (
                getattr(usage, f"{k}_tokens", 0) or 0 for k in ("prompt", "completion")
            )
            is_cut = getattr(choice, "finish_reason", "") == "length"
        request.check_fit(read)
        model, chosen = str(model or ""), str(config.get("model") or "")
        # Hermes falls back without a word, and the main model may answer under an alias. So any
        # answer that does not bear the chosen model's name counts as the main model's.
        as_chosen = bool(chosen) and same_model(model, chosen)
        fell_back = not as_chosen or same_model(model, hermes._read_main_model())
        return Answer(str(text or ""), model, fell_back, read + written, is_cut)
