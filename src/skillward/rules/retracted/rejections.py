"""A name that was rejected in so many words: "don't use npm", "`/old` is gone"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.fault import Fault, Reason
from skillward.rules.retracted.history import History, Remark, is_advised
from skillward.rules.retracted.lesson import Lesson
from skillward.rules.retracted.line import Line
from skillward.rules.retracted.words import FILLER, has, ideas_of, is_technical, words_of

_BARE = r"[\w$~./:@=+-]"
_NAME_AFTER = re.compile(
    rf"\s*(?:(?:the|an?|that) )?(?:`([^`]+)`|[\"'“]?({_BARE}+(?: {_BARE}+){{0,3}}))", re.ASCII
)
_NAME_BEFORE = re.compile(rf"(?:`([^`]+)`|((?:{_BARE}+ ){{0,2}}{_BARE}+))\s*$", re.ASCII)
_BANNED_VERB = re.compile(r"\b(?:never|don't|do not) (?:ever )?(\w+)(?!.*\b(?:yet|until|unless)\b)")
_KIND = frozenset({"command", "subcommand", "flag", "option", "folder", "directory", "path"})
_SCOPE = re.compile(r"`?\s*(?:on|for|in|against) (?:the )?(?!this|that|our|any|here)([\w-]+)")


class _Rejection(NamedTuple):
    words: list[str]
    is_ban: bool
    """A ban holds even if nobody had proposed the thing."""
    scope: str = ""


def find(lesson: Lesson, history: History) -> Iterator[Fault]:
    for remark in reversed(history.disputes):
        reason = Reason.CORRECTED if remark.by_user else Reason.REPLACED
        for sentence in remark.sentences[:20]:
            for rejection in (
                *_rejections(sentence[:500]),
                *_pointed_at(sentence, remark, history),
                *_regretted(sentence, remark, lesson, history),
            ):
                words = rejection.words
                lines = [x for x in lesson.naming(words[-1]) if _repeats(x, rejection, lesson)]
                if lines and _stands(rejection, remark, history):
                    for line in lines:
                        yield Fault(line, line.excerpt(words), reason, remark.position, sentence)


def _rejections(sentence: str) -> Iterator[_Rejection]:
    said = plain(sentence)
    if wordings.CONDITION.search(said) or said.endswith(("?", "？")):
        return
    for cues in (wordings.BAN_BEFORE, wordings.NOT_BEFORE):
        for cue in cues.pattern.finditer(said):
            name = _NAME_AFTER.match(sentence, cue.end())
            if not name:
                continue
            words = words_of(name[1]) if name[1] else _name(words_of(name[2]))
            is_ban = cues is wordings.BAN_BEFORE
            if words and (is_ban or name[1] or is_technical(words[0])):
                scope = _SCOPE.match(said, sentence.find(words[-1], cue.end()) + len(words[-1]))
                yield _Rejection(words, is_ban, scope[1] if scope else "")
    for cue in wordings.GONE_AFTER.pattern.finditer(said):
        if name := _NAME_BEFORE.search(sentence[max(0, cue.start() - 150) : cue.start()]):
            words = words_of(name[1]) if name[1] else _name(words_of(name[2])[::-1])[::-1]
            if words:
                yield _Rejection(words, is_ban="exist" not in cue[0] and "存在" not in cue[0])


def _pointed_at(sentence: str, remark: Remark, history: History) -> Iterator[_Rejection]:
    """What was just run, when the user bans "that", or bans in plain words what a flag does."""
    said = plain(sentence)
    if not remark.by_user or not wordings.NEGATION.search(said):
        return
    turn = history.attempts_in(history.turn_around(remark)[0], remark.position)
    commands = [attempt.words for attempt in turn if attempt.call.command and attempt.words]
    if len(commands) == 1 and len(commands[0]) > 1 and wordings.BAN_ON_THAT.search(said):
        program, *rest = commands[0]
        flags = [word for word in rest if word.startswith("-") or word.isdigit()]
        yield _Rejection([program, *(flags or rest)], is_ban=True)
    for verb in _BANNED_VERB.findall(said):
        named = [[words[0], f"--{verb}"] for words in commands if f"--{verb}" in words]
        yield from (_Rejection(words, is_ban=True, scope=verb) for words in named[:1])


def _regretted(
    sentence: str, remark: Remark, lesson: Lesson, history: History
) -> Iterator[_Rejection]:
    """What was just run, when it drew a reproach, and the skill lacks the promised amends."""
    if not remark.by_user or not wordings.REPROACH.opens(plain(sentence)):
        return
    at = remark.position
    ran = [a for a in history.attempts_in(at - 4, at) if a.call.command and not a.only_looks]
    for reply in history.remarks_in(at, at + 2) if ran else ():
        amends = (remark.ideas & reply.ideas) - ran[-1].ideas
        is_kept = any(amends & line.ideas for line in lesson.lines)
        if wordings.PROMISE.search(reply.opening) and amends and not is_kept:
            words = [word for word in ran[-1].words if word != "sudo"]
            yield from [_Rejection(words[:2], is_ban=True)] if words else ()


def _name(words: list[str]) -> list[str]:
    return list(takewhile(lambda word: word.lower() not in FILLER and word not in _KIND, words))


def _repeats(line: Line, rejection: _Rejection, lesson: Lesson) -> bool:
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


def _stands(rejection: _Rejection, remark: Remark, history: History) -> bool:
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
