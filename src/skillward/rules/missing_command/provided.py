"""The ways in which a skill can account for a program that it runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from skillward.skills.commands import snippets_of
from skillward.skills.document import Block
from skillward.skills.requirements import requirements_of
from skillward.skills.shell import SimpleCommand
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.sentences import sentences, without_code

WORDS = lexicon("programs")
NEVER_MISSING = ("built_in", "of_one_system", "no_programs", "project_tools")
_VERSION_CHECKS = (("--version",), ("version",), ("-v",), ("-V",), ("--help",))
_PACKAGE_NOISE = r"^(?:python3?|node|go)-|[-_.](?:cli|bin|tools?|utils|client|js|py)$"
_TOKEN = r"[a-z0-9][a-z0-9_+]*(?:-[a-z0-9_+]+)*"
_FUNCTION = r"(?m)^(?:function )?([\w-]+) ?\(\) ?\{"
_INSTALLERS = ("installers", "tool_installers")
_NOTES = ("compatibility", "dependencies", "prerequisites", "requirements", "requires")
_MAX_PASSAGE = 4000
_ENOUGH_USES = 3
_MAX_MENTIONS = 40


class Provided:
    """Everything is worked out on demand: most skills run nothing that is missing."""

    def __init__(self, skill: Skill) -> None:
        self._skill = skill

    def has(self, program: str) -> bool:
        """Whether the skill declares, makes or installs the program, or is about it."""
        return (
            program in self._installed
            or self._is_subject(program)
            or self._is_made(program)
            or program.startswith(self._families)
        )

    def explains(self, program: str) -> bool:
        """Whether the text says that it is needed, or an unnamed install may have brought it."""
        return self._is_said_to_be_needed(program) or program in self._from_unnamed_installs

    def has_argument(self, word: str) -> bool:
        """Whether the skill shows `word` as a subcommand, or it is the name of a skill."""
        text = self._skill.text
        if word == self._skill.name or f"`{word}` skill" in text:
            return True
        if any(word in c.words[:2] and not _packages(c) for c in self._commands):
            return True
        return word in re.findall(r"\.(?:py|sh|js)\"? ([\w-]+)", text)

    @cached_property
    def _commands(self) -> list[SimpleCommand]:
        return [c for snippet in snippets_of(self._skill) for c in snippet.script.commands]

    def _is_made(self, program: str) -> bool:
        """Defined, bundled, built, put on PATH or looked up by the skill."""
        defining = (text for _, text in self._skill.bundled_texts() if program in text)
        return program in self._made or any(program in re.findall(_FUNCTION, t) for t in defining)

    @cached_property
    def _made(self) -> set[str]:
        names = {_stem(path) for path in self._skill.files}
        names = names.union(*(snippet.script.functions for snippet in snippets_of(self._skill)))
        for command in self._commands:
            program, words = command.program, command.words
            if program in WORDS.words("making"):
                names.update(map(_stem, words))
            elif "/" in program or (command.guarded and words[:1] in _VERSION_CHECKS):
                names.add(_stem(program))
            elif "-o" in words[:-1]:
                names.add(_stem(words[words.index("-o") + 1]))
        return names.union(re.findall(r"alias ([\w-]+)", self._skill.text))

    @cached_property
    def _installed(self) -> set[str]:
        needs = requirements_of(self._skill.frontmatter.data)
        packages = [*needs.packages, *needs.python_modules, *needs.programs]
        packages += [installer.package for installer in needs.install]
        packages += [package for command in self._commands for package in _packages(command)]
        return set(needs.programs).union(*map(_programs_in, packages))

    @cached_property
    def _families(self) -> tuple[str, ...]:
        """A package `marker-pdf` may well bring `marker_single`, and `ansible` `ansible-lint`."""
        return tuple(name + joint for name in self._installed if len(name) > 3 for joint in "-_")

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
            previous = previous if command.is_wrapper else command.program
        return names

    def _is_subject(self, program: str) -> bool:
        """Whether the skill is about this tool. Whoever picks such a skill knows that it is needed.

        A name alone proves little, since a model that invents a program names the skill after it.
        """
        text, words = self._headline
        is_mentioned = f"{program} c" in text or f"{program}` c" in text
        if is_mentioned and re.search(rf"\b{re.escape(program)}`? (?:cli|command-line)\b", text):
            return True
        if program not in words:
            return not words.isdisjoint(_products_with(program))
        if program in WORDS.words("well_known"):
            return True
        uses = {command.words for command in self._commands if command.program == program}
        addresses = " ".join(re.findall(r"https://\S+", self._skill.text)).lower()
        return len(uses) >= _ENOUGH_USES or program in re.findall(_TOKEN, addresses)

    @cached_property
    def _headline(self) -> tuple[str, set[str]]:
        """The skill's name, description and title, and the words of those."""
        first = self._skill.document.blocks[:1]
        titles = [block.text for block in first if block.kind == "heading"]
        text = " ".join([self._skill.name, self._skill.description, *titles]).lower()[:2000]
        words = set(re.findall(_TOKEN, text))
        return text, words.union(*(word.split("-") for word in words if "-" in word))

    def _is_said_to_be_needed(self, program: str) -> bool:
        """Whether it is named where the text says what has to be there, or what may not be."""
        names = {program, *_products_with(program)}
        if not names.isdisjoint(self._needed_by_frontmatter):
            return True
        return any(
            not names.isdisjoint(re.findall(_TOKEN, passage))
            for block in self._skill.document.blocks_with(names)[:_MAX_MENTIONS]
            for passage in _needs_in(block, names)
        )

    @cached_property
    def _needed_by_frontmatter(self) -> set[str]:
        passages = [str(self._skill.frontmatter.data.get(key, "")) for key in _NOTES]
        passages += filter(_says_needed, sentences(self._skill.description[:_MAX_PASSAGE]))
        return set(re.findall(_TOKEN, " ".join(passages).lower()))


