"""One day's state or story is saved as if it were lasting.

A skill is read for months. A status report, that day's results, a dated diary, or a pull request
called open is wrong within days, and the reader cannot tell. So is a skill that says it has been
replaced, and is still offered. Keep the lesson, and say how to look the state up.

Dates under a changelog's heading pass, and so does a step that finds the status out.

Fails:

    ## Current status

    - 412 recipes indexed, 9 still failing

Fails:

    Today I ran the import twice, and the user told me to stop.

Passes:

    ## Check the current status

    Count the indexed recipes, and report any gap.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Reporter
from skillward.rules.places import Shapes, places
from skillward.skills.document import Block, Document
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon, needles
from skillward.text.patterns import regex
from skillward.text.secrets import masked_excerpt
from skillward.text.sentences import is_quoted

_finding = Reporter("stale-status")
_WORDS = lexicon("upkeep")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(?i)20\d\d(?:[-/.]\d\d?[-/.]\d\d?|-\d\d\b| ?年 ?\d\d? ?月)|\b{_MONTH} (?:\d\d?,? )?20\d\d"
)
_BLANK = r"\{.*\}|<[^>]*>|\[[^\]]*\](?!\()|XX|\bN\b"
_FIGURE = r"\d|✅|❌|\[x\]|: \W*(?:running|connected|done|pending|broken|working)\b"
_UNSETTLED = r"""(?xi) \b(?:PR|MR|issue|pull\ request)\ ?\#\d+ \W{1,4} (?:is\ )? (?:still\ )?
    (?:open|pending|draft|unmerged|not\ yet|in\ review|awaiting|in\ progress)\b"""
_COUNTED = r"""(?xi) \b(?:as\ of\ 20\d\d-\d\d-\d\d|currently)\b [^.]{0,60}?
    \b\d+\ (?:of\ \d+|\w+\ (?:are|remain))\b"""
_IN_PROGRESS = Shapes(
    [(needles("#0"), regex(_UNSETTLED), None), (["as of 20", "currently"], regex(_COUNTED), None)],
    around=lambda clue: (max(0, clue.start - 20), clue.end + 100),
)
_ASIDE = r"[(（](?!as of|snapshot).*"
_CREDIT = r"(?i)\b(?:added|updated|verified|fixed|new|from|since)\b.*"  # when a rule was learnt
_TITLE_WORDS = 7
_DIARY_ENTRIES = 3
_FIX = "Keep what it taught as a rule, say how to look the state up, and delete the rest."


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    yield from _frontmatter(skill)
    sections: set[int] = set()
    for find in (_reports, _diaries, _stories):
        for block, line, what in find(skill):
            if id(block.section) not in sections and not _is_history(block):
                sections.add(id(block.section))
                shown = masked_excerpt(skill.text.split("\n", line)[line - 1], 60)
                message = f'"{shown.lstrip("#-* ")}" {what}.'
                subject = masked_excerpt(block.section.title, 60) or "start"
                yield _finding(line, subject, message, _FIX)


def _frontmatter(skill: Skill) -> Iterator[Finding]:
    fields = skill.frontmatter.fields
    keys = [k for k in fields if k in _WORDS.words("retired") and skill.frontmatter.data.get(k)]
    opening = skill.description.lower().lstrip("[(*_`【")
    if opening.startswith(tuple(_WORDS.needles("retired_openings"))):
        keys.append("description")
    if story := re.search(r"\b20\d\d-\d\d-\d\d\b", skill.description):
        message = f"The description, which is in every prompt, tells of one day ({story[0]})."
        fix = "Say only what the skill does and when to use it."
        yield _finding(fields["description"].line, "description", message, fix, "note")
    if keys:
        message = f"`{keys[0]}` says that the skill has been replaced, and it is still offered."
        fix = "Archive or delete it. If it is still wanted, take that out."
        yield _finding(fields[keys[0]].line, "replaced", message, fix)


def _reports(skill: Skill) -> Iterator[tuple[Block, int, str]]:
    """Sections that a heading calls a state or a record, and that hold figures and no blanks."""
    document = skill.document
    headings = [block for block in document.of_kind("heading") if block.section.level > 1]
    bold = [b for b in document.of_kind("paragraph") if b.text[:2] == "**" and "20" in b.text[:60]]
    for block in Document(headings + bold).blocks_with(_WORDS.words("status")):
        is_bold = block.kind != "heading"
        heading = re.split(r"\*\*|: ", block.text[2:200])[0] if is_bold else block.text[:200]
        title = re.sub(_ASIDE, "", heading).lstrip("0123456789.* ")
        is_dated, cues = re.search(_DATE, re.sub(_CREDIT, "", heading)), _WORDS.cues(title)
        is_report = cues.has("status") or (is_dated and cues.has("record"))
        if not is_report or cues.has("step") or len(title.split()) > _TITLE_WORDS:
            continue
        below = [block] if is_bold else document.in_section(block.section)[1:]
        text = "\n".join(b.text for b in below if b.is_prose)
        if text and (is_dated or re.search(_FIGURE, text)) and not re.search(_BLANK, text[:300]):
            yield block, block.line, "heads one day's state"


def _diaries(skill: Skill) -> Iterator[tuple[Block, int, str]]:
    dated: dict[int, list[Block]] = {}
    for block in skill.document.blocks_with(["202"]):
        if block.is_prose and block.kind != "row" and re.match(_DATE, block.text.lstrip("*[(")):
            series = block.section.parent if block.kind == "heading" else block.section
            dated.setdefault(id(series), []).append(block)
    for entries in dated.values():
        if len(entries) >= _DIARY_ENTRIES:
            yield entries[0], entries[0].line, f"starts a diary of {len(entries)} dated entries"


def _stories(skill: Skill) -> Iterator[tuple[Block, int, str]]:
    """Sentences that only make sense on the day when they were written."""
    found = places(skill, _WORDS.needles("then"), skill.document)
    for block, sentence in dict.fromkeys((p.block, p.block.sentence_at(p.start)) for p in found):
        cues = _WORDS.cues(sentence.text[:400]) if block.is_prose and not block.quoted else ()
        said = {cue.name for cue in cues if not is_quoted(sentence.text, cue.start)}
        if (said >= {"then", "told"} or "unseen" in said) and "supposed" not in said:
            yield block, sentence.line, "tells what happened in one session"
    for place, _ in _IN_PROGRESS.find(skill, skill.document):
        if place.block.is_prose:
            yield place.block, place.line, "gives the state of work in progress"


def _is_history(block: Block) -> bool:
    return any("history" in _WORDS.cues(title[:120]) for title in block.section.titles[:2])
