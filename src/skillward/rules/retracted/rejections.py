"""A name that was rejected in so many words: "don't use npm", "`/old` is gone"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from skillward.rules.retracted.history import Remark, Timeline, is_advised
from skillward.rules.retracted.lesson import Line, Reason, Retraction, WrittenLesson
from skillward.rules.retracted.words import (
    WORDS,
    has,
    ideas_of,
    is_filler,
    is_technical,
    opens,
    says,
    words_of,
)
from skillward.text.patterns import regex
from skillward.text.sentences import plain

_BARE = r"[\w$~./:@=+-]"
_NAME_AFTER = regex(
    rf"\s*(?:(?:the|an?|that) )?(?:`([^`]+)`|[\"'“]?({_BARE}+(?: {_BARE}+){{0,3}}))", re.ASCII
)
_NAME_BEFORE = regex(rf"(?:`([^`]+)`|((?:{_BARE}+ ){{0,2}}{_BARE}+))\s*$", re.ASCII)
_KIND_OF_THING = (
    r"\s*(?:(?:sub)?command|flag|option|path|folder|directory|endpoint|one|host|script|table|server"
    r"|bucket)?\s*(?:这个|那个)?(?:命令|参数|目录|路径|接口)?(?:早就|已经?|根本)*$"
)
_SCOPE = regex(r"`?\s*(?:on|for|in|against) (?:the )?(?!this|that|our|any|here)([\w-]+)")


class _Rejection(NamedTuple):
    words: list[str]
    is_ban: bool
    """A ban holds even if nobody had proposed the thing."""
    scope: str = ""


def find(lesson: WrittenLesson, history: Timeline) -> Iterator[Retraction]:
    for remark in reversed(history.disputes):
        reason = Reason.CORRECTED if remark.by_user else Reason.REPLACED
        for sentence in remark.sentences[:20]:
            for rejection in (
                *_rejections(sentence[:500]),
                *_regretted(sentence, remark, lesson, history),
            ):
                words = rejection.words
                lines = [x for x in lesson.naming(words[-1]) if _repeats(x, rejection, lesson)]
                if lines and _stands(rejection, remark, history):
                    for line in lines:
                        yield Retraction(
                            line, line.excerpt(words), reason, remark.position, sentence
                        )


def _rejections(sentence: str) -> Iterator[_Rejection]:
    said = plain(sentence)
    if says("condition", said) or said.endswith(("?", "？")):
        return
    cues = WORDS.cues(sentence)
    for cue in cues.of("ban_before", "not_before"):
        if name := _NAME_AFTER.match(sentence, cue.end):
            words = words_of(name[1]) if name[1] else _name(words_of(name[2]))
            is_ban = cue.name == "ban_before"
            if words and (is_ban or name[1] or is_technical(words[0])):
                scope = _SCOPE.match(said, sentence.find(words[-1], cue.end) + len(words[-1]))
                yield _Rejection(words, is_ban, scope[1] if scope else "")
    for cue in cues.of("gone_after"):
        before = re.sub(_KIND_OF_THING, "", sentence[max(0, cue.start - 150) : cue.start], count=1)
        if name := _NAME_BEFORE.search(before):
            words = words_of(name[1]) if name[1] else _name(words_of(name[2])[::-1])[::-1]
            if words:
                yield _Rejection(words, not re.search("exist|存在", said[cue.start : cue.end]))


def _regretted(
    sentence: str, remark: Remark, lesson: WrittenLesson, history: Timeline
) -> Iterator[_Rejection]:
    """What was just run, when it drew a reproach, and the skill lacks the promised amends."""
    if not remark.by_user or not opens("reproach", sentence):
        return
    at = remark.position
    ran = [a for a in history.attempts_in(at - 4, at) if a.call.command and not a.only_looks]
    for reply in history.remarks_in(at, at + 2) if ran else ():
        amends = (remark.ideas & reply.ideas) - ran[-1].ideas
        is_kept = any(amends & line.ideas for line in lesson.lines)
        if says("promise", reply.opening) and amends and not is_kept:
            words = [word for word in ran[-1].words if word != "sudo"]
            yield from [_Rejection(words[:2], is_ban=True)] if words else ()


def _name(words: list[str]) -> list[str]:
    return list(
        takewhile(
            lambda word: not is_filler(word.lower()) and word not in WORDS.words("kinds"), words
        )
    )


def _repeats(line: Line, rejection: _Rejection, lesson: WrittenLesson) -> bool:
    words, scope = rejection.words, rejection.scope
    if scope and not has(f"{line.text} {line.block.section.title}".lower(), [scope]):
        is_narrow = re.search(r"(?i)\b(?:on|for|in) (?:your|an?|other|local)\b|\bonly\b", line.text)
        if is_narrow or any(
            ideas_of(scope) <= other.ideas and (other.code or other.objects)
            for other in lesson.statements
            if other is not line
        ):
            return False
    if words[0] in line.code and words[0].isalpha() and not line.orders(words[0]):
        return False  # a program that is only named
    shown = line.shows(words) or (
        not line.is_code and has(line.text, words) and is_advised(words[0], line.text)
    )
    return shown and line.teaches(words[-1])


def _stands(rejection: _Rejection, remark: Remark, history: Timeline) -> bool:
    """Whether it was the assistant's idea or is banned, and nobody has gone back to it since."""
    words, at = rejection.words, remark.position
    uses = list(history.using(words))
    if any(attempt.position > at and attempt.result.worked for attempt in uses):
        return False
    if history.user_asks_for(words, after=at):
        return False
    if rejection.is_ban and remark.by_user:
        return True
    if not remark.by_user and not any(map(is_technical, words)):
        return bool(uses)  # the assistant weighs many things aloud
    earlier = (other.text for other in history.remarks_in(0, at) if not other.by_user)
    written = (a.edit.written if a.edit else a.text for a in history.attempts_in(0, at))
    return bool(uses) or any(has(text, words) for text in (*earlier, *written))
