"""Code that was rejected with no error: forbidden in so many words, or done again another way."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from skillward.conversations.results import Outcome
from skillward.rules.retracted.code import Rejected
from skillward.rules.retracted.lesson import WrittenLesson
from skillward.rules.retracted.timeline import MAX_TEXT, Attempt, FileEdit, Remark, Timeline
from skillward.rules.retracted.words import (
    WORDS,
    code_words,
    has,
    is_filler,
    is_technical,
    likeness,
    names_in,
    terms_of,
    words_of,
)
from skillward.skills.shell import without_wrappers
from skillward.text.patterns import regex

_BARE = r"[\w$~./:@=#+-]+"
_NAME_AFTER = regex(
    rf"\s*(?:(?:the|an?|that) )?(?:`([^`]+)`|[\"'“]?({_BARE}(?: {_BARE}){{0,3}}))", re.ASCII
)
_NAME_BEFORE = regex(rf"(?:`([^`]+)`|((?:{_BARE} ){{0,2}}{_BARE}))[\s一-鿿]{{0,8}}$", re.ASCII)
_SCOPE = regex(r"\s*(?:on|for|in|against) (?:the )?(?!this|that|our|any|here)([\w-]+)")
_DOCUMENT = regex(r"[\w-]+\.(?:md|txt|pdf|docx?|xlsx?|csv|png|jpe?g|mp[34]|wav|zip|log)")
_KEPT = regex(r"(?i)(?:\bkeep |保留 ?)(?:the )?`?([\w./-]+)", re.ASCII)
_MOVE = regex(r"\bmv (?:-\w+ )?(\S+)")
_LOOK_BACK = 20  # messages
_MOST_LINES = 200
_MOST_VERSIONS = 20


class _Version(NamedTuple):
    text: str
    position: int


def corrected_code(timeline: Timeline, lesson: WrittenLesson) -> Iterator[Rejected]:
    """The plainest evidence comes first: a remark before an edit, and the last word before all."""
    for remark in reversed(timeline.disputes):
        yield from _forbidden(remark, timeline)
    for remark in reversed(timeline.disputes):
        yield from () if remark.approves else _redone(remark, timeline, lesson)
    yield from _moved(timeline)
    yield from _rewritten(timeline)
    for attempt in reversed(timeline.attempts):
        is_empty = attempt.result.output.strip() in ("[]", "None")
        if is_empty or attempt.result.outcome is Outcome.FAILED:
            yield from _abandoned(attempt, timeline)


def _forbidden(remark: Remark, timeline: Timeline) -> Iterator[Rejected]:
    """As in "don't use npm" and "`/old` is gone". Only a user's ban needs no earlier use."""
    at = remark.position
    for sentence in remark.sentences:
        for words, is_ban in _names_rejected(sentence[:500]):
            scope = _SCOPE.match(sentence.partition(words[-1])[2].lstrip("`"))
            said = (r.text for r in timeline.remarks.between(0, at) if not r.by_user)
            done = (a.edit.written if a.edit else a.text for a in timeline.attempts.between(0, at))
            # The assistant weighs many things aloud.
            earlier = chain(done, said if remark.by_user or any(map(is_technical, words)) else ())
            is_meant = (is_ban and remark.by_user) or any(has(text, words) for text in earlier)
            if is_meant and words[-1] not in WORDS.words("while_trying"):
                yield Rejected(remark.evidence(sentence), words, place=scope[1] if scope else "")
    # "You just cut off every call", answered by a promise, need not name what was run.
    reply, ran = timeline.reply(remark), timeline.attempts.between(at - 4, at)
    if ran and remark.opens("reproach") and reply.says("promise"):
        amends = [word for word in code_words(reply.text) if has(remark.text, [word])]
        if amends and (words := words_of(without_wrappers(ran[-1].text))[:2]):
            yield Rejected(remark.evidence(), words, remedy=amends)


def _names_rejected(sentence: str) -> Iterator[tuple[list[str], bool]]:
    """The words of each, and whether it is banned and not merely denied."""
    cues = WORDS.cues(sentence)
    if "condition" in cues or sentence.endswith(("?", "？")):
        return
    for cue in cues.of("ban_before", "not_before"):
        if name := _NAME_AFTER.match(sentence, cue.end):
            words = words_of(name[1]) if name[1] else _name(words_of(name[2]))
            if words and (cue.name == "ban_before" or name[1] or is_technical(words[0])):
                yield words, cue.name == "ban_before"
    for cue in cues.of("gone_after"):
        if name := _NAME_BEFORE.search(sentence[max(0, cue.start - 150) : cue.start]):
            bare = [word for word in words_of(name[2] or "") if word not in WORDS.words("kinds")]
            if words := words_of(name[1]) if name[1] else _name(bare[::-1])[::-1]:
                yield words, not re.search("exist|存在", sentence[cue.start : cue.end])


