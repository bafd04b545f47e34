"""One line of `doctor`'s report. The list of checks is in install/doctor.py."""

from typing import Literal, NamedTuple

ON_WINDOWS = "Skillward is untested on Windows, and guards and routes nothing here. Use WSL."

Severity = Literal["PASS", "SKIP", "WARN", "BLOCKED"]


class Check(NamedTuple):
    name: str
    status: Severity
    detail: str
    """What was found and, if it is wrong, the remedy."""
