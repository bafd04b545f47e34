"""Settings of what reaches beyond the local index."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class OpenVikingSettings:
    """OpenViking"""
