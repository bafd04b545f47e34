"""Builds a `Document` from the events of a CommonMark parser."""

from __future__ import annotations

from typing import Any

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


def parse_markdown(text: str, first_line: int = 1) -> Document:  # noqa: C901
    """Parse `text`, which starts on `first_line` of its file.

    Inline events are collected until the next block boundary, and then made one block. A library
    has hundreds of thousands of events, so this is one loop with its state in locals.
    """
    data = text.encode()
    blocks: list[Block] = []
    section = Section("", 0, None)
    items: list[Block | None] = []  # each open list item's own text, or that of the one around it
    header: Block | None = None
    line, counted, quotes = first_line, 0, 0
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
                    source = code or data[start : last["end"]].decode()
                    if kind == "heading":
                        section = _subsection(section, source, int(detail["Heading"]["level"][1]))
                    kind = kind or ("item" if opens_item else "paragraph")
                    parent = items[-1] if items else None
                    block = Block(kind, source, line, len(blocks), section, parent, quotes > 0)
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


def _subsection(current: Section, title: str, level: int) -> Section:
    while current.parent and current.level >= level:
        current = current.parent
    return Section(title, level, current)


def _language(fence: Any) -> str:
    words = [] if fence == "Indented" else fence["Fenced"].lower().replace(",", " ").split()
    return words[0] if words else ""
