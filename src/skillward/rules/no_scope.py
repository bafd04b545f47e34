"""A skill from the background review gives orders, and never says when they do not apply.

The review writes down what worked in one conversation, and nobody reads it first. With no stated
limit, the agent applies that lesson to every task that looks alike. Skills of any other origin are
not checked, nor is a skill that only records facts.

Any of these, in English or Chinese, is a limit:

- a section with content under a heading such as "When not to use", "Out of scope" or "Limitations";
- a sentence in the body or the description, such as "Do not use for …", "This does not apply to …"
  or "Only for …";
- `avoid_when` in the frontmatter.

A ban on something else, such as "Do not use `--force`", is one more order and not a limit.

Fails, from the background review:

    Always rebase before you push. Do not use `--force`.

Passes, from the background review:

    Always rebase before you push.

    ## When not to use

    - On a branch that other people have checked out.

Passes, from the background review:

    The staging database is a nightly copy of production.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.document import Block, Document
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.secrets import masked_excerpt
from skillward.text.sentences import NEAR

_KEYS = frozenset({"avoid_when", "when_not_to_use", "not_for", "do_not_use_when", "do_not_use_for"})
_WORDS = lexicon("no-scope")


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if not context.from_review() or _declares_limit(skill.frontmatter.data):
        return
    document = skill.document
    order = next(filter(_gives_an_order, document.blocks), None)
    blocks = (skill.description_block, *document.blocks)
    if not order or any(_states_limit(block, document) for block in blocks):
        return
    yield Finding(
        rule="no-scope",
        line=order.line,
        message=f'The skill gives orders ("{masked_excerpt(order.text, 80)}") and never says '
        "when they do not apply, so a lesson from one conversation becomes a rule for all.",
        fix="Add a section `## When not to use` that names the cases that this lesson was not "
        'learned from, such as "- Other repositories: read their own instructions first."',
        subject="when not to use",
    )


def _declares_limit(data: Mapping[str, object]) -> bool:
    """At the top level, or nested as in `metadata.hermes`."""
    return any(
        _declares_limit(value)
        if isinstance(value, Mapping)
        else bool(value) and str(key).replace("-", "_") in _KEYS
        for key, value in data.items()
    )


def _gives_an_order(block: Block) -> bool:
    if block.kind == "heading" or not block.is_prose:
        return block.is_shell
    texts = (sentence.text[:NEAR] for sentence in block.sentences)
    is_step = "steps" in _WORDS.cues(block.section.title[:NEAR])
    return is_step or any("order" in _WORDS.cues(text) for text in texts)


def _states_limit(block: Block, document: Document) -> bool:
    if block.kind == "heading":
        after, level = document.after(block), block.section.level
        is_empty = not after or (after.kind == "heading" and after.section.level <= level)
        return not is_empty and "title" in _WORDS.cues(block.text[:NEAR])
    for sentence in block.sentences if block.is_prose else ():
        cues = _WORDS.cues(sentence.text[:NEAR])
        is_label = "title" in cues.at(0) and any(colon in sentence.text[:40] for colon in ":：")
        if is_label or "limit" in cues:
            return True
    return False