def _name(words: list[str]) -> list[str]:
    kinds = WORDS.words("kinds")
    return list(takewhile(lambda word: not is_filler(word.lower()) and word not in kinds, words))


def _redone(remark: Remark, timeline: Timeline, lesson: WrittenLesson) -> Iterator[Rejected]:
    """What the assistant showed or ran before a remark, against what it did after."""
    at = remark.position
    start, end = timeline.turn_around(at)
    if not remark.by_user:
        start, end = max(start, at - 8), min(end, at + 8)
    elif remark.bans:  # it may be of something further back
        start = min(start, at - _LOOK_BACK)
    shown, ran = _code_in(timeline, start, at)
    if not any(map(lesson.touches, shown + ran)):
        return
    new = [*chain(*_code_in(timeline, at, end))]
    if new or remark.by_user or remark.says("concession", "pointing_back") or "```" in remark.text:
        # Its own code is a proposal too, unless it quotes the draft that it gives up.
        new += (code for code in remark.code if not any(code in old for old in shown + ran))
    is_edited = any(attempt.edit for attempt in timeline.attempts.between(at, end))
    is_redrafted = is_edited or any("```" in r.text for r in timeline.remarks.between(at - 1, end))
    if new:
        is_rewrite = is_redrafted and _is_same_job(shown, new)
        yield from _changes(shown, new, remark, is_rewrite=is_rewrite)
        yield from _changes(ran, new, remark)


def _code_in(timeline: Timeline, start: int, end: int) -> tuple[list[str], list[str]]:
    """The lines that the assistant showed or wrote, and those that it ran."""
    shown = [c for r in timeline.remarks.between(start, end) if not r.by_user for c in r.code]
    ran: list[str] = []
    for attempt in timeline.attempts.between(start, end):
        if attempt.edit:
            before, after = timeline.versions.get(attempt, ("", ""))
            unchanged = _lines(before) if attempt.edit.removed else []
            shown += (line for line in _lines(after) if line not in unchanged)
        elif attempt.worked:
            ran += _lines(attempt.text.replace("&&", "\n"))
    return shown[-_MOST_LINES:], ran[-_MOST_LINES:]


def _moved(timeline: Timeline) -> Iterator[Rejected]:
    """The folder in which the assistant had just put a file, and from which it went when told."""
    for first, second in pairwise(timeline.attempts):
        said = timeline.user.between(first.position, second.position)
        if not said or said[-1].moves_on:
            continue
        if move := _MOVE.search(second.text):
            paths = words_of(move[1])
        else:  # or it saved the file again, elsewhere
            paths = first.words if said[-1] in timeline.disputes else []
        for path in paths:
            folder, _, file = path.rpartition("/")
            others = [word for word in second.words if "/" in word and word != path]
            new = [w.removesuffix(f"/{file}") for w in others if move or w.endswith(f"/{file}")]
            if new and "/" in folder and has(first.text, [folder]):
                yield Rejected(said[-1].evidence(), [folder], [folder], new)


def _rewritten(timeline: Timeline) -> Iterator[Rejected]:
    """Each version of a file, against the last one that was written for the same job."""
    jobs: list[list[_Version]] = []
    current: dict[str, list[_Version]] = {}
    for attempt, (before, after) in timeline.versions.items():
        edit, at = attempt.edit, attempt.position
        assert edit
        versions = current.get(edit.path)
        said = timeline.remarks.between(versions[-1].position, at) if versions else []
        if not versions or _is_next_job(before, edit, said):
            jobs.append(versions := [])
            current[edit.path] = versions
        # What the assistant did not write is no draft, unless something has just failed.
        has_failed = not all(earlier.worked for earlier in timeline.attempts.between(at - 8, at))
        if edit.removed and has_failed:
            versions.append(_Version(before, at))
        versions.append(_Version(after, at))
    for versions in jobs:
        final = _lines(versions[-1].text)
        for old, following in pairwise(versions[-_MOST_VERSIONS:]):
            yield from _changes(_lines(old.text), final, following.position, is_rewrite=True)


