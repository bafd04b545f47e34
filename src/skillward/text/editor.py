"""Edits YAML, JSON or JSON5 by key, so that every other line stays as it is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, MutableMapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal

import yaml

from skillward.text.splice import Splicer

Data = MutableMapping[str, Any]


@dataclass(frozen=True)
class KeyEdit:
    """A small edit to nested data, which gives the edit that takes it back."""

    verb: Literal["add", "remove", "set"]
    """The first two are of an item in a list. Setting None removes the key."""
    keys: Sequence[str]
    value: Any
    only_if: Any = None
    """A value is not set back once the user has changed it."""
    keep: int = 0
    """How many of the keys stay, even if this leaves them empty."""

    def apply(self, data: Data) -> KeyEdit | None:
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
            return KeyEdit("set", self.keys, current, self.value, depth)
        if not isinstance(current, list | None):
            raise ValueError(f"`{'.'.join(self.keys)}` must be a list")
        if (self.value in (current or ())) == (self.verb == "add"):
            return None
        if current is None:
            self._put(chain, [self.value])
        elif self.verb == "add":
            current.append(self.value)
        else:
            del current[current.index(self.value)]
            self._prune(chain)
        return KeyEdit("remove" if self.verb == "add" else "add", self.keys, self.value, keep=depth)

    def _chain(self, data: Data) -> list[Any]:
        """`data`, and the value at each of the keys for as far as they exist."""
        chain: list[Any] = [data]
        for depth, key in enumerate(self.keys):
            if not isinstance(chain[-1], MutableMapping):
                raise ValueError(f"`{'.'.join(self.keys[:depth])}` must be a mapping")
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


class Editor:
    """A text that holds a mapping, and its `data`. What cannot be done is a `ValueError`."""

    def __init__(self, text: str, loads: Callable[[str], Any], *, is_json: bool = False) -> None:
        """`loads` is the parser of whoever reads the text. Line ends must be LF."""
        self.text, self._loads, self._is_json = text, loads, is_json
        self.data = self._load(text)

    def apply(self, edit: KeyEdit) -> KeyEdit | None:
        """Returns the reverse, or None if there was nothing to do."""
        data = dict(self.data)
        if reverse := edit.apply(data):
            self.text, self.data = self._spliced(edit.keys, data), data
        return reverse

    def apply_all(self, edits: Iterable[KeyEdit]) -> None:
        for edit in edits:
            self.apply(edit)

    def _spliced(self, keys: Sequence[str], data: Data) -> str:
        """The result is read back, so that a slip never reaches the file."""
        lacking = "\n" if self.text and not self.text.endswith("\n") else ""
        splicer = Splicer(self.text + lacking, is_json=self._is_json)
        with suppress(ValueError, yaml.YAMLError):
            text = splicer.changed(keys, self.data, data).removesuffix(lacking)
            if self._load(text) == data:
                return text
        raise ValueError(
            f"`{'.'.join(keys)}` cannot be changed without changing something else. "
            "Write it out once, as plain keys with no anchor, and run this again"
        )

    def _load(self, text: str) -> Data:
        try:
            data = self._loads(text)
        except yaml.YAMLError as error:
            raise ValueError(error) from None
        if not isinstance(data, dict | None):
            raise ValueError("it must hold a mapping")
        return data or {}
