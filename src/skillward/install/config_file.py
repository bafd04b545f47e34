"""A user's settings file, YAML, JSON or JSON5, edited so that every other line stays as it is."""

from __future__ import annotations

import codecs
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import json5

from skillward.atomic import replace_file
from skillward.errors import SkillwardError
from skillward.text.display import excerpt
from skillward.text.editor import Data, Editor, KeyEdit
from skillward.text.yaml_limits import load_yaml


class ConfigFile:
    def __init__(self, path: Path, *, is_json5: bool = False) -> None:
        self.path = path
        self.reverses: list[KeyEdit] = []
        """Of the edits so far, oldest first."""
        self._saved = self._read()
        with self._naming_faults():
            text = (self._saved or b"").decode("utf-8-sig").replace("\r\n", "\n")
            if is_json5 or path.suffix == ".json" or _is_json(text):
                loads = json5.loads if is_json5 else json.loads
                self._editor = Editor(text if text.strip() else "{}\n", loads, is_json=True)
            else:
                self._editor = Editor(text, load_yaml)

    @property
    def data(self) -> Data:
        return self._editor.data

    @property
    def existed(self) -> bool:
        return self._saved is not None

    def apply(self, edit: KeyEdit) -> bool:
        """In memory. Says whether that changed anything."""
        with self._naming_faults():
            if reverse := self._editor.apply(edit):
                self.reverses.append(reverse)
        return reverse is not None

    def save(self, undo: ExitStack, *, remove_if_empty: bool = False) -> None:
        if self._read() != self._saved:
            raise SkillwardError(f"{self.path} has changed meanwhile. Run this again.")
        text, saved = self._editor.text, self._saved or b""
        content = (text.replace("\n", "\r\n") if b"\r\n" in saved else text).encode()
        mark = codecs.BOM_UTF8 if saved.startswith(codecs.BOM_UTF8) else b""
        self._write(None if remove_if_empty and text.strip() in ("", "{}") else mark + content)
        undo.callback(self._write, self._saved)

    def _read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _write(self, content: bytes | None) -> None:
        real = self.path.resolve()  # it may be a link into a repository of dotfiles
        if content is None:
            real.unlink(missing_ok=True)
        else:
            real.parent.mkdir(parents=True, exist_ok=True)
            replace_file(real, content, real.stat().st_mode if real.exists() else 0o600)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError) as error:
            why = excerpt(str(error), 300).rstrip(".")
            raise SkillwardError(f"{self.path} was left as it is: {why}.") from None


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        return bool(json.loads(text))
    return False
