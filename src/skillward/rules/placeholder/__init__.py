"""Content that was never written.

An agent that loads the skill finds a gap where it expects a step, and guesses. The rule reads
English and Chinese, and reports:

- a note such as `TODO: add the command`, `TBD` or "details coming soon", also in an HTML comment,
  a shell example or the description;
- an author's note about the writing itself, such as "I still need to write this part";
- filler, such as lorem ipsum, or a step that is only `...`;
- a template's leftovers, such as `[Describe the steps here]` or `{{step_one}}`;
- a body that is empty or has only headings, and an empty section such as "Steps".

A name such as `<FILE>` in a usage line passes. So do markers in quotation marks or inline code, and
a template or an example that a heading or the line before it announces. After 2,000 possible
placeholders in one skill, the rule stops and says so.

Fails:

    1. Stop the writers.
    2. TODO: add the restore command

Fails:

    ## Steps

    [Describe the steps here]

Fails:

    1. 登录后台。
    2. （待补充）

Passes:

    Run `wc -l <FILE>`, then list every `TODO` in it.

Passes:

    Fill in this template:

    - Impact: [Describe who was affected]
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.placeholder.search import find_marks
from skillward.rules.placeholder.setting import Setting
from skillward.rules.prose import MOST_PLACES, NEAR, Phrases, plain, too_many
from skillward.skills.document import Block
from skillward.skills.skill import Skill
from skillward.text.display import excerpt

# Other empty headings are often a subtitle, or a parent written at the wrong level.
_CORE_SECTIONS = Phrases(
    """steps | procedure | instructions | usage | workflow | pitfalls | verification | examples?
    | overview | prerequisites | when (not )?to use | troubleshooting | rollback | setup | notes""",
    "(操作)?步骤 | 用法 | 使用方法 | 注意事项 | 验证 | 示例",
)
_FIX = (
    "Write what belongs there, such as the exact command and how to tell that it worked, or remove "
    "it. To show such text on purpose, put it in backticks or under a `## Template` heading."
)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if skill.unreadable or (skill.frontmatter.problem and not skill.frontmatter.lines):
        return  # where the body starts is unknown, and `frontmatter` says why
    blocks = skill.document.blocks
    if all(block.kind == "heading" or _is_comment(block) for block in blocks):
        yield _finding(
            blocks[0].line if blocks else max(1, skill.frontmatter.lines),
            "empty body",
            "The body has no instructions." if blocks else "The body is empty.",
            "Below the frontmatter, write what to do: `1. Run …`, `2. Check that …`.",
        )
    else:
        yield from _marked(skill)
        yield from _empty_sections(blocks)


def _marked(skill: Skill) -> Iterator[Finding]:
    setting, seen = Setting(skill), set()
    places: set[tuple[int, int]] = set()
    for count, (block, mark) in enumerate(find_marks(skill)):
        if count == MOST_PLACES:
            yield too_many("placeholder", block.line, "possible placeholders")
            break
        sentence = block.sentence_at(mark.start)
        if (block.index, sentence.start) in places or setting.shows(block, mark):
            continue
        places.add((block.index, sentence.start))
        start = sentence.start
        if mark.start - start > 80:  # keep the mark in view, and start at a word
            start = block.text.find(" ", mark.start - 40, mark.start) + 1 or mark.start
        said = excerpt(block.text[start : min(sentence.end, start + NEAR)])
        # The same "TBD" in another section is another gap.
        subject = f"{excerpt(block.section.title, 60)}: {said}"
        if subject not in seen:
            seen.add(subject)
            yield _finding(sentence.line, subject, f'"{said}" is {mark.sort.value}.', _FIX)


def _empty_sections(blocks: Sequence[Block]) -> Iterator[Finding]:
    titles = set()
    for block, after in zip(blocks, [*blocks[1:], None], strict=True):
        if block.kind != "heading" or (after and after.kind != "heading"):
            continue
        title = plain(block.text).strip(": ")
        closed = (
            not after
            or after.section.level < block.section.level
            or (
                after.section.level == block.section.level
                and _CORE_SECTIONS.fills(plain(after.text))
            )
        )
        if closed and title not in titles and _CORE_SECTIONS.fills(title):
            titles.add(title)
            message = f'The section "{excerpt(block.text)}" is empty.'
            yield _finding(
                block.line, f"empty {title}", message, "Write it, or remove its heading."
            )


def _is_comment(block: Block) -> bool:
    return (
        block.kind == "html"
        and block.text.startswith("<!--")
        and block.text.rstrip().endswith("-->")
    )


def _finding(line: int, subject: str, message: str, fix: str) -> Finding:
    return Finding(rule="placeholder", line=line, message=message, fix=fix, subject=subject)
