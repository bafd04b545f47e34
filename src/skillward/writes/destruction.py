"""Reads from a shell command or a program which paths it would remove or overwrite.

It sees what the text spells out. Whatever else happens is found on disk afterwards. A new way to
destroy also needs its word in `MAY_DESTROY`, in `hosts/hooks`.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product, takewhile

from skillward.skills.shell import IN_PLACE, parse_call

_REMOVERS = ("rm", "unlink", "shred", "truncate", "trash", "trash-put")
_COPIERS = ("mv", "cp", "install", "rsync", "ln")
_REDIRECTION = re.compile(r"""(?<![>=-])>\|?[ \t]*+("[^"\n]*+"|'[^'\n]*+'|[^\s;&|<>()'"]++)""")
_DESTROYING_CALL = re.compile(
    r"""\b(?:rmtree|unlink|os\.(?:remove|rename)|shutil\.move|rmSync|write_(?:text|bytes))\b"""
    r"""|, ?["']wb?["']"""
)
_ASSIGNMENT = re.compile(r"""\b(\w++)=["']?([^\s"';&|]++)""")
_LOOP = re.compile(r"\bfor (\w++) in ([^;\n]++)")
_CHOICE = re.compile(r"\$\{?(\w++)\}?|\{([^{},]*+,[^{}]*+)\}")
# What such a command removes or moves is what another has listed.
_FED = re.compile(
    r"""\b(?:xargs|while read)\b[^|\n]{0,80}\b(?:rm|mv)\b"""
    r"""|\b(?:rm|mv) (?:-\S{1,30} ){0,5}"?(?:\$\(|`)"""
)
_LITERAL = re.compile(r"""(?<=["'])[^"'\n(),]{2,1000}+(?=["'])""")
_MAX_PATHS = 5000
_MAX_FOLDERS = 20


def destroyed_paths(text: str, cwd: str, is_safe: Callable[[str], bool]) -> list[str]:
    """Those that exist. What is moved counts too, unless its new path `is_safe` and it stays."""
    found = (
        os.path.abspath(path)
        for word in islice(_words(text, cwd, is_safe), _MAX_PATHS)
        if "\0" not in word
        for path in ([word] if os.path.lexists(word) else glob.iglob(word))
    )
    return list(dict.fromkeys(islice(found, _MAX_PATHS)))


def _words(text: str, cwd: str, is_safe: Callable[[str], bool], depth: int = 0) -> Iterator[str]:
    folders, commands = [cwd], parse_call(text).commands
    shells = (command for command in commands if command.is_one_of("shells"))
    if "<<" in text and any(all(word.startswith("-") for word in s.words) for s in shells):
        commands = parse_call(re.sub("<<+-?", " ", text)).commands  # the here-document is a script
    variables = {"PWD": ["."]} | {name: [value] for name, value in _ASSIGNMENT.findall(text)}
    variables |= {name: re.sub("[\"']", "", words).split() for name, words in _LOOP.findall(text)}
    may_return, is_fed = re.search(r"\(\s*+cd |\bpopd\b|\bcd -(?!\S)", text), _FED.search(text)
    removes = any(command.name in _REMOVERS or "-delete" in command.words for command in commands)

    def paths(words: Iterable[str], *, anywhere: bool = False) -> list[str]:
        spelt = (one for word in words if word for one in _expanded(word, variables))
        starts = [cwd, *folders[1:][-_MAX_FOLDERS:]] if anywhere or may_return else folders[-1:]
        return [*islice((os.path.join(at, word) for word in spelt for at in starts), _MAX_PATHS)]

    for command in commands:
        program, words = command.name, command.words
        operands = [word for word in words if not word.startswith("-")]
        if program in ("cd", "pushd"):
            folders += paths(operands[-1:] if words else ["~"])[-1:]
        elif (program in ("eval", "trap", "su") or command.is_one_of("shells")) and depth < 3:
            for script in [" ".join(words)] if program == "eval" else operands:
                yield from _words(script, folders[-1], is_safe, depth + 1)
        elif program in _COPIERS and len(named := paths(operands)) > 1:
            destination = named.pop(0 if words[0] == "-t" else -1)
            yield from _overwritten(named, destination)
            stays = not removes and is_safe(os.path.abspath(destination))
            is_move = program == "mv" or "--remove-source-files" in words
            yield from named if is_move and not stays else ()
        elif is_fed and program in ("ls", "echo", "pwd", "find"):
            yield from paths(_starts(words) if program == "find" else operands or ["."])
        else:
            yield from paths(_operands(program, words))
    named = [word.strip("\"'") for word in _REDIRECTION.findall(text)]
    named += _LITERAL.findall(text) if _DESTROYING_CALL.search(text) else []
    yield from paths((word for word in named if word.strip("./~")), anywhere=True)


def _expanded(word: str, variables: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """What a word may stand for, by its variables and braces."""
    parts, end = [], 0
    for found in _CHOICE.finditer(word):
        values = found[2].split(",") if found[2] else variables.get(found[1], [found[0]])
        parts += [[word[end : found.start()]], values]
        end = found.end()
    for choice in product(*parts, [word[end:]]):
        yield os.path.expanduser(os.path.expandvars("".join(choice)))


def _starts(words: Sequence[str]) -> Sequence[str]:
    """The folders that `find` searches."""
    given = (word for word in words if word not in ("-H", "-L", "-P"))
    return list(takewhile(lambda word: not word.startswith("-"), given)) or ["."]


def _overwritten(sources: Sequence[str], destination: str) -> list[str]:
    if not os.path.isdir(destination):
        return [destination]
    return [os.path.join(destination, os.path.basename(source)) for source in sources]


def _operands(program: str, words: Sequence[str]) -> Sequence[str]:
    operands = [word for word in words if not word.startswith("-")]
    in_place = program in ("sed", "perl") and any(re.match(IN_PLACE, w) for w in words)
    if program in _REMOVERS or in_place or (program == "tee" and "-a" not in words):
        return operands
    if program == "find" and {"-delete", "mv", *_REMOVERS} & set(words):
        return _starts(words)
    if program == "git" and operands[:1] in (["clean"], ["rm"]):
        return operands[1:] or ["."]
    return [word[3:] for word in words if word.startswith("of=")] if program == "dd" else ()
