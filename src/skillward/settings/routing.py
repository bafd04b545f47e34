"""Settings of the router's policy, enforcement and records."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RoutingSettings:
    """Routing policy"""
