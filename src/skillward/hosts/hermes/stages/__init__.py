"""Gives the later stages of verification what only Hermes has."""

from skillward.hosts.hermes.wiring import Wiring


def register(wiring: Wiring) -> None:
    pass
