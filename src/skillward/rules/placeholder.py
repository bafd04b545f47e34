"""Content that was never written.

An agent that loads the skill finds a gap where it expects a step, and guesses. The rule reads
English and Chinese, and reports:

- a note such as `TODO: add the command`, `TBD` or "details coming soon", also in an HTML comment,
  a shell example or the description;
- an author's note about the writing itself, such as "I still need to write this part";
- filler, such as lorem ipsum, or a step that is only `...`;
- a template's leftovers, such as `[Describe the steps here]` or `{{step_one}}`;
- a body that is empty or has only headings, and an empty section such as "Steps".

In a long skill, a bare `(TBD)` or an HTML comment is a note.

A name such as `<FILE>` in a usage line passes. So do markers in quotation marks or inline code, and
a template or an example that a heading or the line before it announces. After 2,000 possible
placeholders in one skill, the rule stops and says so.

Fails:

    1. Stop the writers.
    2. TODO: add the restore command

Fails:

    ## Steps

    [Describe the steps here]

Fails:

    1. 登录后台。
    2. （待补充）

Passes:

    Run `wc -l <FILE>`, then list every `TODO` in it.

Passes:

    Fill in this template:

    - Impact: [Describe who was affected]
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Level, Reporter
from skillward.rules.places import MOST_PLACES, Place, Shapes, is_lesson, sentences, too_many
from skillward.skills.document import Block, Document
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.lexicon import lexicon, needles
from skillward.text.patterns import regex
from skillward.text.secrets import masked_excerpt
from skillward.text.sentences import NEAR, plain
from skillward.text.words import words

_finding = Reporter("placeholder")
_WORDS = lexicon("placeholder")
_Mark = tuple[Place, str]
"""A place, and a key of the lexicon's `sorts`."""

_CLAUSE = r"[^.!?;:()\[\]<>|—–#（）]+"
_NO_WORK = regex(
    r"$|#|//|--|set -\w+( pipefail)?$|import \w+$|def |pass$|raise NotImplemented|\.\.\.$"
    r"|echo .(?i:not impl|todo)|TODO|TBD|FIXME"
)
_LONE_PROMPT = r"\[(?!(?:user|you|assistant)\b)\w[^\[\]\s]*(?: [^\[\]\s]+){2,}\]"
_FIX = (
    "Write what belongs there, such as the exact command and how to tell that it worked, or remove "
    "it. To show such text on purpose, put it in backticks or under a `## Template` heading."
)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if skill.unreadable or (skill.frontmatter.problem and not skill.frontmatter.lines):
        return  # where the body starts is unknown, and `frontmatter` says why
    blocks = skill.document.blocks
    if all(block.kind == "heading" or _is_comment(block) for block in blocks):
        yield _finding(
            blocks[0].line if blocks else max(1, skill.frontmatter.lines),
            "empty body",
            "The body has no instructions." if blocks else "The body is empty.",
            "Below the frontmatter, write what to do: `1. Run …`, `2. Check that …`.",
        )
    else:
        yield from _marked(skill)
        yield from _empty_sections(skill.document)


def _marked(skill: Skill) -> Iterator[Finding]:
    seen: set[object] = set()
    for count, (place, sort) in enumerate(chain(_patterns(skill), _phrases(skill), _gaps(skill))):
        if count == MOST_PLACES:
            yield too_many("placeholder", place.line, "possible placeholders")
            break
        before = place.before if len(place.before) < 80 else place.before[-40:].partition(" ")[2]
        said = masked_excerpt(before + place.text + place.after)
        # The same "TBD" in another section is another gap.
        subject = f"{excerpt(place.block.section.title, 60)}: {said}"
        keys = {subject, (place.block, place.start - len(place.before))}
        if seen.isdisjoint(keys) and not _is_shown(place, sort):
            seen |= keys
            message = f'"{said}" is {_WORDS.tables["sorts"][sort]}.'
            yield _finding(place.line, subject, message, _FIX, _level(place, sort))


def _level(place: Place, sort: str) -> Level:
    """A manual's aside on work to come leaves no step out, and neither does a prompt's input."""
    if sort == "variable":
        is_core = plain(place.block.section.title) in _WORDS.needles("core_sections")
        is_input = _is_alone(place.block, place.skill) and not place.before and not is_core
        return "note" if is_input else "warning"
    is_aside = _is_comment(place.block) or re.match(r"\)|; ", place.after)
    return "note" if is_aside and not is_lesson(place.skill) else "warning"


def _patterns(skill: Skill) -> Iterator[_Mark]:
    return (mark for mark in _shapes().find(skill) if _is_said(mark[0]))


