"""`list`, `rules` and `waive`: what is on record about skills, rules and waivers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.render import columns
from skillward.commands.verify.findings import STATUS_STYLES
from skillward.errors import UsageError
from skillward.rules import RULES
from skillward.rules.reference import describe, known_rule
from skillward.text.display import counted, excerpt


@option("names", nargs="*", metavar="NAME", help="only these skills")
def list_skills(call: Call) -> Reply:
    library = call.library
    library.catalog.refresh()
    entries = [library.catalog.get(name) for name in call.args.names] or library.catalog.entries
    origins, hidden = library.origins(), library.hidden()
    skills = [
        {
            "name": entry.name,
            "description": entry.description,
            "category": entry.category,
            "path": entry.path,
            "origin": origins.of(entry),
            "hidden": hidden.get(entry.path),
            **asdict(library.record(entry)),
        }
        for entry in entries
    ]
    return Reply(skills, lambda: _skill_lines(skills))


@option("rule", nargs="?", metavar="ID", help="the rule to explain")
def rules(call: Call) -> Reply:
    if (rule := call.args.rule) is None:
        every = [describe(rule) for rule in RULES]
        return Reply(
            every, lambda: columns([(Styled(r["id"], "cyan"), r["summary"]) for r in every])
        )
    described = describe(known_rule(rule))
    text = f"{described['summary']}\n\n{described['explanation']}"
    return Reply(described, lambda: [Styled(rule, "bold"), "", *text.splitlines()])


@option("skill", nargs="?", metavar="SKILL", help="with no skill, list the waivers")
@option("rule", nargs="?", metavar="RULE")
@option("--reason", metavar="TEXT", help="why the finding does not matter here")
@option("--match", default="", metavar="TEXT", help="only findings whose message or file has this")
@option("--remove", action="store_true", help="take the waiver back")
def waive(call: Call) -> Reply:
    args, library = call.args, call.library
    library.catalog.refresh()
    if not args.rule and not (args.reason or args.remove):
        entries = [library.catalog.get(args.skill)] if args.skill else library.catalog.entries
        rows = [{"skill": e.name, **asdict(w)} for e in entries for w in library.waivers(e)]
        cells = [[excerpt(text, 80) for text in row.values()] for row in rows]
        return Reply(rows, lambda: columns(cells) or ["Nothing is waived."])
    if not args.rule or not (args.remove or (args.reason or "").strip()):
        raise UsageError("Say what is waived, and why: `waive SKILL RULE --reason TEXT`.")
    entry, rule = library.catalog.get(args.skill), known_rule(args.rule)
    if args.remove:
        verdict = library.unwaive(entry, rule)
    else:
        verdict = library.waive(entry, rule, args.reason.strip(), args.match)
    waived = counted(len(verdict.waived), "waived finding")
    return Reply(verdict.to_json(), lambda: [f"'{entry.name}' is {verdict.status}, with {waived}."])


def _skill_lines(skills: list[dict[str, Any]]) -> Iterable[Line]:
    rows = [
        (
            Styled(excerpt(skill["name"], 64), "bold"),
            Styled(status := skill["verification_status"], STATUS_STYLES[status]),
            skill["origin"],
            Styled(f"(hidden: {skill['hidden']})", "dim")
            if skill["hidden"]
            else excerpt(skill["description"], 60),
        )
        for skill in skills
    ]
    return columns(rows) or ["No skills found. Name a folder of them with `--skills DIR`."]
