"""Decides from the words around a path whether the skill should have that file."""

from __future__ import annotations

import re
from enum import Enum
from functools import cached_property

from skillward.rules.missing_file import vocabulary as words
from skillward.rules.missing_file.mentions import GUIDES, USUAL_FOLDERS, Mention
from skillward.skills.document import Block
from skillward.skills.skill import Skill

_SHELLS = frozenset({"", "bash", "sh", "shell", "zsh", "console", "powershell", "pwsh"})
_QUOTED_TEXT = frozenset({"markdown", "md", "mdx", "diff", "html"})
_PROGRAMS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1")
_PROJECT_FILES = re.compile(
    r"(?:readme|contributing|changelog|agents|claude|context|soul|memory|user|skill|security)\.md"
    r"|package\.json|requirements\.txt|pyproject\.toml|(?:src|lib|app|tests?|docs?)/.*"
)
_OTHER_PATH = re.compile(r"[a-z0-9_.$~{}-]{0,80}/[a-z0-9_./{}<>-]{1,200}")
_RUN_SCRIPT = re.compile(r"\n(?:python3? |bash |node |uv run |\./)(scripts/[\w./-]+)")
_BEFORE, _AFTER = 160, 100  # characters of a sentence that bear on a path
_MUCH_REPOSITORY_WORK = 12


class Claim(Enum):
    CERTAIN = "the text presents the file as the skill's own"
    LIKELY = "it probably does"
    NONE = "this mention says nothing"
    DISOWNED = "the file is made later, optional, gone or someone else's, wherever it is named"