@cache
def _shapes() -> Shapes[str]:
    marks = _WORDS.tables["marks"]
    shapes = ((needles(m["clues"]), regex(m["pattern"], re.VERBOSE), m["sort"]) for m in marks)
    return Shapes(shapes, around=lambda clue: clue.sentence_span)


def _phrases(skill: Skill) -> Iterator[_Mark]:
    """An author's notes about the writing itself, and filler."""
    for sentence in sentences(skill, _WORDS):
        block, text = sentence.block, sentence.text[:NEAR]
        if not (cues := _WORDS.cues(text)).has("note", "put_off", "aside", "filler"):
            continue
        found = [(cue.start, "note") for cue in cues.of("note")]
        for clause in re.finditer(_CLAUSE, text) if cues.has("put_off", "aside") else ():
            own = cues.within(*clause.span())
            is_aside = text.endswith(("(", "[", "#", "<", "<!"), 0, clause.start())
            is_aside &= not text.startswith("|", clause.end())  # the first of several choices
            others = _other_words(clause[0]) - ("aside" in own and clause[0].startswith("describe"))
            if others <= 0 and ("put_off" in own or (is_aside and "aside" in own)):
                found.append((clause.end() - len(clause[0].lstrip()), "note"))
        value = re.split("[:：]", block.text)[-1].strip("()（）[]<>!-.…。*_ \n")
        if "filler" in cues and block.kind != "heading" and _fills(value, "filler"):
            found.append((0, "filler"))
        for at, sort in found:
            if _is_said(place := Place(skill, block, sentence.start + at, sentence.start + at + 1)):
                yield place, sort


def _gaps(skill: Skill) -> Iterator[_Mark]:
    """Blocks that are a gap as a whole."""
    document = skill.document
    if skill.description.lower().strip(". ") in _WORDS.words("stub_descriptions"):
        yield Place(skill, skill.description_block, 0, len(skill.description)), "filler"
    gaps = [
        *((block, _code_gap(block, skill)) for block in document.of_kind("code")),
        *((b, _short_gap(b, document)) for b in document.blocks if len(b.text) < 14),
        *((block, _as_a_section(block.text)) for block in _lone_paragraphs(skill)),
    ]
    for block, sort in gaps:
        if sort:
            yield Place(skill, block, 0, len(block.text.rstrip())), sort


def _short_gap(block: Block, document: Document) -> str:
    """Three dots, or an item such as "First step"."""
    after = document.after(block)
    if block.kind != "code" and block.text in ("...", "…", "……"):
        before = document.before(block)  # at the end of a list they mean "and so on"
        is_step = block.kind == "item" and after and after.kind == "item"
        return "filler" if is_step or not before or before.kind == "heading" else ""
    is_dummy = block.kind == "item" and plain(block.text).strip(". ") in _WORDS.needles(
        "dummy_items"
    )
    return "prompt" if is_dummy and not (after and after.parent is block) else ""


def _lone_paragraphs(skill: Skill) -> Iterator[Block]:
    """The short ones that are all that their section has."""
    document = skill.document
    for block in document.of_kind("paragraph") + document.of_kind("html"):
        if len(block.text) < 120 and _is_alone(block, skill):
            yield block


def _code_gap(block: Block, skill: Skill) -> str:
    """Code has deliberate gaps. They count where they are all it has, or it is to be saved."""
    if len(text := block.text) > NEAR:
        return ""
    if "..." in text and block.is_shell and re.search(r"""--[\w-]+=(['"]?)\.\.\.\1""", text):
        return "filler" if "whole_script" in _WORDS.cues(skill.document.lead_in(block)) else ""
    if text.count("\n") > 4 or not all(map(_NO_WORK.match, map(str.strip, text.splitlines()))):
        return ""
    comments = " . ".join(re.findall("(?:#|//)(.*)", text))
    is_exercise = "code here" in comments and not block.is_shell
    is_stub = _WORDS.cues(comments).has("stub", "note") and not is_exercise
    return "note" if is_stub or re.search(r"(?m)^\W*(?:TODO|TBD|FIXME)\b", text) else ""


def _as_a_section(text: str) -> str:
    """Less is asked of a text that is all that its section has."""
    if re.fullmatch(_LONE_PROMPT, text):
        return "prompt"
    cues, said = _WORDS.cues(text), words(text.lower())
    is_order = not said or said[0] not in _WORDS.words("about_the_text")  # "save it as a draft"
    is_note = "undone" in cues and not is_order and _other_words(text) <= (len(said) > 3)
    return "filler" if is_note or "template_text" in cues.within(0, 3) else ""