def _is_next_job(before: str, edit: FileEdit, remarks: list[Remark]) -> bool:
    """A scratch file is written over for one job after another."""
    asked = [remark for remark in remarks if remark.by_user][-1:]
    is_explained = asked[0].states if asked else remarks
    is_revision = edit.removed or is_explained or _is_same_job([before], [edit.written])
    return not is_revision or any(remark.moves_on for remark in asked)


def _abandoned(failure: Attempt, timeline: Timeline) -> Iterator[Rejected]:
    """A program that crashed or found nothing, against the turn's last one that ran well."""
    old = _source(failure, timeline)
    reach = min(timeline.turn_around(failure.position)[1] - failure.position, _LOOK_BACK)
    later = timeline.successes(failure, reach) if old else []
    programs = [(a.position, new) for a in later if (new := _source(a, timeline))]
    if programs and not any(attempt.installs for attempt in later):
        at, new = programs[-1]
        only_probes = all(line in old or line.startswith("print") for line in new)
        yield from _changes(old, new, at, is_rewrite=_is_same_job(old, new) and not only_probes)


def _source(attempt: Attempt, timeline: Timeline) -> list[str]:
    """The code that a call runs: its own, or that of a script which was just written."""
    edits = (a.edit for a in timeline.attempts.between(attempt.position - 6, attempt.position))
    scripts = [e.written for e in edits if e and not e.removed and e.path in attempt.call.command]
    return _lines(scripts[-1] if scripts else attempt.call.text("code")[:MAX_TEXT])


def _changes(
    draft: list[str], final: list[str], cause: Remark | int, *, is_rewrite: bool = False
) -> Iterator[Rejected]:
    """The lines of a draft that have a like successor; of one that was rewritten, all that went.

    `cause` is the remark that called for the change, or else the position of the change itself.
    """
    remark = cause if isinstance(cause, Remark) else Remark(cause, False, "")
    fresh = {line: code_words(line) for line in final if line not in draft}
    for text in (line for line in dict.fromkeys(draft) if line not in final):
        old = code_words(text)
        successor = max(reversed(fresh), key=lambda line: likeness(old, fresh[line]), default="")
        new, is_next = fresh.get(successor, []), text in draft[-2:] and successor in final[:4]
        is_explained = remark.text and not is_rewrite
        if _succeeds(new, old, remark, is_next) if is_explained else likeness(old, new) >= 0.4:
            dropped = [word for word in old if old.count(word) > new.count(word)]
            added = [word for word in new if new.count(word) > old.count(word)]
        elif is_rewrite:
            kept = names_in("\n".join(final)) | WORDS.words("plumbing")
            dropped = [word for word in old if word not in kept]
            added = [w for w in kept - names_in("\n".join(draft)) if is_technical(w) or w in new]
        else:
            continue
        if _takes_back(dropped, added, successor, remark):
            yield Rejected(remark.evidence(remark.prose or successor), dropped, old, added)


def _takes_back(dropped: list[str], added: list[str], successor: str, remark: Remark) -> bool:
    """Not so for the same job on another file, a dry run, or an addition that nobody needs."""
    changed = set(dropped or added) - WORDS.words("while_trying")
    is_kept = not set(dropped).isdisjoint(_KEPT.findall(remark.text))
    is_needed = remark.says("need" if remark.by_user else "second_thought") and (
        any(word[0] == "-" or word.isupper() or f"{word}=" in successor for word in added)
    )
    is_lasting = not is_kept and not all(map(_DOCUMENT.fullmatch, changed))
    return is_lasting and bool(dropped or is_needed)


def _succeeds(new: list[str], old: list[str], remark: Remark, is_next: bool) -> bool:
    """Whether one line took the place of another. `is_next` says that nothing came between."""
    if remark.terms.isdisjoint(terms_of(" ".join({*old} ^ {*new} | {*old[:2]}))):
        # The remark may be about something else, so it takes a close likeness.
        lost_an_option = old[:2] == new[:2] and any(w[:2] == "--" and w not in new for w in old)
        is_close = is_next and likeness(old, new) >= 0.6
        return is_close or (lost_an_option and (is_next or remark.bans))
    # Or another program does the same job: it has the same operand, and the remark names one.
    is_other = any(has(remark.text, [program]) for program in {*new[:1]} ^ {*old[:1]})
    return likeness(old, new) >= 0.4 or (is_other and (len(old) < 4 or likeness(old, new) > 0))


def _lines(text: str) -> list[str]:
    return [line for source in text.split("\n")[:_MOST_LINES] if (line := source.strip())]


def _is_same_job(old: list[str], new: list[str]) -> bool:
    return likeness(code_words("\n".join(old)), code_words("\n".join(new))) >= 0.25
