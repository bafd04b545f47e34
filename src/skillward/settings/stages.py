"""Settings of the stages after the static checks."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class StageSettings:
    """Tests, review and drift"""
