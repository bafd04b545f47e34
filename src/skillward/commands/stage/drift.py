"""`skillward drift`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from skillward.commands.check.findings import STATUS_STYLES, finding_lines
from skillward.commands.interface import Call, Line, Reply, Styled
from skillward.commands.stage.options import stage_lines
from skillward.text.display import counted
from skillward.verify.drift import Drift, reverify
from skillward.verify.verifier import Verifier


def run(call: Call) -> Reply:
    drifts = list(reverify(Verifier(call.library)))
    return Reply(
        [
            {"causes": d.causes, "before": d.before, "after": d.after, **d.verdict.to_json()}
            for d in drifts
        ],
        lambda: _lines(drifts),
        exit_code=int(any(drift.is_news and drift.after != "verified" for drift in drifts)),
    )


def _lines(drifts: Sequence[Drift]) -> Iterator[Line]:
    if not drifts:
        yield "Nothing that a verdict rested on has changed."
        return
    for drift in drifts:
        yield Styled(str(drift), STATUS_STYLES[drift.after] if drift.is_news else "dim")
        if drift.is_news:
            yield from finding_lines(drift.verdict.findings, drift.verdict.folder)
        yield from stage_lines(drift.verdict)
    changed = sum(drift.is_news for drift in drifts)
    yield f"Verified {counted(len(drifts), 'skill')} again; {changed:,} changed."
