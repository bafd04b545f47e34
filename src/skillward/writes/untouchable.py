"""The skills that are not changed even at a person's request."""

from skillward.skills.catalog import Entry
from skillward.workspace import Origins

_REASONS = {
    "pinned": "is pinned",
    "bundled": "comes with Hermes",
    "hub": "was installed from a hub",
    "external": "is in an external folder",
}


def why_untouchable(origins: Origins, entry: Entry) -> str | None:
    """Worded to follow the skill's name."""
    return _REASONS.get(origins.why_protected(entry) or "")
