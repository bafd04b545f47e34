"""A patch, a merge or a paste has left the text broken.

An agent edits by replacing a piece of text, and does not read the result. This finds what such
edits leave behind: conflict markers, a heading or a paragraph that stands twice, numbers out of
order, a count that the list below has outgrown, a fence or a table that no longer closes, line
breaks saved as `\\n`, and masked or cut output that was saved in place of the real text.

Conflict markers are an error. Nothing inside a fenced example counts.

Fails:

    1. Stop the service.
    2. Copy the data.
    2. Check the copy.
    3. Start the service.

Fails:

    Three things go wrong:

    - The disk is full.
    - The port is taken.
    - The key has expired.
    - The clock is off.

Passes:

    ## Linux

    ### Pitfalls

    1. Rebuild the cache.
    1. Restart the app.

    ## macOS

    ### Pitfalls

    1. Remove duplicates first.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Level, Repair
from skillward.skills.document import Block
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.lexicon import lexicon
from skillward.text.secrets import redact
from skillward.text.sentences import is_quoted

_CONFLICT = r"(?m)^<{7} .*\n(?:.*\n){0,400}?={7}\n(?:.*\n){0,400}?>{7} "
_FENCE = r"\n([ \t]*+)(```+|~~~+)([^`\n]*)(?![^\n])"
_ITEM = r"[ \t>]*(\d{1,3})[.)][ \t]"
_NUMBERED = r"(?i)\W*((?:[a-z]+ |[^\W\d_a-z]{1,4} ?)?#?)(\d{1,3})(?:[.):：、]|\s|$)(?!\d)"
_SERIES = r"\W*(\w+ |)(?:\d|[A-Z]\b)"
_COUNT = (
    r"(?i)^\W*(?:the )?(\w+) (?:[a-z-]+ ){0,2}?([a-z]{3,}s)\b"
    r"|(?<!第)([两二三四五六七八九\d])[个种步类项大条]"
)
_APART = 60  # lines; a fault nearer to the last is its consequence
_LONG_LINE = 40

# What a tool showed, saved in place of the text: a needle, its pattern, and what happened.
_RESIDUE = (
    ("\\n", r"\\n(?:\\n|[-*#] |\d\. |\*\*)", "Line breaks were saved as `\\n`."),
    ("[redacted", r"\w\[REDACTED|\[REDACTED\w*\]\w", "A mask has replaced part of a word."),
    ("truncated", r"(?i)\[(?:\.\.\.|…)? ?(?:output |\d+ \w+ )?truncated", "Cut output was saved."),
    ("1|", r"(?m)^ *\d+\|.*\n *\d+\|", "A file reader's line numbers were saved with the text."),
    (".md, ", r"(?<![\w/-])([\w/.-]{10,100}), \1(?![\w/-])", "The same file is listed twice."),
    ("## ", r"(?<!\\)[\w.。)]#{2,4} [^\s#]", "A heading has lost the line break before it."),
)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    blocks, lines = skill.document.blocks, skill.text.split("\n")
    if conflicts := list(_conflicts(skill)):
        yield from conflicts
    elif fences := list(_fences(skill)):  # what follows a broken fence is misread
        yield from fences[:3]
    else:
        yield from _headings(skill)
        yield from _lists(skill, lines)
        yield from _repeats(blocks, lines)
        yield from _tables(blocks)
        yield from _table_counts(blocks)
    yield from _residue(skill)


def _conflicts(skill: Skill) -> Iterator[Finding]:
    if "<<<<<<< " not in skill.text:
        return
    code = [b for b in skill.document.blocks if b.kind == "code"]
    for match in re.finditer(_CONFLICT, skill.text):
        line = _line(skill, match.start())
        if not any(block.line <= line <= block.line_at(len(block.text)) for block in code):
            message = "Both sides of a merge conflict are still here."
            yield _finding(line, "conflict", message, "Keep one, and delete the markers.", "error")


def _fences(skill: Skill) -> Iterator[Finding]:
    opening: re.Match[str] | None = None
    nested: dict[int, re.Match[str]] = {}
    for fence in re.finditer(_FENCE, skill.text):
        if not opening:
            opening = fence
        elif fence[2].startswith(opening[2]) and len(fence[1]) < len(opening[1]) + 4:
            if fence[3].strip():
                nested.setdefault(opening.start(), fence)
            else:
                opening = None
    message = "This fence opens inside another of the same length, so both end too early."
    fix = "Close the first, or give the outer fence four backticks."
    last = -_APART
    for line in (_line(skill, fence.end()) for fence in nested.values()):
        if line - last > _APART:
            yield _finding(line, "nested fence", message, fix)
        last = line
    if opening and not nested and skill.text[opening.end() :].strip():
        message = "This fence never closes, so all that follows is read as code."
        yield _finding(_line(skill, opening.end()), "open fence", message, "Close it.")


def _headings(skill: Skill) -> Iterator[Finding]:
    children: dict[tuple[int, int], list[Block]] = {}
    headings = [
        block for block in skill.document.blocks if block.kind == "heading" and not block.quoted
    ]
    for block in headings:
        children.setdefault((id(block.section.parent), block.section.level), []).append(block)
    for siblings in children.values():
        if len(siblings) < 2:
            continue
        titles = [block.text.casefold().strip("*: ") for block in siblings]
        first: dict[str, Block] = {}
        for title, block in zip(titles, siblings, strict=True):
            # Several that recur are the form of a catalogue, and no accident.
            if first.setdefault(title, block) is not block and len(titles) - len({*titles}) < 3:
                message = f'The section "{_shown(block.text)}" stands twice.'
                fix = f"Join it with the one on line {first[title].line}."
                yield _finding(block.line, f"section {_shown(title)}", message, fix)
        parent = "".join(siblings[0].section.titles[1:2])
        series: dict[str, list[tuple[int, int]]] = {}
        for block in siblings:
            if numbered := re.match(_NUMBERED, block.text):
                series.setdefault(numbered[1].lower(), []).append((int(numbered[2]), block.line))
        for label, numbers in series.items():
            yield from _disorder(numbers, f"{parent} {label}", is_heading=True)
    for block in headings:
        if below := children.get((id(block.section), block.section.level + 1)):
            starts = [member[1] for b in below if (member := re.match(_SERIES, b.text))]
            yield from _miscount(block, block.text, max(map(starts.count, starts), default=0))


def _lists(skill: Skill, lines: Sequence[str]) -> Iterator[Finding]:
    lead, item = None, re.compile(_ITEM)
    outermost = (block for block in skill.document.blocks if not block.parent)
    for is_list, group in groupby(outermost, lambda block: block.kind == "item"):
        blocks = list(group)
        if not is_list:
            lead = blocks[-1]
        elif len(blocks) > 2:
            marked = [(item.match(lines[block.line - 1]), block.line) for block in blocks]
            numbers = [(int(mark[1]), line) for mark, line in marked if mark]
            yield from _disorder(numbers, blocks[0].section.title)
            announces = lead and (lead.kind == "heading" or lead.text.endswith((":", "：", ":**")))
            if lead and announces and len(numbers) in (0, len(blocks)):
                yield from _miscount(lead, lead.text.rpartition(". ")[2], len(blocks))


def _disorder(
    numbers: Sequence[tuple[int, int]], what: str, *, is_heading: bool = False
) -> Iterator[Finding]:
    """A series may start again, skip, or use one number throughout. Headings may offer a choice."""
    if len({number for number, _ in numbers}) > 1:
        for (last, _), (number, line) in pairwise(numbers):
            if 1 < number <= last - is_heading < 100:
                message = f"Number {number} follows number {last}."
                yield _finding(
                    line,
                    f"numbers under {_shown(what)}",
                    message,
                    "Put them in order, and number them again.",
                )
                return


def _miscount(lead: Block, text: str, items: int) -> Iterator[Finding]:
    if count := re.search(_COUNT, text[:200]):
        said = lexicon("upkeep").tables["numbers"].get((count[1] or count[3]).lower(), items)
        if count[2] not in lexicon("upkeep").words("units") and said < items <= said + 3:
            message = f'"{_shown(text)}" announces {said}, and {items} follow.'
            yield _finding(lead.line, _shown(text), message, "Correct the number, or leave it out.")


def _repeats(blocks: Sequence[Block], lines: Sequence[str]) -> Iterator[Finding]:
    """Within one section, and with no code between them: two examples may end alike."""
    seen: dict[tuple[Block | None, str], Block] = {}
    for block in blocks:
        if block.kind in ("heading", "code"):
            seen.clear()
        elif len(block.text) >= _LONG_LINE and block.is_prose and not block.quoted:
            first = seen.setdefault((block.parent, block.text), block)
            if first is block or (block.kind == "paragraph" and block.index - first.index > 2):
                continue
            whole = lines[block.line - 1]
            is_echo = block.line == first.line + 1 and whole == lines[first.line - 1]
            yield Finding(
                rule="patch-debris",
                line=block.line,
                message=f"This repeats line {first.line}.",
                fix="Delete one of them.",
                subject=_shown(block.text),
                repair=Repair(f"{whole}\n", "") if is_echo and "\n" not in block.text else None,
            )


def _tables(blocks: Sequence[Block]) -> Iterator[Finding]:
    for before, block in pairwise(blocks):
        if (
            block.kind == "paragraph"
            and block.text[0] == "|"
            and re.fullmatch(r"(?:\|.*\|.*\| *\n?)+", block.text[:5000])
        ):
            message = "These rows are cut off from their table, or it has lost its `|---|` line."
            fix = "Join them to the table." if before.kind == "row" else "Give them a header."
            yield _finding(block.line, _shown(block.text), message, fix)


def _table_counts(blocks: Sequence[Block]) -> Iterator[Finding]:
    for header, rows in Counter(b.parent for b in blocks if b.kind == "row" and b.parent).items():
        for lead in blocks[max(0, header.index - 2) : header.index]:
            if lead.kind == "heading" or (lead.is_prose and lead.text.endswith((":", "："))):
                yield from _miscount(lead, lead.text.rpartition(". ")[2], rows)


def _residue(skill: Skill) -> Iterator[Finding]:
    document = skill.document
    for needle, pattern, message in _RESIDUE:
        for block in document.blocks_with([needle]):
            match = re.search(pattern, block.text) if block.is_prose else None
            if match and (needle == "[redacted" or not is_quoted(block.text, match.start() + 1)):
                fix = "Write the text as it was meant. `skillward blame` shows the change."
                yield _finding(block.line_at(match.start()), message, message, fix)
                break
    for block in document.blocks_with(["***"]):
        # Hermes masks what looks like a key in all that the agent reads, closing quote included.
        for line in block.sentences if block.kind == "code" else ():
            if re.search(r"[=: ]\*\*\*(?!\*)", line.text) and line.text.count('"') % 2:
                message = "A mask, `***`, was saved over a value and its closing quote."
                fix = "Write the variable that stood here, and close the quote."
                yield _finding(line.line, _shown(line.text), message, fix)


def _line(skill: Skill, offset: int) -> int:
    return skill.text.count("\n", 0, offset) + 1


def _shown(text: str) -> str:
    return excerpt(redact(text[:400]), 60)


def _finding(line: int, subject: str, message: str, fix: str, level: Level = "warning") -> Finding:
    return Finding(
        rule="patch-debris", line=line, message=message, fix=fix, subject=subject, level=level
    )
