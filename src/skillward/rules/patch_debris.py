"""A patch, a merge or a paste has left the text broken.

An agent edits by replacing a piece of text, and does not read the result. This finds what such
edits leave behind: conflict markers, a heading or a paragraph that stands twice, numbers out of
order, a count that the list below has outgrown, a broken fence or table, half a passage, line
breaks saved as `\\n`, the marks of a diff or a tool, and masked or cut output that was saved in
place of the real text.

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
from dataclasses import replace
from itertools import combinations, groupby, islice, pairwise
from operator import attrgetter

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Repair, Reporter
from skillward.skills.document import Block, Document
from skillward.skills.markdown import fences
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex
from skillward.text.secrets import masked_excerpt
from skillward.text.sentences import is_quoted
from skillward.text.words import stems

_finding = Reporter("patch-debris")
_CONFLICT = r"(?m)^<{7} .*\n(?:.*\n){0,400}?={7}\n(?:.*\n){0,400}?>{7} "
_ITEM = regex(r"[ \t>]*(\d{1,3})[.)][ \t]")
_NUMBERED = regex(
    r"(?i)\W*+((?:[a-z]++ |[^\W\d_a-z]{1,4} ?)?#?)(\d{1,3})([a-z]?)(?:[.):：、]|\s|$)(?!\d)"
)
_SERIES = r"\W*(\w+ |)(?:\d|[A-Z]\b)"
_NUMBER = regex(r"two|three|four|five|six|seven|eight|[2-8两二三四五六七八]")
_COUNT = regex(
    r"(?i)(?:^\W*(?:the )?|\b(?:are|has|these|following|in) )(?=[2-8tfse])(\w+) "
    r"(?:[a-z-]+ ){0,2}?([a-z]{3,}s)\b"
    r"|(?<!第)([两二三四五六七八九\d])[个种步类项大条]"
)
_ROWS = regex(r"(?:\|.*\|.*\| *\n?)+")
_STRAY = r"\n(?:</(?:parameter|invoke|content|new_string|tool_call)>|>{7} |name: .*\ndescription: )"
_MID_SENTENCE = r"(?s)(?:and|or|but|so|which|that|because|the|to|of|with|is|are|it|then) .*[.)]$"
_CHOICE = r"(?i)\b(?:alt\w*|option\w*|or|fallback|variant|if)\b|备选|可选|或|方案"
_LABEL = r"[:：]\**$|^\*\*[^*]+\*\*$"
_APART = 60  # lines; a fault nearer to the last is its consequence
_LONG_LINE = 40
_PASSAGE = 120
_SAME_START = 60

# What a tool showed, saved in place of the text: a needle, its pattern, and what happened.
_RESIDUE = (
    ("\\n", r"\\n(?:\\n|[-*#] |\d\. |\*\*)", "Line breaks were saved as `\\n`."),
    ("[redacted", r"\w\[REDACTED|\[REDACTED\w*\]\w", "A mask has replaced part of a word."),
    ("truncated", r"(?i)\[(?:\.\.\.|…)? ?(?:output |\d+ \w+ )?truncated", "Cut output was saved."),
    ("1|", r"(?m)^ *\d+\|.*\n *\d+\|", "A file reader's line numbers were saved with the text."),
    (".md, ", r"(?<![\w/-])([\w/.-]{10,100}), \1(?![\w/-])", "The same file is listed twice."),
    ("## ", r"(?<!\\)[\w.。)]#{2,4} [^\s#]", "A heading has lost the line break before it."),
    (".- ", r"\w\w\.- [A-Z*`]", "A list item has lost the line break before it."),
    ("|-", r"(?m)^\|- [^|\n]*$", "A file reader's `|` was saved before a line."),
    ("|#", r"(?m)^ *\d*\|#+ [^|\n]*$", "A file reader's `|` was saved before a line."),
    ("+-", r"(?m)^\+- \S", "A diff's `+` was saved before a line."),
    ("+#", r"(?m)^\+#+ \S", "A diff's `+` was saved before a line."),
    ("@@ -", r"(?m)^@@ -\d", "A diff's header was saved with the text."),
    ("*** ", r"(?m)^\*\*\* (?:Begin|End|Update) [PF]", "A patch's header was saved with the text."),
    ("<<<<<<<", r"(?m)^<{7}(?: |$)", "A conflict marker is still here."),
    ('\\"', r'\\"[^"\n]{1,80}\\"', "Quotes were saved with their backslashes."),
    ("\\u", r"(?:\\u[\da-f]{4}){2}|\\u20[12][\da-f]", "Characters were saved as `\\u` escapes."),
)
_NEEDLES = frozenset(["***", *(needle for needle, _, _ in _RESIDUE)])


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if conflicts := list(_conflicts(skill)):
        yield from conflicts
        return
    if context.occasion.errors_only:
        return
    if broken := list(_fences(skill)):  # what follows a broken fence may be misread
        yield from broken[:3]
    else:
        document, blocks, lines = skill.document, skill.document.blocks, skill.text.split("\n")
        yield from _headings([block for block in document.of_kind("heading") if not block.quoted])
        yield from _lists(blocks, lines)
        long = [block.text for block in blocks if len(block.text) >= _LONG_LINE]
        if len(set(long)) < len(long):
            yield from _repeats(blocks, lines)
            yield from _copies(blocks, lines)
        yield from _fragments(blocks)
        yield from _tables(document, lines)
    yield from _residue(skill)


def _conflicts(skill: Skill) -> Iterator[Finding]:
    if "<<<<<<< " not in skill.text:
        return
    for match in re.finditer(_CONFLICT, skill.text):
        line = _line(skill, match.start())
        if not _is_in_code(skill, line):
            message = "Both sides of a merge conflict are still here."
            yield _finding(line, "conflict", message, "Keep one, and delete the markers.", "error")


def _fences(skill: Skill) -> Iterator[Finding]:
    last = -_APART
    for opening, inner, closing in fences(skill.text):
        if inner:
            message = "This fence opens inside another of the same length, so both end too early."
            fix = "Close the first, or give the outer fence four backticks."
            if (line := _line(skill, inner.end())) - last > _APART:
                yield _finding(line, "nested fence", message, fix)
            last = line
        elif not closing and last < 0 and skill.text[opening.end() :].strip():
            message = "This fence never closes, so all that follows is read as code."
            yield _finding(_line(skill, opening.end()), "open fence", message, "Close it.")


def _headings(headings: Sequence[Block]) -> Iterator[Finding]:
    children: dict[tuple[int, int], list[Block]] = {}
    for block in headings:
        children.setdefault((id(block.section.parent), block.section.level), []).append(block)
    for siblings in children.values():
        if len(siblings) > 1:
            yield from _same_titles(siblings)
            if numbered := [(b, mark) for b in siblings if (mark := _NUMBERED.match(b.text))]:
                yield from _retold(numbered)
                yield from _series(numbered)
    for block in headings:
        below = children.get((id(block.section), block.section.level + 1), ())
        if len(below) > 2 and _NUMBER.search(block.text.lower()):
            starts = Counter(member[1] for b in below if (member := re.match(_SERIES, b.text)))
            yield from _miscount(block, block.text, max(starts.values(), default=0))


def _same_titles(siblings: Sequence[Block]) -> Iterator[Finding]:
    titles = [_title(block.text) for block in siblings]
    # Several that recur are the form of a catalogue, and no accident.
    if 0 < len(titles) - len(set(titles)) < 3:
        for title, block in zip(titles, siblings, strict=True):
            if (first := siblings[titles.index(title)]) is not block:
                message = f'The section "{_shown(block.text)}" stands twice.'
                fix = f"Join it with the one on line {first.line}."
                yield _finding(block.line, f"section {_shown(title)}", message, fix)


def _series(headings: Sequence[tuple[Block, re.Match[str]]]) -> Iterator[Finding]:
    """Each label, such as "Step", has its own numbers. Alternatives may share one.

    A number with a letter, as in "Step 2a", counts where it is the next.
    """
    series: dict[str, list[tuple[int, int]]] = {}
    for block, mark in headings:
        numbers, number = series.setdefault(mark[1].lower(), []), int(mark[2])
        last = numbers[-1][0] if numbers else -1
        is_variant = last == number and re.search(_CHOICE, block.text)
        if number == last + 1 or not (mark[3] or is_variant):
            numbers.append((number, block.line))
    parent = "".join(headings[0][0].section.titles[1:2])
    for label, numbers in series.items():
        yield from _disorder(numbers, f"{parent} {label}", is_heading=True)


def _retold(headings: Sequence[tuple[Block, re.Match[str]]]) -> Iterator[Finding]:
    """Entries of a numbered series whose titles say the same."""
    long = [(b, b.text[mark.end() : 200]) for b, mark in headings[:40] if len(b.text) > 40]
    entries = [(b, set(stems(re.sub(r"[(（].*", "", title)))) for b, title in long if long[1:]]
    for (first, said), (block, words) in combinations(entries, 2):
        if len(said & words) >= max(5, 0.75 * min(len(said), len(words))):
            message = f'"{_shown(block.text)}" tells again what line {first.line} does.'
            yield _finding(block.line, _shown(block.text), message, "Join the two.")
            return


def _title(heading: str) -> str:
    """Without its emoji, and without the word that marks a second go at it."""
    title = heading.casefold().strip("*: ")
    if title.isascii() and not title.endswith(")"):
        return title
    return re.sub(r"^[^\w`]+|\s?\((?:updated|new|revised|continued|cont\.?)\)$", "", title) or title


def _lists(blocks: Sequence[Block], lines: Sequence[str]) -> Iterator[Finding]:
    outermost = [block for block in blocks if not block.parent]
    ends: list[int] = []  # the last number of each list so far
    for items in (
        list(run) for kind, run in groupby(outermost, attrgetter("kind")) if kind == "item"
    ):
        numbers = [(int(m[1]), b.line) for b in items if (m := _ITEM.match(lines[b.line - 1]))]
        if numbers:
            yield from _numbering(numbers, items[0].section.title, ends, lines)
            ends.append(numbers[-1][0])
        yield from _same_labels(items)
        lead = blocks[items[0].index - 1]
        announces = lead.kind == "heading" or lead.text.endswith((":", "：", ":**"))
        if items[0].index and announces and len(numbers) in (0, len(items)):
            yield from _miscount(lead, lead.sentences[-1].text, len(items))


def _numbering(
    numbers: Sequence[tuple[int, int]], title: str, ends: Sequence[int], lines: Sequence[str]
) -> Iterator[Finding]:
    """`numbers` has the number and the line of each item of one list."""
    yield from _disorder(numbers, title)
    # A list that starts past 1 goes on from an earlier one. A patch has parted them if not.
    first, line = numbers[0]
    if 1 < first < 100 and ends and first - 1 not in ends[-20:]:
        message = f"Number {first} follows number {ends[-1]}."
        fix = "Join the list, and number it again."
        yield _finding(line, f"numbers under {_shown(title)}", message, fix)
    for number, line in numbers:
        if line < len(lines) and lines[line].startswith(f"{number + 1} "):
            message = f"Item {number + 1} has lost the point after its number."
            yield _finding(line + 1, _shown(lines[line]), message, "Put it back.")


def _disorder(
    numbers: Sequence[tuple[int, int]], what: str, *, is_heading: bool = False
) -> Iterator[Finding]:
    """A series may start again, or use one number throughout. Codes and sizes are no series."""
    distinct = {number for number, _ in numbers}
    is_run = len(distinct) > 2 and min(distinct) < 2 and max(distinct) <= len(distinct) + 2
    for (last, _), (number, line) in pairwise(numbers) if len(distinct) > 1 else ():
        is_gap = number == last + 2 > 2 and number - 1 not in distinct
        if 1 < number <= last - is_heading < 100 or (is_run and (is_gap or number == last > 1)):
            message = f"Number {number} follows number {last}."
            fix = "Put them in order, and number them again."
            yield _finding(line, f"numbers under {_shown(what)}", message, fix)
            return


def _same_labels(items: Sequence[Block]) -> Iterator[Finding]:
    first: dict[str, Block] = {}
    for item in items:
        is_bold = item.text.startswith("**")
        label = item.text[2:200].partition("**")[0] if is_bold else item.text[:_SAME_START]
        other = first.setdefault(label, item)
        if other.text != item.text and (len(label) > 14 if is_bold else label.count(" ") > 9):
            message = f"This is a second version of line {other.line}."
            yield _finding(item.line, _shown(label), message, "Join the two.")


def _miscount(lead: Block, text: str, items: int) -> Iterator[Finding]:
    if items > 2 and _NUMBER.search(text.lower()) and (count := _COUNT.search(text[:200])):
        said = lexicon("upkeep").tables["numbers"].get((count[1] or count[3]).lower(), items)
        if count[2] not in lexicon("upkeep").words("units") and said < items <= said + 3:
            message = f'"{_shown(text)}" announces {said}, and {items} follow.'
            yield _finding(lead.line, _shown(text), message, "Correct the number, or leave it out.")


def _repeats(blocks: Sequence[Block], lines: Sequence[str]) -> Iterator[Finding]:
    """Under one heading and label, with no code between them: two procedures may share a step."""
    seen: dict[tuple[Block | None, str, str], Block] = {}
    label = ""
    for block in blocks:
        if block.kind == "paragraph" and not block.parent and re.search(_LABEL, block.text):
            label = block.text
        if block.kind == "heading" or not block.is_prose:
            seen.clear()
        elif len(block.text) >= _LONG_LINE and not block.quoted:
            first = seen.setdefault((block.parent, label, block.text), block)
            if first is block or (block.kind == "paragraph" and block.index - first.index > 2):
                continue
            whole = lines[block.line - 1]
            is_echo = block.line == first.line + 1 and whole == lines[first.line - 1]
            message = f"This repeats line {first.line}."
            finding = _finding(block.line, _shown(block.text), message, "Delete one of them.")
            is_certain = is_echo and "\n" not in block.text
            yield replace(finding, repair=Repair(f"{whole}\n", "")) if is_certain else finding


def _copies(blocks: Sequence[Block], lines: Sequence[str]) -> Iterator[Finding]:
    """A long paragraph in two sections, or code twice in a row. Many are the skill's form."""
    first: dict[str, Block] = {}
    copies: dict[int, tuple[Block, Block]] = {}
    for block in blocks:
        if len(block.text) >= _PASSAGE and block.kind != "html" and not block.quoted:
            other = first.setdefault(block.text, block)
            is_step = _ITEM.match(lines[block.line - 1])
            is_apart = block.is_prose and not is_step and other.section is not block.section
            if is_apart or (block.kind == "code" and block.index == other.index + 1):
                copies.setdefault(id(block.section), (block, other))
    for block, other in copies.values() if len(copies) < 3 else ():
        if not block.is_prose or _title(block.section.title) != _title(other.section.title):
            message = f"This repeats line {other.line}."
            yield _finding(block.line, _shown(block.text), message, "Keep it in one place.")


