"""The ways in which a skill can account for a program that it runs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from skillward.rules.missing_command.vocabulary import (
    EVERYDAY,
    NEVER_MISSING,
    PROGRAMS_OF,
    PROJECT_TOOLS,
    WELL_KNOWN,
)
from skillward.skills.commands import snippets_of
from skillward.skills.document import Block
from skillward.skills.requirements import requirements_of
from skillward.skills.shell import SimpleCommand
from skillward.skills.skill import Skill

_INSTALL_VERBS = frozenset({"install", "add", "i", "get", "-S", "-Sy", "-Syu", "-iA", "use", "-p"})
# What these install is nearly always a program, and not a library.
_TOOL_INSTALLERS = frozenset(
    {"apk", "apt", "apt-get", "asdf", "brew", "cargo", "choco", "dnf", "gem", "go", "mise", "nix"}
    | {"nix-env", "nix-shell", "pacman", "paru", "pipx", "scoop", "snap", "winget", "yay", "yum"}
)
_INSTALLERS = _TOOL_INSTALLERS | {"bun", "composer", "conda", "dotnet", "mamba", "npm", "pip"}
_INSTALLERS |= {"micromamba", "pip3", "pnpm", "poetry", "python", "python3", "uv", "yarn", "zypper"}
_LOOK_UPS = frozenset({"command", "which", "type", "hash", "whereis", "where"})
_VERSION_CHECKS = (("--version",), ("version",), ("-v",), ("-V",), ("--help",))
_COPIERS = frozenset({"chmod", "cp", "install", "ln", "mv"})
_PACKAGE_NOISE = re.compile(r"^(?:python3?|node|go)-|[-_.](?:cli|bin|tools?|utils|client|js|py)$")

_TOKEN = re.compile(r"[a-z0-9][a-z0-9_+]*(?:-[a-z0-9_+]+)*")
_NEEDS = re.compile(
    r"""\b(?: (?:pre-?)?requi(?:re[sd]?|sites?|rements?) | depend(?:s|enc(?:y|ies))
            | assum(?:es?|ing) | (?:un|pre-?|re)?install(?:s|ed|ing|ation|er)?
            | on\ (?:the\ |your\ )?\W?path | (?:shell|bash|zsh)\ (?:function|alias)
            | (?:if|when|where)\ (?:\S+\ ){0,4}(?:available|present|missing|absent)
            | if\ you\ have | (?:ships|comes|bundled)\ with | provided\ by | needs?(?!\ to) )\b
        | 安装 | 依赖 | 前置 | 前提 | 环境要求""",
    re.VERBOSE,
)
_NEEDS_HEADING = re.compile(r"requi|depend|install|安装|依赖|前置|前提|环境要求", re.IGNORECASE)
_NOTES = ("compatibility", "dependencies", "prerequisites", "requirements", "requires")
_MAX_PASSAGE = 4000
_DEFINITION = re.compile(r"alias ([\w-]+)")
_ENOUGH_USES = 3
_MAX_MENTIONS = 40


class Provided:
    """Everything is worked out on demand: most skills run nothing that is missing."""

    def __init__(self, skill: Skill) -> None:
        self._skill = skill

    def plainly(self, program: str) -> bool:
        return program in self._declared or program in PROJECT_TOOLS

    def somehow(self, program: str) -> bool:
        return (
            program in self._made
            or program in self._installed
            or self._is_subject(program)
            or self._is_said_to_be_needed(program)
            or any(program.startswith(stem) for stem in self._families)
            or program in self._from_unnamed_installs
        )

    def as_argument(self, word: str) -> bool:
        """Whether the skill shows `word` as a subcommand, or it is the name of a skill."""
        return word == self._skill.name or word in self._arguments

    @cached_property
    def _arguments(self) -> set[str]:
        text = self._skill.text
        words = {w for c in self._commands if not _packages(c) for w in c.words[:2]}
        words.update(re.findall(r"\.(?:py|sh|js)\"? ([\w-]+)", text))
        return words.union(re.findall(r"`([\w-]+)` skill", text))

    @cached_property
    def _declared(self) -> frozenset[str]:
        return requirements_of(self._skill.frontmatter.data).programs

    @cached_property
    def _commands(self) -> list[SimpleCommand]:
        return [c for snippet in snippets_of(self._skill) for c in snippet.script.commands]

    @cached_property
    def _made(self) -> set[str]:
        """Defined, bundled, built, put on PATH or looked up by the skill."""
        names = {_stem(path) for path in self._skill.files}
        for snippet in snippets_of(self._skill):
            names |= snippet.script.functions
        for _, text in self._skill.bundled_texts():
            names.update(re.findall(r"\n(?:function )?([\w-]+) ?\(\) ?\{", f"\n{text}"))
        for command in self._commands:
            program, words = command.program, command.words
            if program in _LOOK_UPS or program in _COPIERS:
                names.update(map(_stem, words))
            elif program == "alias":
                names.update(word.partition("=")[0] for word in words)
            elif "/" in program or (command.guarded and words[:1] in _VERSION_CHECKS):
                names.add(_stem(program))
            elif "-o" in words[:-1]:
                names.add(_stem(words[words.index("-o") + 1]))
        aliases = (
            _DEFINITION.findall(b.text) for b in self._skill.document.blocks_with(["alias "])
        )
        return names.union(*aliases)

    @cached_property
    def _installed(self) -> set[str]:
        needs = requirements_of(self._skill.frontmatter.data)
        packages = [*needs.packages, *needs.python_modules, *needs.programs]
        packages += [installer.package for installer in needs.install]
        packages += [package for command in self._commands for package in _packages(command)]
        return {name for package in packages for name in _programs_in(package)}

    @cached_property
    def _families(self) -> set[str]:
        """A package `marker-pdf` may well bring `marker_single`, and `ansible` `ansible-lint`."""
        return {name + joint for name in self._installed if len(name) > 3 for joint in "-_"}

    @cached_property
    def _from_unnamed_installs(self) -> set[str]:
        """A tool is installed to be run: if never under its own name, then as the next stranger."""
        used = {command.program for command in self._commands}
        names: set[str] = set()
        open_installs = 0
        previous = ""
        for command in self._commands:
            if _installs_unnamed(command, previous, used):
                open_installs += 1
            elif open_installs and command.program not in names and _is_stranger(command.program):
                names.add(command.program)
                open_installs -= 1
            previous = command.program if command.program != "sudo" else previous
        return names

    def _is_subject(self, program: str) -> bool:
        """Whether the skill is about this tool. Whoever picks such a skill knows that it is needed.

        A name alone proves little, since a model that invents a program names the skill after it.
        """
        named = program in self._headline
        if named and (program in WELL_KNOWN or program not in self._headline_words):
            return True
        if re.search(rf"\b{re.escape(program)}`? (?:cli|command-line)\b", self._summary):
            return True
        return named and (self._uses[program] >= _ENOUGH_USES or program in self._linked)

    @cached_property
    def _summary(self) -> str:
        first = self._skill.document.blocks[:1]
        titles = [block.text for block in first if block.kind == "heading"]
        return " ".join([self._skill.name, self._skill.description, *titles]).lower()[:2000]

    @cached_property
    def _headline_words(self) -> set[str]:
        words = set(_TOKEN.findall(self._summary))
        return words | {part for word in words for part in word.split("-")}

    @cached_property
    def _headline(self) -> set[str]:
        words = self._headline_words
        return words.union(*(PROGRAMS_OF.get(word, ()) for word in words))

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(program for program, _ in {(c.program, c.words) for c in self._commands})

    @cached_property
    def _linked(self) -> set[str]:
        addresses = " ".join(re.findall(r"https://\S+", self._skill.text))
        return set(_TOKEN.findall(addresses.lower()))

    def _is_said_to_be_needed(self, program: str) -> bool:
        """Whether it is named where the text says what has to be there, or what may not be."""
        names = {program, *(key for key, programs in PROGRAMS_OF.items() if program in programs)}
        if not names.isdisjoint(self._needed_by_frontmatter):
            return True
        return any(
            not names.isdisjoint(_TOKEN.findall(passage))
            for block in self._skill.document.blocks_with(names)[:_MAX_MENTIONS]
            for passage in _needs_in(block, names)
        )

    @cached_property
    def _needed_by_frontmatter(self) -> set[str]:
        passages = [str(self._skill.frontmatter.data.get(key, "")) for key in _NOTES]
        passages += filter(_NEEDS.search, self._skill.description.lower().split(". "))
        return set(_TOKEN.findall(" ".join(passages).lower()))


def _needs_in(block: Block, names: set[str]) -> Iterator[str]:
    text = block.text[:_MAX_PASSAGE].lower()
    leads = [block.section.title, block.parent.text[:60] if block.parent else ""]
    if block.is_prose and any(map(_NEEDS_HEADING.search, leads)):
        yield text
        return
    for part in re.split(r"[.!?] |。", text) if block.is_prose else re.findall("#.*", text):
        if any(name in part for name in names):
            # "Run `x --y` to install the hooks" says what x does, not where it comes from.
            part = re.sub(r"\b(?:run|execute) `[^`]*`(?! (?:if|when))", "", part)
            if _NEEDS.search(re.sub("`[^`]*`", "x", part)):
                yield part


def _packages(command: SimpleCommand) -> list[str]:
    """What an installing command names. For a download, that is its address."""
    if command.program in ("curl", "wget", "git"):
        return [word for word in command.words if "://" in word and _is_download(command)]
    if command.program not in _INSTALLERS or _INSTALL_VERBS.isdisjoint(command.words[:4]):
        return []
    verb = next(at for at, word in enumerate(command.words) if word in _INSTALL_VERBS)
    return [word for word in command.words[verb + 1 :] if not word.startswith("-")]


def _is_download(command: SimpleCommand) -> bool:
    return bool(re.search(r"\bclone |install|releases/|\.sh\b|//(?:get|sh)\.", str(command)))


def _programs_in(package: str) -> set[str]:
    """The programs that `@scope/some-tool-cli@2` or `host/owner/tool/cmd/x` may bring."""
    names = set()
    for name in _TOKEN.findall(package.lower()[:300]):
        name = name.replace("_", "-")
        bare = _PACKAGE_NOISE.sub("", name)
        names |= {name, bare, f"{bare}-cli", f"{bare}ctl", f"{bare}-server", *name.split("-")}
        names |= {name.replace("-", "_"), name.replace("-", "")}
        for key in (name, bare, name.partition("-")[0]):
            names |= PROGRAMS_OF.get(key, frozenset())
    return names


def _installs_unnamed(command: SimpleCommand, previous: str, used: set[str]) -> bool:
    program, words = command.program, command.words
    if program in ("sh", "bash") and previous in ("curl", "wget"):
        return all(word.startswith("-") for word in words[:1])
    if program in ("make", "npm") and words[:1] == (
        ("install",) if program == "make" else ("link",)
    ):
        return True
    if program in ("source", "."):  # a file of functions, or an environment with its own PATH
        return True
    if program == "export":
        return any(word.startswith("PATH=") for word in words)
    packages = _packages(command) if program in _INSTALLERS else []
    is_tool = program in _TOOL_INSTALLERS or not {"-g", "--global", "tool"}.isdisjoint(words)
    is_local = any(package.startswith(".") or package.endswith(".txt") for package in packages)
    unused = any(used.isdisjoint(_programs_in(package)) for package in packages)
    return is_local or (is_tool and unused)


def _is_stranger(program: str) -> bool:
    known = (NEVER_MISSING, EVERYDAY, WELL_KNOWN, _INSTALLERS, PROJECT_TOOLS)
    return bool(_TOKEN.fullmatch(program)) and not any(program in names for names in known)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
