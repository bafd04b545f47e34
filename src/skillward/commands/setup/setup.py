"""`skillward setup`, with the flags and exit codes that it has in skill-router."""

from __future__ import annotations

import json
from argparse import ArgumentParser

from skillward.commands.interface import Call, Reply, options
from skillward.commands.setup.consent import reply, run_all
from skillward.errors import UsageError
from skillward.install.hermes import NO_ENVIRONMENT, Hermes

_ROSTER = "profile_roster"


def arguments(parser: ArgumentParser) -> None:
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


@options(arguments)
def run(call: Call) -> Reply:
    args = call.args
    hermes = find_hermes(call, args.hermes_python)
    if not hermes.environment:
        raise UsageError(NO_ENVIRONMENT)
    if args.sync:
        return synced(call, hermes, args.target_profile)
    jobs = [hermes.setup(name) for name in dict.fromkeys(args.target_profile or hermes.profiles())]
    if args.apply:
        return reply(run_all(call, jobs))
    planned = any(job.status == "planned" for job in jobs)
    return reply(jobs, ["Nothing was changed. Run it with --apply to go ahead."] * planned)


def find_hermes(call: Call, python: str | None = None) -> Hermes:
    hermes = Hermes(call.profile, python)
    if not hermes.root.is_dir():
        raise UsageError(f"Hermes has no home at {hermes.root}. Run it once, or set HERMES_HOME.")
    return hermes


def synced(call: Call, hermes: Hermes, chosen: list[str]) -> Reply:
    """Set the profiles up, and compare their names with those of the last time."""
    names, store = list(hermes.profiles()), call.library.store
    jobs = run_all(call, [hermes.setup(name) for name in dict.fromkeys(chosen or names)])
    known = json.loads(store.get(_ROSTER) or "[]")
    store.put(_ROSTER, json.dumps(names))
    new, removed = [n for n in names if n not in known], [n for n in known if n not in names]
    done = reply(jobs)
    lines = [*(f"New profile: {n}" for n in new), *(f"Removed profile: {n}" for n in removed)]
    data = {"profiles": done.data, "new": new, "removed": removed}
    return Reply(data, lambda: [*done.lines(), *lines], done.exit_code)
