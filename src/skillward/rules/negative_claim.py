"""A lasting verdict that a tool does not work, with no condition and no re-check.

A tool that failed once, from a time-out or a missing package, is often fine the next day. An agent
that wrote "it does not work" never finds out, because it never tries again. The rule reads English
and Chinese, in the description, the body's prose and comments in code, and weighs each sentence:
what it is about, what is said to be wrong, how final that sounds, and what the reader is to do.
A long skill tells of many true limits, so there it takes more, above all in a sentence full of
detail.

A claim passes when it has a condition, a narrow case ("on Windows"), a version, a fix or a way to
check again. A date is enough too, unless a ban is drawn from it. Naming another tool to use is not.
Policies, limits that a tool has by design, symptoms and quoted words are not claims.
After 2,000 statements of failure in one skill, the rule stops and says so.

Fails:

    The browser tool does not work. Never use it.

Fails:

    `web_search` timed out yesterday, so skip it from now on.

Fails:

    这台机器上无法安装软件包，不要再尝试。

Passes:

    If the browser tool times out, retry once, then fetch the page with `curl`.

Passes:

    `pdb` does not work under xdist. Git cannot track an empty folder.

Passes:

    The browser tool was unavailable on 2026-03-02. Try it first each time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import repeat, takewhile

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.places import MOST_PLACES, Place, is_lesson, sentences, too_many
from skillward.skills.document import Block
from skillward.skills.skill import Skill
from skillward.text.assertion import asserted
from skillward.text.cues import Cues
from skillward.text.display import excerpt
from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex
from skillward.text.secrets import masked_excerpt
from skillward.text.sentences import NEAR, first_clause, is_quoted, last_clause
from skillward.text.words import count_tokens

WORDS = lexicon("negative-claim")
_WEIGHTS = lexicon("negative-claim-weights")

_FAULTS = ("condemned", "absent", "fails", "unable", "failed", "given_up", "banned", "doubted")
"""The strongest first."""
_ORDERS = ("given_up", "banned")
_LONGEST_LIST = 30
_HOPELESS = -9
"""What stands around a claim does not make a verdict of one whose first signs score less."""
_TERSE, _WORDY = 15, 30  # tokens
_DETAIL = regex(r"`[^`]*[ =/(.][^`]*`|\d|[(（→]")
_NAME = regex(
    r"(?a)`[A-Za-z][^`]*`|\b(?:[a-z]++(?:_\w+|(?:\.[a-z]+)*\.(?:com|cn|io|org)\b)|[A-Z][a-z]+[A-Z]\w*)"
)
_PROPER = regex(
    r"(?<=[\w,:] )[A-Z][a-z]+|\b[A-Z]{3,5}\b|^\W*[A-Z]\w+(?<!ing)(?= (?:is|has|never)\b)"
)
_VERSION = regex(r"\bv\d+\b|(?<![\d.])\d+\.[\dx]+\b|\bversion \d")


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    reported: set[str | Block] = set()
    for count, sentence in enumerate(suspects(skill)):
        if count == MOST_PLACES:
            yield too_many("negative-claim", sentence.line, "statements of failure")
            return
        claim = claim_in(sentence)
        if not claim or _score(claim.first_signs) < _HOPELESS or _score(claim.signs) <= 0:
            continue
        # "Never use it" goes with the verdict before it, and a table's rows with their heading.
        block = claim.place.block
        keys: set[str | Block] = {claim.name, (block.kind == "row" and block.parent) or block}
        if reported.isdisjoint(keys) and claim.stands:
            reported |= keys
            yield _finding(claim)


def suspects(skill: Skill) -> Iterator[Place]:
    """Sentences that may tell of a failure, and the entries under one such as "Broken tools"."""
    for sentence in sentences(skill, WORDS):
        yield sentence
        if not sentence.in_code and "faulty_list" in WORDS.cues(sentence.text[: 2 * NEAR]):
            first = sentence.block.index + 1
            below = skill.document.blocks[first : first + _LONGEST_LIST]
            for entry in takewhile(lambda block: block.kind in ("item", "row"), below):
                yield Place(skill, entry, 0, entry.sentence_at(0).end)


class Claim:
    """A statement that something is wrong, whether or not that is a verdict."""

    def __init__(self, place: Place, fault: str) -> None:
        """`place` has the words that say so, such as "does not work"."""
        self.place, self.fault = place, fault
        self.cues = WORDS.cues(place.sentence)
        # Its clause is `_opening`, those words and `_rest`. The offsets count from its sentence.
        self._opening = last_clause(place.before)
        self._rest = first_clause(place.after)
        self._at = len(place.before)
        self._start = self._at - len(self._opening)
        self._end = self._at + len(place.text + self._rest)

    @cached_property
    def sequel(self) -> str:
        """What follows the sentence, into the next block if that goes on with the same point."""
        place, block = self.place, self.place.block
        end = place.end + len(place.after)
        following = place.skill.document.after(block) if block.index >= 0 else None
        if place.in_code or block.text[end:].strip() or not following:
            return "" if place.in_code else block.text[end : end + NEAR // 2]
        goes_on = following.kind == "paragraph" or following.parent is block
        return following.text[: NEAR // 2] if goes_on and following.kind != "row" else ""

    @cached_property
    def subject(self) -> tuple[str, str]:
        """What sort of thing is said to fail, and its name. A pronoun looks further back."""
        place, text, at = self.place, self.place.sentence, self._at
        if found := _tool_in(text, 0, at) or _tool_in(text, at, self._end):
            return found
        looks_back = "pronoun" in self.cues.within(0, at + 1) or self.fault in _ORDERS or at < 12
        if looks_back and (found := _tool_in(self._earlier or place.block.section.title[:100])):
            return found
        if found := _tool_in(text, self._end):
            return "later_tool", found[1]
        proper = _PROPER.search(place.before)
        return ("proper_name", proper[0]) if proper else ("no_tool", "")

    @property
    def name(self) -> str:
        """The subject in a form to compare, or else the whole sentence."""
        return excerpt(self.subject[1].strip("`").casefold() or self.place.sentence)

    @cached_property
    def first_signs(self) -> set[str]:
        """The signs that are quick to see: in the sentence as a whole, and in what heads it."""
        place, cues, (subject, name) = self.place, self.cues, self.subject
        signs = {"claim", self.fault, subject}
        signs |= cues.names & {"final", "total", "agent", "explained"}
        signs |= {f"also_{fault}" for fault in cues.names & set(_FAULTS[1:-2]) - {self.fault}}
        if "here" in cues.within(0, 12) or "here" in cues.within(self._start, NEAR * 3):
            signs.add("here")
        if any("faulty_list" in WORDS.cues(lead) for lead in self._leads if lead):
            signs = signs - {"no_tool" if self.fault != "doubted" else ""} | {"faulty_list"}
        if is_lesson(place.skill):
            return signs
        # A manual's true limits differ from verdicts in style: they are long, and full of detail.
        near = self._opening[-40:] + place.text + self._rest[:30]
        style = {
            "terse": count_tokens(place.sentence) < _TERSE and name and name in near,
            "wordy": count_tokens(place.sentence) > _WORDY,
            "detailed": _DETAIL.search(place.sentence),
            "much_code": place.sentence.count("`") > 2,
            "named_nearby": name and name in near,
            "late": self._at > 60,
            "in_code": place.in_code,
            "in_table": place.block.kind == "row",
        }
        return signs | {f"manual_{sign}" for sign in signs | set(filter(style.get, style))}

    @cached_property
    def signs(self) -> set[str]:
        """All that the weights count. In a manual each counts twice, once as `manual_…`."""
        place, cues, sequel = self.place, self.cues, WORDS.cues(self.sequel)
        clause = cues.within(self._at, self._end)
        later = cues.within(self._at + len(place.text), NEAR * 3)
        breadth = self._breadth(clause)
        signs = {breadth, f"{breadth}_{self.fault}"}
        signs |= (cues.names | sequel.names) & {"policy", "workaround"}
        signs |= {f"then_{name}" for name in sequel.names & {"final", "explained", "given_up"}}
        signs |= {_ban_in(text) for text in (place.sentence, self.sequel)} - {""}
        signs |= cues.within(self._start, self._end).names & {"sweeping"}
        if self.fault == "given_up" and "explained" in WORDS.cues(self._earlier):
            signs.add("explained")
        if "means" in clause and self.fault in ("absent", "unable", "fails"):
            signs.add("agent_means" if "agent" in cues else "means")
        if _is_unnegated(later, "remedy") or _is_unnegated(sequel, "remedy"):
            signs.add("remedy")
        if "dated" in cues and not {"also_given_up", "then_given_up"} & (signs | self.first_signs):
            signs.add("dated")
        in_a_manual = {f"manual_{sign}" for sign in signs if not is_lesson(place.skill)}
        return self.first_signs | signs | in_a_manual

    @property
    def is_stated(self) -> bool:
        """Whether it is put forward as a fact, with no way to check it again."""
        place = self.place
        is_said = asserted(place.sentence.replace('"""', "   "), self._at)
        if not is_said or (place.is_quoted and not place.in_code) or self._is_a_symptom():
            return False
        return not any(_is_unnegated(c, "recheck") for c in (self.cues, WORDS.cues(self.sequel)))

    @property
    def stands(self) -> bool:
        """Whether it is also neither meant to be so, nor true of one version only."""
        is_meant = "by_design" in self.cues or "by_design" in WORDS.cues(self.sequel)
        return self.is_stated and not is_meant and not _VERSION.search(self.place.sentence)

    def _breadth(self, clause: Cues) -> str:
        """Whether it fails in a case ("on scans"), at one thing ("drops images"), or outright."""
        place, (_, name) = self.place, self.subject
        is_object = bool(name) and name in self._rest  # "never use the browser"
        rest = self._rest.partition(name)[2] if is_object else self._rest
        cues = WORDS.cues(rest)
        leading = re.search("在.{1,25}[上下中里内]", place.before) or "narrowed" in self.cues.at(0)
        if "anything" in clause and not cues.at(1).has("narrowed"):
            return "flatly"
        if "narrowed" in cues or (leading and "here" not in self.cues):
            return "narrowed"
        is_bare = rest.strip(" *`") in WORDS.words("no_object") | {""}
        return "flatly" if is_bare or cues.at(1).has("total", "final", "here") else "object"

    @property
    def _earlier(self) -> str:
        start = self.place.sentence_span[0]
        return self.place.block.text[max(0, start - 100) : start]

    @cached_property
    def _leads(self) -> list[str]:
        block = self.place.block
        return [self.place.lead_in, *self.place.titles[block.kind == "heading" :][:1]]

    def _is_a_symptom(self) -> bool:
        """Whether a label, a column or a heading makes it a case that the text goes on to solve."""
        place, block = self.place, self.place.block
        label = re.match(r"[^:：.]{1,24}(?=[:：])|\*\*\w+(?=\*\*)", place.before)
        leads = [*self._leads, place.column, label[0] if label else ""]
        if any("case" in WORDS.cues(lead) for lead in leads):
            return True
        is_title = block.kind == "heading" or block.text.startswith("**")
        return is_title and any("troubleshooting" in WORDS.cues(title) for title in place.titles)