def _fragments(blocks: Sequence[Block]) -> Iterator[Finding]:
    """What is left when a patch has taken the start, the end or the sequel of a passage."""
    for before, block in pairwise(blocks):
        if block.kind not in ("paragraph", "item") or block.quoted:
            continue
        text, message = block.text, ""
        if text[-1] in ":：" and len(text) > 20 and _ends_section(block, blocks):
            message = "This announces something, and the section ends."
        elif text[:2] == "**" and text.count("**") == 1 and text[2:3].isalnum():
            message = "Bold text starts here, and its end is gone."
        elif text[0].islower() and block.kind == "paragraph" and before.is_prose:
            is_due = before.kind == "heading" or before.text.endswith((".", "!"))
            if is_due and re.match(_MID_SENTENCE, text):
                message = "This starts in the middle of a sentence."
        if message:
            fix = "Restore the rest, or delete this. `skillward blame` shows the change."
            yield _finding(block.line, _shown(text), message, fix)


def _ends_section(block: Block, blocks: Sequence[Block]) -> bool:
    after = blocks[block.index + 1 : block.index + 2]
    return all(b.kind == "heading" and b.section.level <= block.section.level for b in after)


def _tables(document: Document, lines: Sequence[str]) -> Iterator[Finding]:
    for header, rows in groupby(document.of_kind("row"), attrgetter("parent")):
        if header:
            yield from _table(header, list(rows), document.blocks, lines)
    for block in document.of_kind("paragraph"):
        if block.text[0] == "|" and block.index and _ROWS.fullmatch(block.text[:5000]):
            message = "These rows are cut off from their table, or it has lost its `|---|` line."
            has_table = document.blocks[block.index - 1].kind == "row"
            fix = "Join them to the table." if has_table else "Give them a header."
            yield _finding(block.line, _shown(block.text), message, fix)


