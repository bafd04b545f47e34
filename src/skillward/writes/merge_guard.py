"""Moved to `merge_proof`."""

from skillward.writes.merge_proof import prompt_gaps

__all__ = ["prompt_gaps"]
