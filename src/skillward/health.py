"""One line of `doctor`'s report. The list of checks is in install/doctor.py."""

from typing import Literal, NamedTuple

Status = Literal["PASS", "SKIP", "WARN", "BLOCKED"]


class Check(NamedTuple):
    name: str
    status: Status
    detail: str
    """What was found and, if it is wrong, the remedy."""