def _needs_in(block: Block, names: set[str]) -> Iterator[str]:
    text = block.text[:_MAX_PASSAGE].lower()
    leads = [block.section.title, block.parent.text[:60] if block.parent else ""]
    if block.is_prose and any(map(_says_needed, filter(None, leads))):
        yield text
        return
    for part in sentences(text) if block.is_prose else re.findall("#.*", text):
        if any(name in part for name in names):
            # "Run `x --y` to install the hooks" says what x does, not where it comes from.
            part = re.sub(r"\b(?:run|execute) `[^`]*`(?! (?:if|when))", "", part)
            if _says_needed(part):
                yield part


def _says_needed(text: str) -> bool:
    return "needs" in WORDS.cues(without_code(text))


def _programs_of(package: str) -> list[str]:
    return str(WORDS.tables["programs_of"].get(package, "")).split()


@lru_cache(maxsize=1024)
def _products_with(program: str) -> list[str]:
    return [product for product in WORDS.tables["programs_of"] if program in _programs_of(product)]


def _is_one_of(program: str, *lists: str) -> bool:
    return any(program in WORDS.words(name) for name in lists)


def _packages(command: SimpleCommand) -> list[str]:
    """What an installing command names. For a download, that is its address."""
    if command.program in ("curl", "wget", "git"):
        return [word for word in command.words if "://" in word and _is_download(command)]
    verbs = WORDS.words("install_verbs")
    if verbs.isdisjoint(command.words[:4]) or not _is_one_of(command.program, *_INSTALLERS):
        return []
    verb = next(at for at, word in enumerate(command.words) if word in verbs)
    return [word for word in command.words[verb + 1 :] if not word.startswith("-")]


def _is_download(command: SimpleCommand) -> bool:
    return bool(re.search(r"\bclone |install|releases/|\.sh\b|//(?:get|sh)\.", str(command)))


def _programs_in(package: str) -> set[str]:
    """The programs that `@scope/some-tool-cli@2` or `host/owner/tool/cmd/x` may bring."""
    names = set()
    for name in re.findall(_TOKEN, package.lower()[:300]):
        name = name.replace("_", "-")
        bare = re.sub(_PACKAGE_NOISE, "", name)
        names |= {name, bare, f"{bare}-cli", f"{bare}ctl", f"{bare}-server", *name.split("-")}
        names |= {name.replace("-", "_"), name.replace("-", "")}
        for key in (name, bare, name.partition("-")[0]):
            names.update(_programs_of(key))
    return names


def _installs_unnamed(command: SimpleCommand, previous: str, used: set[str]) -> bool:
    program, words = command.program, command.words
    if command.is_one_of("shells") and previous in ("curl", "wget"):
        return all(word.startswith("-") for word in words[:1])
    # A sourced file has functions, or is an environment with its own PATH.
    if program in ("source", ".") or (program, *words[:1]) in (
        ("make", "install"),
        ("npm", "link"),
    ):
        return True
    if program == "export":
        return any(word.startswith("PATH=") for word in words)
    if not _is_one_of(program, *_INSTALLERS):
        return False
    packages, is_global = _packages(command), not {"-g", "--global", "tool"}.isdisjoint(words)
    is_tool = is_global or _is_one_of(program, "tool_installers")
    is_local = any(package.startswith(".") or package.endswith(".txt") for package in packages)
    unused = any(used.isdisjoint(_programs_in(package)) for package in packages)
    return is_local or (is_tool and unused)


def _is_stranger(program: str) -> bool:
    known = (*NEVER_MISSING, *_INSTALLERS, "everyday", "well_known")
    return bool(re.fullmatch(_TOKEN, program)) and not _is_one_of(program, *known)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
