"""The skill holds a person's address, phone number, or the id of their chat or account.

Skills are shared, published, and sent to a model with every use. Keep such values in the agent's
memory or in a variable. Placeholders, reserved domains such as example.com, and the mailboxes of a
role (`support@`, `noreply@`) pass.

Fails:

    Send the report to maria.k83@gmail.com, or to chat_id 5820417736.

Passes:

    Send the report to the address that the user gives, such as user@example.com.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon

_PHONE, _ID = "a phone number", "the id of a chat or an account"
_DIGITS = r"[0-9][0-9]{2}[ .-]?[0-9]{3}"  # `re` skips ahead to a class, but not to a repeated one
# The kind of value, a quick pattern for where to look, and one whose group is the value.
_KINDS = (
    (_PHONE, _DIGITS, r"(?<![\w+)\]])(\+\d{1,3}[ -]?\(?\d{2,5}\)?(?:[ -]?\d){6,9})(?![.:]\d|\w)"),
    (
        _PHONE,
        _DIGITS,
        r"(?i)(?:phone|mobile|whatsapp|手机号?|电话)\W{0,12}"
        r"(\(?\d{3}\)?[ .-]?\d{3,4}[ .-]?\d{4})\b",
    ),
    (
        _ID,
        _DIGITS,
        r"(?i)(?:(?:chat|channel|user|guild|thread|account)[ _-]?id|telegram|discord|qq)"
        r"[\s\"'`*:：=(]{1,6}(-?\d{8,19})\b",
    ),
    (_ID, r"0(?<=[CUD]0)", r"\b([CUD]0(?=\w*[A-Z])[A-Z\d]{7,9})\b"),
    (_ID, r"_(?:(?<=\bo[cu]_)|(?<=wxid_))", r"\b(o[cu]_[\da-f]{32}|wxid_\w{12,})"),
    (_ID, "@", r"([\w-]{10,40})@(?:im\.wechat|s\.whatsapp\.net|g\.us)"),
    (
        "a street address",
        r"ddress\W{1,6}(?:is )?\d",
        r"ddress\W{1,6}(?:is )?(\d{1,5} (?:[A-Z]\w+ ){1,3}(?:St|Ave|Rd|Road|Lane|Dr|Blvd|Way))",
    ),
)
_MAILBOX = (
    r"(?<![\w.+:/-])([\w.+-]{1,64})@((?:[a-zA-Z\d-]{1,60}\.){1,4}[a-zA-Z]{2,12})\b(?![:/(]|\.\w)"
)
_MADE_UP = r"(?i)^123|1234|2345|5678|9876|4321|(\d)\1{4}|555|xx|abcd|example"


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    places: dict[str, dict[str, int]] = {}
    for kind, value, offset in _values(skill):
        places.setdefault(kind, {}).setdefault(value, skill.text.count("\n", 0, offset) + 1)
    for kind, lines in places.items():
        for value, line in list(lines.items())[:3]:
            yield Finding(
                rule="personal-data",
                line=line,
                message=f"This line holds {kind}, which ends in `{value[-3:]}`.",
                fix="Keep it in memory or in a variable, and say here where to find it.",
                subject=f"{kind} {zlib.crc32(value.encode()) & 0xFFFF:04x}",
            )


def _values(skill: Skill) -> Iterator[tuple[str, str, int]]:
    """In the body alone: the frontmatter names the author on purpose."""
    text, start = skill.text, len(skill.text) - len(skill.body)
    near = {
        quick: [
            (max(start, m.start() - 70), m.end() + 70)
            for m in re.compile(quick).finditer(text, start)
        ]
        for quick in {quick for _, quick, _ in _KINDS}
    }
    for kind, quick, pattern in _KINDS:
        for match in _matches(pattern, text, near[quick]):
            if not re.search(_MADE_UP, re.sub(r"\W", "", match[1])):
                yield kind, match[1], match.start(1)
    for match in _matches(_MAILBOX, text, near["@"]):
        if _is_a_persons(match[1].lower(), match[2].lower()):
            yield "a person's mail address", match[1], match.start()


def _matches(pattern: str, text: str, spans: list[tuple[int, int]]) -> Iterator[re.Match[str]]:
    """One that touches the edge of its span may be cut, and is whole in the next."""
    for start, end in spans[:2000]:
        yield from (m for m in re.compile(pattern).finditer(text, start, end) if m.end() < end)


def _is_a_persons(name: str, domain: str) -> bool:
    """At a company's domain, made-up names are too common for a guess."""
    words = lexicon("upkeep")
    is_generic = set(re.findall(r"[a-z]+", name)) <= words.words("nobody")
    at_provider = domain.partition(".")[0] in words.words("mail_providers")
    return at_provider and not is_generic and not re.search(r"^your|xx|example|1234", name)
