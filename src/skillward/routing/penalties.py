"""How much a skill's record counts against it: enough to lose a near tie, and no more."""

from skillward.skills.catalog import Entry
from skillward.store.routing import blemishes
from skillward.workspace import Workspace

_BY_VERDICT = {"degraded": 0.9, "failed": 0.8}
_HARMFUL = 0.75
_ALWAYS_FAILING = 0.25
_BENEFIT_OF_THE_DOUBT = 3  # uses that are assumed to have worked, so that one failure is little


def penalties(workspace: Workspace) -> dict[str, float]:
    """What to multiply scores by, by name. Verdicts and failures lapse when a skill changes."""
    found: dict[str, float] = {}
    for target, kind, stamp, digest in blemishes(workspace.records):
        if not (entry := workspace.catalog.at(workspace.profile.path(target))):
            continue
        if kind in _BY_VERDICT:
            is_current = stamp == entry.stamp or digest == _digest(entry)
            factor = _BY_VERDICT[kind] if is_current else 1.0
        elif kind == "stale":
            factor = workspace.settings.stale_weight
        elif kind == "harms":
            factor = _by_proof(workspace, entry)
        else:
            factor = _by_uses(workspace, target, entry)
        if factor != 1:
            found[entry.name] = found.get(entry.name, 1.0) * factor
    return found


# Few prompts come to these, so the hook does not import what they need.
def _by_proof(workspace: Workspace, entry: Entry) -> float:
    from skillward.proof.records import verdict_in_force

    return _HARMFUL if verdict_in_force(workspace, entry.path) == "harms" else 1.0


def _by_uses(workspace: Workspace, target: str, entry: Entry) -> float:
    from skillward.store.uses import uses_of

    digest = _digest(entry)
    uses = [use for use in uses_of(workspace.records, target) if use.digest == digest]
    failed = sum(use.outcome == "failed" for use in uses)
    worked = sum(use.went_well for use in uses)
    return 1 - _ALWAYS_FAILING * failed / (failed + worked + _BENEFIT_OF_THE_DOUBT)


def _digest(entry: Entry) -> str:
    from skillward.skills.files import list_files, tree_digest

    return tree_digest(list_files(entry.path))
