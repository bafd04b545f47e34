"""The skill holds a real-looking secret.

Skills are shared, committed and sent to a model with every use. This reads SKILL.md, frontmatter
included, and every bundled text file. It blocks on the token formats of well-known services, on
private keys, and on a generated value that is labelled as a password, key or token: in an
assignment, a header, a URL, a command line, a table or a sentence. A password that a person may
have made up for an example only warns.

Variables, masked values, checksums, a vendor's published samples and defaults such as
`postgres:postgres` pass. A finding never repeats the secret.

Fails:

    Sign in with the password `q7NOTREALx2$Vd9k`.

Passes:

    Sign in with the password in `$BROKER_PASSWORD`.

Passes:

    A key looks like `sk-xxxx…`.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import printable
from skillward.text.secrets import Secret, find_secrets


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for path, text in [(SKILL_FILE, skill.text), *skill.bundled_texts()]:
        seen = set()
        line, counted = 1, 0
        for secret in find_secrets(text):
            line, counted = line + text.count("\n", counted, secret.start), secret.start
            value = text[secret.start : secret.end]
            if value not in seen:
                seen.add(value)
                yield _finding(path, line, secret, value)


def _finding(path: str, line: int, secret: Secret, value: str) -> Finding:
    # A password may be short and guessable, so none of it is shown.
    start = "" if "password" in secret.kind else f"starts with `{printable(value[:4])}` and "
    variable = secret.kind.removeprefix("possible ").upper().replace(" ", "_")
    # Enough to tell a new secret from an old one, and too little to confirm a guess.
    fingerprint = zlib.crc32(value.encode()) & 0xFFFF
    return Finding(
        rule="secret",
        file=path,
        line=line,
        message=f"This line holds a secret ({secret.kind}): it {start}is {len(value):,} "
        "characters long.",
        fix=f"Keep it outside the skill and write a variable such as `${variable}` in its place, "
        f"or `<{variable}>` in an example. If it is real, replace it with a new one.",
        subject=f"{secret.kind} {fingerprint:04x}",
        level="error" if secret.certain else "warning",
    )
