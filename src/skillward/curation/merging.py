"""Plans a merge, proves it, and makes it as one transaction."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from skillward.curation.applying import read
from skillward.curation.composing import compose, lost_fields
from skillward.curation.policy import Mentions, nested_in
from skillward.errors import SkillwardError, UsageError
from skillward.history import cron
from skillward.history.change import Change, Edit
from skillward.history.target import Target
from skillward.history.undo import by_user
from skillward.routing.regression import RouteCheck
from skillward.rules.finding import Finding
from skillward.skills.catalog import Entry
from skillward.skills.files import is_tool_output, list_files
from skillward.skills.hosts import HOSTS
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.names import is_writable_name, normal
from skillward.workspace import Workspace
from skillward.writes.merge_proof import Gap, cron_gaps, dropped, moved_files, prompt_gaps
from skillward.writes.references import Move, dependants, followers, following
from skillward.writes.turn import Turn

ACTION = "merge"
_MAY_MEAN = "The {} has the word '{}'. It may mean something else, and stays."
_CACHE = re.compile(r"__pycache__|_cache$")


@dataclass
class Merge:
    merged: Skill
    moves: list[Move]
    """Of the sources that go."""
    edits: list[Edit] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    """What it would drop."""
    findings: list[Finding] = field(default_factory=list)
    """Those that no source had."""
    followers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    usage: dict[str, str | None] = field(default_factory=dict)
    """For Hermes's record of it. A new skill is the agent's only if all of its sources were."""
    passes: bool = False
    changes: Sequence[Change] = ()


def merge_skills(
    workspace: Workspace,
    names: Sequence[str],
    into: str,
    *,
    dry_run: bool,
    force: bool = False,
    mentions: Mentions | None = None,
) -> Merge:
    """`force` accepts what would be dropped, though not an error. Dry runs may share `mentions`."""
    turn = Turn(workspace, by_user())
    with turn.transaction.lock():
        merge = _plan(workspace, names, into, mentions or Mentions(workspace))
        decision = turn.check(merge.edits)
        merge.findings = decision.findings
        merge.passes = decision.accepted and (force or not merge.gaps)
        if merge.passes and not dry_run:
            merge.changes = turn.apply(decision).changes
            if merge.usage:
                workspace.update_usage({merge.merged.folder: merge.usage})
    return merge


def _plan(workspace: Workspace, names: Sequence[str], into: str, mentions: Mentions) -> Merge:
    """An existing skill that is not among the sources is taken as it is written."""
    workspace.catalog.refresh()
    target = workspace.catalog.find(into)
    entries = _sources(workspace, names, target)
    sources = [read(entry) for entry in entries]
    before = read(target) if target else None
    if before and target not in entries:
        moves = [
            Move(s.name, s.folder, before.name, before.folder, moved_files(s, before))
            for s in sources
        ]
        merged = following(before, moves)
    else:
        folder = target.folder if target else entries[0].folder.with_name(_new_name(into))
        if not target and os.path.lexists(folder):
            raise SkillwardError(f"{folder} exists, and is not a skill.")
        merged, moves = compose(sources, target.name if target else into, folder)
    merge = Merge(merged, [move for move in moves if move.source != merged.folder])
    origins = workspace.origins()
    if not target:  # an earlier skill of this name may have left a record
        is_agents = all(origins.of(entry) == "agent" for entry in entries)
        merge.usage = {"created_by": "agent" if is_agents else None}
    elif not origins.why_protected(target):
        merge.notes += [
            f"'{entry.name}' is yours, but automation may change '{target.name}' unless you pin it."
            for entry in entries
            if origins.why_protected(entry)
        ]
    _prove(workspace, merge, sources)
    note = f"{', '.join(source.name for source in sources)} into {merged.name}"
    # In this order, nothing ever points at a skill that is not there.
    merge.edits = [
        Edit(Target("skill", merged.folder), ACTION, merged.files, note=note),
        *_skills_follow(workspace, merge, mentions, note),
        *_jobs_follow(workspace, merge, note),
        *(Edit(Target("skill", move.source), ACTION, None, note=note) for move in merge.moves),
    ]
    return merge


def _sources(workspace: Workspace, names: Sequence[str], target: Entry | None) -> list[Entry]:
    """The one that the others are merged into comes first."""
    entries = list({entry.path: entry for entry in map(workspace.catalog.get, names)}.values())
    if len(entries) < 2:
        raise UsageError(
            "A single skill is never a merge. To add A to C, say `merge A C --into C`."
        )
    origins = workspace.origins()
    for entry in filter(None, [*entries, target]):
        why = origins.why_left_alone(entry)
        if nested_in(workspace, entry):
            why = why or "has another skill in its folder"
        if why:
            raise SkillwardError(f"'{excerpt(entry.name)}' {why}, so it cannot be merged.")
    for entry in entries:
        if lost := set(entry.root.hosts).difference((target or entries[0]).root.hosts):
            raise SkillwardError(
                f"{HOSTS[min(lost)].title} would lose '{excerpt(entry.name)}', since it does not "
                "look in the folder of the merged skill. Merge each agent's skills apart."
            )
    return sorted(entries, key=lambda entry: entry is not target)


def _new_name(name: str) -> str:
    if not is_writable_name(name):
        raise UsageError(
            f"'{excerpt(name)}' cannot name a skill: use up to 64 of a-z, 0-9, `.`, `_` and `-`."
        )
    return name


def _prove(workspace: Workspace, merge: Merge, sources: Sequence[Skill]) -> None:
    merged, routes = merge.merged, workspace.part(RouteCheck)
    leaving = [move.name for move in merge.moves]
    for source in sources:
        lost = list(dropped(source, merged, merge.moves))
        merge.gaps += [gap for gap in lost if gap.stops]
        merge.notes += [f"Not kept, unless in other words: {gap}" for gap in lost if not gap.stops]
        merge.gaps += _left_behind(source, merged)
        merge.notes += lost_fields(source, merged, merge.moves)
        merge.gaps += prompt_gaps(source.name, routes.not_following(source, merged, leaving))


def _left_behind(source: Skill, merged: Skill) -> list[Gap]:
    """Folders such as `.git` and `.venv` are no part of a skill, but they go with its folder."""
    if source.folder == merged.folder:
        return []
    if source.folder.is_symlink():
        return [Gap("file", source.name, "its folder is a link, and an undo brings back a copy")]
    return [
        Gap("file", source.name, f"{excerpt(path)}/ is not carried over")
        for path, file in list_files(source.folder, whole=True).items()
        if file.is_folder and is_tool_output(path) and not is_tool_output(os.path.dirname(path))
        if not _CACHE.search(path)
    ]


def _skills_follow(
    workspace: Workspace, merge: Merge, mentions: Mentions, note: str
) -> Iterator[Edit]:
    involved = {merge.merged.folder, *(move.source for move in merge.moves)}
    names = (name for m in merge.moves for name in (m.name, normal(m.name), m.source.name))
    others = [entry for entry in mentions.of(*names) if entry.folder not in involved]
    origins = workspace.origins()
    for entry, _ in list(followers(others, merge.moves)):
        others.remove(entry)
        if why := origins.why_left_alone(entry):
            text = f"skill '{excerpt(entry.name, 64)}' points at a source, and {why}"
            merge.gaps.append(Gap("reference", entry.name, text))
        else:
            merge.followers.append(f"skill '{entry.name}'")
            tree = following(read(entry), merge.moves).files
            yield Edit(Target("skill", entry.folder), ACTION, tree, note=note)
    for move in merge.moves:
        merge.notes += [
            _MAY_MEAN.format(user, move.name)
            for user in dependants(workspace, move.source, {normal(move.name)}, others)
            if user.startswith("skill")
        ]


def _jobs_follow(workspace: Workspace, merge: Merge, note: str) -> Iterator[Edit]:
    gone = {normal(name) for move in merge.moves for name in (move.name, move.source.name)}
    for path, job in cron.jobs_in(workspace.profile.hermes_home).items():
        label, skills = f"cron job '{job.get('name') or path.name}'", cron.skills_of(job)
        if not gone.isdisjoint(map(normal, skills)):
            merge.followers.append(label)
            wanted = (merge.merged.name if normal(name) in gone else name for name in skills)
            tree = cron.job_tree(list(dict.fromkeys(wanted)))
            yield Edit(Target("cron", path), ACTION, tree, note=note)
    for move in merge.moves:
        merge.gaps += (stopping := list(cron_gaps(workspace.profile.hermes_home, move)))
        merge.notes += [
            _MAY_MEAN.format(user, move.name)
            for user, text in cron.instructions(workspace.profile.hermes_home)
            if move.is_named_in(text) and not stopping
        ]
