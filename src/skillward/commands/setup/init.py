"""`skillward init`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, option, options
from skillward.commands.setup.consent import agrees, can_ask, carry_out, consent_arguments
from skillward.errors import SkillwardError
from skillward.history.sync import Sync
from skillward.history.transaction import Transaction
from skillward.install.hermes import Hermes
from skillward.install.hooks import HOOKED_HOSTS
from skillward.install.jobs import Action, Job
from skillward.library import Library
from skillward.profile import Profile

_OFFER = (
    "Hermes archives a skill that was not used for {days} days, however sound it is. Skillward "
    "only ranks it lower."
)


@options(consent_arguments)
@option("--keep-archiving", action="store_true", help="let Hermes go on archiving idle skills")
@option("--hermes-python", metavar="PATH", help="the Python that runs Hermes, if it is not found")
def run(call: Call) -> Reply:
    args, profile, jobs = call.args, call.profile, []
    hermes = Hermes(profile, args.hermes_python)
    if "hermes" in args.host or (hermes.is_installed and not args.host):
        profile = Profile.find(hermes.home)  # which a Hermes that has never run is about to get
        keep, days = args.keep_archiving, hermes.archives_after()
        if hermes.environment and days is not None and not keep and can_ask(call):
            keep = not agrees("Stop that?", [_OFFER.format(days=days)], default=True)
        jobs.append(hermes.init(keep_archiving=keep))
    for host in HOOKED_HOSTS:
        if host.name in args.host or (host.is_installed and not args.host):
            jobs.append(host.init(profile))
    if not jobs:
        raise SkillwardError(
            "None of Hermes, Claude Code and Codex was found. Name one with --host, or connect "
            "another agent to `skillward mcp`."
        )
    if any(job.status == "planned" for job in jobs):
        jobs.append(_baseline(call, profile))
    return carry_out(call, jobs, ["`skillward` shows how your skills are doing."])


def _baseline(call: Call, profile: Profile) -> Job:
    """So that no turn has to wait for it."""

    def take(_: object) -> None:
        library = Library.open(call.args.skills, profile)
        Sync(Transaction(library)).run()

    return Job("history", [Action(f"Keep a copy of every skill, in {profile.home}", take)])