class Judge:
    def __init__(self, skill: Skill) -> None:
        self._skill = skill
        self._lead_ins: dict[Block, str] = {}
        self._introduced: dict[str, Claim | None] = {}

    def claim(self, mention: Mention) -> Claim:
        block = mention.block
        if block.language in _QUOTED_TEXT or block.text.startswith("<!--"):
            return Claim.NONE
        if mention.form == "name" and not self._may_be_own(mention):
            return Claim.NONE
        before, after = _around(mention)
        sentence = f"{before}§{after}"
        consulted, made = _last(words.CONSULT, before), _last(words.MAKE, before)
        if block.kind == "code" and not before.lstrip().startswith(("#", "//")):
            made = -1  # `export` and `add` are commands here
        if made > consulted and words.MADE_THING.search(before[made:]):
            return Claim.DISOWNED
        if words.MADE_AFTER.search(sentence):
            return Claim.DISOWNED
        if words.WRITTEN_BY_COMMAND.search(before[-80:]) and not block.quoted:
            return Claim.DISOWNED
        if words.OPTIONAL.search(sentence) or words.GONE.search(sentence):
            return Claim.DISOWNED
        owned = mention.form == "anchored" or _says_own(before, after)
        if not owned and self._is_foreign(mention, before, after, consulted):
            return Claim.DISOWNED
        if _last(words.HYPOTHETICAL, before) > (consulted if owned or _is_pointer(before) else -1):
            return Claim.NONE
        leads = not any(map(str.isalnum, before)) or block.kind == "row"
        if leads or block.kind == "code" or consulted < 0:
            introduced = self._introduction(block)
            if introduced is Claim.CERTAIN:
                owned = True
            elif introduced and not owned and mention.form != "link":
                return introduced
        if block.kind == "code" and mention.form != "anchored":
            return self._in_code(mention, before, owned=owned)
        return self._by_form(mention, before, owned=owned, leads=leads, consulted=consulted >= 0)

    def _by_form(
        self, mention: Mention, before: str, *, owned: bool, leads: bool, consulted: bool
    ) -> Claim:
        path, section = mention.path, mention.block.section.title.lower()
        folder = path.partition("/")[0] if "/" in path else ""
        usual = folder in USUAL_FOLDERS or (folder != "" and self._skill.has(folder))
        if folder == "..":
            return Claim.LIKELY  # a neighbour, which may just not be installed
        if mention.form == "anchored":  # anything else may be state that a script keeps there
            return Claim.CERTAIN if usual or path.endswith((".md", *_PROGRAMS)) else Claim.NONE
        if not owned and words.ILLUSTRATION.search(section):
            return Claim.NONE
        if mention.form == "link":
            project = not (owned or usual) and _PROJECT_FILES.fullmatch(path.lower())
            return Claim.LIKELY if project else Claim.CERTAIN
        listed = leads and bool(words.LISTING.search(section))
        if mention.form == "name":
            if owned:
                # An application has bundled files too.
                sentence = mention.block.sentence_at(mention.start).text[:500]
                said = sentence + self._lead_in(mention.block)
                sure = "skill" in said.lower() or "技能" in said or path.endswith((".py", ".sh"))
                return Claim.CERTAIN if usual or (sure and not folder) else Claim.LIKELY
            if not folder:
                return Claim.LIKELY if self._is_further_reading(path, before) else Claim.NONE
            return Claim.LIKELY if usual and (listed or consulted) else Claim.NONE
        if owned or listed:
            return Claim.CERTAIN
        if folder.startswith("reference"):
            return Claim.CERTAIN if consulted or leads else Claim.LIKELY
        if words.HELPER.search(before) or (
            leads
            and "." in path
            and (
                words.FILES_HEADING.search(section)
                or words.HELPER.search(self._lead_in(mention.block))
            )
        ):
            return Claim.LIKELY
        if "." not in path or not (consulted or (leads and self._skill.has(folder))):
            return Claim.NONE
        # Projects have scripts, templates and assets too, but seldom point at them for reading.
        pointed_at = folder != "scripts" and _is_pointer(before)
        return Claim.LIKELY if pointed_at or not self._works_elsewhere else Claim.NONE

    def _in_code(self, mention: Mention, before: str, *, owned: bool) -> Claim:
        folder = mention.path.partition("/")[0]
        if before.lstrip().startswith(("#", "//")):
            return Claim.LIKELY if _is_pointer(before) else Claim.NONE
        if mention.block.language not in _SHELLS:
            return Claim.NONE
        runs = folder == "scripts" and mention.path.endswith(_PROGRAMS)
        if owned and (runs or folder in ("references", "templates")):
            return Claim.CERTAIN
        command = mention.block.language or _last(words.CONSULT, before) >= 0
        if command and (runs or folder in ("references", "templates")):
            elsewhere = self._works_elsewhere and not self._runs_own_scripts
            return Claim.NONE if elsewhere else Claim.LIKELY
        return Claim.NONE

    def _may_be_own(self, mention: Mention) -> bool:
        """Most file names in backticks are the project's, so only a few get a closer look."""
        folder, slash, _ = mention.path.partition("/")
        if folder == "..":
            return mention.path.endswith("/SKILL.md") or "/references/" in mention.path
        if slash and self._skill.has(folder):
            return True
        if _PROJECT_FILES.fullmatch(mention.path.lower()):
            return False
        if mention.start <= 3 and self._introduction(mention.block) is Claim.CERTAIN:
            return True
        before, after = _around(mention)
        named = words.NAMED_AS_OWN.search(f"{before}§{after}")
        return bool(named) or (not slash and self._is_further_reading(mention.path, before))

    def _is_further_reading(self, name: str, before: str) -> bool:
        """ "See FORMS.md", in a skill that has no project for it to be in."""
        is_guide = name.endswith(".md") and name[:-3].lower().endswith(GUIDES)
        return is_guide and _is_pointer(before) and not self._works_elsewhere

    def _is_foreign(self, mention: Mention, before: str, after: str, consulted: int) -> bool:
        if mention.form == "link":  # it is resolved from this file, whatever the sentence says
            return consulted < 0 and bool(words.TEXT_TO_WRITE.search(before))
        if mention.path.startswith("reference") and consulted >= 0:
            before = before[consulted:]  # "To review the user's project, read `references/…`"
        # What follows bears on the path only at once: "`x` in the repo", but not
        # "`x` to list the files in the repo".
        rest = after.partition("`")[2] if before.count("`") % 2 else after
        attached = re.match(r"[ (]*(?:\w+ )??(?:in|of|from|at|inside|under|on)\b[^,;]*", rest)
        tail = attached[0] if attached else ""
        for match in words.OTHER_SKILL.finditer(f"{before}§{tail}"):
            if (match[match.lastgroup] if match.lastgroup else None) != self._skill.name.lower():
                return True
        return bool(words.FOREIGN.search(f"{before}§{tail}"))

    def _introduction(self, block: Block) -> Claim | None:
        """What the words that introduce a list, a table or a code block say of the files in it."""
        text = self._lead_in(block)
        if text not in self._introduced:
            own = words.OWN.search(text)
            claim = Claim.CERTAIN if own else None
            if block.kind != "code" and _last(words.MAKE, text) > _last(words.CONSULT, text):
                claim = Claim.DISOWNED
            elif not own and _last(words.HYPOTHETICAL, text) >= 0:
                claim = Claim.NONE
            elif not own and words.FOREIGN.search(text):
                claim = Claim.DISOWNED
            self._introduced[text] = claim
        return self._introduced[text]

    def _lead_in(self, block: Block) -> str:
        if block.kind in ("paragraph", "heading"):
            return ""
        blocks, passed = self._skill.document.blocks, []
        above: Block | None = block.parent if block.kind == "item" else None
        while above is None and block not in self._lead_ins and block.index:
            passed.append(block)
            previous = blocks[block.index - 1]
            if previous.kind == block.kind != "code":
                block = previous
            else:
                above = previous
        text = self._lead_ins.get(block, "")
        if above and above.kind in ("paragraph", "item"):
            text = above.sentences[-1].text[-_BEFORE:].lower()
            text = _OTHER_PATH.sub("…", text) if text.endswith((":", "：")) else ""
        self._lead_ins.update(dict.fromkeys(passed, text))
        return text

    @cached_property
    def _runs_own_scripts(self) -> bool:
        return any(map(self._skill.has, _RUN_SCRIPT.findall(self._skill.text)))

    @cached_property
    def _works_elsewhere(self) -> bool:
        """Whether a relative path in a command may well start from some project's folder."""
        text = self._skill.text.lower()
        if words.CHANGES_FOLDER.search(text) or any(phrase in text for phrase in words.ELSEWHERE):
            return True
        mentions = sum(map(text.count, words.REPOSITORY_WORK)) - text.count("report")
        return mentions >= _MUCH_REPOSITORY_WORK


