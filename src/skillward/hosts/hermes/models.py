"""Hermes's auxiliary model, as a `Chat`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skillward.services.chat import Answer, ChatError, messages_for, same_model


@dataclass(frozen=True)
class AuxiliaryChat:
    """Follows `auxiliary.<task>` in Hermes's configuration."""

    task: str = "skillward"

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

        messages = messages_for(instructions, text)
        try:
            return within(seconds, lambda: self._call(messages, seconds, max_tokens))
        except TimeoutError:
            raise ChatError(f"Hermes's model did not answer within {seconds:g} s.") from None
        except Exception as error:  # each provider has its own, and may quote what was asked
            raise ChatError(
                f"Hermes's model failed ({type(error).__name__}). "
                f"Check `auxiliary.{self.task}` in its config.yaml."
            ) from None

    def _call(self, messages: list[dict[str, str]], seconds: float, max_tokens: int) -> Answer:
        from agent import auxiliary_client as hermes

        response = hermes.call_llm(
            self.task, messages=messages, temperature=0, max_tokens=max_tokens, timeout=seconds
        )
        model = str(getattr(response, "model", None) or "")
        chosen = str(hermes._get_auxiliary_task_config(self.task).get("model") or "")
        # Hermes falls back without a word, and the main model may answer under an alias. So any
        # answer that does not bear the chosen model's name counts as the main model's.
        as_chosen = bool(chosen) and same_model(model, chosen)
        fell_back = not as_chosen or same_model(model, hermes._read_main_model())
        return Answer(str(response.choices[0].message.content or ""), model, fell_back)