def _score(signs: set[str]) -> float:
    return float(sum(map(_WEIGHTS.tables["weights"].get, signs, repeat(0))))


def claim_in(sentence: Place) -> Claim | None:
    """The worst that a sentence says of anything. In code, only a comment says something."""
    skill, block, start = sentence.skill, sentence.block, sentence.start
    text = sentence.text[: 2 * NEAR]
    if sentence.in_code and not re.search('# |// |"""', text):
        return None
    cues = WORDS.cues(text)
    for fault in filter(cues.names.__contains__, _FAULTS):
        for cue in cues.of(fault):
            place = Place(skill, block, start + cue.start, start + cue.end)
            is_order = fault not in _ORDERS and "order" in cues.at(cue.start)
            is_said = place.in_comment if place.in_code else not is_quoted(text, cue.start)
            if is_said and not is_order:
                return Claim(place, fault)
    is_name = block.kind == "item" and "narrowed" not in cues
    if is_name and "faulty_list" in WORDS.cues(sentence.lead_in or block.section.title):
        end = start + len(text.rstrip())
        return Claim(Place(skill, block, end, end), "doubted")
    return None


def _tool_in(text: str, start: int = 0, end: int = 3 * NEAR) -> tuple[str, str] | None:
    """The last of the agent's own tools that this part of `text` names, or else of other tools."""
    tools = [cue for cue in WORDS.cues(text).of("own_tool", "tool") if start <= cue.start < end]
    own = [text[cue.start : cue.end] for cue in tools if cue.name == "own_tool"]
    others = [text[cue.start : cue.end] for cue in tools if cue.name == "tool"]
    specific = [name for name in own if name.lower() not in ("tool", "tools", "工具")]
    names = specific or _NAME.findall(text[start:end]) or others or own
    return ("own_tool" if own else "tool", names[-1]) if names else None


