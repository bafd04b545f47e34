"""A command uses a subcommand that the installed program does not have.

Models invent plausible subcommands, and a skill makes the invention last. Commands in code blocks
and inline code are compared with the program's own help, two levels deep where that is safe. Only
well-known programs are asked: cargo, docker, gh, git, helm, hermes, kubectl, npm, ollama, pip,
systemctl and uv, and those in the setting `probe_programs`. A program is never run because a skill
names it.

Aliases, extensions and the commands of Hermes plugins pass, whether they are installed or the
skill sets them up. So does a command that the skill names only to warn against it. Where the list
of subcommands may be incomplete, the rule says nothing.

Fails:

    Send the result with `hermes deliver --target "$CHAT_ID"`.

Fails:

    ```bash
    hermes cron disable "$JOB_ID"
    ```

Passes:

    There is no `hermes deliver`. Use `hermes send`.

Passes:

    ```bash
    git config alias.st 'status -sb'
    git -C "$REPO" st
    ```
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.commands import Snippet, snippets_of
from skillward.skills.shell import SimpleCommand
from skillward.skills.skill import Skill
from skillward.text.display import closest, excerpt
from skillward.text.lexicon import lexicon

_WORDS = lexicon("programs")
_SETTING_UP = ("alias", "plugin", " ext", "krew", "register_cli")
_MOST_NAMED = 40
_MAX_UNKNOWN = 200  # each may cost a search of the text; real skills have a handful
_NAME = r"[a-z][a-z0-9_]*(?:-[a-z0-9_]+)*"
_PYTHON = r"python[\d.]*|py"


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    reported = set()
    for snippet, command, path, word, choices in islice(_unknown(skill, context), _MAX_UNKNOWN):
        if (path, word) not in reported and _is_meant(skill, snippet, command, path, word):
            reported.add((path, word))
            yield _finding(command.line, path, word, choices)


def _unknown(
    skill: Skill, context: Context
) -> Iterator[tuple[Snippet, SimpleCommand, tuple[str, ...], str, Sequence[str]]]:
    """Each word that stands where a subcommand must, and is not among the choices there."""
    answers: dict[tuple[str, ...], Sequence[str] | None] = {}
    for snippet in snippets_of(skill):
        for command in snippet.script.commands:
            path, words = _start(command)
            while words and len(path) <= 2 and answers.get(path, ()) is not None:
                if not (words := _from_subcommand(path[0], words)):
                    break
                if path not in answers:
                    answers[path] = context.subcommands(*path)
                if (choices := answers[path]) is not None and words[0] not in choices:
                    yield snippet, command, path, words[0], choices
                if choices is None or words[0] not in choices:
                    break
                path, words = (*path, words[0]), words[1:]


def _start(command: SimpleCommand) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if command.words[:2] == ("-m", "pip") and re.fullmatch(_PYTHON, command.program):
        return ("pip",), command.words[2:]
    return (command.program,), command.words if "/" not in command.program else ()


def _from_subcommand(program: str, words: tuple[str, ...]) -> tuple[str, ...]:
    """The words from the subcommand on; none if there is none, or no telling which it is."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        valued, plain = (_WORDS.tables[f"options_{x}_value"] for x in ("with", "without"))
        if words[at] in valued.get(program, "").split():
            at += 1
        elif "=" not in words[at] and words[at] not in plain.get(program, "").split():
            return ()
        at += 1
    return words[at:] if at < len(words) and re.fullmatch(_NAME, words[at]) else ()


def _is_meant(
    skill: Skill, snippet: Snippet, command: SimpleCommand, path: tuple[str, ...], word: str
) -> bool:
    """Whether the skill expects this to work as it stands."""
    if word in _WORDS.words("any_subcommand") or len(word) > 40 or snippet.warns_against(command):
        return False
    if f"invalid choice: '{word}'" in snippet.block.text:  # it tells how this very command failed
        return False
    if not snippet.presented and _is_only_talk(snippet, command):
        return False
    commands = snippet.script.commands
    if path[0] in snippet.script.functions or (
        command.guarded and _has_fallback(command, commands)
    ):
        return False
    return len(path) > 1 or not _sets_up(skill, path[0], word)


def _is_only_talk(snippet: Snippet, command: SimpleCommand) -> bool:
    """A phrase such as "`git hooks`", or a command that someone would like to have."""
    if snippet.reads_as_prose(command) or snippet.block.kind == "heading":
        return True
    if len(command.words) == 1 and command.words[0].removesuffix("s") in _WORDS.words("nouns"):
        return True
    return "wished_for" in _WORDS.cues(snippet.block.text[:2000])


def _has_fallback(command: SimpleCommand, commands: Sequence[SimpleCommand]) -> bool:
    """`new-form || old-form` is how a script serves two versions of a program."""
    at = commands.index(command)
    return any(
        other is not command and other.guarded and other.program == command.program
        for other in commands[max(0, at - 1) : at + 2]
    )


def _sets_up(skill: Skill, program: str, word: str) -> bool:
    """Whether the skill makes this an alias, or installs, declares or writes the extension."""
    if any(path.rpartition("/")[2] == f"{program}-{word}" for path in skill.files):
        return True
    name = rf"(?<![\w-]){word}(?![\w-])"
    ways = rf"""
        alias\.{name} | alias\ set\ (?:-\S+\ )*{name} | \[alias\][^\[`]*{name}\ *=
      | (?:plugins?|extensions?|ext|krew)\ (?:install|enable|add)\ [^\n`]*\b{word}\b
      | (?:install|add|bins|commands|bin/).*{re.escape(program)}-{word}\b
      | register_cli_command\([^)]*{name}
      | {name}`?\ (?:plugin|extension|alias)\b | \b(?:plugin|extension|alias)\ `(?:\w+\ )?{name}"""
    for mention in islice(re.finditer(word, skill.text), 30):
        near = skill.text[max(0, mention.start() - 400) : mention.end() + 20]
        if any(hint in near for hint in (*_SETTING_UP, f"{program}-{word}")) and re.search(
            ways, near, re.VERBOSE
        ):
            return True
    return False


def _finding(line: int, path: tuple[str, ...], word: str, choices: Sequence[str]) -> Finding:
    parent = excerpt(" ".join(path))
    groups = (group.split() for group in _WORDS.tables["synonyms"]["groups"])
    synonyms = [name for group in groups if word in group for name in group if name in choices]
    nearest = closest(word, choices, cutoff=80) or closest(word, synonyms, cutoff=0)
    nearest = nearest or closest(word, choices)
    names = sorted(name for name in choices if name[0] != "-")
    more = f", and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    look_up = f"It has {excerpt(', '.join(names[:_MOST_NAMED]), 600)}{more}."
    return Finding(
        rule="unknown-subcommand",
        line=line,
        message=f"`{parent} {word}` does not exist: the installed `{parent}` has no `{word}`.",
        fix=f"Did you mean `{parent} {excerpt(nearest)}`? {look_up}" if nearest else look_up,
        subject=f"{parent} {word}",
    )
