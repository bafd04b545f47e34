"""To be filled."""

from skillward.hosts.hermes.wiring import Wiring


def register(wiring: Wiring) -> None:
    pass
