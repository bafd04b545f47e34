"""A user's settings file, YAML or JSON, edited so that every other line stays as it is."""

from __future__ import annotations

import codecs
import io
import json
import re
from collections.abc import MutableMapping
from contextlib import ExitStack, suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from skillward.atomic import replace_file
from skillward.errors import SkillwardError
from skillward.services.installation.edits import Data, Edit
from skillward.text import excerpt

# Of a mapping, of a list's items, and of their dashes.
_INDENTS = ((2, 4, 2), (2, 2, 0), (4, 6, 4), (4, 4, 2), (4, 2, 0))


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.reverses: list[Edit] = []
        """Of the edits so far, oldest first."""
        self._saved = self._read()
        try:
            self._text = (self._saved or b"").decode("utf-8-sig").replace("\r\n", "\n")
            self._is_json = path.suffix == ".json" or _is_json(self._text)
            self.data = self._load(self._text)
        except (ValueError, YAMLError) as error:
            raise self._fault(excerpt(str(error), 300)) from None

    @property
    def existed(self) -> bool:
        return self._saved is not None

    def apply(self, edit: Edit) -> bool:
        """In memory. Says whether that changed anything."""
        try:
            reverse = edit.apply(self.data)
        except SkillwardError as error:
            raise self._fault(str(error)) from None
        self.reverses += filter(None, [reverse])
        return reverse is not None

    def save(self, undo: ExitStack, *, remove_if_empty: bool = False) -> None:
        if self._read() != self._saved:
            raise SkillwardError(f"{self.path} has changed meanwhile. Run this again.")
        text, saved = self._edited(), self._saved or b""
        content = (text.replace("\n", "\r\n") if b"\r\n" in saved else text).encode()
        mark = codecs.BOM_UTF8 if saved.startswith(codecs.BOM_UTF8) else b""
        self._write(None if remove_if_empty and text.strip() in ("", "{}") else mark + content)
        undo.callback(self._write, self._saved)

    def _edited(self) -> str:
        """A dump respells a file in small ways, so only what two dumps differ in is taken."""
        lines, original = _lines(self._text), self._load(self._text)
        styles = _INDENTS[:1] if self._is_json else _INDENTS
        dumps = {style: self._dump(original, style) for style in styles}
        style = max(dumps, key=lambda style: len({*lines} & {*dumps[style]}))
        wanted = self._dump(self.data, style)
        end = "\n" if self._text.endswith("\n") or not self._text else ""
        carried = "\n".join(_carried(dumps[style], wanted, lines))
        carried += end if carried else ""
        with suppress(ValueError, YAMLError):
            if self._load(carried) == self.data:
                return carried
        return "\n".join(wanted) + end

    def _load(self, text: str) -> Data:
        data = json.loads(text.strip() or "{}") if self._is_json else _yaml().load(text)
        if not isinstance(data, MutableMapping | None):
            raise ValueError("it must hold a mapping")
        return {} if data is None else data

    def _dump(self, data: Any, style: tuple[int, int, int]) -> list[str]:
        if self._is_json:
            indent = re.search(r"^[ \t]+", self._text, re.MULTILINE)
            return json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False).split(
                "\n"
            )
        yaml, text = _yaml(), io.StringIO()
        yaml.indent(*style)
        if data:
            yaml.dump(data, text)
        return _lines(text.getvalue())

    def _read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _write(self, content: bytes | None) -> None:
        real = self.path.resolve()  # it may be a link into a repository of dotfiles
        if content is None:
            real.unlink(missing_ok=True)
        else:
            real.parent.mkdir(parents=True, exist_ok=True)
            replace_file(real, content, real.stat().st_mode if real.exists() else 0o600)

    def _fault(self, why: str) -> SkillwardError:
        return SkillwardError(f"{self.path} was left as it is: {why.rstrip('.')}.")


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1_000_000
    return yaml


def _lines(text: str) -> list[str]:
    """`splitlines` would also split at a form feed or U+2028 inside a value."""
    return text.removesuffix("\n").split("\n") if text else []


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        return bool(json.loads(text))
    return False


def _carried(before: list[str], after: list[str], onto: list[str]) -> list[str]:
    """`onto`, which is `before` in another spelling, with the changes that lead to `after`."""
    starts = {len(before): len(onto)}
    for tag, a, end, b, b_end in _differences([*map(str.strip, before)], [*map(str.strip, onto)]):
        paired = tag == "equal" or end - a == b_end - b
        starts |= {line: b + line - a if paired else b for line in range(a, end)}
    lines = list(onto)
    for tag, a, end, b, b_end in reversed(_differences(before, after)):
        if tag != "equal":
            place = slice(starts[a], starts[end])
            comments = [line for line in lines[place] if line.lstrip()[:1] in ("#", "")]
            lines[place] = [*after[b:b_end], *(c for c in comments if c not in after[b:b_end])]
    return lines


def _differences(a: list[str], b: list[str]) -> list[tuple[str, int, int, int, int]]:
    return list(SequenceMatcher(None, a, b, autojunk=False).get_opcodes())
