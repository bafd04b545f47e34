"""Whether a value is stated as a general rule.

An example or a story excuses the one mention in it. A scope or a way to look the value up
excuses the value wherever the skill repeats it.
"""

from __future__ import annotations

import re
from itertools import islice

from skillward.rules.magic_constant import wording
from skillward.rules.magic_constant.kinds import Kind
from skillward.rules.magic_constant.mention import Mention, prose
from skillward.rules.magic_constant.page import pattern
from skillward.rules.magic_constant.scope import is_scoped
from skillward.rules.magic_constant.wording import Phrases, Words
from skillward.rules.prose import names

_REPEATS_JUDGED = 4
_OUTPUT_LANGUAGES = names("text txt plaintext output log diff markdown md mermaid http")
_DATE = re.compile(r"(?<![\w/-])20\d\d-\d\d-\d\d")
_DRAWING = re.compile("[│├└┌─➜→←▶]")
_CLAUSE = re.compile(r"[,;:]\s|[，；：—]|\s(?:and|then|so)\s")
_CHINESE_SUCH_AS = re.compile(r"[（(，、\s]如(?![果下何需有])")
_OPENERS = names("""
    then first next finally now also just please simply and so don't forget remember make be sure to
""")
_FALLBACK = pattern(r"""
    (?: \$\{\w+:?[-=] | \?\?\s | default\s?[=:] | (?:getenv|environ\.get)\([^()]{1,60},\s?
      | \b(?:env|environ)\b[^|\n]{1,40} \s(?:\|\||or)\s ) \S{0,60}$
""")
_TO_BE_WRITTEN = pattern(r"""(?i:\b(?:always|each|every)\b) [^"“]{0,40} \b(?:with|add|put)\s["“]""")
_PAST = pattern(r"(?<!\bis)(?<!\bare)(?<!\bbe)\s[a-z]{3,}ed\b")
_PREFERENCE = Phrases("use, always, default to, 使用, 用, 一律")
_STATEMENT = pattern(r"(?:\b(?:is|are|goes\sto|go\sto|lives\s[io]n)|[是为:：]) [^,.;]{0,24}$")


def is_illustration(mention: Mention) -> bool:
    """Whether this mention is an example, a program's output, a story or a warning."""
    if any(wording.EXAMPLE_HEADING(Words(title)) for title in _subheadings(mention)):
        return True
    lead_in = prose(mention.lead_in)
    if mention.in_code:
        return _is_shown_code(mention, lead_in)
    if _is_quoted(mention) or wording.EXAMPLE(lead_in):
        return True
    before = prose(mention.before)
    if wording.EXAMPLE(before) or _CHINESE_SUCH_AS.search(mention.before[-40:]):
        return True
    if wording.EXAMPLE_JUST_BEFORE(Words(" ".join(before.words[-2:]))):
        return True
    clause = prose(_CLAUSE.split(mention.before)[-1])
    statement = prose(re.split(r"[:;]\s|[：；]", mention.before)[-1])
    warns = wording.WARNING_AGAINST(clause) or wording.WARNING_AGAINST.open(statement)
    if warns and not wording.NO_WARNING(statement):
        return True
    if wording.WARNING_AGAINST.open(before) and len(before.words) < 3:  # "Bad: …"
        return True
    if wording.UNIVERSAL(clause) or wording.STILL_TRUE(Words(" ".join(before.words[-8:]))):
        return False
    said = mention.said
    if wording.OUTPUT(clause) and "`" in mention.before and not is_order(mention):
        return True
    return bool(
        wording.HISTORY(said)
        or wording.HEDGE(said)
        or wording.EXAMPLE_AFTERWARDS(said)
        or _DATE.search(mention.sentence + mention.lead_in)
    )


def _subheadings(mention: Mention) -> list[str]:
    """The title of the whole skill says what it is about, as in "Handle an incident"."""
    section, titles = mention.block.section, []
    while section.parent:
        if section.level > 1:
            titles.append(section.title[:200])
        section = section.parent
    return titles


