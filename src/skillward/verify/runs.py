"""The earlier home of `runs_of`."""

from skillward.verify.records import runs_of

__all__ = ["runs_of"]