def _table(
    header: Block, rows: Sequence[Block], blocks: Sequence[Block], lines: Sequence[str]
) -> Iterator[Finding]:
    bars = lines[header.line - 1].count("|")
    for row in rows:
        if lines[row.line - 1].count("|") > bars:
            text = re.sub(r"`[^`]*`|\\\|", "", lines[row.line - 1]).strip().removeprefix("|")
            if text.removesuffix("|").count("|") >= len(header.cells):
                message = "This row has more cells than its table has columns."
                fix = "Give each row a line, and each cell a column."
                yield _finding(row.line, _shown(header.text), message, fix)
    for lead in blocks[max(0, header.index - 2) : header.index]:
        if lead.kind == "heading" or (lead.is_prose and lead.text.endswith((":", "："))):
            yield from _miscount(lead, lead.sentences[-1].text, len(rows))


def _residue(skill: Skill) -> Iterator[Finding]:
    suspects: dict[str, dict[Block, None]] = {}
    for block, _, needle in skill.document.find(_NEEDLES):
        suspects.setdefault(needle, {})[block] = None
    for needle, pattern, message in _RESIDUE:
        for block in suspects.get(needle, ()):
            match = re.search(pattern, block.text) if block.is_prose else None
            if match and (needle == "[redacted" or not is_quoted(block.text, match.start() + 1)):
                fix = "Write the text as it was meant. `skillward blame` shows the change."
                yield _finding(block.line_at(match.start()), message, message, fix)
                break
    strays = re.compile(_STRAY).finditer(skill.text, len(skill.text) - len(skill.body) - 1)
    for match in islice(strays, 50):
        at = _line(skill, match.start() + 1)
        if not _is_in_code(skill, at) and f"<{match[0][3:-1]}" not in skill.text:
            message = "A second frontmatter, or a tool's own marker, was saved with the text."
            yield _finding(at, "stray marker", message, "Delete it.")
            break
    for block in suspects.get("***", ()):
        # Hermes masks what looks like a key in all that the agent reads, closing quote included.
        for line in block.sentences if block.kind == "code" else ():
            if re.search(r"[=: ]\*\*\*(?!\*)", line.text) and line.text.count('"') % 2:
                message = "A mask, `***`, was saved over a value and its closing quote."
                fix = "Write the variable that stood here, and close the quote."
                yield _finding(line.line, _shown(line.text), message, fix)


def _is_in_code(skill: Skill, line: int) -> bool:
    code = skill.document.of_kind("code")
    return any(block.line <= line <= block.line_at(len(block.text)) for block in code)


def _line(skill: Skill, offset: int) -> int:
    return skill.text.count("\n", 0, offset) + 1


def _shown(text: str) -> str:
    return masked_excerpt(text, 60)
