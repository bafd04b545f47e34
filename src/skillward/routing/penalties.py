"""How much a skill's record counts against it: enough to lose a near tie, and no more."""

from skillward.skills.catalog import Entry
from skillward.skills.files import list_files, tree_digest
from skillward.store.proofs import Proofs
from skillward.store.routing import FlaggedSkills
from skillward.store.stale import stale_marks
from skillward.store.uses import failed_since, uses_of
from skillward.workspace import Workspace

_BY_VERDICT = {"degraded": 0.9, "failed": 0.8}
_HARMFUL = 0.75
_ALWAYS_FAILING = 0.25
_BENEFIT_OF_THE_DOUBT = 3  # uses that are assumed to have worked, so that one failure is little


def penalties(workspace: Workspace) -> dict[str, float]:
    """What to multiply scores by, by name. Verdicts and failures lapse when a skill changes."""
    store = workspace.records
    found: dict[str, float] = {}

    def at(target: str) -> Entry | None:
        return workspace.catalog.at(workspace.profile.path(target))

    def lower(entry: Entry, factor: float) -> None:
        found[entry.name] = found.get(entry.name, 1.0) * factor

    for target, status, stamp, digest in FlaggedSkills(store).all():
        if (entry := at(target)) and (stamp == entry.stamp or digest == _digest(entry)):
            lower(entry, _BY_VERDICT[status])
    for target in failed_since(store):
        if entry := at(target):
            digest = _digest(entry)
            uses = [use for use in uses_of(store, target) if use.digest == digest]
            failed = sum(use.outcome == "failed" for use in uses)
            worked = sum(use.went_well for use in uses)
            lower(entry, 1 - _ALWAYS_FAILING * failed / (failed + worked + _BENEFIT_OF_THE_DOUBT))
    for entry in filter(None, map(at, Proofs(store).ever_harmful())):
        from skillward.proof.records import verdict_in_force  # few prompts need it

        if verdict_in_force(workspace, entry.path) == "harms":
            lower(entry, _HARMFUL)
    for entry in filter(None, map(at, stale_marks(store))):
        lower(entry, workspace.settings.stale_weight)
    return found


def _digest(entry: Entry) -> str:
    return tree_digest(list_files(entry.path))
