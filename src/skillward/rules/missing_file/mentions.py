"""Finds the places where a skill names a file that is not in its listing."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal
from urllib.parse import unquote

from skillward.skills.document import Block, Document
from skillward.skills.files import is_tool_output
from skillward.skills.skill import Skill

Form = Literal["link", "anchored", "support", "name"]
"""A link; a path from the skill's folder, as in `$SKILL_DIR/x`; one that starts with a folder that
skills usually have; any other file name in backticks."""

USUAL_FOLDERS = (
    "references",
    "reference",
    "scripts",
    "templates",
    "assets",
    "examples",
    "resources",
)

_FILE_TYPES = (
    "md txt py sh bash js mjs cjs ts rb ps1 json yaml yml toml csv html j2 sql xlsx docx pdf"
)
_ENDINGS = tuple(f".{ending}" for ending in _FILE_TYPES.split())
# Chinese runs on without a space, so a path ends with its extension.
_PATH = r"(?P<path>[\w./-]{1,200}\.[A-Za-z][A-Za-z0-9]{0,9}(?![A-Za-z0-9_/-])|[\w./-]{1,200})"
_SUPPORT = re.compile(r"(?<![A-Za-z0-9_/\\.~$}>@-])" + _PATH)
_ANCHORED = re.compile(
    r"""(?:
        (?:\b(?:HERMES_|CLAUDE_|CODEX_|THIS_)?SKILL_(?:DIR|DIRECTORY|ROOT|PATH|HOME)
         | \{(?:baseDir|skill_?[dD]ir)) \}{0,2} "? /
      | [<\[{] (?: (?:path[-_]to[-_])? (?:this[-_ ])? skill[-_ ](?:dir|directory|root|path|folder)
                 | path[-_]to[-_](?:this[-_])?skill | this[-_]skill ) [>\]}] /
      | \.(?:hermes|claude|codex|agents)/skills/ (?:[\w-]{1,64}/){0,3}? (?P<folder>[\w-]{1,64}) /
        (?=(?:references|scripts|templates|assets)/)
      | skill_view\( (?:name=)? ["'](?P<name>[\w-]{1,64})["'] ,\s? (?:file_path=)? ["']
    )"""
    + _PATH,
    re.VERBOSE,
)
# Quick searches of the lower-cased text, for the blocks that are worth the patterns above.
_NEAR_SUPPORT = re.compile(
    "/(?<=[est]s/|ce/)(?:" + "|".join(f"(?<=({f})/)" for f in USUAL_FOLDERS) + ")"
)
_NEAR_SKILL = re.compile(
    r"skill(?:[-_ ]?(?:dir|root|path|home|folder|view)|[>\]}]?s?/|['’]s|\.md|(?<=this skill))"
)
_OWN_WORDS = ("bundled", "included", "ompan", "{basedir}", "../", "技能", "带", "随附")
_NAME = re.compile(
    r"(?:(?:python3?|bash|sh|node|uv run) )?(?P<path>(?!\.\w)[\w./-]{1,200})(?: -.*| <.*)?"
)
GUIDES = (
    *("reference", "example", "examples", "forms", "advanced", "guide", "sheet", "checklist"),
    *("recipes", "faq", "usage", "troubleshooting", "patterns", "details", "template", "templates"),
)
"""What skills call their second page."""
_NEAR_GUIDE = re.compile(r"\.md(?:" + "|".join(rf"(?<={name}\.md)" for name in GUIDES) + ")")
_POINTED_AT = re.compile(r"(?:ee|ead|onsult|efer to) `?(\w[\w-]{0,60}\.md)\b")
_NOT_RELATIVE = re.compile(
    r"[/~\\?#]|[\w+.-]{1,30}:|www\.|[\w.-]{1,100}\.(?:com|org|net|io|dev|ai|cn)(?:/|$)|[^/]*@"
)
_PATTERN = re.compile(
    r"""
      [<>{}*$\[\]|…] | \.\.\. | YYYY | NNN | XX | xxx | path/to/ | [-_]$
    | (?:^|/) (?: (?:your|my|some)[-_] | (?:foo|bar|baz|[xXN]|name|file|filename|topic)\.
      | [A-Z]+_NAME )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Mention:
    path: str
    """Normalised, from the skill's folder."""
    written: str
    form: Form
    block: Block
    start: int
    end: int
    line: int


def find_mentions(skill: Skill) -> Iterator[Mention]:
    """In the order of the text, the description first."""
    document = skill.document
    folders = [
        f"{p.lower()}/" for p, file in skill.files.items() if file.is_folder and "/" not in p
    ]
    unusual = [folder for folder in folders if folder[:-1] not in USUAL_FOLDERS][:10]
    hinted = {
        *document.blocks_matching(_NEAR_SKILL),
        *document.blocks_with([*_OWN_WORDS, *unusual]),
        *document.blocks_matching(_NEAR_GUIDE),
    }
    hinted.update(_introduced_by(hinted, document))
    supported = set(document.blocks_matching(_NEAR_SUPPORT))
    linked = {block for block in document.blocks if block.raw_links}
    blocks = sorted(hinted | supported | linked, key=attrgetter("index"))
    if "/" in skill.description:
        blocks.insert(0, skill.description_block)
        supported.add(blocks[0])
    for block in blocks:
        found = [*_support_paths(block, skill)] if block in supported else []
        if block in hinted:
            found += _anchored_paths(block, skill) if "/" in block.text else ()
            found += _names(block) if block.is_prose else ()
        if block.raw_links and (
            found or not all(_is_settled(to, skill) for to, _ in block.raw_links)
        ):
            found += _links(block)
        if found:
            yield from _unlisted(found, block, skill)


def _introduced_by(blocks: set[Block], document: Document) -> list[Block]:
    """The lists and tables that follow those of `blocks` that end in a colon."""
    listed: list[Block] = []
    for block in blocks:
        if block.text.endswith((":", "：", ":**")):
            entry = document.after(block)
            while entry and entry.kind in ("item", "row") and entry not in blocks:
                listed.append(entry)
                entry = document.after(entry)
    return listed


def _is_settled(target: str, skill: Skill) -> bool:
    return target in skill.files or target.startswith(("http:", "https:", "#"))


_Found = tuple[int, int, str, Form]


def _unlisted(found: list[_Found], block: Block, skill: Skill) -> Iterator[Mention]:
    line, counted, covered = block.line, 0, 0
    for start, end, written, form in sorted(found, key=lambda f: (f[0], -f[1])):
        if start < covered:  # the label of a link, or a path that was found twice
            continue
        covered = end
        path = posixpath.normpath(unquote(written).replace("\\", "/"))
        if skill.has(path) or is_tool_output(path) or _PATTERN.search(written) or "\0" in path:
            continue
        line, counted = line + block.text.count("\n", counted, start), start
        yield Mention(path, written, form, block, start, end, line)


def _links(block: Block) -> Iterator[_Found]:
    for link in block.links:
        closing = block.text.find("]", link.offset, link.offset + 500)
        target = block.text.find(link.text, closing, closing + 4 + len(link.text))
        end = target + len(link.text) + 1 if target >= 0 else max(closing, link.offset) + 1
        written = re.split(r"[#?]|:\d", link.text)[0]
        is_file = written.endswith("/") or "." in written.rpartition("/")[2]
        relative = is_file and len(written) < 300 and not _NOT_RELATIVE.match(written)
        # "." is always there: another kind of link only hides the file names in its label.
        yield link.offset, end, written if relative else ".", "link"


def _names(block: Block) -> Iterator[_Found]:
    for page in _POINTED_AT.finditer(block.text) if ".md" in block.text else ():
        yield *page.span(1), page[1], "name"
    for index, (code, _) in enumerate(block.raw_spans):
        if code.endswith(_ENDINGS) or ".py " in code or ".sh " in code:
            match = _NAME.fullmatch(code)
            if match and match["path"].endswith(_ENDINGS) and not _ANCHORED.search(code):
                path = match["path"]
                if path.removeprefix("./").partition("/")[0] not in ("", *USUAL_FOLDERS):
                    start = block.spans[index].offset + 1 + match.start("path")
                    yield start, start + len(path), path, "name"


def _anchored_paths(block: Block, skill: Skill) -> Iterator[_Found]:
    for match in _ANCHORED.finditer(block.text):
        owner = match["folder"] or match["name"]
        own = owner in (None, skill.name, skill.folder.name) and _is_whole(match)
        yield match.start(), match.end(), match["path"].rstrip(".") if own else ".", "anchored"


def _support_paths(block: Block, skill: Skill) -> Iterator[_Found]:
    text = block.text
    for near in _NEAR_SUPPORT.finditer(text):
        start = near.start(near.lastindex or 0)
        match = _SUPPORT.match(text, start - 2 if text.endswith("./", 0, start) else start)
        if not match or text.endswith("](", 0, match.start()):  # a link, or one being explained
            continue
        path = match["path"]
        if path in skill.files:
            continue
        is_program = text[match.start() - 1] == "`" and re.fullmatch(r"(\./)?scripts/[\w-]+", path)
        if _is_whole(match) and (is_program or "." in path.rstrip(".").rpartition("/")[2]):
            yield match.start(), match.end(), path.rstrip("."), "support"


def _is_whole(match: re.Match[str]) -> bool:
    """Whether the path stops here, and does not go on into a pattern such as `api-<name>.md`."""
    after = match.string[match.end() : match.end() + 2]
    return not after.startswith(("<", "{", "$", "[", ".{", ".*", ".<")) and (
        after == "**" or not after.startswith("*")
    )
