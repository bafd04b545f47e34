"""Hermes's models, as a `Chat`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skillward.services.chat import (
    Answer,
    BusyError,
    ChatError,
    TooLongError,
    check_context,
    is_overflow,
    messages_for,
    same_model,
)


@dataclass(frozen=True)
class AuxiliaryChat:
    """Follows `auxiliary.<task>` in Hermes's configuration. With no task, it is the main model."""

    task: str = "skillward"
    ctx: Any = None
    """The plugin's context, whose `llm` is Hermes's public interface to its models."""

    @property
    def destination(self) -> str:
        return "Hermes's model"

    def ask(
        self,
        instructions: str,
        text: str,
        *,
        seconds: float,
        max_tokens: int,
        schema: Mapping[str, Any] | None = None,
    ) -> Answer:
        """The schema is not sent, since many of Hermes's providers refuse one."""
        from skillward.services.threads import within

        def call() -> Answer:
            messages = messages_for(instructions, text)
            answer = self._call(messages, seconds, max_tokens)
            if not answer.is_all_thought:
                return answer
            again = self._call(messages, seconds, 4 * max_tokens)
            return replace(again, tokens=answer.tokens + again.tokens)

        try:
            return within(seconds, call)
        except TimeoutError:
            raise ChatError(f"Hermes's model did not answer within {seconds:g} s.") from None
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

    def _call(self, messages: list[dict[str, str]], seconds: float, max_tokens: int) -> Answer:
        from inspect import signature

        from agent import auxiliary_client as hermes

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
        check_context(messages, read)
        model, chosen = str(model or ""), str(config.get("model") or "")
        # Hermes falls back without a word, and the main model may answer under an alias. So any
        # answer that does not bear the chosen model's name counts as the main model's.
        as_chosen = bool(chosen) and same_model(model, chosen)
        fell_back = not as_chosen or same_model(model, hermes._read_main_model())
        return Answer(str(text or ""), model, fell_back, read + written, is_cut)
