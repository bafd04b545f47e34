"""Settings of ageing, archiving and merges."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LifecycleSettings:
    """Lifecycle"""
