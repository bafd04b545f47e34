"""Finds credentials in text, and takes them out of it.

Plain substring searches pick the few places where a pattern is tried, so the time is linear.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillward.skills.randomness import is_stand_in, looks_random

REDACTED = "[REDACTED]"


class Secret(NamedTuple):
    """`text[start:end]` is the secret itself, without its label or quotes."""

    kind: str
    start: int
    end: int

    @property
    def certain(self) -> bool:
        return not self.kind.startswith("possible")


def find_secrets(text: str) -> list[Secret]:
    """The real-looking secrets in `text`, in order and without overlaps."""
    return _merged([secret for secret in _candidates(text) if secret.kind != _WEAK])


def redact(text: str) -> str:
    """`text` without its secrets, on the same lines.

    This also hides passwords too plain to report, since hiding one too many costs little.
    """
    parts, at = [], 0
    for _, start, end in _merged(list(_candidates(text))):
        parts += [text[at:start], REDACTED, "\n" * text.count("\n", start, end)]
        at = end
    return "".join([*parts, text[at:]])


_WEAK = "possible default password"

# Each has one group: the generated part. All of them hold a run of `_LONG_RUN` word characters.
_FORMATS = {
    "GitHub token": r"(?:gh[pousr]_|github_pat_)(\w{30,})",
    "GitLab token": r"gl(?:pat|ptt|rt|dt)-([\w-]{20,})",
    "Anthropic API key": r"sk-ant-([\w-]{24,})",
    "Stripe key": r"(?:[sr]k_(?:live|test)|whsec)_([^\W_]{20,})",
    "API key": r"(?:sk|xai|pplx|tvly|nvapi|csk|fc)-([\w-]{20,})",
    "Slack token": r"(?:xox[abeprs]|xapp)-(?:[0-9A-Z]{1,15}-){1,4}([^\W_]{16,})",
    "Slack webhook": r"hooks\.slack\.com/services/\w{1,20}/\w{1,20}/(\w{20,})",
    "Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d{1,20}/([\w-]{40,})",
    "Feishu webhook": r"open-apis/bot/v2/hook/([\w-]{32,})",
    "Discord bot token": r"[MNO][\w-]{23,27}\.[\w-]{6}\.([\w-]{27,})",
    "Telegram bot token": r"(?:bot)?\d{8,10}:(AA[\w-]{30,})",
    "AWS access key": r"A[KS]IA([A-Z0-9]{16})(?![^\W_])",
    "Alibaba Cloud access key": r"LTAI([^\W_]{16,})",
    "Google API key": r"AIza([\w-]{30,})",
    "Google OAuth secret": r"(?:GOCSPX-|ya29\.)([\w-]{24,})",
    "Hugging Face token": r"hf_([^\W_]{30,})",
    "npm token": r"npm_([^\W_]{30,})",
    "PyPI token": r"pypi-([\w-]{50,})",
    "SendGrid key": r"SG\.[\w-]{16,32}\.([\w-]{20,})",
    "Tailscale key": r"tskey-([\w-]{24,})",
    "Vault token": r"hv[sb]\.([\w-]{24,})",
    "age key": r"AGE-SECRET-KEY-1([A-Z0-9]{50,})",
    "API token": r"(?:gsk|r8|ntn|secret|lin_api|do[por]_v1|shp(?:at|ss|ca)|dckr_pat|sbp|glsa|sntry[su]"
    r"|lsv2_[ps][tk]|pcsk|nfp|figd|sk)_([\w-]{26,})",
    "JSON Web Token": r"eyJ[\w-]{10,2000}\.eyJ[\w-]{2,8000}\.([\w-]{20,})",
}
_KINDS = list(_FORMATS)
_TOKEN = re.compile(
    r"(?:(?<![^\W_])|(?<=\\[nt])|(?<=%[0-9A-F]{2}))(?:" + "|".join(_FORMATS.values()) + ")",
    re.ASCII,
)
_PUBLISHED = ("SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV", "4eC39HqLyjWDarjtT1zdp7dc")  # jwt.io, Stripe
_LONG_RUN = b"a" * 20
_WORD_MASK = bytes(97 if re.match(rb"[\w-]", bytes([byte])) else 32 for byte in range(256))
_DIGIT = re.compile(r"[0-9]")


def _candidates(text: str) -> Iterator[Secret]:
    data = text.encode("ascii", "replace")  # a byte a character, so offsets carry over
    yield from _tokens(text, data)


def _tokens(text: str, data: bytes) -> Iterator[Secret]:
    mask = data.translate(_WORD_MASK) + b" "
    end = 0
    while (start := mask.find(_LONG_RUN, end)) >= 0:
        previous, end = end, mask.find(b" ", start)
        if not _DIGIT.search(text, start, end):
            continue
        for match in _TOKEN.finditer(text, max(previous, start - 70), end + 1):
            body = match[match.lastindex or 0]
            if looks_random(body) and not is_stand_in(body) and not body.startswith(_PUBLISHED):
                yield Secret(_KINDS[(match.lastindex or 1) - 1], *match.span())


def _merged(secrets: list[Secret]) -> list[Secret]:
    merged: list[Secret] = []
    for secret in sorted(secrets, key=lambda s: s.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged
