"""The text sends the agent to a file that the skill does not have.

It blocks when the text certainly presents the file as the skill's own: a relative link, a path
from `${HERMES_SKILL_DIR}` or the like, a pointer into `references/`, an entry in the skill's list
of files, or a file that is called bundled. It warns when that is only likely, as with a bare
`scripts/check.py` to run, or a link to a neighbouring skill that is not installed.

Most paths in a skill are not its own. Files of the user's project or of another skill, files to be
made, optional files, examples and patterns all pass. A path that leaves the skill's folder is
looked up, and never opened. Where one file differs from the path only in case or punctuation,
`skillward verify --fix` corrects the path. After 2,000 unknown paths in one skill, the rule stops
and says so.

Fails:

    Read [the style guide](references/style.md) first.

Fails:

    Run the bundled `scripts/usage.py --days 14`.

Passes, when the skill has `references/style.md`:

    Read [the style guide](references/style.md) first.

Passes:

    Run `scripts/test.sh` in the user's repository, and save the chart to `assets/trend.png`.
"""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from unicodedata import normalize

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Repair
from skillward.rules.missing_file.judgement import Claim, Judge
from skillward.rules.missing_file.mentions import Mention, find_mentions
from skillward.rules.prose import MOST_PLACES, too_many
from skillward.skills.skill import Skill
from skillward.text.display import excerpt

# A skill that lives in a repository often writes paths from that repository's root.
_ROOTS = ["../" * levels for levels in range(1, 5)]
_MENTIONS_READ = 30  # of one path; more say nothing new


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    judge, listing = Judge(skill), _Listing(skill)
    claims: defaultdict[str, dict[Claim, Mention]] = defaultdict(dict)
    times: Counter[str] = Counter()
    for count, mention in enumerate(find_mentions(skill)):
        if count == MOST_PLACES:
            yield too_many("missing-file", mention.line, "paths that are not in it")
            break
        times[mention.path] += 1
        is_listed = mention.form == "name" and listing.ends_with(mention.path)
        if not is_listed and times[mention.path] <= _MENTIONS_READ:
            claims[mention.path].setdefault(judge.claim(mention), mention)
    for path, made in claims.items():
        found = made.get(Claim.CERTAIN) or made.get(Claim.LIKELY)
        if not found:
            continue
        disowned = Claim.DISOWNED in made
        if (disowned and found.form != "link") or _is_there(found, listing, context):
            continue
        certain = not disowned and (Claim.CERTAIN in made or bool(listing.respelt(path)))
        yield _finding(found, listing, certain=certain)


def _is_there(mention: Mention, listing: _Listing, context: Context) -> bool:
    path = mention.path
    if context.exists(path):
        return True
    if "." not in posixpath.basename(path) and listing.namesakes(path):
        return True  # a program or module named without its extension
    if mention.form == "anchored" or path.startswith("../") or listing.respelt(path):
        return False
    if "/" not in path:  # every repository has a README.md above
        return False
    return any(context.exists(root + path) for root in _ROOTS)


def _finding(mention: Mention, listing: _Listing, *, certain: bool) -> Finding:
    path, respelt = excerpt(mention.path), listing.respelt(mention.path)
    message = f"`{path}` is not in the skill."
    fix = f"Add `{path}` to the skill, or take the reference out."
    if near := respelt or listing.namesakes(mention.path):
        fix = f"Write `{excerpt(near[0])}`, which the skill has, or add `{path}`."
    elif path.startswith("../"):
        message = f"`{path}` does not exist beside the skill."
        fix = "Correct the path, or name the other skill instead: `See the NAME skill.`"
    elif not certain:
        fix += f" If it is not the skill's own, say whose it is: \"the project's `{path}`\"."
    return Finding(
        rule="missing-file",
        line=mention.line,
        message=message,
        fix=fix,
        subject=mention.path,
        level="error" if certain else "warning",
        repair=_repair(mention, respelt[0]) if certain and len(respelt) == 1 else None,
    )


def _repair(mention: Mention, path: str) -> Repair | None:
    text = mention.block.text
    old = text[mention.start : mention.end]
    head, found, tail = old.rpartition(mention.written)
    line_start = text.rfind("\n", 0, mention.start) + 1
    # A link may have its target elsewhere, and the same characters may stand earlier in the line.
    if not found or "\n" in old or text.find(old, line_start) != mention.start:
        return None
    if mention.form == "link":
        if not head.endswith(("(", "<")):
            return None
        path = path.replace(" ", "%20")
    prefix = "./" if mention.written.startswith("./") else ""
    return Repair(old, head.replace(mention.path, path) + prefix + path + tail)


class _Listing:
    """The skill's files, looked up by names that are nearly right."""

    def __init__(self, skill: Skill) -> None:
        self._paths = skill.files

    def ends_with(self, path: str) -> bool:
        """Under a heading such as "references/", authors leave the folder out."""
        return any(f"/{found}".endswith(f"/{path}") for found in self.namesakes(path))

    def respelt(self, path: str) -> list[str]:
        return self._by_spelling.get(_spelling(path), [])

    def namesakes(self, path: str) -> list[str]:
        """Files of that name in another folder, or with another extension."""
        return self._by_stem.get(_stem(path), [])

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self._paths):
            found[_spelling(path)].append(path)
        return found

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self._paths):
            if _stem(path) != "skill":
                found[_stem(path)].append(path)
        return found


def _spelling(path: str) -> str:
    """Without case, separators, the plural of a folder, or the `a` of `.yaml`."""
    return re.sub(r"[-_ ]|s(?=/)|(?<=\.y)a(?=ml$)", "", normalize("NFC", path).casefold())


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].casefold()
