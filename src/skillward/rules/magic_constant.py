"""A value from one machine or one session is stated as a general rule.

The values are ports, addresses, process ids, home folders and other absolute paths, user names,
account ids, branches, pull request and issue numbers, commits, model ids and the names of local
services. Each was true when the skill was written, and sends the agent to the wrong place in the
next project. A value that is repeated is one finding, and so are all paths under one folder.

A value passes when it is scoped to a named project or source, or given as a hint beside a way to
look it up. "On this machine" names nothing. A process id cannot be scoped. In a personal library,
the owner's own folders, hosts, accounts and services are notes; in a shared one they are warnings.

Also left alone: examples, sample output and notes on where a lesson came from; what is the same
everywhere (`/etc/hosts`, port 443, `main`); the default port of a product that the skill names; and
what the skill sets up itself. A long skill teaches by samples and stories, so there a value counts
only if it is plainly personal, acted on or laid down as a rule, and a local port, a service, a
cloud project or a folder under `~` is a note. The first 100 values of each kind are judged, and the
first 20,000 characters of a line.

Fails:

    The API listens on port 8648.

Fails:

    Run `cd /home/maria/shop`, then push to the `fix/login-retry` branch.

Passes:

    Read the port from the project's config or the start-up log; last time it was 8648.

Passes:

    In the acme-billing repository, the API listens on port 8648.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.personal_data import is_personal
from skillward.rules.places import Place, Shapes, is_lesson, places
from skillward.skills.document import Block, Document
from skillward.skills.skill import Skill
from skillward.text.cues import Cues
from skillward.text.display import excerpt
from skillward.text.lexicon import lexicon, needles
from skillward.text.patterns import regex
from skillward.text.sentences import NEAR, clause_spans, sentences, without_code
from skillward.text.words import words

_WORDS = lexicon("magic-constant")
_JUDGED_OF_EACH_KIND = 100
_REPEATS_READ = 8
_MANY_CODE_BLOCKS = 5
_BRIEF = 200  # characters

_VALUE_AND_NO_ASIDE = regex(r"[^(（—*\d`]*+[\d`][^(（—*]*")
_FALLBACK = r"""(?: \$\{\w+:?[-=] | \?\?\s | default\s?[=:]
    | (?:getenv|environ\.get)\([^()]{1,60},\s?
    | \b(?:env|environ)\b[^|\n]{1,40} \s(?:\|\||or)\s ) \S{0,60}$"""
_SHOWN_CODE = r"[│├└┌─➜→←▶] | path/to | ^\s*(?:assert|expect\()"
_CONFIG_FILE = r"\.(?:ya?ml|toml|json|env|ini|conf|cfg|[jt]s|tf|lock|md)\b | [a-z]file\b | README"
_NAME_BEFORE = r"""((?:\b[Tt]he|\bour)\s)? (`?)[*"']{0,2} ([A-Za-z][\w./-]{1,60}) [`*"']{0,3} ('s)?
    (?:\s(?:staging|production|prod|dev|billing))? \s?(?:这个|的)?$"""
_PREPOSITION = r"(?i)\b(?:in|for|to|of|on|within|inside|from)\s$"
_CHINESE_SCOPE = r"""(?:适用于|仅限于?|[仅只专]用于|只?针对)\s?[「“]?
    (?!所有|任何|任意|各|每|本|当前|这|该|一) [^\x00-\x7f，。；]{2,10}$"""


@dataclass(frozen=True, eq=False)
class Kind:
    """A row of the table in text/lexicon/magic-constant.toml. Its patterns are searched for."""

    noun: str
    trouble: str
    """Why such a value will not hold, as the end of a sentence."""
    lookup: str
    """An instruction to look the value up, which the fix offers."""
    finders: str
    """Parts of the commands that find it, between bars."""
    own: bool = False
    """Whether it lasts on its owner's machine."""
    scopable: bool = True
    """Whether it can be a lasting fact about a named project."""
    has_defaults: bool = False
    in_programs: bool = False
    """Whether it counts in a long skill's sample programs too."""
    most: int = 0
    """A skill that names more of them compares them, and prescribes none."""
    stock: str = ""
    """Values that are the same everywhere."""
    usual: str = ""
    """Values that are wrong only when they are said to hold everywhere."""
    unless: str = ""
    """A pattern for values that are none of this kind."""
    not_after: str = ""
    """This and the rest are patterns for the text before the value. This one rules it out."""
    made_by: str = ""
    """The skill sets the value up itself."""
    sample_after: str = ""
    """In a long skill, it is a sample."""
    in_manual_after: str = ""
    """In a long skill, nothing else counts."""
    minor: bool = False
    """Whether it is only a note, as its shape says of a long skill."""
    used_after: str = ""
    """It has to be acted on, and in code this shows that it is."""


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    is_short = is_lesson(skill) and len(skill.document.of_kind("code")) < _MANY_CODE_BLOCKS
    rules = [*_rules(skill, is_short), *(() if is_short else _laid_down(skill))]
    found = {_subject(place.text, kind): (place, kind) for place, kind in reversed(rules)}
    findings = [
        _finding(key, place, kind, context)
        for key, (place, kind) in found.items()
        if _is_loose(place, kind) and not (kind.noun == "id" and is_personal(place.text, skill))
    ]
    yield from sorted(findings, key=lambda finding: (finding.line, finding.subject))


def _laid_down(skill: Skill) -> Iterator[tuple[Place, Kind]]:
    """What a long skill says holds always, or says briefly, is read as in a short one."""
    always = {p.block for p in places(skill, _WORDS.needles("always")) if not p.in_code}
    brief = _brief_blocks(skill)
    read = always if _documents_a_product(skill) else always | brief
    for place, kind in _rules(skill, True, Document(sorted(read, key=lambda b: b.index))):
        said, at = _said(place), len(place.before)
        is_stated = re.search(r"\b(?:is|are|runs|listens|lives)\b|[是在]", place.before)
        is_plain = place.block in brief and (is_stated or "order" in said.within(0, at))
        if is_plain or "universal" in said.within(at - 50, at):
            yield place, kind


def _rules(
    skill: Skill, is_short: bool, part: Document | None = None
) -> Iterator[tuple[Place, Kind]]:
    """The first use of each value that is stated as a rule, and is nowhere accounted for."""
    found: dict[Kind, list[Place]] = defaultdict(list)
    for place, kind in _shapes(is_short).find(skill, part):
        if place.block.kind != "html" and _is_particular(place.text, kind):
            found[kind].append(place)
    for kind, values in sorted(found.items(), key=lambda pair: pair[0].minor):
        if kind.most and len({place.text for place in values}) > kind.most:
            continue
        judged: set[str] = set()
        for place in values[:_JUDGED_OF_EACH_KIND]:
            if place.text in judged or not _is_rule(place, kind, is_short):
                continue
            judged.add(place.text)
            repeats = _repeats(place)
            is_made = any(_has(kind.made_by, other.before[-90:]) for other in repeats)
            told = (other for other in repeats if other is place or not other.in_code)
            if not is_made and not any(_accounts_for(other, kind) for other in told):
                uses = (v for v in values if v.text == place.text and v.in_code)
                first = next((use for use in uses if not use.in_comment), place)
                yield min(first, place, key=lambda use: use.line), kind


@cache
def _shapes(is_short: bool) -> Shapes[Kind]:
    shapes = []
    for row in _WORDS.tables["kinds"]:
        kind = Kind(**{key: value for key, value in row.items() if key != "shapes"})
        minor = kind if is_short else replace(kind, minor=True)
        for shape in row["shapes"]:
            clues = needles(f"{shape.get('clues', '')} {shape.get('lesson_clues', '') * is_short}")
            shapes.append((clues, _compiled(shape["pattern"]), minor if "minor" in shape else kind))
    return Shapes(shapes)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Word boundaries are ASCII, so that a value is found in Chinese text without spaces."""
    for name, part in _WORDS.tables["parts"].items():
        pattern = pattern.replace(f"{{{name}}}", part)
    return regex(pattern, re.VERBOSE | re.ASCII)


def _has(pattern: str, text: str) -> bool:
    return bool(pattern and _compiled(pattern).search(text))


def _is_particular(value: str, kind: Kind) -> bool:
    """Not so for what is the same everywhere, or what people type when any value will do."""
    name = re.split(r"[\\/]", value)[-1] if kind.in_programs else value
    if name.lower() in kind.stock.split() or _has(kind.unless, value):
        return False
    if name.isdigit():
        return kind.noun == "port" or not (name in "1234567890 42 100 101" or len(set(name)) == 1)
    is_variable = name.isupper() and not any(map(str.isdigit, name))
    if is_variable or name.lower() in _WORDS.words("generic"):
        return name in kind.usual.split()
    return _WORDS.words("stand_ins").isdisjoint(words(name.lower()))


def _is_rule(place: Place, kind: Kind, is_short: bool) -> bool:
    """Whether the value is put forward here as the one to use."""
    block = place.block
    is_command = block.is_shell or block.language in _WORDS.words("command_languages")
    in_program = place.in_code and bool(block.language) and not is_command
    if in_program and not kind.in_programs and not (is_short and kind.has_defaults):
        return False
    if _has(kind.not_after, place.before) or _is_stock_here(place, kind, is_short):
        return False
    if not is_short and _is_a_manuals_sample(place, kind):
        return False
    if _is_illustration(place):
        return False
    if not kind.used_after or place.in_code:
        return not kind.used_after or _has(kind.used_after, place.before)
    cues = _said(place)
    if kind.noun == "branch" and ("naming" in cues or "naming" in _cues(place.lead_in)):
        return False
    is_plain = is_short and block.kind != "heading" and "(" not in place.before
    return is_plain or "order" in cues.within(0, len(place.before))


def _is_a_manuals_sample(place: Place, kind: Kind) -> bool:
    if kind.sample_after and (place.block.kind == "row" or _has(kind.sample_after, place.before)):
        return True
    is_unused = bool(kind.in_manual_after) and not _has(kind.in_manual_after, place.before)
    return is_unused or place.block.is_transcript


def _is_stock_here(place: Place, kind: Kind, is_short: bool) -> bool:
    """Whether the skill is about this very thing, or about the product whose default it is."""
    skill, value = place.skill, place.text
    summary = f"{skill.name} {skill.description}".lower()
    if value in kind.usual.split():
        return "universal" not in _said(place)
    if kind.noun != "port":
        name = set(words(re.split(r"[\\/]", value)[-1].lower())) - _WORDS.words("generic")
        is_fixed = kind.noun == "branch" or _is_personal(place, kind)
        name = {part for part in name if not part.isdigit()}
        return bool(name) and not is_fixed and name <= set(words(summary))
    is_sample = value in _WORDS.words("sample_ports")
    if is_sample and not place.in_code and "universal" in _said(place):
        return False
    products = _WORDS.tables["default_ports"].get(value, "").split()
    if not is_short and not re.search("(?i)proxy|代理", place.before[-60:]):
        return is_sample or bool(products) or _documents_a_product(skill)
    return any(name in summary or skill.document.blocks_with([name]) for name in products)


def _brief_blocks(skill: Skill) -> set[Block]:
    """The lines of prose that may hold a value and have no aside, as a lesson has none."""
    prose = skill.document.of_kind("paragraph") + skill.document.of_kind("item")
    short = (b for b in prose if b.text[-1] in ".。" and len(b.text) < _BRIEF)
    return {block for block in short if _VALUE_AND_NO_ASIDE.fullmatch(block.text)}


def _is_personal(place: Place, kind: Kind) -> bool:
    """A home, a drive or one build is one machine's choice, whatever is kept there."""
    return kind.noun == "home folder" or bool(re.match(r"[C-Z]:|/mnt/|/Vol|/nix/", place.text))


def _documents_a_product(skill: Skill) -> bool:
    """Whether it is named after something that it installs or links to."""
    name = {part for part in words(skill.name.lower()) if len(part) > 2} - _WORDS.words("generic")
    name -= {"install", "hermes", "github", "git"}
    lines = (re.findall(f"{lead}.{{1,100}}", skill.text) for lead in ("https://", "install"))
    suspects = (line for found in lines for line in found if any(part in line for part in name))
    return any(not name.isdisjoint(words(line)) for line in suspects)


def _is_illustration(place: Place) -> bool:
    """Whether this mention is an example, a program's output, a story or a warning."""
    lead, said, at = _cues(place.lead_in), _said(place), len(place.before)
    if "example" in lead or any("example_heading" in _cues(title) for title in place.titles):
        return True
    if place.in_code:
        block = place.block
        is_output = block.text.startswith("$ ") and not place.before.startswith("$ ")
        is_output |= "output" in lead.within(len(place.lead_in) - 30, NEAR) and "order" not in lead
        is_output |= block.language in _WORDS.words("output_languages")
        is_output |= not block.language and bool(re.match(r"\w*(?:Error|Exception):", block.text))
        is_shown = place.in_comment or _has(_SHOWN_CODE, place.sentence) or "example" in said
        return is_output or is_shown or "against" in lead.at(0) or "against" in said.at(0)
    if "default" in _cues(place.column) or "example" in _cues(place.column):
        return True
    if re.search(r'`"[^`"]* [^`"]*$', place.before):
        return True
    prose = without_code(place.before + "`" * (place.before.count("`") % 2))
    if (prose.count('"') % 2 or prose.count("“") > prose.count("”")) and prose[-1] not in '"“':
        # What a user or a program said, unless it is to be written.
        return not said.has("universal", "to_write")
    clause = said.within(clause_spans(prose + "x")[-1][0], at)
    if "example" in said or "against" in clause or ("against" in said.at(0) and at < 12):
        return True
    if "universal" in clause or "still_true" in said.within(at - 50, at):
        return False
    return ("output" in clause and "order" not in clause) or said.has("history", "hedge")


def _repeats(place: Place) -> list[Place]:
    """The first few places of the same value, however it is introduced."""
    skill, found = place.skill, [place]
    for block in (skill.description_block, *skill.document.blocks_with([place.text.lower()])):
        at = -1
        while len(found) <= _REPEATS_READ and (at := block.text.find(place.text, at + 1)) >= 0:
            other = Place(skill, block, at, at + len(place.text))
            if not re.search(
                "[A-Za-z0-9]", block.text[at - 1 : at] + block.text[other.end : other.end + 1]
            ):
                found.append(other)
    return found


def _accounts_for(place: Place, kind: Kind) -> bool:
    """Whether the value is a default, is scoped, or has a way to look it up."""
    said, lead = _said(place), _cues(place.lead_in)
    if _has(_FALLBACK, place.before[-100:]):
        return True
    if kind.noun == "service name" and "ExecStart=" in place.skill.text:
        return True  # it writes the unit itself
    own = said if place.remark else lead
    is_default = "default" in own and "universal" not in own and "order" not in own.at(0)
    if (kind.has_defaults and is_default) or "look_it_up" in said or "look_it_up" in lead:
        return True
    for text in _beside(place):
        # "Check port 8648" and `lsof -i :8648` use the value. They do not find it.
        for clause in re.split(r"[;；]|, (?:but|so)\b|，但", text):
            is_other = place.text not in clause or "hedge" in _cues(clause)
            if is_other and _looks_up(clause, kind):
                return True
    return kind.scopable and _is_scoped(place)


def _looks_up(clause: str, kind: Kind) -> bool:
    """By one of the commands that find such a value, or by a verb of looking and its noun."""
    if any(finder in clause.lower() for finder in kind.finders.split("|")):
        return True
    cues = _cues(clause)
    return kind.noun.replace(" ", "_") in cues and cues.has("look", "look_it_up")


def _beside(place: Place) -> list[str]:
    """The sentences and lines of code in its block, and in the blocks before and after it."""
    block, document = place.block, place.skill.document
    texts = [block.text[max(0, place.start - NEAR) : place.end + NEAR]]
    for other in (document.before(block), document.after(block)) if block.index >= 0 else ():
        if other and other.section is block.section and other.kind != "heading":
            texts.append(other.text[-NEAR:] if other.index < block.index else other.text[:NEAR])
    return [each for text in texts for line in text.split("\n") for each in sentences(line)]


def _is_scoped(place: Place) -> bool:
    """By its own sentence, the text that leads to it, a heading above it, or a named file."""
    earlier = "" if place.in_code else place.block.text[max(0, place.start - NEAR) : place.start]
    # The value cannot be its own scope, as in "on the build-07 host".
    own = [text.replace(place.text, "") for text in (place.remark, place.lead_in)]
    return (
        any(_names_a_project(text, "owner", "place") for text in own)
        or any(_names_a_project(text, "owner") for text in (earlier, *place.block.section.titles))
        or any("source" in _cues(text) and _has(_CONFIG_FILE, text) for text in own)
    )


def _is_loose(place: Place, kind: Kind) -> bool:
    """Not so in a skill that says at its top which project it is for."""
    skill = place.skill
    if not kind.scopable:
        return True
    # To be about a project is not to be about one person's copy of it.
    if not _is_personal(place, kind) and _names_a_project(skill.description, "owner", "place"):
        return False
    opening = [b for b in (skill.description_block, *skill.document.blocks[:8]) if b.is_prose]
    limits = places(skill, _WORDS.needles("only"), Document(opening))
    return not any(_names_a_project(limit.sentence, "owner", "place") for limit in limits)


def _names_a_project(text: str, *nouns: str) -> bool:
    """As "in the acme-web repo" and "for project Atlas" do, and "a Python project" does not."""
    text = text[: 3 * NEAR]
    for noun in _cues(text).of(*nouns):
        before, is_chinese = text[max(0, noun.start - 90) : noun.start], text[noun.start] > "~"
        after = re.match(r":? (?:`([\w./-]+)|([A-Z][\w-]+))", text[noun.end :])
        if noun.name == "owner" and after and _is_proper(after[1] or after[2]):
            return True
        if is_chinese and _has(_CHINESE_SCOPE, before):
            return True
        if (match := _compiled(_NAME_BEFORE).search(before)) and _is_proper(match[3]):
            article, code, name, owns = match.groups()
            # A capital shows nothing at the start of a sentence, or in a title's case.
            is_capital = match.start() and name[0] < "a" <= text[noun.start]
            is_marked = code or is_chinese or is_capital or len(words(name)) > 1
            leads_in = _has(_PREPOSITION, before[: match.start()])
            if noun.name == "owner" and (is_marked or article or owns):
                return True
            if (owns and name[0] < "a") or (article and is_marked and leads_in):
                return True
    return False


def _is_proper(name: str) -> bool:
    parts = set(words(name.lower()))
    is_own = parts - _WORDS.words("generic") - _WORDS.words("no_names")
    return bool(is_own) and parts.isdisjoint(_WORDS.words("stand_ins"))


def _said(place: Place) -> Cues:
    """The cues of its sentence, with `§` for the value; for code, those of its comments."""
    if place.in_code:
        return _cues(place.remark)
    return _cues(place.before + "§".ljust(len(place.text)) + place.after)


def _cues(text: str) -> Cues:
    return _WORDS.cues(without_code(text))


def _subject(value: str, kind: Kind) -> str:
    """One name for the spellings of a value."""
    value = re.sub(r"\\+", "/", value).removesuffix(".service")
    value = re.sub(r"\$\{?HOME\}?", "~", value)
    value = re.sub(r"^/([cd])/", lambda drive: f"{drive[1].upper()}:/", value)
    short = {"home folder": value.rpartition("/")[2], "commit": value[:7]}
    return f"{kind.noun} {short.get(kind.noun, value)}"


def _finding(subject: str, place: Place, kind: Kind, context: Context) -> Finding:
    value = excerpt(place.text)
    fix = f'Make it a hint: "{kind.lookup}; last time it was `{value}`."'
    if kind.scopable:
        fix += f' Or name its project: "In the <name> repository, the {kind.noun} is `{value}`."'
    return Finding(
        rule="magic-constant",
        line=place.line,
        message=f"The {kind.noun} `{value}` is stated as a general rule, but it {kind.trouble}.",
        fix=fix,
        subject=subject,
        level="note" if kind.minor or (kind.own and not context.is_shared()) else "warning",
    )
