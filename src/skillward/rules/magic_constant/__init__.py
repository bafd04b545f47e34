"""A value from one machine or one session is stated as a general rule.

The values are ports, addresses, process ids, home folders and other absolute paths, user names,
account ids, branches, pull request and issue numbers, commits, model ids and the names of local
services. Each was true when the skill was written, and sends the agent to the wrong place in the
next project. A value that is repeated is one finding, and so are all paths under one folder.

A value passes when it is scoped to a named project or source, or given as a hint beside a way to
look it up. "On this machine" names nothing. A process id cannot be scoped.

Also left alone: examples, sample output and notes on where a lesson came from; what is the same
everywhere (`/etc/hosts`, port 443, `main`); the default port of a product that the skill names;
and what the skill sets up itself. A long skill (over 4,000 characters, or five code blocks) teaches
by samples and stories, so there a value counts only if it is plainly personal or is acted on.
The first 100 values of each kind are judged, and the first 100,000 characters of a block.

Fails:

    The API listens on port 8648.

Fails:

    Run `cd /home/maria/shop`, then push to the `fix/login-retry` branch.

Passes:

    Read the port from the project's config or the start-up log; last time it was 8648.

Passes:

    In the acme-billing repository, the API listens on port 8648.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.magic_constant import identifiers, kinds, network, paths, repository
from skillward.rules.magic_constant.judgement import is_accounted_for, is_illustration
from skillward.rules.magic_constant.kinds import Kind
from skillward.rules.magic_constant.mention import Mention
from skillward.rules.magic_constant.page import Page
from skillward.rules.magic_constant.scope import declares_its_scope, description_names_a_project
from skillward.skills.skill import Skill
from skillward.text.display import excerpt

_JUDGED_OF_EACH_KIND = 100

# Each kind, where it is mentioned, and whether a mention is of one particular thing.
_SEARCHES = (
    (kinds.HOME, paths.homes, paths.is_personal_home),
    (kinds.PATH, paths.paths, paths.is_local_path),
    (kinds.PORT, network.ports, network.is_local_port),
    (kinds.ADDRESS, network.addresses, network.is_local_address),
    (kinds.PROCESS, identifiers.processes, identifiers.is_one_process),
    (kinds.USER, identifiers.users, identifiers.is_one_user),
    (kinds.ACCOUNT, identifiers.accounts, identifiers.is_one_account),
    (kinds.SERVICE, identifiers.services, identifiers.is_local_service),
    (kinds.MODEL, identifiers.models, identifiers.is_fixed_model),
    (kinds.BRANCH, repository.branches, repository.is_one_branch),
    (kinds.TICKET, repository.tickets, repository.is_one_ticket),
    (kinds.COMMIT, repository.commits, repository.is_one_commit),
)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    page = Page(skill)
    found = {_subject(mention, kind): (mention, kind) for mention, kind in _rules(page)[::-1]}
    if found and declares_its_scope(page):
        found = {key: pair for key, pair in found.items() if not pair[1].scopable}
    if found and description_names_a_project(page):
        # To be about a project is not to be about one person's copy of it.
        found = {key: pair for key, pair in found.items() if pair[1] in (kinds.HOME, kinds.PROCESS)}
    findings = (_finding(subject, *pair) for subject, pair in found.items())
    yield from sorted(findings, key=lambda finding: (finding.line, finding.subject))


def _rules(page: Page) -> list[tuple[Mention, Kind]]:
    """The first mention of each value that is stated as a rule and nowhere accounted for."""
    found = []
    for kind, search, is_particular in _SEARCHES:
        judged = set()
        for place in islice(search(page), _JUDGED_OF_EACH_KIND):
            mention = Mention(page, place.block, place.start, place.end)
            if mention.value in judged or not is_particular(mention) or is_illustration(mention):
                continue
            judged.add(mention.value)
            if not is_accounted_for(mention, kind):
                found.append((mention, kind))
    return found


def _subject(mention: Mention, kind: Kind) -> str:
    """One name for the spellings of a value."""
    value = mention.value.replace("\\\\", "/").replace("\\", "/").removesuffix(".service")
    if kind is kinds.HOME:
        value = value.rpartition("/")[2]
    elif kind is kinds.COMMIT:
        value = value[:7]
    return f"{kind.noun} {value.replace('${HOME}', '~').replace('$HOME', '~')}"


def _finding(subject: str, mention: Mention, kind: Kind) -> Finding:
    value = excerpt(mention.value)
    fix = f'Make it a hint: "{kind.lookup}; last time it was `{value}`."'
    if kind.scopable:
        fix += f' Or name its project: "In the <name> repository, the {kind.noun} is `{value}`."'
    return Finding(
        rule="magic-constant",
        line=mention.block.line_at(mention.start),
        message=f"The {kind.noun} `{value}` is stated as a general rule, but it {kind.trouble}.",
        fix=fix,
        subject=subject,
    )
