"""Finds the places where a skill names a file that is not in its listing."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Literal
from urllib.parse import unquote

from skillward.rules.places import Place, places
from skillward.skills.document import Block
from skillward.skills.files import is_tool_output
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon

WORDS = lexicon("missing-file")

Form = Literal["link", "anchored", "support", "name"]
"""A link; a path from the skill's folder, as in `$SKILL_DIR/x`; one that starts with a folder that
skills usually have; any other file name in backticks."""
_Found = tuple[int, int, str, Form]

# Chinese runs on without a space, so a path ends with its extension.
_PATH = r"(?P<path>[\w./-]{1,200}\.[A-Za-z][A-Za-z0-9]{0,9}(?![A-Za-z0-9_/-])|[\w./-]{1,200})"
_SUPPORT = r"(?<![A-Za-z0-9_/\\.~$}>@-])" + _PATH
_ANCHORED = (
    r"""(?x) (?:
        (?:\b(?:HERMES_|CLAUDE_|CODEX_|THIS_)?SKILL_(?:DIR|DIRECTORY|ROOT|PATH|HOME)
         | \{(?:baseDir|skill_?[dD]ir)) \}{0,2} "? /
      | [<\[{] (?: (?:path[-_]to[-_])? (?:this[-_ ])? skill[-_ ](?:dir|directory|root|path|folder)
                 | path[-_]to[-_](?:this[-_])?skill | this[-_]skill ) [>\]}] /
      | \.(?:hermes|claude|codex|agents)/skills/ (?:[\w-]{1,64}/){0,3}? (?P<folder>[\w-]{1,64}) /
        (?=(?:references|scripts|templates|assets)/)
      | skill_view\( (?:name=)? ["'](?P<name>[\w-]{1,64})["'] ,\s? (?:file_path=)? ["']
    )"""
    + _PATH
)
_NAME = r"(?:(?:python3?|bash|sh|node|uv run) )?(?P<path>(?!\.\w)[\w./-]{1,200})(?: -.*| <.*)?"
# After "see", "read", "consult" or "refer to". A pattern that opens with a space is quick.
_PAGE = r" (?:(?<=ee )|(?<=ead )|(?<=onsult )|(?<=efer to ))`?(\w[\w-]{0,60}\.md)\b"
_NOT_RELATIVE = (
    r"[/~\\?#]|[\w+.-]{1,30}:|www\.|[\w.-]{1,100}\.(?:com|org|net|io|dev|ai|cn)(?:/|$)|[^/]*@"
)
_PATTERN = r"""(?x) [<>{}*$\[\]|…\0] | \.\.\. | YYYY | NNN | XX | xxx | path/to/ | [-_](?:/|$)
    | (?:^|/) (?: (?:your|my|some)[-_] | (?:foo|bar|baz|[xXN]|name|file|filename|topic)\.
      | [A-Z]+_NAME )"""


class Mention(Place):
    def __init__(self, skill: Skill, block: Block, found: _Found) -> None:
        start, end, self.written, self.form = found
        super().__init__(skill, block, start, end)
        self.path = posixpath.normpath(unquote(self.written).replace("\\", "/"))
        """Normalised, from the skill's folder."""


def find_mentions(skill: Skill) -> Iterator[Mention]:
    """In the order of the text, the description first."""
    document, found = skill.document, defaultdict[Block, list[_Found]](list)
    folders = (p for p, file in skill.files.items() if file.is_folder and "/" not in p)
    unusual = [f"{p.lower()}/" for p in folders if p not in WORDS.words("usual_folders")]
    anchored, named = set(), set(document.blocks_with(unusual[:10]))
    for clue in places(skill, _clues()):
        block, word = clue.block, clue.text.lower()
        if word in WORDS.needles("anchors"):
            anchored.add(block)
        elif word[:-1] in WORDS.words("usual_folders"):
            found[block] += _support_path(clue)
        else:
            named.update((block, *_introduced_by(clue)))
    for block in anchored:
        found[block] += _anchored_paths(block, skill)
    for block in named:
        found[block] += _names(block) if block.is_prose else ()
    for block in [block for block in document.blocks if block.raw_links]:
        if found.get(block) or not all(_is_settled(to, skill) for to, _ in block.raw_links):
            found[block] += _links(block)
    for block in sorted(found, key=lambda block: block.index):
        covered = 0
        for each in sorted(found[block], key=lambda f: (f[0], -f[1])):
            start, end, written, _ = each
            if start < covered:  # a link's label, or a path that was found twice
                continue
            covered = end
            if written not in skill.files and _is_unknown(mention := Mention(skill, block, each)):
                yield mention


def _is_unknown(mention: Mention) -> bool:
    path = mention.path
    if path == "." or path in mention.skill.files or is_tool_output(path):
        return False
    return not re.search(_PATTERN, f"{mention.written}/{path}")


@cache
def _clues() -> frozenset[str]:
    folders = (f"{folder}/" for folder in WORDS.words("usual_folders"))
    guides = (f"{name}.md" for name in WORDS.words("guides"))
    return WORDS.needles("anchors").union(WORDS.needles("hints"), folders, guides)


def _introduced_by(clue: Place) -> Iterator[Block]:
    """The list or the table that follows a block which ends in a colon."""
    document, entry = clue.skill.document, clue.block
    if entry.text.endswith((":", "：", ":**")) and len(entry.text) - clue.end < 100:
        for entry in document.blocks[clue.block.index + 1 : clue.block.index + 50]:
            if entry.kind not in ("item", "row"):
                break
            yield entry


def _is_settled(target: str, skill: Skill) -> bool:
    return target in skill.files or target.startswith(("http:", "https:", "#"))


def _links(block: Block) -> Iterator[_Found]:
    for link in block.links:
        closing = block.text.find("]", link.offset, link.offset + 500)
        target = block.text.find(link.text, closing, closing + 4 + len(link.text))
        end = target + len(link.text) + 1 if target >= 0 else max(closing, link.offset) + 1
        written = re.split(r"[#?]|:\d", link.text)[0]
        is_file = written.endswith("/") or "." in written.rpartition("/")[2]
        relative = is_file and len(written) < 300 and not re.match(_NOT_RELATIVE, written)
        # "." is always there: another kind of link only hides the file names in its label.
        yield link.offset, end, written if relative else ".", "link"


def _names(block: Block) -> Iterator[_Found]:
    if "." not in block.text:
        return
    if ".md" in block.text:
        for page in re.finditer(_PAGE, block.text):
            yield *page.span(1), page[1], "name"
    for span in block.spans:
        match = re.fullmatch(_NAME, span.text) if "." in span.text else None
        if match and match["path"].rpartition(".")[2] in WORDS.words("file_types"):
            folder = match["path"].removeprefix("./").partition("/")[0]
            if folder and folder not in WORDS.words("usual_folders"):
                start = span.offset + 1 + match.start("path")
                yield start, start + len(match["path"]), match["path"], "name"


def _anchored_paths(block: Block, skill: Skill) -> Iterator[_Found]:
    for match in re.finditer(_ANCHORED, block.text):
        owner = match["folder"] or match["name"]
        own = owner in (None, skill.name, skill.folder.name) and _is_whole(match)
        yield match.start(), match.end(), match["path"].rstrip(".") if own else ".", "anchored"


def _support_path(folder: Place) -> Iterator[_Found]:
    text = folder.block.text
    start = folder.start - 2 * text.endswith("./", 0, folder.start)
    match = re.compile(_SUPPORT).match(text, start)
    # After "](" it is a link, or one that is being explained.
    if match and match[0] not in folder.skill.files and not text.endswith("](", 0, start):
        path = match[0].rstrip(".")
        is_program = text[start - 1] == "`" and re.fullmatch(r"(\./)?scripts/[\w-]+", path)
        if (
            folder.text.islower()
            and _is_whole(match)
            and (is_program or "." in path.split("/")[-1])
        ):
            yield start, match.end(), path, "support"


def _is_whole(match: re.Match[str]) -> bool:
    """Whether the path stops here, and does not go on into a pattern such as `api-<name>.md`."""
    after = match.string[match.end() : match.end() + 2]
    return after == "**" or not after.startswith(("<", "{", "$", "[", ".{", ".*", ".<", "*"))
