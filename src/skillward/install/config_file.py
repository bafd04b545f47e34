"""A user's settings file, YAML, JSON or JSON5, edited so that every other line stays as it is."""

from __future__ import annotations

import codecs
import json
from collections.abc import MutableMapping, Sequence
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import json5
import yaml

from skillward.atomic import replace_file
from skillward.errors import SkillwardError
from skillward.install.splice import Splicer
from skillward.text.display import excerpt

Data = MutableMapping[str, Any]


@dataclass(frozen=True)
class SettingEdit:
    """A small edit to nested settings, which gives the edit that takes it back."""

    verb: Literal["add", "remove", "set"]
    """The first two are of an item in a list. Setting None removes the key."""
    keys: Sequence[str]
    value: Any
    only_if: Any = None
    """A value is not set back once the user has changed it."""
    keep: int = 0
    """How many of the keys stay, even if this leaves them empty."""

    def apply(self, data: Data) -> SettingEdit | None:
        """Returns the reverse, or None if there was nothing to do."""
        chain = self._chain(data)
        depth = len(chain) - 1
        current = chain[-1] if depth == len(self.keys) else None
        if self.verb == "set":
            if current == self.value or self.only_if not in (None, current):
                return None
            if self.value is None:
                del chain[-2][self.keys[-1]]
                self._prune(chain[:-1])
            else:
                self._put(chain[: len(self.keys)], self.value)
            return SettingEdit("set", self.keys, current, self.value, depth)
        if not isinstance(current, list | None):
            raise SkillwardError(f"`{'.'.join(self.keys)}` must be a list")
        if (self.value in (current or ())) == (self.verb == "add"):
            return None
        if current is None:
            self._put(chain, [self.value])
        elif self.verb == "add":
            current.append(self.value)
        else:
            del current[current.index(self.value)]
            self._prune(chain)
        return SettingEdit(
            "remove" if self.verb == "add" else "add", self.keys, self.value, keep=depth
        )

    def _chain(self, data: Data) -> list[Any]:
        """`data`, and the value at each of the keys for as far as they exist."""
        chain: list[Any] = [data]
        for depth, key in enumerate(self.keys):
            if not isinstance(chain[-1], MutableMapping):
                raise SkillwardError(f"`{'.'.join(self.keys[:depth])}` must be a mapping")
            if chain[-1].get(key) is None:
                break
            chain[-1][key] = copy(chain[-1][key])  # a YAML alias may share it with another key
            chain.append(chain[-1][key])
        return chain

    def _put(self, chain: Sequence[Any], value: Any) -> None:
        key, *inner = self.keys[len(chain) - 1 :]
        for name in reversed(inner):
            value = {name: value}
        chain[-1][key] = value

    def _prune(self, chain: Sequence[Any]) -> None:
        for depth in range(len(chain) - 1, self.keep, -1):
            if not chain[depth]:
                del chain[depth - 1][self.keys[depth - 1]]


class ConfigFile:
    def __init__(self, path: Path, *, is_json5: bool = False) -> None:
        self.path, self._is_json5 = path, is_json5
        self.reverses: list[SettingEdit] = []
        """Of the edits so far, oldest first."""
        self._saved = self._read()
        try:
            self._text = (self._saved or b"").decode("utf-8-sig").replace("\r\n", "\n")
            self._is_json = is_json5 or path.suffix == ".json" or _is_json(self._text)
            if self._is_json and not self._text.strip():
                self._text = "{}\n"
            self.data = self._load(self._text)
        except (ValueError, yaml.YAMLError) as error:
            raise self._fault(excerpt(str(error), 300)) from None

    @property
    def existed(self) -> bool:
        return self._saved is not None

    def apply(self, edit: SettingEdit) -> bool:
        """In memory. Says whether that changed anything."""
        data = dict(self.data)
        try:
            reverse = edit.apply(data)
        except SkillwardError as error:
            raise self._fault(str(error)) from None
        if reverse:
            self._text, self.data = self._spliced(edit, data), data
            self.reverses.append(reverse)
        return reverse is not None

    def save(self, undo: ExitStack, *, remove_if_empty: bool = False) -> None:
        if self._read() != self._saved:
            raise SkillwardError(f"{self.path} has changed meanwhile. Run this again.")
        text, saved = self._text, self._saved or b""
        content = (text.replace("\n", "\r\n") if b"\r\n" in saved else text).encode()
        mark = codecs.BOM_UTF8 if saved.startswith(codecs.BOM_UTF8) else b""
        self._write(None if remove_if_empty and text.strip() in ("", "{}") else mark + content)
        undo.callback(self._write, self._saved)

    def _spliced(self, edit: SettingEdit, data: Data) -> str:
        """Read back with the host's own parser, so that a slip never reaches the file."""
        lacking = "\n" if self._text and not self._text.endswith("\n") else ""
        splicer = Splicer(self._text + lacking, is_json=self._is_json)
        with suppress(ValueError, yaml.YAMLError):
            text = splicer.changed(edit.keys, self.data, data).removesuffix(lacking)
            if self._load(text) == data:
                return text
        raise self._fault(
            f"`{'.'.join(edit.keys)}` cannot be changed without changing something else. "
            "Write it out once, as plain keys with no anchor, and run this again"
        )

    def _load(self, text: str) -> Data:
        loads = json5.loads if self._is_json5 else json.loads
        data = loads(text) if self._is_json else yaml.load(text, yaml.CSafeLoader)
        if not isinstance(data, dict | None):
            raise ValueError("it must hold a mapping")
        return data or {}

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


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        return bool(json.loads(text))
    return False
