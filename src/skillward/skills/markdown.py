"""Builds a `Document` from the events of a CommonMark parser.

A model reads the source, so in two places this follows the author and not CommonMark. What stands
between tags such as `<steps>` is still Markdown, which `<example>` and its like quote. And a
`markdown` fence may hold other fences.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from skillward.skills.document import Block, Document, Kind, Section

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
_INLINE = frozenset({"Emphasis", "Strong", "Link", "Image", "TableCell"})
_KINDS: dict[str, Kind] = {
    "Heading": "heading",
    "CodeBlock": "code",
    "HtmlBlock": "html",
    "TableHead": "row",
    "TableRow": "row",
}
_FENCE = r"\n([ \t]*+)(```++|~~~++)([^`\n]*)(?![^\n])"
_LONE_TAG = r"(\n {0,3}<)(?=/?(?!(?:pre|script|style)\b)[A-Za-z][\w-]*+(?: [^<>\n]*)?> *(?![^\n]))"
_DECLARATION = "!X\ufdd0"  # makes a tag an HTML block of one line; U+FDD0 is no character
_SPECIMEN = r"(?i) *<(/?)[\w-]{0,40}?(?:example|sample|template|output|format|response)[^\n]*>\s*\Z"


class Fence(NamedTuple):
    """The lines that make a fenced block, each with the line break before it."""

    opening: re.Match[str]
    inner: re.Match[str] | None
    """The first labelled fence inside it that is as long, which a renderer does not nest."""
    closing: re.Match[str] | None


def fences(text: str) -> Iterator[Fence]:
    """The outermost fenced blocks that follow a line break."""
    opening, inner, is_nested = None, None, False
    for line in re.finditer(_FENCE, text):
        indent, marker, label = line.groups()
        if not opening:
            opening, inner = line, None
        elif not marker.startswith(opening[2]) or len(indent) >= len(opening[1]) + 4:
            continue
        elif label.strip():
            inner, is_nested = inner or line, _holds_markdown(opening)
        elif is_nested:
            is_nested = False
        else:
            yield Fence(opening, inner, line)
            opening = None
    if opening:
        yield Fence(opening, inner, None)


def parse_markdown(text: str, first_line: int = 1) -> Document:  # noqa: C901
    """Parse `text`, which starts on `first_line` of its file.

    Inline events are collected until the next block boundary, and then made one block. A library
    has hundreds of thousands of events, so this is one loop with its state in locals.
    """
    text = _as_meant(text)
    data = text.encode()
    blocks: list[Block] = []
    section = Section("", 0, None)
    items: list[Block | None] = []  # each open list item's own text, or that of the one around it
    header: Block | None = None
    line, counted, quotes, specimens = first_line, 0, 0, 0
    opens_item = False
    kind: Kind | None = None
    detail: Any = None
    last: Any = None
    start, code = -1, ""
    spans: list[tuple[str, int]] = []
    links: list[tuple[str, int]] = []
    events: Any = _PARSER.events_with_range(text, merge_text=True)
    for event, where in events:
        if type(event) is str:  # a line break or a rule
            continue
        if "Text" in event:
            if kind == "code":
                code += event["Text"]
        elif tag := event.get("End") or event.get("Start"):
            name = tag
            if type(tag) is dict:
                (name,) = tag
            if name not in _INLINE:
                if start >= 0:
                    line += data.count(b"\n", counted, start)
                    source = (code or data[start : last["end"]].decode()).replace(_DECLARATION, "")
                    if kind == "heading":
                        section = _subsection(section, source, int(detail["Heading"]["level"][1]))
                    kind = kind or ("item" if opens_item else "paragraph")
                    parent = items[-1] if items else None
                    block = Block(kind, source, line, len(blocks), section, parent, quotes > 0)
                    if specimens:
                        block.quoted = block.is_specimen = True
                    blocks.append(block)
                    if spans:
                        block.raw_spans, spans = spans, []
                    if links:
                        block.raw_links, links = links, []
                    if kind == "item":
                        items[-1], opens_item = block, False
                    elif kind == "row":
                        block.parent, header = header, header or block
                    elif kind == "code":
                        block.language, code = _language(detail["CodeBlock"]), ""
                    elif kind == "html" and (specimen := re.match(_SPECIMEN, source)):
                        specimens = max(0, specimens + (-1 if specimen[1] else 1))
                    counted, start = start, -1
                opening = "Start" in event
                kind, detail = _KINDS.get(name) if opening else None, tag
                if name == "Item":
                    if opening:
                        items.append(items[-1] if items else None)
                    else:
                        items.pop()
                    opens_item = opening
                elif name == "BlockQuote":
                    quotes += 1 if opening else -1
                elif name == "Table":
                    header = None
                continue
            if name is not tag:
                at = where["start"]
                links.append((tag[name]["dest_url"], at - start if start >= 0 else 0))
        elif "Code" in event:
            spans.append((event["Code"], where["start"] - start if start >= 0 else 0))
        if start < 0:
            start = where["start"]
        last = where
    return Document(blocks)


def _as_meant(text: str) -> str:
    """The text with the same lines, for which CommonMark gives the structure that was meant."""
    text, parts, done = re.sub(_LONE_TAG, rf"\1{_DECLARATION}", f"\n{text}"), [], 1
    for opening, inner, closing in fences(text) if "```m" in text or "~~~m" in text else ():
        if inner and closing and _holds_markdown(opening):
            for line in (opening, closing):
                parts += [text[done : line.start(2)], opening[2] * 10]
                done = line.end(2)
    return "".join([*parts, text[done:]])


def _holds_markdown(opening: re.Match[str]) -> bool:
    return opening[3].strip() in ("markdown", "md", "mdx")


def _subsection(current: Section, title: str, level: int) -> Section:
    while current.parent and current.level >= level:
        current = current.parent
    return Section(title, level, current)


def _language(fence: Any) -> str:
    words = [] if fence == "Indented" else fence["Fenced"].lower().replace(",", " ").split()
    return words[0] if words else ""
