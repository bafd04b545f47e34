"""Gathers evidence, and offers the curator's commands."""

from skillward.hosts.hermes.wiring import Wiring


def register(wiring: Wiring) -> None:
    pass
