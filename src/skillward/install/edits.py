"""Small edits to nested settings, each of which gives the edit that takes it back."""

from __future__ import annotations

from collections.abc import MutableMapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal

from skillward.errors import SkillwardError

Data = MutableMapping[str, Any]


@dataclass(frozen=True)
class SettingEdit:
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
