"""`skillward uninstall`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, options
from skillward.commands.setup.consent import carry_out, consent_arguments
from skillward.install.hermes import Hermes
from skillward.install.hooks import HOOKED_HOSTS
from skillward.install.jobs import Action, Job
from skillward.profile import Profile
from skillward.services.schedule import timer_of
from skillward.services.schedule.interface import Timer, is_installed, remove


@options(consent_arguments)
def run(call: Call) -> Reply:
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
    return carry_out(
        call, jobs, [f"Your skills are untouched. History stays in {call.profile.home}."]
    )


def _removal(timer: Timer) -> Action:
    return Action(f"Remove the curator's timer {timer.files[0]}", lambda _: remove(timer))
