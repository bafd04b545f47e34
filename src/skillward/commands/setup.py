"""The verbs that wire Skillward into its hosts. Each shows its jobs, and runs them on a yes."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from skillward.commands.interface import Call, Line, Reply, Style, Styled, option, options
from skillward.commands.render import as_text, columns
from skillward.errors import SkillwardError, UsageError
from skillward.health import ON_WINDOWS
from skillward.install.hermes import NO_ENVIRONMENT, Hermes, state
from skillward.install.hooks import HOOKED_HOSTS
from skillward.install.jobs import Action, Job, Status
from skillward.install.study import should_ask, turning_on
from skillward.library import Library
from skillward.profile import Profile
from skillward.services.chat import second_model
from skillward.services.schedule import Timer, is_installed, remove, timer_of
from skillward.skills.catalog import Catalog
from skillward.skills.roots import hermes_roots

_STYLES: dict[Status, Style] = {
    "planned": "yellow",
    "done": "green",
    "untouched": "dim",
    "failed": "red",
}
_OFFER = (
    "Hermes archives a skill that was not used for {days} days, however sound it is. Skillward "
    "only ranks it lower."
)
_STUDY_OFFER = (
    "A model can read each skill once, so that everyday prompts find it and its flaws come to "
    "light. Skills go, with secrets masked, to {where}. A conversation that wrote a skill goes "
    "only to the model that held it. This uses at most {tokens:,} tokens a day."
)
_ROSTER = "profile_roster"
_HEADINGS = ("profile", "plugin", "skills", "routing", "enforcement", "learning", "openviking")


def _consent_arguments(parser: ArgumentParser) -> None:
    answer = parser.add_mutually_exclusive_group()
    answer.add_argument("--yes", "-y", action="store_true", help="do not ask")
    answer.add_argument("--dry-run", action="store_true", help="only show what would change")
    parser.add_argument(
        "--host",
        action="append",
        default=[],
        choices=["hermes", *(host.name for host in HOOKED_HOSTS)],
        help="only this agent (repeatable)",
    )


@options(_consent_arguments)
@option("--study", action="store_true", help="have your model study skills in the background")
@option("--keep-archiving", action="store_true", help="let Hermes go on archiving idle skills")
@option("--hermes-python", metavar="PATH", help="the Python that runs Hermes, if it is not found")
def init(call: Call) -> Reply:
    if sys.platform == "win32":
        raise SkillwardError(ON_WINDOWS)
    args, profile, jobs = call.args, call.profile, []
    hermes = Hermes(profile, args.hermes_python)
    if "hermes" in args.host or (hermes.is_installed and not args.host):
        profile = Profile.find(hermes.home)  # which a Hermes that has never run is about to get
        keep, days = args.keep_archiving, hermes.archives_after()
        if hermes.is_found and days is not None and not keep and _can_ask(call):
            keep = not agrees("Stop that?", [_OFFER.format(days=days)], default=True)
        jobs.append(hermes.init(keep_archiving=keep))
    for host in HOOKED_HOSTS:
        if host.name in args.host or (host.is_installed and not args.host):
            jobs.append(host.init(profile))
    if not jobs:
        raise SkillwardError(
            "None of Hermes, Claude Code, Codex and OpenClaw was found. Name one with --host, or "
            "connect another agent to `skillward mcp`."
        )
    if any(job.status == "planned" for job in jobs):
        jobs.append(_baseline(call, profile))
    if args.study:
        jobs.append(turning_on(profile))
    agents = hermes.is_installed + sum(host.is_installed for host in HOOKED_HOSTS)
    return _carry_out(
        call, jobs, _hints(call, profile, agents), lambda: _offer_study(call, profile)
    )


def _hints(call: Call, profile: Profile, agents: int) -> Iterator[Line]:
    """Read only once the work is done, since a look at the library makes its store."""
    yield "`skillward` shows how your skills are doing."
    if not call.args.dry_run and (hint := Library.open(call.args.skills, profile).adoption_hint()):
        yield hint
    if agents > 1:
        yield "Each agent is offered its own skills. `skillward share NAME` lends one."


def _offer_study(call: Call, profile: Profile) -> list[Job]:
    """Only a person who is asked can agree to it, so `--yes` does not."""
    library = Library.open(call.args.skills, profile)
    if call.args.study or not _can_ask(call) or not should_ask(library):
        return []
    from skillward.commands.study import estimate

    settings = profile.settings
    chat = settings.second_model_url and second_model(settings)
    where = chat.destination if chat else "the model of the agent that uses them"
    offer = _STUDY_OFFER.format(where=where, tokens=settings.study_daily_tokens)
    lines = [offer, *(f"  Now: {line}" for line in estimate(library.due_for_study()))]
    return [turning_on(profile).run()] if agrees("Study skills in the background?", lines) else []


@option("names", nargs="+", metavar="NAME")
@option(
    "--host",
    action="append",
    choices=[host.name for host in HOOKED_HOSTS],
    help="only with this agent (repeatable)",
)
@option("--remove", action="store_true", help="take the links away again")
def share(call: Call) -> Reply:
    hosts = call.args.host or [host.name for host in HOOKED_HOSTS if host.is_installed]
    if not hosts:
        raise UsageError("None of Claude Code, Codex and OpenClaw was found. Name one with --host.")
    done = call.library.share(call.args.names, hosts, remove=call.args.remove)
    rows = [[one.name, one.host, one.status, one.reason or str(one.link)] for one in done]
    refused = any(one.status == "refused" for one in done)
    return Reply([one._asdict() for one in done], lambda: columns(rows), int(refused))


def _baseline(call: Call, profile: Profile) -> Job:
    """So that no turn has to wait for it."""

    def take(_: object) -> None:
        Library.open(call.args.skills, profile).sync()

    return Job("history", [Action(f"Keep a copy of every skill, in {profile.home}", take)])


@options(_consent_arguments)
def uninstall(call: Call) -> Reply:
    chosen, hermes = call.args.host, Hermes(call.profile)
    hooked = (host for host in HOOKED_HOSTS if host.name in chosen or not chosen)
    jobs = [host.uninstall(call.profile) for host in hooked if host.is_installed]
    if not chosen or "hermes" in chosen:
        found = (call.profile, *map(Profile.find, hermes.profiles().values()))
        profiles = {profile.home: profile for profile in found}.values()
        if timers := [timer for timer in map(timer_of, profiles) if is_installed(timer)]:
            jobs.append(Job("schedule", [*map(_removal, timers)]))
        # Last, since it may remove the very package that is running.
        jobs += [hermes.uninstall()] * hermes.is_installed
    return _carry_out(
        call, jobs, [f"Your skills are untouched. History stays in {call.profile.home}."]
    )


def _removal(timer: Timer) -> Action:
    return Action(f"Remove the curator's timer {timer.files[0]}", lambda _: remove(timer))


def _setup_arguments(parser: ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--dry-run", action="store_true", help="only show what would change (default)"
    )
    mode.add_argument("--apply", action="store_true", help="make the changes")
    mode.add_argument("--sync", action="store_true", help="apply, and say which profiles are new")
    parser.add_argument(
        "--target-profile",
        "--profile",
        action="append",
        default=[],
        metavar="NAME",
        help="only this profile (repeatable)",
    )
    parser.add_argument(
        "--hermes-python", metavar="PATH", help="the Python that runs Hermes, if it is not found"
    )


@options(_setup_arguments)
def setup(call: Call) -> Reply:
    args = call.args
    hermes = _find_hermes(call, args.hermes_python)
    if not hermes.is_found:
        raise UsageError(NO_ENVIRONMENT)
    if args.sync:
        return _synced(call, hermes, args.target_profile)
    jobs = [hermes.setup(name) for name in dict.fromkeys(args.target_profile or hermes.profiles())]
    if args.apply:
        return _reply(_run_all(call, jobs))
    planned = any(job.status == "planned" for job in jobs)
    return _reply(jobs, ["Nothing was changed. Run it with --apply to go ahead."] * planned)


def _find_hermes(call: Call, python: str | None = None) -> Hermes:
    hermes = Hermes(call.profile, python)
    if not hermes.root.is_dir():
        raise UsageError(f"Hermes has no home at {hermes.root}. Run it once, or set HERMES_HOME.")
    return hermes


def _synced(call: Call, hermes: Hermes, chosen: list[str]) -> Reply:
    """Set the profiles up, and compare their names with those of the last time."""
    names, store = list(hermes.profiles()), call.library.store
    jobs = _run_all(call, [hermes.setup(name) for name in dict.fromkeys(chosen or names)])
    known = json.loads(store.get(_ROSTER) or "[]")
    store.put(_ROSTER, json.dumps(names))
    new, removed = [n for n in names if n not in known], [n for n in known if n not in names]
    done = _reply(jobs)
    lines = [*(f"New profile: {n}" for n in new), *(f"Removed profile: {n}" for n in removed)]
    data = {"profiles": done.data, "new": new, "removed": removed}
    return Reply(data, lambda: [*done.lines(), *lines], done.exit_code)


@option("--sync", action="store_true", help="the same as `setup --sync`")
def profiles(call: Call) -> Reply:
    hermes = _find_hermes(call)
    if call.args.sync:
        return _synced(call, hermes, [])
    rows = [_row(name, home) for name, home in hermes.profiles().items()]
    cells = [[_cell(value) for value in row.values()] for row in rows]
    heading = [Styled(word, "dim") for word in (*_HEADINGS, "")]
    failed = any(row["error"] for row in rows)
    return Reply(rows, lambda: columns([heading, *cells]), int(failed))


def _row(name: str, home: Path) -> dict[str, object]:
    profile = Profile.find(home)
    settings = profile.settings
    return {
        "name": name,
        "plugin": state(profile),
        "skill_count": len(Catalog(hermes_roots(profile)).entries),
        "routing_mode": settings.routing_mode,
        "enforcement_mode": settings.enforcement_mode,
        "learning_mode": settings.learning_mode,
        "openviking_enabled": settings.openviking_enabled,
        "error": " ".join(profile.problems) or None,
    }


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else str(value)


def _can_ask(call: Call) -> bool:
    return not (call.args.yes or call.args.dry_run or call.args.json)


def agrees(question: str, lines: Iterable[Line] = (), *, default: bool = False) -> bool:
    """The end of the input is a no."""
    print(f"{as_text(lines)}{question} {'[Y/n]' if default else '[y/N]'} ", end="", flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    print()
    word = answer.strip().lower()
    return word in ("y", "yes") or (default and bool(answer) and not word)


def _carry_out(
    call: Call,
    jobs: Sequence[Job],
    afterwards: Iterable[Line],
    more: Callable[[], list[Job]] = list,
) -> Reply:
    """`more` runs further jobs, once these have succeeded."""
    unchanged = ["Nothing was changed. Run it with --yes to go ahead."]
    if any(job.status == "planned" for job in jobs) and not call.args.yes:
        if not _can_ask(call):
            return _reply(jobs, unchanged)
        if not agrees("Go ahead?", _lines(jobs)):
            return Reply([job.to_json() for job in jobs], lambda: unchanged, _exit_code(jobs))
    if call.args.dry_run:
        return _reply(jobs, afterwards)
    done = _run_all(call, jobs)
    return _reply(done if _exit_code(done) else done + more(), afterwards)


def _run_all(call: Call, jobs: Sequence[Job]) -> list[Job]:
    if not call.show_progress:
        return [job.run() for job in jobs]
    from rich.console import Console

    with Console(stderr=True).status("Working…"):
        return [job.run() for job in jobs]


def _reply(jobs: Sequence[Job], afterwards: Iterable[Line] = ()) -> Reply:
    code = _exit_code(jobs)
    last = ["What failed was left as it was."] if code else afterwards
    return Reply([job.to_json() for job in jobs], lambda: [*_lines(jobs), *last], code)


def _exit_code(jobs: Sequence[Job]) -> int:
    return int(any(job.error for job in jobs))


def _lines(jobs: Sequence[Job]) -> Iterator[Line]:
    for job in jobs:
        word = "nothing to change" if job.status == "untouched" else job.status
        yield [Styled(job.name, "bold"), ": ", Styled(word, _STYLES[job.status])]
        if job.error:
            yield f"  {job.error}"
        else:
            yield from (f"  {'✓' if job.ran else '-'} {action.summary}" for action in job.actions)
            yield from (Styled(f"  {note}", "dim") for note in job.notes)
        yield ""