def _around(mention: Mention) -> tuple[str, str]:
    """The sentence before and after the path, in lower case, without the other paths in it."""
    text, sentence = mention.block.text, mention.block.sentence_at(mention.start)
    before = text[max(sentence.start, mention.start - _BEFORE) : mention.start]
    after = text[mention.end : min(sentence.end, mention.end + _AFTER)]
    if mention.block.kind == "row":
        before, after = before.rpartition("|")[2], after.partition("|")[0]
    return _plain(before), _plain(after)


def _plain(text: str) -> str:
    text = re.sub(r"\n\s*", " ", text.lower().replace("**", ""))
    return _OTHER_PATH.sub("…", text) if "/" in text else text


def _last(pattern: re.Pattern[str], text: str) -> int:
    return max((match.start() for match in pattern.finditer(text)), default=-1)


def _is_pointer(before: str) -> bool:
    return bool(re.search(r"(?:\b(?:see|read|consult|refer to)|见|参考|阅读)[ :`]*$", before))


def _says_own(before: str, after: str) -> bool:
    """Whether the words nearest to the path call it the skill's own."""
    own, foreign = _last(words.OWN, before), _last(words.FOREIGN, before)
    if own > foreign:
        return True
    match = words.OWN.search(after, 0, 60)
    return match is not None and after.count("`", 0, match.start()) < 2 and foreign < 0
