"""A skill: a folder with a SKILL.md, read once and parsed on demand."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from skillward.skills.document import Block, Document, Section
from skillward.skills.files import LINKED_TEXT, SKILL_FILE, File, Tree, list_files
from skillward.skills.frontmatter import Frontmatter, parse_frontmatter
from skillward.skills.managed import without_lessons
from skillward.skills.markdown import parse_markdown

MAX_BYTES = 1024 * 1024


class Skill:
    """`files` may differ from what is in `folder`: the gate judges a write before it happens.

    Nothing here raises on a broken skill. See `unreadable` and `frontmatter.problem`.
    """

    def __init__(self, folder: Path, files: Tree) -> None:
        self.folder, self.files = folder, files

    @classmethod
    def load(cls, folder: Path) -> Skill:
        return cls(folder, list_files(folder))

    @classmethod
    def load_command(cls, file: Path) -> Skill:
        """One of Claude Code's commands, whose one file stands for a SKILL.md."""
        return cls(file, {SKILL_FILE: File.at(os.path.realpath(file))} if file.is_file() else {})

    @classmethod
    def of(cls, folder: Path, text: str) -> Skill:
        """A skill that has only this SKILL.md and is not on disk."""
        return cls(folder, {}).with_files({SKILL_FILE: text.encode("utf-8", "surrogatepass")})

    def with_files(self, contents: Mapping[str, bytes | None]) -> Skill:
        """This skill as it would be with these files written, or removed where `None`."""
        files = dict(self.files)
        for path, content in contents.items():
            if content is None:
                files.pop(path, None)
                if path == SKILL_FILE:
                    files.pop(LINKED_TEXT, None)
                continue
            for parent in Path(path).parents:
                files.setdefault(parent.as_posix(), File.of(b"", 0o040755))
            old = files.get(key := self._holder(path))
            files[key] = File.of(content, old.mode) if old and old.is_regular else File.of(content)
        return Skill(self.folder, files)

    @cached_property
    def text(self) -> str:
        """SKILL.md with LF line ends and no byte order mark; empty when it is unreadable."""
        return self._source[0].removeprefix("\ufeff")

    @property
    def has_bom(self) -> bool:
        return self._source[0].startswith("\ufeff")

    @property
    def unreadable(self) -> str:
        """Why SKILL.md cannot be read, or nothing."""
        return self._source[1]

    @cached_property
    def frontmatter(self) -> Frontmatter:
        return parse_frontmatter(self.text)

    @cached_property
    def name(self) -> str:
        return self.frontmatter.text("name") or self.folder.name

    @cached_property
    def description(self) -> str:
        return self.frontmatter.text("description")

    @cached_property
    def body(self) -> str:
        lines = self.frontmatter.lines
        return "".join(self.text.split("\n", lines)[lines:])

    @cached_property
    def document(self) -> Document:
        return parse_markdown(without_lessons(self.body), self.frontmatter.lines + 1)

    @cached_property
    def description_block(self) -> Block:
        """The description as a paragraph that stands before the document, with the index -1."""
        field = self.frontmatter.fields.get("description")
        text, line = self.description.replace("\n", " "), field.line if field else 1
        return Block("paragraph", text, line, -1, Section("", 0, None))

    def has(self, path: str) -> bool:
        """Whether this file or folder is in the skill."""
        path = posixpath.normpath(path)
        return path == "." or path in self.files

    def content(self, path: str) -> bytes | None:
        """The bytes of one of its regular files, as they are saved."""
        file = self.files.get(self._holder(path))
        return file.read() if file and file.is_regular else None

    def _holder(self, path: str) -> str:
        """Where `files` has the content of a path, which may be a link."""
        is_link = path in self.files and self.files[path].is_link
        return f"{path}/target" if is_link and f"{path}/target" in self.files else path

    def bundled_texts(self) -> Iterator[tuple[str, str]]:
        """The path and text of every other file that is UTF-8 and within the size limit."""
        return iter(self._bundled)

    @cached_property
    def _bundled(self) -> list[tuple[str, str]]:
        readable = (
            (path, _decode(file)[0].removeprefix("\ufeff"))
            for path, file in sorted(self.files.items())
            if file.is_regular and file.size and path not in (SKILL_FILE, LINKED_TEXT)
        )
        return [(path, text) for path, text in readable if text]

    @cached_property
    def _source(self) -> tuple[str, str]:
        file = self.files.get(LINKED_TEXT) or self.files.get(SKILL_FILE)
        if file and file.is_link:
            return "", "is a link to a file that does not exist"
        if not file or not file.is_regular:
            return "", "does not exist"
        return _decode(file)


def _decode(file: File) -> tuple[str, str]:
    """The file's text, or else the reason why it has none."""
    if file.size > MAX_BYTES:
        return "", f"is {file.size:,} bytes, over the limit of 1 MB"
    try:
        text = file.read().decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return "", f"is not UTF-8 (byte 0x{error.object[error.start]:02x} on line {line})"
    except OSError as error:
        return "", f"cannot be read: {error.strerror}"
    if "\0" in text[:200]:
        return "", "is not UTF-8 text (it has NUL bytes, as UTF-16 does)"
    return text.replace("\r\n", "\n").replace("\r", "\n"), ""
