"""An edit drops most of a skill, swaps it for a plan, or takes away the description's occasion.

Agents often send a whole file when they mean to add to one: a summary of the changes, or a note on
the fix as the description. In a chat such an edit of the body is refused once, and passes when it
is sent again. From the background review or the curator it waits for approval. Text that moves to a
file of the skill is not lost, and a rewrite of about the same length is only remarked on.

Fails, as the new body of a long skill:

    ## Proposed changes

    - Add a step about pets. Keep everything else as it is.

Fails, as the new description:

    Fix typo in step 3 and clarify wording.
"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import GUTS, Finding, Reporter
from skillward.skills.managed import without_block
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.secrets import masked_excerpt
from skillward.text.wording import is_short, share_kept
from skillward.text.words import same_script, stems

_finding = Reporter("lossy-edit")
_WORDS = lexicon("lossy-edit")
_SUBSTANTIAL = 200  # characters; a shorter skill is mended by saying it anew
_PATCH = "If you meant to change a part, patch that part; `skillward undo` brings the text back."


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if before := context.occasion.before:
        yield from _body(before, skill)
        yield from _description(before, skill)


def _body(before: Skill, after: Skill) -> Iterator[Finding]:
    old, lines = before.body, set(after.body.splitlines())
    untouched = sum(len(line) + 1 for line in old.splitlines() if line in lines)
    if untouched > 0.75 * len(old) or is_short(old):
        return
    bundled, had = dict(after.bundled_texts()), dict(before.bundled_texts())
    if (share := share_kept(old, " ".join([after.body, *bundled.values()]))) >= 0.5:
        return
    line, message = after.frontmatter.lines + 1, f"This drops {1 - share:.0%} of the skill's text"
    moved = sum(len(text) - len(had.get(path, "")) for path, text in bundled.items())
    own = without_block(old)  # the curator may take its lessons back
    if _is_plan(after.body) and not _is_plan(old):
        yield _finding(line, GUTS, f"{message}, and puts a list of changes in its place.", _PATCH)
    elif len(after.body) + moved < len(own) / 2 and len(own) >= _SUBSTANTIAL:
        yield _finding(line, GUTS, f"{message}.", _PATCH)
    else:
        yield _finding(line, "rewrite", f"{message}.", _PATCH, "note")


def _is_plan(body: str) -> bool:
    return any(_WORDS.cues(line[:300]).has("plan") for line in body.split("\n")[:60])


def _description(before: Skill, after: Skill) -> Iterator[Finding]:
    old, new = before.description, after.description
    if not old or not new or share_kept(old, new) >= 0.5:
        return
    line, was = after.frontmatter.fields["description"].line, masked_excerpt(old, 200)
    cues, now = _WORDS.cues, set(stems(new))
    topic = set(stems(f"{before.name} {old}"))
    is_foreign = same_script(old, new) and now.isdisjoint(topic)
    lost_occasion = "occasion" in cues(old[:1200]) and "occasion" not in cues(new[:1200])
    if is_foreign and "edit-note" in cues(new[:400]):
        fault = "a note on the edit"
    elif is_foreign and 2 * len(now & set(stems(after.body[:20_000]))) < len(now):
        fault = "one on another topic"
    elif lost_occasion and 2 * len(new) < len(old):
        fault = "one that no longer says when to use the skill"
    else:
        fault = ""
    fix = f'The description decides when the skill is loaded. It was "{was}".'
    if fault:
        yield _finding(line, "description", f"This replaces the description with {fault}.", fix)
    elif share_kept(new, old) < 0.5:
        yield _finding(line, "description", "This replaces the description.", fix, "note")
