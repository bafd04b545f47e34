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
from skillward.rules.prose import SHELLS, Phrases, plain, prose_of
from skillward.skills.document import Block, Document
from skillward.skills.skill import Skill
from skillward.text.display import excerpt

_KEYS = frozenset({"avoid_when", "when_not_to_use", "not_for", "do_not_use_when", "do_not_use_for"})
_TITLE = Phrases(
    r"""when not | when (to (avoid | skip) | (this | it)( \w+)? (does not | doesn't) (apply | fit))
    | (do not | don't | never) (use | apply | load)(?=\W*$ | \s(for | when | if | this))
    | not (for | covered) | (avoid | skip)( this | it)? (when | if) | out.of.scope | ^\W*scope
    | non-?goals | exclusions | limitations | boundaries | applicability
    | (anti | non | negative).triggers | not applicable | ^exceptions$
    | what this( skill)? (is not | isn't | does not | doesn't)""",
    """不适[用合] | (何时 | 什么时候 | 什么情况下?)(不 | 别) | 不要?使用的 | 适用(范围 | 边界)
    | 使用边界 | 局限 | 范围之?外""",
)
_THIS = r"(this( (skill | procedure | workflow | approach | recipe | guide))? | it | these steps)"
_LIMIT = Phrases(
    rf"""when not to (use | apply) | out.of.scope | outside (the | its | this skill's) scope
    | (do not | don't | never | should not | shouldn't | must not)( be)?
      ( used? | appl(y | ied) | load | trigger | invoke | activate | follow)
      ( this skill | ({_THIS} )?(for | when | if | on | in | with | to | unless | outside | during))
      (?<!\sit\son)(?<!\sit\sin)(?<!\sit\swith)
    | (avoid | skip)( using)? {_THIS} (for | when | if | on | unless) | avoid (when | for)
    | ({_THIS} | rules?) (does not | doesn't | do not | don't) (apply | cover)
    | not applicable (to | for | when)
    | (not | isn't) (meant | intended | suitable | suited | designed | appropriate) (for | to
    | when) | (^ | (?<=[.;,(—]\s) | (?<=\())\s*not for | {_THIS} (is not | isn't) for
    | (only (use | apply)( {_THIS})? | (use | apply)( {_THIS})? only) (for | when | if | on | in
    | to) | (applies only | only applies) | (^ | (?<=[.;,]\s) | (?<=is\s))\s*only for
    | use( the)? \S+ skill instead | (for | if)( \S+){{1,10}}, (use | see
    | load)( the)? \S+ skill""",
    r"""不适[用合] | [仅只]适?用于 | 仅限 | (不要 | 请勿 | 不应 | 不可 | 不能 | 别 | 不)(用于
    | 用在) | (不要 | 请勿 | 不应 | 无需 | 别)(使用 | 用 | 加载)[本此该这]个?\s*(技能 | skill
    | 流程) | 不负责 | 不涵盖""",
)
_ORDER = Phrases(
    r"""always | never | must | should | do not | don't | make sure | be sure | needs? to
    | ha(ve | s) to | (^\W* | (?<=[.,:;]\s))((then | first | next | now | only) )?(run | use | set
    | add | call | check | open | create | delete | remove | install | restart | start | stop | pass
    | write | read | edit | copy | move | send | push | pull | commit | merge | rebase | deploy
    | build | kill | wait | retry | avoid | prefer | keep | ensure | verify | update | export | ask
    | fetch | clear | put | disable | enable | switch | pin | save | skip | apply | replace | upload
    | download | convert | reply)
    (?= [\w`])(?! (is | are | was)\b)""",
    "必须 | 务必 | 一律 | 总是 | 始终 | 不要 | 禁止 | 应该 | 请 | 先 | 然后 | 运行 | 执行 | 使用",
)
_STEPS = Phrases("steps? | procedure | workflow | instructions | rules", "步骤 | 流程 | 规则")


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if not context.from_review() or _declares_limit(skill.frontmatter.data):
        return
    document = skill.document
    order = next(filter(_gives_an_order, document.blocks), None)
    if not order or any(_states_limit(block, document) for block in prose_of(skill).blocks):
        return
    yield Finding(
        rule="no-scope",
        line=order.line,
        message=f'The skill gives orders ("{excerpt(order.text, 80)}") and never says when they '
        "do not apply, so a lesson from one conversation becomes a rule for all.",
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
    if block.kind == "code":
        return block.language in SHELLS
    if block.kind == "heading" or not block.is_prose:
        return False
    return bool(_STEPS.search(plain(block.section.title[:80])) or _ORDER.search(plain(block.text)))


def _states_limit(block: Block, document: Document) -> bool:
    if block.kind == "heading":
        after = document.after(block)
        has_content = after and (
            after.kind != "heading" or after.section.level > block.section.level
        )
        return bool(has_content and _TITLE.search(plain(block.text)))
    if not block.is_prose:
        return False
    text = plain(block.text)
    label, colon, _ = text[:40].replace("：", ":").partition(":")
    return bool(_LIMIT.search(text) or (colon and _TITLE.opens(label.strip())))
