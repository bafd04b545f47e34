"""The user's consent to study in the background, and `doctor`'s check of it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack

from skillward.health import Check
from skillward.install.config_file import ConfigFile
from skillward.install.jobs import Action, Job
from skillward.library import Library
from skillward.profile import Profile
from skillward.services.chat import NO_MODEL
from skillward.store.evidence import DAY
from skillward.store.reviews import Reviews
from skillward.text.display import counted
from skillward.text.editor import KeyEdit

_SETTING = "study_in_background"
_ASKED = "study_asked"


def should_ask(library: Library) -> bool:
    """True once, and never if the user has written the setting."""
    if _SETTING in library.profile.written_settings or library.records.get(_ASKED):
        return False
    library.records.put(_ASKED, time.time())
    return True


def turning_on(profile: Profile) -> Job:
    path = profile.home / "config.yaml"

    def write(undo: ExitStack) -> None:
        file = ConfigFile(path)
        file.apply(KeyEdit("set", [_SETTING], True))
        file.save(undo)

    action = Action(f"Set `{_SETTING}: true` in {path}", write)
    return Job("study", [] if profile.settings.study_in_background else [action])


def study_checks(library: Library) -> Iterator[Check]:
    """It asks no model, which would cost tokens: it reports what the last request came to."""
    settings, table = library.settings, Reviews(library.records)
    due, failure = library.due_for_study(), table.last_failure()
    waiting = f"Not studied yet: {counted(len(due), 'skill')}." if due else "No skill waits for it."
    if not settings.study_in_background:
        how = "`study` does it now, and `init --study` from then on."
        yield Check("study", "SKIP", f"It is off in the background. {waiting} {how}")
    elif lacking := sum(not one.chat for one in due):
        yield Check("study", "WARN", f"{counted(lacking, 'skill')} cannot be studied. {NO_MODEL}")
    elif due and failure and time.time() < failure.at + DAY:
        yield Check("study", "WARN", f"{waiting} A request failed: {failure.summary}")
    else:
        spent = f"{table.spent_today():,} of {settings.study_daily_tokens:,} tokens used today."
        yield Check("study", "PASS", f"{waiting} {spent}")
