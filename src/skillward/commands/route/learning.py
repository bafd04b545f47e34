"""`skillward learning`"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.render import columns
from skillward.commands.route.showing import NO_TURNS, facts
from skillward.routing import audit, learning
from skillward.store.routing import AuditLog
from skillward.text.display import counted


@option(
    "what",
    nargs="?",
    metavar="last|reset|rebuild|SKILL",
    help="`reset` learns only from turns to come, and `rebuild` from the whole audit again",
)
def run(call: Call) -> Reply:
    library, what = call.library, call.args.what
    mode, needed = library.settings.learning_mode, library.settings.learning_min_samples
    if what == "last":
        return _last(call)
    if what in ("reset", "rebuild"):
        AuditLog(library.store).learn_from(past=what == "rebuild")
    skills = learning.learned(library) if mode == "shadow" else {}
    if what not in (None, "reset", "rebuild"):
        name = what if what in skills else library.catalog.get(what).name
        skills = {name: skills[name]} if name in skills else {}

    def lines() -> Iterator[Line]:
        yield f"Learning is {'off' if mode == 'off' else 'in shadow mode: it changes no plan'}."
        yield from columns(
            [
                (
                    Styled(name, "bold"),
                    counted(skill.samples, "turn"),
                    f"mean {skill.mean:.2f}",
                    f"bias {skill.bias:+.3f}"
                    if skill.samples >= needed
                    else f"needs {needed} turns",
                )
                for name, skill in skills.items()
            ]
        ) or ["Nothing has been learnt."]

    found = [{"name": name, **skill._asdict()} for name, skill in skills.items()]
    return Reply({"learning_mode": mode, "skills": found}, lines)


def _last(call: Call) -> Reply:
    if not (turns := audit.turns(call.library, 1)):
        return Reply(None, lambda: [NO_TURNS])
    entry = turns[0].to_json()
    data = {key: entry[key] for key in ("actual_primary", "shadow_primary", "shadow_changed")}
    shown = {
        "Primary": data["actual_primary"] or "none",
        "In shadow": data["shadow_primary"] or "none",
    }
    return Reply(data, lambda: facts(shown))
