"""Settings of the curator."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class CurationSettings:
    """Curator"""