def _ban_in(text: str) -> str:
    """Whether a tool is banned outright, as it is not in "never use the browser for passwords"."""
    for ban in WORDS.cues(text).of("banned"):
        rest = first_clause(text[ban.end :])
        what, tool = rest.strip().removeprefix("the "), _tool_in(text, ban.end, ban.end + len(rest))
        if tool and what.strip("`") in (tool[1].strip("`"), f"{tool[1]} tool"):
            return f"{tool[0]}_banned"
    return ""


def _is_unnegated(cues: Cues, name: str) -> bool:
    return any("negation" not in cues.within(cue.start - 25, cue.start) for cue in cues.of(name))


def _finding(claim: Claim) -> Finding:
    place = claim.place
    before = place.before if len(place.before) <= 80 else "…" + place.before[-80:].partition(" ")[2]
    said = masked_excerpt((before + place.text + place.after).replace("**", ""), 160)
    tool = masked_excerpt(claim.subject[1], 60) if len(claim.subject[1]) > 1 else "the tool"
    return Finding(
        rule="negative-claim",
        line=place.line,
        message=f'"{said}" is a lasting verdict with no condition or re-check: '
        "the agent will go on obeying it after the cause is gone.",
        fix="Give the cause and its fix, or make it a condition: "
        f'"Try {tool} first. If it fails with <the error>, <what to do instead>."',
        subject=claim.name,
    )
