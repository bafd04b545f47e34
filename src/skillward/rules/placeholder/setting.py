"""Tells a skill's own text from the templates and examples that it shows."""

from __future__ import annotations

import re
from functools import cached_property

from skillward.rules.placeholder.marks import Mark, Sort
from skillward.rules.placeholder.search import is_alone
from skillward.rules.prose import NEAR, Phrases, plain
from skillward.skills.document import Block
from skillward.skills.skill import Skill

_SPECIMEN = Phrases(
    r"""templates? | skeleton | boilerplate | scaffold\w* | formats? | structure | outline
    | samples? | like this | such as | for example | e\.g | output | anti-?patterns? | bad | wrong
    | red flags | markers | placeholders | legend | statuses | states | keywords | stubs?""",
    "模板 | 模版 | 格式 | 示例 | 例如 | 反例 | 占位符 | 状态",
)
_FORM = Phrases(
    r"""examples? | usage | syntax | prompt | reply | respon\w+ | message | report | say | ask
    | write"""
)
_TEMPLATING = Phrases(
    r"""templat\w+ | jinja2? | mustache | handlebars | liquid | placeholders? | variables?
    | interpolat\w+ | substitut\w+ | render\w* | merge (fields? | tags?) | replaced? | expand\w*
    | fill(s | ed)? in | vue | angular | cloze | double (curly )?braces""",
    "模板 | 模版 | 变量 | 占位符 | 替换",
)
_ABOUT_MARKERS = Phrases(
    r"to-?dos? | fixmes? | markers? | kanban | task (list | board) | backlog", "待办 | 看板"
)
_CITED = Phrases(
    marks=r"\b(such as | like | e\.g\. | says? | reads?)\W*$ | (例如 | 比如 | 写着)\W*$"
)
# An aside on a plan for the product is no gap in the instructions.
_PLANS = Phrases(r"future (versions? | releases?) | roadmap | (phase | milestone) \d")
_STATUS = Phrases(r"status | state | owner | date | due | eta", "状态")
_OTHER_STATES = Phrases(marks=r"\b(done | doing | in.progress)\b | 已完成 | 进行中")
_LONE_PROMPT = re.compile(r"\n\[[^\[\]\n]+\]\n")
_LONG = 3000  # characters; a scaffold that nobody filled in is shorter


class Setting:
    """What a skill is about, and what leads up to each of its blocks."""

    def __init__(self, skill: Skill) -> None:
        self.skill = skill

    def shows(self, block: Block, mark: Mark) -> bool:
        """Whether the mark is something that the skill talks about, and not its own gap."""
        if block.index < 0:
            return mark.sort is Sort.VARIABLE and self._is_about_templates
        alone = is_alone(block, self.skill.document)
        leads = plain(self._leads(block))
        said = plain(block.text[max(0, mark.start - 80) : mark.start]).rpartition(". ")[2]
        if _SPECIMEN.search(leads):
            # "## Output format" over a lone "TBD" is a gap all the same.
            return not (mark.sort in (Sort.NOTE, Sort.FILLER) and alone)
        if mark.sort is Sort.VARIABLE:
            form = _FORM.search(f"{leads} {said.rpartition(':')[0]}")
            return block.quoted or self._is_about_templates or bool(form)
        if mark.sort is Sort.PROMPT:
            in_form = _FORM.search(f"{leads} {said}") and not alone
            return bool(block.quoted or in_form or _SPECIMEN.search(said) or self._makes_documents)
        if block.text[: mark.start].endswith("(") and _PLANS.search(said):
            return True
        is_state = block.text[mark.start] != "?" and self._is_a_state(block)
        return is_state or bool(_ABOUT_MARKERS.search(said) or _CITED.search(said))

    def _is_a_state(self, block: Block) -> bool:
        """Whether "TODO" is a task's state, or an entry in a list that explains markers."""
        if block.kind == "row":
            if not block.parent or _STATUS.search(plain(block.parent.text[:NEAR])):
                return True
        elif block.kind == "heading" and plain(block.text) == "todo":
            return block.text != "TODO"  # a topic, as "Calendar" is
        elif block.kind not in ("item", "heading", "code"):
            return False
        if self._is_about_markers:
            return True
        blocks = self.skill.document.blocks[max(0, block.index - 2) : block.index + 3]
        return any(_OTHER_STATES.opens(plain(b.text[:20]).strip()) for b in blocks)

    def _leads(self, block: Block) -> str:
        """The headings above a block, without the skill's title, and the line that announces it."""
        leads, section = [], block.section
        while section.parent:
            if section.level > 1:
                leads.append(section.title[:NEAR])
            section = section.parent
        for earlier in reversed(self.skill.document.blocks[max(0, block.index - 12) : block.index]):
            if earlier.kind == "heading":
                break
            if earlier.is_prose and earlier.text.rstrip("*").endswith((":", "：")):
                leads.append(earlier.text[-NEAR // 2 :])
                break
        return " . ".join(leads)

    @cached_property
    def _is_about_templates(self) -> bool:
        return bool(_TEMPLATING.search(plain(self.skill.text)))

    @cached_property
    def _is_about_markers(self) -> bool:
        return bool(_ABOUT_MARKERS.search(plain(f"{self.skill.name} {self.skill.description}")))

    @cached_property
    def _makes_documents(self) -> bool:
        """Whether a template has been pasted into the body, with headings of its own."""
        if len(self.skill.body) > _LONG and len(_LONE_PROMPT.findall(self.skill.body)) > 2:
            return True
        return "template" in plain(self.skill.description) or any(
            block.kind == "heading" and "template" in block.text.lower()
            for block in self.skill.document.blocks
        )
