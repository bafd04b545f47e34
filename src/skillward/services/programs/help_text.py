"""Reads subcommands out of a program's help or settings. An empty list means no sure one."""

from __future__ import annotations

import os
import re
from pathlib import Path

from skillward.text.patterns import regex

Words = tuple[str, ...]

_NAME = r"[a-z][\w-]*"
_HEADING = regex(r" ?(?=\S)[\w /()-]{0,60}\b(?:sub)?commands\b[\w /()-]{0,60}:?\s*", re.I)
_TOPICS = "HELP TOPICS"  # gh runs these like commands
_ENTRY = regex(rf"( {{1,8}}|\t)({_NAME}(?:(?:, ?|\|){_NAME})*)[*:]?(?:\s|$)")
_ALIASES = regex(r"[\[(]alias(?:es)?: ([\w, -]+)[\])]")
_PARTIAL = regex(r"\b(?:common|most|frequent|popular|main|some|useful|basic)", re.IGNORECASE)
_CHOICES = regex(r"(?<!\S)\{([\w,.-]+)\}\s+\.\.\.")
_POSITIONAL = regex(r"^positional arguments:\n  (\S+).*\n(?: {5,}.*\n)*", re.MULTILINE)
_GIT_SETTING = regex(
    r"^[ \t]*(?:\[(?P<section>[\w.-]+)[^\]\n]*\][ \t]*)?(?:(?P<key>[\w-]+)[ \t]*=(?P<value>.*))?",
    re.MULTILINE,
)


def any_help(text: str, words: Words) -> list[str]:
    """For a program that we know nothing of, which may list only its favourite commands."""
    headings = [line for line in text.splitlines() if _HEADING.fullmatch(line)]
    if all(_PARTIAL.search(heading) for heading in headings):
        return argparse_choices(text, words)
    return argparse_choices(text, words) or sections(text, words)


def sections(text: str, words: Words) -> list[str]:
    """The entries under headings such as `Available Commands:`, as cobra, clap and click print."""
    names: list[str] = []
    inside, indent = False, ""
    for line in text.splitlines():
        if _HEADING.fullmatch(line) or line == _TOPICS:
            inside, indent = True, ""
        elif line and not line[0].isspace():
            inside = False
        elif inside and (entry := _ENTRY.match(line)):
            indent = indent or entry[1]
            if entry[1] == indent:  # anything deeper continues a description
                names += re.findall(_NAME, " ".join([entry[2], *_ALIASES.findall(line)]))
    return names


def argparse_choices(text: str, words: Words) -> list[str]:
    """The braces in the usage line, which unlike the list below them have every alias."""
    usage = text.partition("usage: ")[2].partition("\n\n")[0]
    choices, first = _CHOICES.search(usage), _POSITIONAL.search(text)
    if not choices or (first and not first[1].startswith("{")):  # an operand comes first
        return []
    return choices[1].split(",")


def git(text: str, words: Words) -> list[str]:
    if not words:
        return text.split() if "commit" in text.split() else []
    options = r"(?:\[-[^\]]*\] )*"
    forms = re.findall(rf"git {words[0]} {options}[\[(]?({_NAME}(?: ?\| ?{_NAME})*)", text)
    return re.findall(_NAME, " ".join(forms))


def pip(text: str, words: Words) -> list[str]:
    return re.findall(rf"^ +- ({_NAME}): ", text, re.MULTILINE) if words else sections(text, words)


def npm(text: str, words: Words) -> list[str]:
    """`npm -l` gives every command with its aliases."""
    listing = text.partition("\nAll commands:")[2]
    names = re.findall(rf"^    ({_NAME})", listing, re.MULTILINE)
    aliases = re.findall(r"^ +alias(?:es)?: (.*)", listing, re.MULTILINE)
    return names + re.findall(_NAME, " ".join(aliases)) if "install" in names else []


def git_aliases(binary: str) -> set[str]:
    """The user's. Conditional includes count too: a skill may be used in any repository."""
    config = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    waiting = [os.environ.get("GIT_CONFIG_GLOBAL", ""), "~/.gitconfig", f"{config}/git/config"]
    aliases, seen = set(), set()
    while waiting:
        path = os.path.expanduser(waiting.pop())
        if not os.path.isfile(path) or os.path.realpath(path) in seen:
            continue
        seen.add(os.path.realpath(path))
        try:
            text = Path(path).read_text("utf-8-sig", "replace")
        except OSError:
            continue
        section = ""
        for entry in _GIT_SETTING.finditer(text):
            section, key = (entry["section"] or section).lower(), (entry["key"] or "").lower()
            if section == "alias" and key:
                aliases.add(key)
            elif section in ("include", "includeif") and key == "path":
                target = re.split(r"\s[#;]", entry["value"])[0].strip().strip('"')
                waiting.append(os.path.join(os.path.dirname(path), os.path.expanduser(target)))
    return aliases
