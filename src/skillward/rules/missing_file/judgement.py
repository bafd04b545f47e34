"""Decides from the words around a path whether the skill should have that file."""

from __future__ import annotations

import re
from enum import Enum
from functools import cached_property, lru_cache

from skillward.rules.missing_file.mentions import WORDS, Mention
from skillward.rules.places import is_lesson
from skillward.skills.skill import Skill
from skillward.text.cues import Cues
from skillward.text.sentences import lowered

_QUOTED_TEXT = frozenset({"markdown", "md", "mdx", "diff", "html"})
_PROGRAMS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1")
_PROJECT_FILES = (
    r"(?i)(?:readme|contributing|changelog|agents|claude|context|soul|memory|user|skill|security)\.md"
    r"|package\.json|requirements\.txt|pyproject\.toml|(?:src|lib|app|tests?|docs?)/.*"
)
_OTHER_PATH = r"[\w.$~{}-]{0,80}+/[\w./{}<>-]{1,200}"
_WRITTEN_BY_COMMAND = r"""(?x) (?: [ \d]>>? | [ ]-[oO] | --(?:out|save|dest|write)[\w-]*=?
    | \b(?:touch|tee|mkdir)(?:[ ]-\w)? | \b(?:cp|mv|install)[ ](?:-\w+[ ])*\S+ )
    [ ]?["']?(?:\$\{?\w{0,12})?$"""
# The group that matches names the skill that the file belongs to.
_SKILL_OF = r"""(?x) (?:`([\w:-]+)` | \b(\w+(?:-\w+)+)) [ ]? (?:skill\b|技能)
    | \b(?:of|in|from)[ ]the[ ](?!same|current)(\w+)[ ]skill\b | (?!this|the)\b(\w+)[ ]skill[ ]`?§
    | (?:`(\w+(?:-\w+)+)` (?:[ ]?[/→]|'s|[ ]的)? | skill_view\((?:name=)?["']([\w-]+)[^)]*) [ ]?`?§
    | §[ ]\(?in[ ]`?(\w+(?:-\w+)+)`?(?:[:,.)]|$)"""
_BEFORE, _AFTER = 160, 100  # characters of a sentence that bear on a path
_MUCH_REPOSITORY_WORK = 12


class Ownership(Enum):
    CERTAIN = "the text presents the file as the skill's own"
    LIKELY = "it probably does"
    NONE = "this mention says nothing"
    DISOWNED = "the file is made later, optional, gone or someone else's, wherever it is named"


def ownership(mention: Mention) -> Ownership:
    block, path = mention.block, mention.path
    if block.language in _QUOTED_TEXT or block.is_specimen or block.text.startswith("<!--"):
        return Ownership.NONE
    folder = path.partition("/")[0] if "/" in path else ""
    is_usual = folder in WORDS.words("usual_folders") or folder in mention.skill.files
    # Most file names in backticks are the project's, so only a few get a closer look.
    if mention.form == "name" and not is_usual:
        is_neighbour = path.endswith("/SKILL.md") or "/references/" in path
        if not is_neighbour if folder == ".." else re.fullmatch(_PROJECT_FILES, path):
            return Ownership.NONE
    return _Reading(mention, folder, is_usual).ownership()


