"""What to archive, merge or slim, from use, size, overlap and findings."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from skillward.curation.applying import skills_of
from skillward.curation.clusters import Cluster
from skillward.curation.mending import Mender
from skillward.curation.merging import merge_skills
from skillward.curation.policy import Mentions
from skillward.curation.survey import Survey, Surveyed
from skillward.errors import SkillwardError
from skillward.rules.oversized import ADVISED_TOKENS
from skillward.store.evidence import DAY
from skillward.store.stale import Lifecycle
from skillward.text.display import counted, seconds
from skillward.text.words import count_tokens

_NEW_DAYS = 14
_IDLE_DAYS = 90
_FEWEST_LOADS = 20
"""With fewer among an agent's skills, that a skill has none says nothing."""


@dataclass(frozen=True)
class Cut:
    action: Literal["archive", "merge", "slim"]
    skills: Sequence[str]
    tokens_saved: int
    """Over the loads on record, had it been done before them. Each load also pays for the list."""
    reason: str
    command: str


def cuts(survey: Survey, clusters: Iterable[Cluster]) -> list[Cut]:
    """The largest saving first. A merge or a slimming is listed only if its dry run passes."""
    loads = _loads(survey)
    free = {s.entry.path: s for s in survey.skills if not survey.origins.why_left_alone(s.entry)}
    found, mentions = [], Mentions(survey.workspace)
    try:
        for skill in list(free.values()):
            entry, count = skill.entry, loads[skill.entry.root.hosts]
            why = _disuse(survey, skill, count)
            if why and not mentions.why_needed(entry):
                saved, reason = skill.listed_tokens * count, _reason(why, free.pop(entry.path))
                command = survey.command("archive", survey.spelled(entry))
                found.append(Cut("archive", [entry.name], saved, reason, command))
    except (OSError, SkillwardError) as error:  # what cannot be read may need any of them
        survey.workspace.report(f"Nothing is listed to archive. {error}")
    for cluster in clusters:
        members = [free[entry.path] for entry in cluster.mergeable if entry.path in free]
        with suppress(OSError, SkillwardError):
            count = loads[cluster.members[0].root.hosts]
            found += _merge(survey, mentions, members, cluster.similarity, count)
    found += (cut for skill in free.values() for cut in _slim(survey, skill))
    return sorted(found, key=lambda cut: (-cut.tokens_saved, cut.skills))


def _loads(survey: Survey) -> dict[Sequence[str], int]:
    """By a folder's hosts, the loads of all their skills. One agent's say nothing of another's."""
    own = Counter[Sequence[str]]()
    for skill in survey.skills:
        own[skill.entry.root.hosts] += skill.tally.execution_count
    return {
        hosts: sum(n for others, n in own.items() if others == hosts or {*others} & {*hosts}) or 1
        for hosts in own
    }


def _disuse(survey: Survey, skill: Surveyed, loads: int) -> str | None:
    workspace, entry, tally = survey.workspace, skill.entry, skill.tally
    if not skill.tokens and not entry.load().unreadable:
        return "it is empty"
    if tally.execution_count:
        days = int((time.time() - (tally.last_used_at or time.time())) / DAY)
        return f"last used {days} days ago" if days >= _IDLE_DAYS else None
    usage = survey.origins.provenance(entry).usage(entry)
    born = Lifecycle(workspace.records).appeared_at(workspace.profile.key(entry.path))
    if is_counted := "use_count" in usage:
        born = max(born, seconds(str(usage.get("created_at"))))
    is_new = time.time() - born < _NEW_DAYS * DAY
    return "no use on record" if (is_counted or loads >= _FEWEST_LOADS) and not is_new else None


def _merge(
    survey: Survey, mentions: Mentions, members: list[Surveyed], alike: float, loads: int
) -> Iterator[Cut]:
    """The most used survives. Whoever loaded one of them then loads them all."""
    if len(members) < 2:
        return
    members.sort(key=lambda skill: -skill.tally.execution_count)
    names = [survey.spelled(skill.entry) for skill in members]
    merge = merge_skills(survey.workspace, names, names[0], dry_run=True, mentions=mentions)
    if merge.passes:
        size = count_tokens(merge.merged.text)
        saved = loads * sum(skill.listed_tokens for skill in members[1:])
        saved -= sum(skill.tally.execution_count * (size - skill.tokens) for skill in members)
        reason = f"similarity {alike:.2f}; a load then costs {counted(size, 'token')}"
        command = survey.command("merge", *names, "--into", names[0])
        yield Cut("merge", [skill.entry.name for skill in members], saved, reason, command)


def _slim(survey: Survey, skill: Surveyed) -> Iterator[Cut]:
    if skill.tokens <= ADVISED_TOKENS or any(f.rule == "oversized" for f in skill.verdict.waived):
        return
    try:
        _, decision = Mender(survey.workspace, slim=True).draft(skill.entry)
    except (OSError, SkillwardError):
        return
    uses = skill.tally.execution_count
    saved = (skill.tokens - count_tokens(skills_of(decision)[1].text)) * max(uses, 1)
    reason = _reason(f"{skill.tokens:,} tokens a load, {counted(uses, 'use')}", skill)
    command = survey.command("mend", survey.spelled(skill.entry), "--slim")
    yield Cut("slim", [skill.entry.name], saved, reason, command)


def _reason(why: str, skill: Surveyed) -> str:
    return f"{why}, {counted(len(skill.findings), 'finding')}" if skill.findings else why
