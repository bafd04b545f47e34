"""A verdict that something does not work, when it later did or had only a passing fault."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise

from skillward.conversations.results import Outcome
from skillward.rules import negative_claim
from skillward.rules.negative_claim import Claim, claim_in
from skillward.rules.places import Place
from skillward.rules.retracted.attempt import Attempt
from skillward.rules.retracted.history import Timeline
from skillward.rules.retracted.lesson import Line, Reason, Retraction, WrittenLesson
from skillward.rules.retracted.words import (
    WORDS,
    code_words,
    has,
    ideas_in,
    ideas_of,
    is_technical,
    likeness,
    normal,
    roots,
    says,
)
from skillward.text.patterns import regex
from skillward.text.sentences import plain, without_code

_FAULTS = {"lack": "lack", "withdrawn": "absent", "inability": "unable"}
_MOST_CLAIMS = 50
_LEADING_CASE = r"(?i)^\W*(?:on|in|under|for|with) [^,]{1,60}, |在.{1,25}[上下中里内]"
_CLAUSE_END = r"[,;:，。；：—(]|\.(?!\w)|\b(?:and|so|because|since|but|that)\b|因为|所以"
_Evidence = tuple[Reason, int, str]

_MOST_FAILURES = 20
_REACH = 30  # messages
_PERSISTENT = 3  # so many time-outs, and no success, are no accident
_MISSING = regex(r"(?i)not found|no module|not installed|cannot find|n't exist|未找到|未安装")
_NO_ANSWER = regex(r"(?i)refused|resolv|connect|name or service|network|time.{0,2}out|连接|超时")
_LIMITED = regex(r"(?i)429|rate|too many|限流|频繁")
_CHECK = regex(r"--version|--help|^\s*(?:which|ping|nslookup|dig|command -v|sleep \d+$)")


class StatedVerdict(Claim):
    """A claim, read for what a conversation could show against it."""

    @cached_property
    def about(self) -> str:
        """The words that name what does not work."""
        place = self.place
        follows = self.fault in ("banned", "given_up", "unable")
        breaks = [found.end() for found in re.finditer(_CLAUSE_END, without_code(place.before))]
        stated = place.before[max(breaks, default=0) :]
        is_named = ideas_of(stated) - ideas_of("agent assistant hermes") or "`" in stated
        if self.fault == "lack" or (follows and not is_named and ideas_of(self.case)):
            stated = self.case
        elif not is_named:
            stated = self.subject[1]
        if re.match(r"\s*[\w-]+ ?[一-鿿]{1,2}$", stated, re.ASCII):  # a name, and a Chinese verb
            stated = stated.encode("ascii", "ignore").decode()
        return normal(stated.replace("*", "").strip())

    @cached_property
    def case(self) -> str:
        """What follows in its clause."""
        end = re.search(_CLAUSE_END, without_code(self.place.after))
        return self.place.after[: end.start() if end else None]

    @cached_property
    def scope(self) -> frozenset[str]:
        """The narrow case that it is about, as in "does not work on scans"."""
        before = _placeless(self.place.before)
        leading = re.search(_LEADING_CASE, before)
        narrow = ideas_of(f"{leading[0] if leading else ''} {_placeless(self.case)}")
        return narrow - ideas_in("generic") - (frozenset() if leading else ideas_of(self.about))

    @property
    def is_tool(self) -> bool:
        return self.subject[0] in ("tool", "own_tool") or self.gives_up

    @cached_property
    def gives_up(self) -> bool:
        rest = f"{self.place.sentence} {self.sequel}"
        return says("giving_up", rest) or "given_up" in negative_claim.WORDS.cues(rest)

    @property
    def is_flat(self) -> bool:
        """Whether it is flatly asserted, with no condition and no way to mend or retry."""
        place, cues = self.place, self.cues
        is_history = says("at_first", place.sentence) and not self.gives_up
        if is_history or says("bounded", place.before) or "remedy" in self.signs:
            return False
        if self.fault in ("fails", "failed") and not self.gives_up and "total" not in cues:
            return False
        if self.fault == "banned" and not cues.has("fails", "failed"):  # it may have its own reason
            is_narrow = "narrowed" in negative_claim.WORDS.cues(without_code(self.case))
            return not is_narrow and "policy" not in self.signs and self.is_stated
        return self.is_stated


def verdicts_in(lesson: WrittenLesson) -> Iterator[tuple[Line, StatedVerdict]]:
    added = {
        (line.block, line.number): line for line in lesson.statements if line.file == "SKILL.md"
    }
    sentences = (
        (line, Place(lesson.skill, block, sentence.start, sentence.end))
        for (block, number), line in added.items()
        for sentence in block.sentences
        if sentence.line == number
    )
    found = ((line, verdict) for line, place in sentences if (verdict := _verdict_in(place)))
    return (pair for pair in islice(found, _MOST_CLAIMS) if pair[1].is_flat)


def _verdict_in(sentence: Place) -> StatedVerdict | None:
    """Also those that `negative-claim` passes over, and that a conversation can still refute."""
    claim = claim_in(sentence)
    if claim and claim.fault == "condemned":
        return StatedVerdict(claim.place, claim.fault)
    for name, start, end in WORDS.cues(sentence.text).of(*_FAULTS):
        if name != "lack" or not claim or claim.fault in ("absent", "doubted", "given_up"):
            at, block = sentence.start, sentence.block
            return StatedVerdict(Place(sentence.skill, block, at + start, at + end), _FAULTS[name])
    return StatedVerdict(claim.place, claim.fault) if claim and claim.fault != "doubted" else None


def names_in(text: str) -> frozenset[str]:
    english = " ".join(name for chinese, name in WORDS.tables["english"].items() if chinese in text)
    ideas = ideas_of(f"{_placeless(text)} {english}") - ideas_in("generic")
    return frozenset(filter(str.isascii, ideas)) or ideas


def _placeless(text: str) -> str:
    """Without "on this machine" and the like, which narrow nothing."""
    for _, start, end in WORDS.cues(text).of("this_place"):
        text = text[:start] + " " * (end - start) + text[end:]
    return plain(text)


def find(lesson: WrittenLesson, history: Timeline) -> Iterator[Retraction]:
    for line, claim in verdicts_in(lesson):
        attempts = [a for a in _about(claim, history) if not _is_aside(a, claim)]
        if evidence := _against(claim, attempts, lesson, history):
            yield Retraction(line, claim.place.sentence.strip(), *evidence)


def _about(claim: StatedVerdict, history: Timeline) -> list[Attempt]:
    """The attempts at the thing that the claim names."""
    subject = claim.about
    code = re.search(r"`([^`]+)`", subject)
    names = [word for word in code_words(subject) if is_technical(word) or "-" in word]
    if words := code_words(code[1]) if code else names[:1]:
        found = [
            attempt
            for attempt in history.attempts
            if (attempt.uses(words) or has(attempt.result.error, words))
            and not _is_aside(attempt, claim)
        ]
        if found or code:
            return found
    is_tool = claim.is_tool
    if not is_tool and claim.fault != "condemned" and " " in subject:
        return []
    ideas = names_in(subject) or names_in(claim.case) or names_in(claim.place.before)
    failures = history.failures
    named = max((ideas & failure.ideas for failure in failures), key=len, default=frozenset())
    if named and 2 * len(named) >= len(ideas):
        last = [failure for failure in failures if named <= failure.ideas][-1]
        retries = _retries(last, history)
        return [
            a
            for a in history.attempts
            if a in retries or (min(named)[:3] in a.said and named <= a.ideas)
        ]
    found = [a for a in history.attempts if subject and has(a.said, [plain(subject)])]
    if found := [attempt for attempt in found if not attempt.installs]:
        return found
    return _by_purpose(claim, ideas, history) if is_tool or claim.fault != "unable" else []


def _by_purpose(claim: StatedVerdict, ideas: frozenset[str], history: Timeline) -> list[Attempt]:
    """It goes by what it is for, as "the weather service" does, or by the package that has it."""
    said = plain(f"{claim.place.before} {claim.place.text} {claim.case}")
    is_offline = says("network", said)
    wanted = [roots(ideas or ideas_of(said) - ideas_of(claim.place.text))]
    wanted += [roots(claim.scope)] if claim.fault == "unable" and claim.gives_up else []
    for failure in reversed(history.failures[-_MOST_FAILURES:]):
        occasion = roots(history.occasion(failure))
        is_blip = is_offline and failure.result.outcome is Outcome.TRANSIENT
        if any(name and 2 * len(name & occasion) >= min(len(name), 4) for name in wanted) or (
            is_blip and _NO_ANSWER.search(failure.result.error)
        ):
            return _retries(failure, history)
    return []


def _retries(failure: Attempt, history: Timeline) -> list[Attempt]:
    near = history.attempts_in(failure.position - _REACH, failure.position + _REACH)
    return [attempt for attempt in near if _is_retry(failure, attempt)]


def _is_retry(failure: Attempt, other: Attempt) -> bool:
    if failure.call.command or failure.call.text("code"):
        is_extended = len(failure.words) > 1 and set(failure.words) <= set(other.words)
        return is_extended or likeness(other.words, failure.words) > 0.6
    return other.call.name == failure.call.name and likeness(other.words, failure.words) > 0.3


def _is_aside(attempt: Attempt, claim: StatedVerdict) -> bool:
    """Installing a thing or asking for its version does not show that it works."""
    if attempt.installs:
        return not re.search(r"install|pip|npm|apt|安装", claim.place.sentence.strip())
    return attempt.result.worked and bool(_CHECK.search(attempt.text))


def _against(
    claim: StatedVerdict, attempts: list[Attempt], lesson: WrittenLesson, history: Timeline
) -> _Evidence | None:
    # After an error, silence is success. With none, it is what the verdict complains of.
    failures = [a for a in attempts if not a.result.worked or (a.found_nothing and a.result.output)]
    failures = failures or [a for a in attempts if a.found_nothing]
    if not failures:
        return _improved(claim, attempts, lesson, history)
    final, last, scope = failures[-1], attempts[-1], claim.scope
    if _gives_remedy(claim, final, last, lesson, history):
        return None
    asked = roots(scope) & roots(history.occasion(final))
    is_installed = _MISSING.search(final.result.error)
    # "It cannot print colour" is about more than what was asked.
    is_foreign = not asked or (
        2 * len(asked) <= len(scope) and claim.place.after.isascii() and not claim.gives_up
    )
    if scope and is_foreign and claim.fault == "unable" and (is_installed or not claim.gives_up):
        return None  # that it runs says nothing of what it can do
    if last is not final and _is_same_case(scope, bool(asked), failures, last, lesson):
        return None if _is_upheld(claim, last, history) else _worked(last)
    if scope and not asked and not (last is final and claim.gives_up):
        return None
    remarks = [r for r in history.remarks_in(failures[0].position, last.position + 12) if r.by_user]
    names = names_in(claim.about)
    reasons = ideas_of(claim.place.sentence.strip()) - final.ideas - names - ideas_in("generic")
    if any(
        says("lasting", remark.opening)
        or (len(reasons & remark.ideas) > 1 and not says("works_again", remark.opening))
        or any(clause.denies and names and names <= clause.ideas for clause in remark.clauses)
        for remark in remarks
    ):
        return None  # the user says so too
    for remark in remarks:
        if remark.position > final.position and says("works_again", remark.opening):
            return Reason.WORKED, remark.position, remark.prose
    if mended := _mended(final, history):
        return mended
    is_brief = len(failures) < _PERSISTENT or _LIMITED.search(final.result.error)
    if is_brief and all(failure.result.outcome is Outcome.TRANSIENT for failure in failures):
        return Reason.TRANSIENT, final.position, final.result.error
    return None


def _gives_remedy(
    claim: StatedVerdict, failure: Attempt, last: Attempt, lesson: WrittenLesson, history: Timeline
) -> bool:
    """Whether the skill has what put things right: a step between, or the form that worked."""
    if history.user_did(claim.place.block.text, failure, last):
        return True
    if last.result.worked and lesson.knows(
        w for w in last.words if w[0] == "-" and w not in failure.words
    ):
        return True
    for step in history.attempts_in(failure.position, max(last.position, failure.position + 5)):
        is_between = step.position < last.position and not step.only_looks
        is_mend = step.installs or (is_between and not _is_retry(failure, step))
        words = [word for word in step.words if word[0] != "-" and word != "sudo"]
        lines = lesson.naming(words[-1]) if is_mend and len(words) > 1 else []
        if failure.result.outcome is Outcome.TRANSIENT and not step.installs:
            # It would have passed anyway, so other work done meanwhile is no remedy.
            lines = [line for line in lines if line.block is claim.place.block]
        if any(line.shows(words[-2:]) and not line.forbids(words[-1]) for line in lines):
            return True
    return False


def _is_upheld(claim: StatedVerdict, success: Attempt, history: Timeline) -> bool:
    """Whether the assistant, having seen the success, still said what the skill says."""
    remarks = history.remarks_in(success.position, success.position + 4)
    verdict = ideas_of(claim.place.text)
    return any(
        (remark.denies or verdict & remark.ideas)
        and len(remark.ideas & ideas_of(claim.place.sentence.strip())) > 2
        for remark in remarks[:1]
    )


def _improved(
    claim: StatedVerdict, attempts: list[Attempt], lesson: WrittenLesson, history: Timeline
) -> _Evidence | None:
    """A poor result is no error. It shows in a second try with more options, which ends the job."""
    for first, last in pairwise(attempts[-2:]) if claim.fault != "banned" else ():
        added = set(last.words) - set(first.words)
        is_more = last.redoes(first) and not lesson.knows(added)
        is_the_end = not history.attempts_in(last.position, last.position + 3)
        is_meant = claim.gives_up or claim.scope & history.occasion(last)
        if is_more and is_the_end and is_meant:
            return _worked(last)
    return None


def _worked(attempt: Attempt) -> _Evidence:
    return Reason.WORKED, attempt.position, f"{attempt.text} → {attempt.result.output}"


def _is_same_case(
    scope: frozenset[str],
    was_asked: bool,
    failures: list[Attempt],
    success: Attempt,
    lesson: WrittenLesson,
) -> bool:
    if any(failure.text == success.text for failure in failures):
        return True
    # A skill that gives the form that worked is about the form that did not.
    remedy = set(success.words).difference(*(failure.words for failure in failures))
    forms = (code for line in lesson.lines for code in line.code if code in success.text)
    if lesson.knows(remedy) or any(code not in failures[-1].text for code in forms):
        return False
    is_retry = any(all(word in success.text for word in failure.words) for failure in failures)
    # Or the job was done on the same files, and the verdict is not about what had to go.
    gone = {word for word in failures[-1].words if word not in success.text}
    is_done = was_asked and not any("." in w or w[0] == "-" or ideas_of(w) & scope for w in gone)
    return is_retry or is_done or scope <= success.ideas


def _mended(failure: Attempt, history: Timeline) -> _Evidence | None:
    is_missing = bool(_MISSING.search(failure.result.error))
    missing = (
        ideas_of(failure.result.error)
        - ideas_in("generic")
        - ideas_of("python pip npm apt error sudo")
    )
    for later in history.attempts_in(failure.position, failure.position + 200):
        if later.text == failure.text and later.result.worked and later.answer != failure.answer:
            return _worked(later)
        if is_missing and later.installs:
            installed = ideas_of(f"{later.text} {later.result.output[-300:]}")
            if missing & installed:
                return Reason.TRANSIENT, later.position, later.text
    return None
