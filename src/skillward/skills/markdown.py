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


def parse_markdown(text: str, first_line: int = 1) -> Document:
    """Parse `text`, which starts on `first_line` of its file."""
    return _Builder(text, first_line).build()


class _Builder:
    """Collects inline events until the next block boundary, then makes one block of them."""

    def __init__(self, text: str, first_line: int) -> None:
        self.text, self.data = text, text.encode()
        self.line, self.counted = first_line, 0
        self.blocks: list[Block] = []
        self.section = Section("", 0, None)
        self.items: list[Block | None] = []
        self.header: Block | None = None
        self.quotes = 0

    def build(self) -> Document:
        # A library has hundreds of thousands of events, so this loop keeps its state in locals.
        first: Any = None
        last: Any = None
        tag: Any = None
        texts: list[str] = []
        spans: list[tuple[str, int]] = []
        links: list[tuple[str, int]] = []
        events: Any = _PARSER.events_with_range(self.text, merge_text=True)
        for event, where in events:
            if type(event) is str:  # a line break or a rule
                continue
            ((what, value),) = event.items()
            if what == "Text":
                texts.append(value)
            elif what == "Code":
                spans.append((value, where["start"]))
            elif what == "Start" or what == "End":
                name = value if type(value) is str else next(iter(value))
                if name not in _INLINE:
                    if first is not None:
                        self._add(tag, first["start"], last["end"], texts, spans, links)
                        first, texts, spans, links = None, [], [], []
                    tag = value if what == "Start" else None
                    self._nest(name, opening=what == "Start")
                    continue
                if what == "Start" and name != value:
                    links.append((value[name]["dest_url"], where["start"]))
            if first is None:
                first = where
            last = where
        return Document(self.blocks)

    def _nest(self, name: str, *, opening: bool) -> None:
        if name == "Item":
            if opening:
                self.items.append(None)
            else:
                self.items.pop()
        elif name == "BlockQuote":
            self.quotes += 1 if opening else -1
        elif name == "Table":
            self.header = None

    def _add(
        self,
        tag: Any,
        start: int,
        end: int,
        texts: list[str],
        spans: list[tuple[str, int]],
        links: list[tuple[str, int]],
    ) -> None:
        detail: Any
        name, detail = next(iter(tag.items())) if type(tag) is dict else (tag, None)
        opens_item = bool(self.items) and self.items[-1] is None
        kind = _KINDS.get(name) or ("item" if opens_item else "paragraph")
        self.line += self.data.count(b"\n", self.counted, start)
        self.counted = start
        text = "".join(texts) if kind == "code" else self.data[start:end].decode()
        if kind == "heading":
            self._open_section(text, int(detail["level"][1]))
        parent = next(filter(None, reversed(self.items)), None) if self.items else None
        block = Block(
            kind, text, self.line, len(self.blocks), self.section, parent, self.quotes > 0
        )
        if spans:
            block.raw_spans = [(code, at - start) for code, at in spans]
        if links:
            block.raw_links = [(target, at - start) for target, at in links]
        if kind == "item":
            self.items[-1] = block
        elif kind == "row":
            block.parent, self.header = self.header, self.header or block
        elif kind == "code" and detail != "Indented":
            block.language = (detail["Fenced"].lower().replace(",", " ").split() or [""])[0]
        self.blocks.append(block)

    def _open_section(self, title: str, level: int) -> None:
        parent = self.section
        while parent.parent and parent.level >= level:
            parent = parent.parent
        self.section = Section(title, level, parent)
