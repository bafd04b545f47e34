"""What an unattended agent may remove: only an agent's skill, and by a merge that is proven."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from skillward.history.change import Actor
from skillward.history.cron import running_from
from skillward.skills.catalog import Entry
from skillward.skills.skill import Skill
from skillward.text.display import counted, excerpt
from skillward.text.wording import share_kept
from skillward.workspace import Workspace
from skillward.writes.merge_proof import Gap, cron_gaps, dropped
from skillward.writes.operation import Operation
from skillward.writes.references import Move, followers

if TYPE_CHECKING:
    from skillward.routing.regression.prompts import Prompt

_SHOWN = 15
_ABSORBED = 0.7
_UNATTENDED = ("review", "curator")


def unsafe_removal(
    workspace: Workspace, removal: Operation, upcoming: Sequence[Operation], actor: Actor
) -> str | None:
    """Why this removal must wait. In the chat a person is watching, and may mean to drop things."""
    if not (removal.target and removal.kind == "skill" and removal.destroys):
        return None
    entry, is_whole = workspace.catalog.at(removal.target.path), removal.action == "delete"
    if entry and (why := kept_from(workspace, actor, entry, "" if is_whole else removal.file)):
        return why
    return unproven_merge(workspace, removal, upcoming, actor) if removal.into else None


def kept_from(workspace: Workspace, actor: Actor, entry: Entry, file: str = "") -> str | None:
    """Why this actor may not remove a skill, or one of its files, whatever it has merged."""
    if actor not in _UNATTENDED:
        return None
    # The review edits the user's skills too, and may drop a file that it has replaced.
    if (actor == "curator" or not file) and (why := workspace.origins().why_protected(entry)):
        reason = "it is pinned" if why == "pinned" else "nothing proves that an agent made it"
        return f"{reason}, so only the user may remove it. Leave it as it is."
    if jobs := ", ".join(running_from(workspace.profile.hermes_home, entry.folder / file)):
        return f"{excerpt(jobs, 600)} runs from it. Leave it as it is, or update that first."
    return None


def unproven_merge(
    workspace: Workspace, delete: Operation, upcoming: Sequence[Operation], actor: Actor
) -> str | None:
    """What a delete with `absorbed_into` would drop.

    Nobody may leave a cron job without its script or folder. The review, which merges in passing,
    also answers for the content. The curator answers for all but the jobs' lists of skills, which
    Hermes rewrites when its run ends.
    """
    assert delete.target and delete.into
    source, into = delete.target.skill(delete.target.read()), workspace.catalog.find(delete.into)
    if not source or not into:
        return None  # Hermes refuses it
    merged, home = into.load(), workspace.profile.hermes_home
    going = [workspace.catalog.find(s.name) for s in upcoming if s.action == "delete"]
    move = Move(source.name, source.folder, into.name, into.folder)
    moves = [Move(e.name, e.folder, into.name, into.folder) for e in going if e]
    gaps = list(cron_gaps(home, move))
    if actor in _UNATTENDED:
        gaps += [gap for gap in dropped(source, merged, moves) if gap.stops]
    if actor == "curator":
        leaving = {source.folder, into.folder, *(move.source for move in moves)}
        staying = [entry for entry in workspace.catalog.entries if entry.folder not in leaving]
        gaps += _misrouted(workspace, source, merged, [m.name for m in moves], staying)
        gaps += [
            Gap("reference", source.name, f"skill '{excerpt(entry.name, 64)}' still points at it")
            for entry, _ in followers(staying, [move])
        ]
    if not gaps:
        return None
    listed = [f"- {gap}" for gap in gaps[:_SHOWN]] + [f"- and {len(gaps) - _SHOWN} more"]
    return "\n".join(
        [
            f"the merge into '{excerpt(into.name)}' would drop:",
            *listed[: len(gaps)],
            "Nothing was removed. First copy commands, code, links, files and rules over "
            "word for word (a file under references/ will do), cover prompts in the description, "
            "and update the skills and cron jobs that point at it. Then delete it.",
        ]
    )


def lost_prose(workspace: Workspace, delete: Operation, source: Skill | None) -> list[str]:
    """A note on the sentences that a merge, now made, has not carried over."""
    into = workspace.catalog.find(delete.into) if delete.into else None
    if not source or not into:
        return []
    lost = [
        gap.text for gap in dropped(source, into.load(), ()) if gap.kind in ("prose", "safeguard")
    ]
    shown = " ".join(f'"{text}"' for text in lost[:_SHOWN])
    said = (
        f"'{excerpt(into.name)}' lacks {counted(len(lost), 'sentence')} of '{excerpt(source.name)}'"
    )
    return [f"{said}. Add those that still hold: {shown}"] if lost else []


def prompt_gaps(source: str, strayed: Sequence[tuple[Prompt, str | None]]) -> Iterator[Gap]:
    """Past prompts are only counted, since a refusal is logged."""
    for prompt, winner in strayed:
        if not prompt.is_private:
            where = f"'{excerpt(winner, 64)}'" if winner else "no skill"
            yield Gap("prompt", source, f'"{excerpt(prompt.shown, 100)}" would go to {where}')
    if past := sum(prompt.is_private for prompt, _ in strayed):
        yield Gap("prompt", source, f"{counted(past, 'past prompt')} would go elsewhere")


def _misrouted(
    workspace: Workspace, source: Skill, merged: Skill, going: list[str], staying: Sequence[Entry]
) -> Iterator[Gap]:
    """A curator deletes one by one, so a prompt may first go to a sibling that is next in line."""
    from skillward.routing.regression import RouteCheck

    strayed = workspace.part(RouteCheck).not_following(source, merged, going)
    winners = {winner for _, winner in strayed}
    kept = " ".join([merged.body, *(text for _, text in merged.bundled_texts())])
    absorbed = {
        entry.name
        for entry in staying
        if entry.name in winners and share_kept(entry.load().body, kept) >= _ABSORBED
    }
    return prompt_gaps(source.name, [item for item in strayed if item[1] not in absorbed])
