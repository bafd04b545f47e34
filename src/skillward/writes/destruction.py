"""Reads from a shell command or a program which paths it would remove or overwrite.

It sees what the text spells out. Whatever else happens is found on disk afterwards.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path

from skillward.skills.shell import parse_shell

_REMOVERS = ("rm", "unlink", "shred", "truncate", "trash", "trash-put")
_COPIERS = ("mv", "cp", "install", "rsync", "ln")
_REDIRECTION = re.compile(r"""(?<![>=-])>\|?[ \t]*+("[^"\n]*+"|'[^'\n]*+'|[^\s;&|<>()'"]++)""")
_DESTROYING_CALL = re.compile(
    r"""\b(?:rmtree|unlink|os\.remove|rmSync|write_text|write_bytes)\b|, ?["']wb?["']"""
)
_LITERAL = re.compile(r"""(?<=["'])[^"'\n(),]{2,1000}+(?=["'])""")
_MAX_PATHS = 5000


def destroyed_paths(text: str, cwd: Path, *, moved: bool = False) -> list[Path]:
    """Those that exist. With `moved`, also what it would move elsewhere."""
    found = (
        Path(os.path.abspath(path))
        for word in islice(_words(text, str(cwd), moved), _MAX_PATHS)
        if "\0" not in word
        for path in ([word] if os.path.lexists(word) else glob.iglob(word))
    )
    return list(dict.fromkeys(islice(found, _MAX_PATHS)))


def _words(text: str, cwd: str, moved: bool, depth: int = 0) -> Iterator[str]:
    folders, variables = [cwd], dict(re.findall(r"""\b(\w++)=["']?([^\s"';&|]++)""", text))

    def path(word: str, folder: str) -> str:
        word = re.sub(r"\$\{?(\w+)\}?", lambda name: variables.get(name[1], name[0]), word)
        return os.path.join(folder, os.path.expanduser(os.path.expandvars(word)))

    for command in parse_shell(text).commands:
        program, words = os.path.basename(command.program), command.words
        if program in ("cd", "pushd") and words:
            folders.append(path(words[-1], folders[-1]))
        elif program in ("sh", "bash", "zsh", "eval") and words and depth < 3:
            yield from _words(words[-1], folders[-1], moved, depth + 1)
        elif program in _COPIERS:
            operands = [path(word, folders[-1]) for word in words if not word.startswith("-")]
            yield from _overwritten(operands[:-1], operands[-1]) if len(operands) > 1 else ()
            yield from operands[:-1] if moved and program == "mv" else ()
        else:
            yield from (path(word, folders[-1]) for word in _operands(program, words) if word)
    named = [word.strip("\"'") for word in _REDIRECTION.findall(text)]
    named += _LITERAL.findall(text) if _DESTROYING_CALL.search(text) else []
    yield from (path(word, folder) for word in named if word.strip("./~") for folder in folders)


def _overwritten(sources: Sequence[str], destination: str) -> list[str]:
    if not os.path.isdir(destination):
        return [destination]
    return [os.path.join(destination, os.path.basename(source)) for source in sources]


def _operands(program: str, words: Sequence[str]) -> Sequence[str]:
    operands = [word for word in words if not word.startswith("-")]
    in_place = program in ("sed", "perl") and any(re.match(r"-\w*i|--in-place", w) for w in words)
    if program in _REMOVERS or in_place or (program == "tee" and "-a" not in words):
        return operands
    if program == "find" and {"-delete", *_REMOVERS} & set(words):
        return list(takewhile(lambda word: not word.startswith("-"), words)) or ["."]
    if program == "git" and operands[:1] in (["clean"], ["rm"]):
        return operands[1:] or ["."]
    return [word[3:] for word in words if word.startswith("of=")] if program == "dd" else ()
