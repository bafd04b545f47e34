"""One JSON line for each event that destroyed something, or nearly did.

It has a file of its own, because `hermes -z` switches Python's logging off for the whole turn.
"""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import suppress

from skillward.profile import Profile
from skillward.text.display import timestamp
from skillward.text.secrets import redact

LOG_NAME = "skillward.log"
_MAX_BYTES = 2 * 1024 * 1024


def log(profile: Profile, event: str, **fields: object) -> None:
    """Never raises. JSON escapes keep untrusted text on its line."""
    shown = {k: redact(v[:8000])[:2000] if isinstance(v, str) else v for k, v in fields.items()}
    line = json.dumps({"at": timestamp(time.time()), "event": event, **shown}, default=str)
    if logging := sys.modules.get("logging"):  # else nobody listens, and a hook saves the import
        logging.getLogger("skillward").info("%s", line)
    path = profile.home / LOG_NAME
    with suppress(OSError):
        profile.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as stream:
            stream.write(line.encode() + b"\n")
            full = stream.tell() > _MAX_BYTES
        if full:
            path.replace(f"{path}.1")


def log_error(profile: Profile, where: str, error: Exception) -> None:
    """An exception's text can quote a prompt, so only its type and its place are kept."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-4:]
    at = [f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames]
    log(profile, "error", where=where, error=type(error).__name__, frames=at)
