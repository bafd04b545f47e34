"""Gives the later stages of verification what only Hermes has."""

from skillward.hosts.hermes.models import AuxiliaryChat
from skillward.hosts.hermes.wiring import Wiring
from skillward.services.chat import lend


def register(wiring: Wiring) -> None:
    chat = AuxiliaryChat()
    wiring.ctx.register_auxiliary_task(
        chat.task, display_name="Skillward", description="second model for skills"
    )
    lend(chat)
    wiring.hook("pre_llm_call", "stages.drift:begin")
    wiring.hook("on_session_end", "stages.drift:end")