def _other_words(text: str) -> int:
    """How many of its words are about the skill's subject, and not about the text itself."""
    return sum(word not in _WORDS.words("about_the_text") for word in words(text.lower()))


def _fills(text: str, name: str) -> bool:
    return any(cue.end - cue.start == len(text) for cue in _WORDS.cues(text[:NEAR]).of(name))


def _is_said(place: Place) -> bool:
    """In shell, a mark counts where it opens a line or a comment, outside a here-document."""
    if not place.in_code:
        return not place.is_quoted
    lead, text = place.before, place.block.text
    opens = not lead.strip(" <") or (lead.rstrip().endswith("#") and not re.search("[\"']", lead))
    is_slot = place.text[0] in "<[{" and "\n" in text.strip()
    is_written = "<<" in text[max(0, place.start - 10 * NEAR) : place.start]
    return place.block.is_shell and opens and not is_slot and not is_written


def _is_shown(place: Place, sort: str) -> bool:
    """Whether the mark is something that the skill talks about, and not its own gap."""
    skill, block = place.skill, place.block
    said = _WORDS.cues(place.before[-80:])
    if sort == "variable":
        about = (place.sentence, place.lead_in, skill.description[:NEAR])
        if any("templating" in _WORDS.cues(text) for text in about):
            return True
    if block.index < 0:
        return False
    is_alone = _is_alone(block, skill)
    leads = _WORDS.cues(" . ".join([*place.titles, place.lead_in or _announcement(place)]))
    if "specimen" in leads:  # "## Output format" over a lone "TBD" is a gap all the same
        return not (sort in ("note", "filler") and is_alone)
    if sort in ("variable", "prompt"):
        label = _WORDS.cues(place.before.rpartition(":")[0]) if sort == "variable" else said
        in_form = ("form" in leads or "form" in label) and (sort == "variable" or not is_alone)
        return block.quoted or in_form or "specimen" in label or _makes_documents(skill)
    return "cited" in said or (place.text[0] != "?" and _is_a_state(place))


def _announcement(place: Place) -> str:
    """The nearest sentence above it in its section that ends in a colon."""
    blocks = place.skill.document.blocks[max(0, place.block.index - 12) : place.block.index]
    own = (b.text for b in reversed(blocks) if b.section is place.block.section and b.is_prose)
    return next((text[-NEAR // 2 :] for text in own if text.rstrip("*").endswith((":", "："))), "")


def _is_a_state(place: Place) -> bool:
    """Whether "TODO" is a task's state, or an entry in a list that explains markers."""
    skill, block = place.skill, place.block
    if block.kind == "row" and (not block.parent or "status" in _WORDS.cues(block.parent.text)):
        return True
    if block.kind == "heading" and plain(block.text) == "todo":
        return block.text != "TODO"  # a topic, as "Calendar" is
    near = skill.document.blocks[max(0, block.index - 2) : block.index + 3]
    return block.kind not in ("paragraph", "html") and (
        "tasks" in _WORDS.cues(f"{skill.name.replace('-', ' ')} {skill.description[:NEAR]}")
        or any("other_state" in _WORDS.cues(other.text[:20]).within(0, 3) for other in near)
    )


def _makes_documents(skill: Skill) -> bool:
    """Whether a template has been pasted into the body, with headings of its own."""
    if not is_lesson(skill) and len(re.findall(r"\n\[[^\[\]\n]+\]\n", skill.body)) > 2:
        return True
    titled = (block.kind == "heading" for block in skill.document.blocks_with(["template"]))
    return "template" in skill.description.lower() or any(titled)


def _is_alone(block: Block, skill: Skill) -> bool:
    """Whether this paragraph is all that its section has."""
    if block.kind not in ("paragraph", "html") or block.quoted:
        return False
    before, after = skill.document.before(block), skill.document.after(block)
    return (not before or before.kind == "heading") and (not after or after.kind == "heading")


def _empty_sections(document: Document) -> Iterator[Finding]:
    core, titles = _WORDS.needles("core_sections"), set()
    for block in document.of_kind("heading"):
        if (after := document.after(block)) and after.kind != "heading":
            continue
        title, level = plain(block.text).strip(": "), block.section.level
        is_closed = not after or after.section.level < level + (plain(after.text) in core)
        if is_closed and title in core and title not in titles:
            titles.add(title)
            message = f'The section "{excerpt(block.text)}" is empty.'
            fix = "Write it, or remove its heading."
            yield _finding(block.line, f"empty {title}", message, fix)


def _is_comment(block: Block) -> bool:
    text = block.text
    return block.kind == "html" and text.startswith("<!--") and text.rstrip().endswith("-->")
