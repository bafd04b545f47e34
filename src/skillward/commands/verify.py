"""The verbs of verification: they run the rules, or show what is on record of them."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from skillward.commands.findings import (
    STATUS_STYLES,
    finding_lines,
    github,
    sarif,
    stage_lines,
    status_counts,
)
from skillward.commands.interface import Call, Line, Reply, Styled, option, options
from skillward.commands.render import as_json, as_text, columns
from skillward.errors import SkillwardError, UsageError
from skillward.rules import RULES
from skillward.rules.reference import describe, known_rule
from skillward.skills.hosts import HOSTS
from skillward.text.display import counted, excerpt
from skillward.text.secrets import masked_excerpt
from skillward.verify import baseline
from skillward.verify.drift import Drift
from skillward.verify.stages import Stages
from skillward.verify.verdict import Verdict

MAX_REPEAT = 100
_SHORTEST_TOKEN = 16


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="skill files, skill folders, trees of them, or names (default: the whole library)",
    )
    parser.add_argument("--rule", action="append", metavar="ID", help="only this rule's findings")
    parser.add_argument("--notes", action="store_true", help="also show notes and what is waived")
    parser.add_argument(
        "--transcript",
        type=Path,
        metavar="FILE",
        help="hold the skills against this conversation: a transcript, or OpenAI messages",
    )
    parser.add_argument(
        "--host",
        choices=(*HOSTS, "agentskills"),
        help="also report what this host would refuse or cut short",
    )
    group = parser.add_argument_group("later stages")
    group.add_argument("--run", action="store_true", help="run declared tests in the sandbox")
    group.add_argument(
        "--repeat", type=int, metavar="N", help="run them N times, and score their consistency"
    )
    group.add_argument(
        "--examples", action="store_true", help="replay examples that state their output"
    )
    group.add_argument("--review", action="store_true", help="have a second model review, blind")
    group.add_argument(
        "--endpoints", action="store_true", help="ask whether URLs on `endpoint_hosts` still answer"
    )
    group = parser.add_argument_group("for repositories")
    group.add_argument("--format", choices=("text", "sarif", "github"), default="text")
    group.add_argument(
        "--fail-on",
        choices=("error", "warning"),
        default="error",
        help="the mildest finding that gives exit code 1 (default: error)",
    )
    group.add_argument("--baseline", type=Path, metavar="FILE", help="findings that do not count")
    group.add_argument(
        "--update-baseline", action="store_true", help="write today's findings to that file"
    )


@option("--fix", action="store_true", help="make the repairs that are certain")
@options(_arguments)
def verify(call: Call) -> Reply:
    return _verify(call, fix=call.args.fix)


@options(_arguments)
def fix(call: Call) -> Reply:
    return _verify(call, fix=True)


def drift(call: Call) -> Reply:
    drifts = list(call.library.drift())
    return Reply(
        [
            {"causes": d.causes, "before": d.before, "after": d.after, **d.verdict.to_json()}
            for d in drifts
        ],
        lambda: _drift_lines(drifts),
        exit_code=int(any(drift.is_news and drift.after != "verified" for drift in drifts)),
    )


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


@option("--bind", default="127.0.0.1", metavar="ADDRESS", help="default: 127.0.0.1")
@option("--port", type=int, default=8741, help="default: 8741; 0 takes a free one")
@option("--jobs", type=int, default=2, metavar="N", help="requests served at once (default: 2)")
def serve(call: Call) -> Reply:
    # The other verbs are spared the start-up of an HTTP server and client.
    from skillward.services.remote import TOKEN_VARIABLE
    from skillward.verify.server import VerifierServer

    args, token = call.args, os.environ.get(TOKEN_VARIABLE, "").strip()
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise UsageError(
            f"Set {TOKEN_VARIABLE} to a secret of {_SHORTEST_TOKEN} or more ASCII characters: "
            f"`export {TOKEN_VARIABLE}=$(openssl rand -hex 24)`."
        )
    if not 0 <= args.port <= 65535 or not 1 <= args.jobs <= 64:
        raise UsageError("--port takes 0 to 65535, and --jobs 1 to 64.")
    try:
        server = VerifierServer((args.bind, args.port), call.profile, token, args.jobs)
    except (OSError, TypeError) as error:
        raise SkillwardError(f"Cannot listen on {args.bind}, port {args.port}: {error}") from error
    with server, suppress(KeyboardInterrupt):
        notes = [*server.shortcomings(), *call.profile.problems]
        lines: list[Line] = [f"Serving on {server.url}", *notes]
        started = Reply({"url": server.url, "notes": notes}, lambda: lines)
        # The one verb that prints for itself, since its reply comes only when it is stopped.
        sys.stdout.write(as_json(started) if args.json else as_text(lines))
        sys.stdout.flush()
        server.serve_forever()
    return Reply([], list, json_lines=True)


def _verify(call: Call, *, fix: bool) -> Reply:
    args, remarks = call.args, []
    if args.json and args.format != "text":
        raise UsageError("Give either --json or --format.")
    if args.update_baseline and not args.baseline:
        raise UsageError("--update-baseline needs `--baseline FILE`.")
    if args.update_baseline and args.rule:
        raise UsageError("--update-baseline takes the findings of every rule. Leave out --rule.")
    rules, stages = [*map(known_rule, args.rule or ())], _stages(call)
    # A repository's own `args` replace the pre-commit hook's, and may hold only options.
    words = args.paths or (["."] if os.environ.get("PRE_COMMIT") and not args.skills else [])
    paths = [w for w in words if os.path.lexists(os.path.expanduser(w)) or w.startswith(("/", "."))]
    names = [word for word in words if word not in paths] if len(paths) < len(words) else []
    library, entries = call.library.select(paths, names)
    call.library = library
    if fix and (repaired := library.fix(entries, rules)):
        remarks.append(f"Made {counted(repaired, 'repair')}. `skillward undo` takes them back.")
        entries = [library.catalog.at(entry.path) or entry for entry in entries]
    verdicts = library.verify(
        entries,
        stages=stages,
        host=args.host or "",
        transcript=args.transcript,
        progress=lambda due: call.progress(due, "Verifying"),
        may_fork=call.host_library is None,
    )
    if args.baseline:
        verdicts = _against_baseline(args, verdicts, remarks)
    verdicts = [verdict.only(rules) if rules else verdict for verdict in verdicts]
    if (given := paths or args.skills) and not any(os.path.isabs(p) or p[:1] == "~" for p in given):
        verdicts = [replace(v, folder=Path(os.path.relpath(v.folder))) for v in verdicts]
    failing = (
        v.status != "verified" if args.fail_on == "warning" else not v.success for v in verdicts
    )
    return Reply(
        [verdict.to_json() for verdict in verdicts],
        lambda: _formatted(args, verdicts, remarks),
        exit_code=int(any(failing)),
    )


def _stages(call: Call) -> Stages:
    args, settings = call.args, call.profile.settings
    if args.repeat is not None and not args.run:
        raise UsageError("--repeat runs code, so it needs --run.")
    if args.repeat is not None and not 1 <= args.repeat <= MAX_REPEAT:
        raise UsageError(f"--repeat takes a number from 1 to {MAX_REPEAT}.")
    if args.endpoints and not settings.endpoint_hosts:
        raise UsageError("--endpoints asks only the hosts in `endpoint_hosts`, which is empty.")
    return Stages(
        tests=args.run,
        examples=args.examples or (args.run and settings.replay_examples),
        review=args.review,
        endpoints=args.endpoints,
        repeat=args.repeat,
        strict=True,
    )


def _against_baseline(
    args: Namespace, verdicts: list[Verdict], remarks: list[str]
) -> list[Verdict]:
    if args.update_baseline:
        baseline.update(verdicts, args.baseline)
    new = baseline.without_known(verdicts, args.baseline)
    if known := sum(len(v.findings) for v in verdicts) - sum(len(v.findings) for v in new):
        remarks.append(f"Not counted: {counted(known, 'finding')} in {args.baseline}.")
    return new


def _formatted(
    args: Namespace, verdicts: Sequence[Verdict], remarks: Sequence[str]
) -> Iterable[Line]:
    if args.format == "text":
        return _lines(verdicts, remarks, everything=args.notes)
    return sarif(verdicts) if args.format == "sarif" else github(verdicts)


def _lines(
    verdicts: Sequence[Verdict], remarks: Sequence[str], *, everything: bool
) -> Iterator[Line]:
    for verdict in verdicts:
        yield from finding_lines(verdict.findings + verdict.notes * everything, verdict.folder)
        for waived in verdict.waived * everything:
            place = f"{verdict.folder / waived.file}:{waived.line}"
            yield Styled(f"{place}: waived [{waived.rule}] {waived.message}", "dim")
        yield from stage_lines(verdict)
    if not verdicts:
        yield "No skills found. Name a folder of them: `skillward verify DIR`."
        return
    yield status_counts(verdicts)
    yield from remarks
    unshown = {
        "note": sum(len(verdict.notes) for verdict in verdicts),
        "waived finding": sum(len(verdict.waived) for verdict in verdicts),
    }
    if not everything and (counts := [counted(n, noun) for noun, n in unshown.items() if n]):
        yield Styled(f"`--notes` shows {' and '.join(counts)}.", "dim")
    if fixable := sum(bool(f.repair) for verdict in verdicts for f in verdict.findings):
        yield f"`--fix` can repair {counted(fixable, 'finding')}."


def _drift_lines(drifts: Sequence[Drift]) -> Iterator[Line]:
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


def _skill_lines(skills: list[dict[str, Any]]) -> Iterable[Line]:
    rows = [
        (
            Styled(excerpt(skill["name"], 64), "bold"),
            Styled(status := skill["verification_status"], STATUS_STYLES[status]),
            skill["origin"],
            Styled(f"(hidden: {skill['hidden']})", "dim")
            if skill["hidden"]
            else masked_excerpt(skill["description"], 60),
        )
        for skill in skills
    ]
    return columns(rows) or ["No skills found. Name a folder of them with `--skills DIR`."]
