"""Routes each prompt."""

from skillward.hosts.hermes.wiring import Wiring


def register(wiring: Wiring) -> None:
    pass
