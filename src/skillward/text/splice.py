"""Makes one change in the text of YAML or JSON, and leaves every other character where it is.

Loading and dumping respells a file, even with a parser that keeps comments.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from textwrap import indent
from typing import Any

import yaml
from yaml import CollectionNode, MappingNode, Node, SequenceNode

_STRING_OR_COMMENT = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1|//[^\n]*\n|/\*.*?\*/""", re.DOTALL)


class Plain(str):
    """A scalar that is no text to YAML, as it was spelt: `1.10`, `off`."""


class _Spelling(yaml.CSafeLoader):  # as frontmatter is read: the one in Python refuses tabs
    def construct_object(self, node: Node, deep: bool = False) -> Any:
        if isinstance(node, yaml.ScalarNode) and not node.tag.endswith((":str", ":null")):
            return Plain(node.value)
        return super().construct_object(node, deep)


class _Dumper(yaml.SafeDumper):
    def represent_plain(self, text: Plain) -> Node:
        tag = self.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
        return self.represent_scalar(tag, str(text))


_Dumper.add_representer(Plain, _Dumper.represent_plain)


def load_as_spelt(text: str) -> Any:
    """YAML whose values can be spliced into another text without being respelt."""
    return yaml.load(text, _Spelling)


class _Places(yaml.SafeLoader):
    def compose_node(self, parent: Node | None, index: Any) -> Any:
        """An alias has a place of its own, which is not its anchor's."""
        event = self.peek_event()  # type: ignore[no-untyped-call]
        node = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            return yaml.ScalarNode("", "", event.start_mark, event.end_mark)  # type: ignore[arg-type]
        return node


class Splicer:
    def __init__(self, text: str, *, is_json: bool) -> None:
        """The text ends with a line break, if there is any."""
        self._text, self._is_json = text, is_json

    def changed(self, keys: Sequence[str], old: Any, new: Any) -> str:
        """`old` and `new` differ in one key or item, somewhere along `keys`."""
        # JSON is YAML, but for these characters.
        text = re.sub("[\t\x7f-\x9f]", " ", self._text)
        if self._is_json:
            text = _STRING_OR_COMMENT.sub(_as_yaml, text)
        node = yaml.compose(text, _Places)
        if not isinstance(node, MappingNode):
            return self._text + _dumped(new)
        key_node = None
        for key in keys:
            if not isinstance(node, MappingNode):
                break
            places = [n for n, (name, _) in enumerate(node.value) if name.value == key]
            if not places:
                return self._added(node, {key: new[key]}, at_top=key_node is None)
            if key not in new:
                return self._removed(node, places[-1], key_node)
            (key_node, node), old, new = node.value[places[-1]], old[key], new[key]
        if isinstance(node, SequenceNode) and isinstance(new, list):
            if new[:-1] == old:
                return self._added(node, new[-1:])
            gone = next(n for n in range(len(old)) if old[n : n + 1] != new[n : n + 1])
            return self._removed(node, gone, key_node)
        start, end = node.start_mark.index, node.end_mark.index
        end = start + len(self._text[start:end].rstrip())  # a block scalar takes its line end in
        return self._put(start, end, " " * (start == end) + self._flow(new, start))

    def _added(self, node: CollectionNode, more: Any, *, at_top: bool = False) -> str:
        """`more` is a list or a mapping with one item."""
        if not (spans := _spans(node)):
            start, end = node.start_mark.index, node.end_mark.index
            if self._text[start + 1 : end - 1].strip():  # it holds comments
                return self._put(start + 1, start + 1, self._item(more))
            return self._put(start, end, self._flow(more, start))
        start, end = spans[-1]
        margin = self._margin(start)
        if not node.flow_style:
            place = node.end_mark.index if at_top else self._line_end(end)
            return self._put(place, place, indent(_dumped(more), margin))
        gap = f"\n{margin}" if self._line_start(start) + len(margin) == start else " "
        return self._put(end, end, f",{gap}" + self._item(more).replace("\n", f"\n{margin}"))

    def _removed(self, node: CollectionNode, number: int, key: Node | None) -> str:
        spans, empty = _spans(node), "{}" if isinstance(node, MappingNode) else "[]"
        start, end = spans[number]
        if node.flow_style:
            if len(spans) == 1:
                first, last = node.start_mark.index, node.end_mark.index
                before, after = self._text[first + 1 : start], self._text[end : last - 1]
                if "/" in before + after:  # it holds comments
                    return self._put(start, end + after.startswith(","), "")
                return self._put(first, last, empty)
            start, end = (spans[number - 1][1], end) if number else (start, spans[1][0])
            return self._put(start, end, "")
        start, end = self._line_start(start), self._line_end(end)
        text = self._put(start, end, "".join(re.findall(r"(?m)^ *#.*\n", self._text[start:end])))
        if key and len(spans) == 1:
            colon = text.index(":", key.end_mark.index) + 1
            return f"{text[:colon]} {empty}{text[colon:]}"
        return text

    def _flow(self, value: Any, place: int) -> str:
        return self._item([value]).replace("\n", f"\n{self._margin(place)}")

    def _item(self, holder: Any) -> str:
        """The only item of a list or a mapping, as it is written between brackets."""
        if not self._is_json:
            return _dumped(holder, flow=True)[1:-2]
        step = found[0] if (found := re.search(r"(?m)^[ \t]+", self._text)) else "  "
        text = json.dumps(holder, indent=step, ensure_ascii=False)
        return text.replace(f"\n{step}", "\n")[2:-2]

    def _put(self, start: int, end: int, text: str) -> str:
        if self._is_json:  # JSON5's comments stay
            found = _STRING_OR_COMMENT.finditer(self._text, start, end)
            text = "".join(part[0] for part in found if not part[1]) + text
        return self._text[:start] + text + self._text[end:]

    def _margin(self, place: int) -> str:
        line = self._text[self._line_start(place) : place]
        return line.removesuffix(line.lstrip())

    def _line_start(self, place: int) -> int:
        return self._text.rfind("\n", 0, place) + 1

    def _line_end(self, place: int) -> int:
        return self._text.index("\n", place - 1) + 1


def _as_yaml(found: re.Match[str]) -> str:
    """A string or comment of JSON5 as text of the same length that YAML can read."""
    if not found[1]:
        return re.sub(".", " ", found[0])
    return re.sub(r"\\.", "__", found[0]) if found[1] == "'" else found[0]


def _spans(node: CollectionNode) -> list[tuple[int, int]]:
    pairs = node.value if isinstance(node, MappingNode) else [(item, item) for item in node.value]
    return [(first.start_mark.index, _end(last)) for first, last in pairs]


def _end(node: Node) -> int:
    """The parser's own end of a block lies past the comments that follow it."""
    if isinstance(node, CollectionNode) and not node.flow_style:
        return _spans(node)[-1][1]
    return int(node.end_mark.index)


def _dumped(value: Any, *, flow: bool = False) -> str:
    how = {"default_flow_style": flow, "sort_keys": False, "allow_unicode": True}
    return str(yaml.dump(value, None, _Dumper, width=sys.maxsize, **how))  # type: ignore[call-overload]
