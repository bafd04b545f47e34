"""The skill holds a person's address, phone number, or the id of their chat or account.

Skills are shared, published, and sent to a model with every use. Keep such values in the agent's
memory or in a variable. SKILL.md and the notes in `references/` are read. Placeholders, reserved
domains such as example.com, the mailboxes of a role (`support@`) and the `author` pass.

Fails:

    Send the report to maria.k83@gmail.com, or to chat_id 5820417736.

Passes:

    Send the report to the address that the user gives, such as user@example.com.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import islice, product

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.places import MOST_PLACES
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex

_WORDS = lexicon("personal-data")
_NEAR = 120  # characters
_REACH = 64  # characters of a value on either side of its clue
_SHOWN = 3  # of each kind, in each file
_CREDIT = r"(?i)\W*(?:authors?|maintainers?|copyright|co-authored-by|signed-off-by)\b"
_LOGIN = r"(?:\b(?:ssh|scp|sftp|rsync|mosh)\b| -[LR] ?\d+:)(?:[^\n`]|\\\n)*\Z|://\S*\Z"
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    notes = (
        (path, text)
        for path, text in skill.bundled_texts()
        if path.startswith("references/") and path.endswith((".md", ".txt", ".yaml", ".json"))
    )
    for path, text in [(SKILL_FILE, skill.text), *notes]:
        for kind, offsets in _by_kind(text).items():
            for value, offset in list(offsets.items())[:_SHOWN]:
                yield Finding(
                    rule="personal-data",
                    file=path,
                    line=text.count("\n", 0, offset) + 1,
                    message=f"This line holds {kind}, which ends in `{value[-3:]}`.",
                    fix="Keep it in memory or in a variable, and say here where to find it.",
                    subject=f"{kind} {zlib.crc32(value.encode()) & 0xFFFF:04x}",
                )


def is_personal(value: str, skill: Skill) -> bool:
    """Whether this rule reports the value, so that no other need."""
    return any(value in values for values in _by_kind(skill.text).values())


def _by_kind(text: str) -> dict[str, dict[str, int]]:
    """By kind, each value with the offset at which it first stands."""
    text += "\n"
    found: dict[str, dict[str, int]] = {}
    end = 0
    for kind, value, at in sorted(_values(text), key=lambda each: each[2]):
        is_new = at >= end and not any(value in values for values in found.values())
        end = max(end, at + len(value))
        if is_new and not re.compile(_CREDIT).match(text, text.rfind("\n", 0, at) + 1, at):
            found.setdefault(kind, {})[value] = at
    return found


def _values(text: str) -> Iterator[tuple[str, str, int]]:
    zeroed = text.encode().translate(_ZEROED).decode()
    for clue, shapes in _shapes().items():
        for (start, end), (pattern, shape) in product(_near(clue, zeroed), shapes):
            for match in pattern.finditer(text, start, end):
                # One that touches the edge of its span may be cut, and is whole in the next.
                if match.end() < end and _is_real(match, shape.get("label")):
                    yield shape["kind"], match[1], match.start(1)


@cache
def _shapes() -> dict[re.Pattern[str], list[tuple[re.Pattern[str], dict[str, str]]]]:
    """Each clue, with the shapes that are sought near it."""
    shapes = [(regex(row["pattern"], re.X | re.A), row) for row in _WORDS.tables["shapes"]]
    return {
        re.compile(clue): [(pattern, row) for pattern, row in shapes if row["clue"] == name]
        for name, clues in _WORDS.tables["clues"].items()
        for clue in clues
    }


def _near(clue: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """What stands around each match of the clue on its line."""
    for match in islice(clue.finditer(text), MOST_PLACES):
        floor, ceiling = max(0, match.start() - _REACH), match.end() + _REACH
        end = text.find("\n", match.end(), ceiling) + 1 or ceiling
        yield text.rfind("\n", floor, match.start()) + 1 or floor, end


def _is_real(match: re.Match[str], label: str | None) -> bool:
    """Whether it is someone's, and neither made up nor a number of another sort."""
    text, at = match.string, match.start(1)
    if domain := match.groupdict().get("domain"):
        is_login = re.search(_LOGIN, text[max(0, at - _NEAR) : at])
        return not is_login and _is_a_persons(match[1].lower(), domain.lower())
    is_made_up = re.search(_WORDS.tables["parts"]["made_up"], re.sub(r"\W", "", match[1]))
    return not is_made_up and (not label or _is_labelled(label, text, at))


def _is_labelled(label: str, text: str, at: int) -> bool:
    """By the words before it on its line, the key of its list, or the header of its column."""
    *above, before = text[max(0, at - 10 * _NEAR) : at].split("\n")
    is_page = re.search(r"://(?![^/\s]*(?:discord|wa\.me))[^\s?]*$", before[-_NEAR:])
    if is_page or re.match(_WORDS.tables["parts"]["amount"], text[at : at + _NEAR]):
        return False
    if before.startswith("|"):
        rows = "\n".join(["", *above]).rpartition("\n\n")[2].split("\n")
        header = next((row for row in rows if row.startswith("|")), "").split("|")
        before += " " + "".join(header[before.count("|") :][:1])
    elif not any(map(str.isalpha, before)):
        before = next((line for line in reversed(above) if any(map(str.isalpha, line))), "")
    said = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]*\b)|[_\W]+", " ", before[-70:])
    cues = _WORDS.cues(re.sub(r"(?i)whats app", "whatsapp", said).replace("We Chat", "wechat"))
    return cues.last(label) > cues.last("impersonal")


def _is_a_persons(name: str, domain: str) -> bool:
    parts, site = set(re.findall(r"[a-z]+", name)), domain.split(".")
    if re.search(r"^your|xx|example|1234", name) or (parts and parts <= _WORDS.words("nobody")):
        return False
    if site[0] in _WORDS.words("mail_providers") and len(site) < 4:
        return len(name) > 4
    is_real = _WORDS.words("no_site").isdisjoint(re.split(r"[.-]", domain))
    is_real &= len(site[-1]) == 2 or site[-1] in _WORDS.words("endings")
    is_real &= len(site[0]) > 1 and not re.search(r"^(?:your|my)|example|company", domain)
    is_a_name = max(map(len, parts), default=0) > 2 and parts.isdisjoint(_WORDS.words("roles"))
    return is_real and is_a_name