def _is_shown_code(mention: Mention, lead_in: Words) -> bool:
    block = mention.block
    if (
        block.language in _OUTPUT_LANGUAGES
        or mention.in_comment
        or _DRAWING.search(mention.sentence)
    ):
        return True
    if block.text.startswith("$ ") and not mention.before.startswith("$ "):
        return True
    if "path/to" in mention.sentence or mention.before.lstrip().startswith(("assert", "expect(")):
        return True
    ending = Words(" ".join(lead_in.words[-4:]))
    if wording.OUTPUT(ending) and not wording.ORDER.open(lead_in):
        return True
    return any(
        wording.EXAMPLE(text) or wording.WARNING_AGAINST.open(text)
        for text in (lead_in, mention.said)
    ) or bool(_DATE.search(mention.lead_in))


def _is_quoted(mention: Mention) -> bool:
    """Inside a quotation of several words: what a user or a program said."""
    if re.search(r'`"[^`"]* [^`"]*$', mention.before):
        return True
    before = re.sub(r"`[^`]*(?:`|$)", "", mention.before)
    if _TO_BE_WRITTEN.search(before):
        return False
    is_open = before.count('"') % 2 or before.count("“") > before.count("”")
    return bool(is_open) and not before.endswith(('"', "“"))


def is_order(mention: Mention) -> bool:
    """Whether the sentence tells the reader to do something with the value."""
    if mention.in_code:
        return True
    before = mention.before
    if before.count("(") > before.count(")") or mention.block.kind in ("heading", "row"):
        return False
    for clause in _CLAUSE.split(before):
        words = [word for word in prose(clause).words if word not in _OPENERS]
        if wording.ORDER.open(Words(" ".join(words[:2]))):
            return True
    if wording.ORDER_ANYWHERE(prose(before)):
        return True
    # In Chinese the place comes before the verb: "在 PR #871 下回复".
    verb = mention.after[:12]
    return not verb.isascii() and wording.ORDER_ANYWHERE(prose(verb))


def is_rule(mention: Mention) -> bool:
    """An order, or a plain statement of what the value is. A citation is neither."""
    if is_order(mention) or mention.is_setting:
        return True
    if mention.block.kind == "heading" or "(" in mention.before:
        return False
    if mention.block.kind == "row":
        return not mention.page.is_long and wording.ORDER_ANYWHERE(prose(mention.sentence))
    if not mention.page.is_long and mention.block.index >= 0 and not _PAST.search(mention.before):
        return True  # a short skill says only what is to be acted on
    return bool(_STATEMENT.search(mention.before[-40:])) and len(mention.sentence) < 120


def is_accounted_for(mention: Mention, kind: Kind) -> bool:
    """Whether the skill anywhere scopes this value, or tells how to look it up."""
    others = islice(mention.repeats(), _REPEATS_JUDGED)
    return any(
        _is_default(place, kind) or (kind.scopable and is_scoped(place)) or _has_lookup(place, kind)
        for place in [mention, *(other for other in others if other != mention)]
    )


def _is_default(mention: Mention, kind: Kind) -> bool:
    """A fallback for a setting, or what a product ships with."""
    if _FALLBACK.search(mention.before[-100:]):
        return True
    said = mention.said if mention.remark else prose(mention.lead_in)
    if not kind.has_defaults or wording.UNIVERSAL(said) or _PREFERENCE.open(said):
        return False
    return wording.DEFAULT(said)


def _has_lookup(mention: Mention, kind: Kind) -> bool:
    for text in mention.nearby:
        said = prose(text)
        if wording.LOOK_IT_UP(said):
            return True
        # "Check port 8648" and `lsof -i :8648` use the value. They do not find it.
        for clause in re.split(r"[;；]|, (?:but|so)\b|，但", text):
            if mention.value in clause and not wording.HEDGE(said):
                continue
            if any(command in clause.lower() for command in kind.commands):
                return True
            words = prose(clause)
            if wording.LOOK(words) and _says_where(clause, words, kind):
                return True
    return False


_WHERE = Phrases("from, in, for, with, by, via, using, ask, which, 从, 用, 通过, 中, 里, 询问")
_CONFIRM_IT = Phrases("""
    confirm it, confirm with, confirm this, confirm that with, verify it with, verify it against,
    check it against, ask the user, 确认实际, 询问用户
""")


def _says_where(clause: str, words: Words, kind: Kind) -> bool:
    """Given a verb of looking, whether its object is the value itself."""
    if kind.called(words):
        return _WHERE(words) or wording.THE_REAL_ONE(words)
    return _CONFIRM_IT(words)
