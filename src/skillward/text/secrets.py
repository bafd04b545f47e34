"""Finds credentials in text, and takes them out of it.

Plain substring searches pick the few places where a pattern is tried, so the time is linear.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillward.text.display import excerpt
from skillward.text.patterns import regex
from skillward.text.randomness import is_stand_in, is_varied, looks_random
from skillward.text.secret_labels import DEFAULT_PASSWORD, labelled_key, labelled_passwords

REDACTED = "[REDACTED]"


class Secret(NamedTuple):
    """`text[start:end]` is the secret itself, without its label or quotes."""

    kind: str
    start: int
    end: int

    @property
    def certain(self) -> bool:
        """False for a password that a person may have made up for an example."""
        return not self.kind.startswith("possible")


def find_secrets(text: str) -> list[Secret]:
    """The real-looking secrets in `text`, in order and without overlaps."""
    return _merged([secret for secret in _candidates(text) if secret.kind != DEFAULT_PASSWORD])


def redact(text: str) -> str:
    """`text` without its secrets, on the same lines.

    This also hides passwords too plain to report, since hiding one too many costs little.
    """
    parts, at = [], 0
    for _, start, end in _merged(list(_candidates(text))):
        parts += [text[at:start], REDACTED, "\n" * text.count("\n", start, end)]
        at = end
    return "".join([*parts, text[at:]])


def masked_excerpt(text: str, limit: int = 120) -> str:
    """One short line of untrusted text. Secrets go first, since half of one is not recognised."""
    return excerpt(redact(text[:4000]), limit)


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
    "webhook URL": r"(?:hooks\.[\w./-]{1,80}|webhook)/([^\W_]{20,})",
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
    "API token": r"(?:gsk|r8|ntn|secret|lin_api|do[por]_v1|shp(?:at|ss|ca)"
    r"|dckr_pat|sbp|glsa|sntry[su]|lsv2_[ps][tk]|pcsk|nfp|figd|sk)_([\w-]{26,})",
    "JSON Web Token": r"(?<!-)eyJ[\w-]{10,2000}+\.eyJ[\w-]{2,8000}+\.([\w-]{20,})",
}
_KINDS = list(_FORMATS)
_AMBIGUOUS = {"API key", "API token", "webhook URL", "Discord bot token"}  # names start so, too
_TOKEN = regex("|".join(_FORMATS.values()), re.ASCII)
# Where a token may start: at a word, also after an escaped line break or in an encoded URL.
_PREFIX = regex(r"(?:(?<![^\W_])|(?<=\\[nt])|(?<=%[0-9A-F]{2}))[^\W_]", re.ASCII)
_LONG_RUN = b"a" * 16
_WORD_MASK = bytes(97 if re.match(rb"[\w-]", bytes([byte])) else 32 for byte in range(256))
_DIGIT_OR_CAPITALS = re.compile(rb"[0-9A-Z](?:(?<=[0-9])|[A-Z][a-z]|[KS]IA)")
_JOINED = regex(r"[\w+/.~-]{0,60}", re.ASCII)
_PRIVATE_KEY = regex(
    r"""-----BEGIN[ ][A-Z ]{0,20}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----
        (?: (?:\s|\\[rn]){1,80}+ [A-Z][\w-]{2,20}:[ ][^\n\\]{1,80} ){0,4}  # headers
        (?P<body> (?: [\s"'>,]{0,80}+ (?: \\[rn] | [A-Za-z0-9+/=]{16,}+
              | [A-Za-z0-9+/=]++(?=\s{0,80}-----|\\n|\n=) ) )++ )
        (?: [\s"'>,]{0,80}+ -----END[ ][A-Z ]{1,40}----- )?""",
    re.VERBOSE,
)


def _candidates(text: str) -> Iterator[Secret]:
    data = text.encode("ascii", "replace")  # a byte a character: offsets hold, and it is quick
    yield from _private_keys(text)
    yield from _long_values(text, data)
    yield from map(Secret._make, labelled_passwords(text, data.lower().decode()))


def _private_keys(text: str) -> Iterator[Secret]:
    for match in _PRIVATE_KEY.finditer(text) if "PRIVATE KEY" in text else ():
        body = match["body"]
        if len(body) >= 40 and len(set(body)) > 20 and not text.startswith("...", match.end()):
            yield Secret("private key", *match.span())


def _long_values(text: str, data: bytes) -> Iterator[Secret]:
    mask = data.translate(_WORD_MASK) + b" "
    end = done = 0
    while (start := mask.find(_LONG_RUN, end)) >= 0:
        previous, end = end, mask.find(b" ", start)
        if end <= done or not _DIGIT_OR_CAPITALS.search(data, start, end):
            continue
        tokens = list(_tokens(text, max(previous, start - 70), start, end))
        if not tokens:
            # The value may have begun earlier, before a slash or a dot.
            joined = _JOINED.match(text[max(previous, start - 60) : start][::-1])
            first = start - (joined.end() if joined else 0)
            if first > previous:
                tokens = [*map(Secret._make, labelled_key(text, first))]
        yield from tokens
        done = tokens[-1].end if tokens else done


def _tokens(text: str, earliest: int, start: int, end: int) -> Iterator[Secret]:
    """Tokens of a known format around the run of word characters from `start` to `end`."""
    earliest = max(earliest, text.rfind(" ", earliest, start))
    for prefix in _PREFIX.finditer(text, earliest, end):
        if prefix.start() >= earliest and (match := _TOKEN.match(text, prefix.start())):
            body, earliest = match[match.lastindex or 0], match.end()
            kind = _KINDS[(match.lastindex or 1) - 1]
            if (looks_random if kind in _AMBIGUOUS else is_varied)(body) and not is_stand_in(body):
                yield Secret(kind, *match.span())


def _merged(secrets: list[Secret]) -> list[Secret]:
    """Of two that overlap, the first gives the kind."""
    merged: list[Secret] = []
    for secret in sorted(secrets, key=lambda s: s.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged
