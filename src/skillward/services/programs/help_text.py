"""Reads the subcommands out of a program's help. An empty list means that there is no sure one."""

from __future__ import annotations

import re

Words = tuple[str, ...]

_NAME = r"[a-z][\w-]*"
_HEADING = re.compile(r" ?(?=\S)[\w /()-]{0,60}\b(?:sub)?commands\b[\w /()-]{0,60}:?\s*", re.I)
_TOPICS = "HELP TOPICS"  # gh runs these like commands
_ENTRY = re.compile(rf"( {{1,8}}|\t)({_NAME}(?:(?:, ?|\|){_NAME})*)[*:]?(?:\s|$)")
_ALIASES = re.compile(r"[\[(]alias(?:es)?: ([\w, -]+)[\])]")
_PARTIAL = re.compile(r"\b(?:common|most|frequent|popular|main|some|useful|basic)", re.IGNORECASE)
_CHOICES = re.compile(r"(?<!\S)\{([\w,.-]+)\}\s+\.\.\.")
_POSITIONAL = re.compile(r"^positional arguments:\n  (\S+).*\n(?: {5,}.*\n)*", re.MULTILINE)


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