class _Reading:
    """A mention in its sentence, which has `§` for the path."""

    def __init__(self, mention: Mention, folder: str, is_usual: bool) -> None:
        self.mention, self.skill, self.block = mention, mention.skill, mention.block
        self.folder, self.is_usual = folder, is_usual
        """The path's first folder, and whether skills usually have that one, or this one does."""
        before, after = mention.before[-_BEFORE:], mention.after[:_AFTER]
        before = before.removesuffix("~/")  # the start of a path through the home folder
        if self.block.kind == "row":
            before, after = before.rpartition("|")[2], after.partition("|")[0]
        self.before, self.after = _plain(before), _plain(after)
        self.leads = not any(map(str.isalnum, self.before)) or self.block.kind == "row"

    @cached_property
    def cues(self) -> Cues:
        return WORDS.cues(f"{self.before}§{self.after}")

    def last(self, name: str) -> int:
        """Where the last such cue before the path starts, or -1."""
        return self.cues.last(name, len(self.before))

    def ownership(self) -> Ownership:
        mention = self.mention
        if mention.form == "name" and not self._may_be_own():
            return Ownership.NONE
        consulted = self.last("consult")
        is_command = mention.in_code and not mention.in_comment  # `export` and `add` are commands
        is_made = self.last("make") > consulted and "made_thing" in self.cues and not is_command
        is_written = re.search(_WRITTEN_BY_COMMAND, self.before[-80:]) and not self.block.quoted
        owned = mention.form == "anchored" or self._says_own()
        if is_made or is_written or "disowned" in self.cues or (not owned and self._is_foreign()):
            return Ownership.DISOWNED
        if self.last("hypothetical") > (consulted if owned or "pointer" in self.cues else -1):
            return Ownership.NONE
        if self.leads or mention.in_code or consulted < 0:
            introduced = self._introduction()
            owned |= introduced is Ownership.CERTAIN
            if introduced and not owned and mention.form != "link":
                return introduced
        if mention.in_code and mention.form != "anchored":
            return self._in_code(owned)
        return self._by_form(owned, consulted >= 0)

    def _by_form(self, owned: bool, consulted: bool) -> Ownership:
        mention, folder, path = self.mention, self.folder, self.mention.path
        title = WORDS.cues(self.block.section.title[:_BEFORE])
        listed = self.leads and "listing" in title
        if folder == "..":
            return Ownership.LIKELY  # a neighbour, which may just not be installed
        if mention.form == "anchored":  # anything else may be state that a script keeps there
            is_code = self.is_usual or path.endswith((".md", *_PROGRAMS))
            return Ownership.CERTAIN if is_code else Ownership.NONE
        if not owned and "illustration" in title:
            return Ownership.NONE
        if mention.form == "link":  # a long skill also links to pages of its owner's
            is_beside = not folder and (is_lesson(self.skill) or mention.written.startswith("./"))
            is_own = (
                owned or self.is_usual or (is_beside and not re.fullmatch(_PROJECT_FILES, path))
            )
            return Ownership.CERTAIN if is_own else Ownership.LIKELY
        if mention.form == "name":
            said = mention.sentence.lower() + mention.lead_in  # an application bundles files too
            sure = not folder and (
                "skill" in said or "技能" in said or path.endswith((".py", ".sh"))
            )
            if owned:
                return Ownership.CERTAIN if self.is_usual or sure else Ownership.LIKELY
            is_likely = self.is_usual and (listed or consulted) if folder else self._is_a_guide()
        elif owned or listed or (folder.startswith("reference") and (consulted or self.leads)):
            return Ownership.CERTAIN
        else:
            is_likely = folder.startswith("reference") or self._is_used(title, consulted)
        return Ownership.LIKELY if is_likely else Ownership.NONE

    def _is_used(self, title: Cues, consulted: bool) -> bool:
        """Projects have scripts, templates and assets too, but seldom point at them for reading."""
        is_file = "." in self.mention.path
        is_listed = "files" in title or "helper" in WORDS.cues(self.mention.lead_in)
        if self.last("helper") >= 0 or (self.leads and is_file and is_listed):
            return True
        pointed_at = self.folder != "scripts" and "pointer" in self.cues
        is_used = is_file and (consulted or (self.leads and self.skill.has(self.folder)))
        return is_used and (pointed_at or not _works_elsewhere(self.skill))

    def _in_code(self, owned: bool) -> Ownership:
        block, skill = self.block, self.skill
        if self.before.lstrip().startswith(("#", "//")):
            return Ownership.LIKELY if "pointer" in self.cues else Ownership.NONE
        is_command = block.is_shell or block.language in ("powershell", "pwsh")
        is_command |= not block.language and (owned or self.last("consult") >= 0)
        runs = self.folder == "scripts" and self.mention.path.endswith(_PROGRAMS)
        if (
            block.quoted
            or not is_command
            or not (runs or self.folder in ("references", "templates"))
        ):
            return Ownership.NONE
        if owned:
            return Ownership.CERTAIN
        run = re.findall(r"\n(?:python3? |bash |node |uv run |\./)(scripts/[\w./-]+)", skill.text)
        is_own = any(map(skill.has, run)) or not _works_elsewhere(skill)
        return Ownership.LIKELY if is_own else Ownership.NONE

    def _may_be_own(self) -> bool:
        """Whether anything suggests it of a bare file name."""
        if self.is_usual or self.folder == "..":
            return True
        is_listed = self.mention.start <= 3 and self._introduction() is Ownership.CERTAIN
        return is_listed or "named_as_own" in self.cues or self._is_a_guide()

    def _is_a_guide(self) -> bool:
        """As in "see FORMS.md", in a skill that has no project for it to be in."""
        name = self.mention.path.lower()
        is_guide = name.endswith(tuple(f"{guide}.md" for guide in WORDS.words("guides")))
        is_pointed_at = is_guide and not self.folder and "pointer" in self.cues
        return is_pointed_at and not _works_elsewhere(self.skill)

    def _says_own(self) -> bool:
        """Whether the words nearest to the path call it the skill's own."""
        at, foreign = len(self.before), self.last("foreign")
        after = self.cues.within(at, at + 60).of("own")
        is_next = bool(after) and self.after.count("`", 0, after[0].start - at) < 2
        return self.last("own") > foreign or (is_next and foreign < 0)

    def _is_foreign(self) -> bool:
        consulted = self.last("consult")
        if self.mention.form == "link":  # it is resolved from this file, whatever is said
            return consulted < 0 and "to_write" in self.cues
        # "To review the user's project, read `references/…`"
        before = self.before[max(0, consulted) * self.folder.startswith("reference") :]
        # What follows bears on it only at once: "`x` in the repo", not "`x` to list the repo".
        rest = self.after.partition("`")[2] if self.before.count("`") % 2 else self.after
        attached = re.match(r"[ (]*(?:\w+ )??(?:in|of|from|at|inside|under|on)\b[^,;]*", rest)
        sentence = f"{before}§{attached[0] if attached else ''}"
        owners = {match[match.lastindex or 0] for match in re.finditer(_SKILL_OF, sentence)}
        is_another = bool(owners - {self.skill.name.lower()})
        return is_another or WORDS.cues(sentence).has("foreign", "another_skill")

    def _introduction(self) -> Ownership | None:
        """What the words that introduce a list, a table or a code block say of the files in it."""
        lead = self.mention.lead_in.rstrip("* ")
        cues = WORDS.cues(_plain(lead[-_BEFORE:]) if lead.endswith((":", "：")) else "")
        if not self.mention.in_code and cues.last("make") > cues.last("consult"):
            return Ownership.DISOWNED
        if "own" in cues:
            return Ownership.CERTAIN
        if "hypothetical" in cues:
            return Ownership.NONE
        return Ownership.DISOWNED if "foreign" in cues else None


@lru_cache(maxsize=1)  # one skill is judged at a time
def _works_elsewhere(skill: Skill) -> bool:
    """Whether a relative path in a command may well start from some project's folder."""
    text = skill.text.lower()
    if re.search(r"cd (?<![\w-]cd )(?![^\n]{0,80}?(?:skill[-_]|basedir))", text):
        return True
    mentions = sum(map(text.count, WORDS.needles("repository_work")))
    return mentions >= _MUCH_REPOSITORY_WORK or any(p in text for p in WORDS.needles("elsewhere"))


def _plain(text: str) -> str:
    """In lower case, on one line, and with a word for each other path."""
    text = lowered(text).replace("**", "")
    text = re.sub(r"\n\s*", " ", text) if "\n" in text else text
    return re.sub(_OTHER_PATH, "path", text, flags=re.ASCII) if "/" in text else text
