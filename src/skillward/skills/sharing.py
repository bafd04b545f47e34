"""Moved to `hosting`."""

from skillward.skills.hosting import Shared, share

__all__ = ["Shared", "share"]
