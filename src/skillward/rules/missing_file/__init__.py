"""The text sends the agent to a file that the skill does not have.

It blocks when the text certainly presents the file as the skill's own: a relative link, a path
from `${HERMES_SKILL_DIR}` or the like, a pointer into `references/`, an entry in the skill's list
of files, or a file that is called bundled. It warns when that is only likely, as with a bare
`scripts/check.py` to run, or a link to a neighbouring skill that is not installed.

Most paths in a skill are not its own. Files of the user's project or of another skill, files to be
made, optional files, examples and patterns all pass. A path that leaves the skill's folder is
looked up, and never opened. Where one file differs from the path only in case or punctuation,
`skillward verify --fix` corrects the path. Where another skill or the archive has the file, the
finding says so; if it is the only one and its name is no common one, `--fix` copies it in, unless
it holds a secret. A link to a skill that has moved is pointed at its new place. After 2,000 unknown
paths in one skill, the rule stops and says so.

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
from collections.abc import Iterator, Sequence
from functools import lru_cache
from unicodedata import normalize

from skillward.rules.context import Context
from skillward.rules.finding import Finding, Repair
from skillward.rules.missing_file.judgement import Ownership, ownership
from skillward.rules.missing_file.mentions import WORDS, Mention, find_mentions
from skillward.rules.places import MOST_PLACES, too_many
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.words import words

# A skill that lives in a repository often writes paths from that repository's root.
_ROOTS = ["../" * levels for levels in range(1, 5)]
_MENTIONS_READ = 30  # of one path; more say nothing new


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    claims: defaultdict[str, dict[Ownership, Mention]] = defaultdict(dict)
    times: Counter[str] = Counter()
    for count, mention in enumerate(find_mentions(skill)):
        if count == MOST_PLACES:
            yield too_many("missing-file", mention.line, "paths that are not in it")
            break
        times[mention.path] += 1
        if times[mention.path] <= _MENTIONS_READ:
            claims[mention.path].setdefault(ownership(mention), mention)
    for made in claims.values():
        own = (Ownership.CERTAIN, Ownership.LIKELY)
        found = next((mention for how, mention in made.items() if how in own), None)  # the first
        disowned = Ownership.DISOWNED in made
        if found and (found.form == "link" or not disowned) and not _is_there(found, context):
            certain = not disowned and (Ownership.CERTAIN in made or bool(_respelt(found)))
            yield _finding(found, context, certain=certain)


def _is_there(mention: Mention, context: Context) -> bool:
    path, namesakes = mention.path, _namesakes(mention)
    # Under a heading such as "references/", authors leave the folder out.
    if mention.form == "name" and any(other.endswith(f"/{path}") for other in namesakes):
        return True
    # A program or a module is named without its extension.
    if context.exists(path) or ("." not in posixpath.basename(path) and namesakes):
        return True
    if mention.form == "anchored" or path.startswith("../") or _respelt(mention):
        return False
    # A bare name is not sought above: every repository has a README.md.
    return "/" in path and any(context.exists(root + path) for root in _ROOTS)


def _finding(mention: Mention, context: Context, *, certain: bool) -> Finding:
    path, respelt = excerpt(mention.path), _respelt(mention)
    message = f"`{path}` is not in the skill."
    fix = f"Add `{path}` to the skill, or take the reference out."
    repair = _repair(mention, respelt[0]) if certain and len(respelt) == 1 else None
    if near := respelt or _namesakes(mention):
        fix = f"Write `{excerpt(near[0])}`, which the skill has, or add `{path}`."
    elif path.startswith("../"):
        message = f"`{path}` does not exist beside the skill."
        fix = "Correct the path, or name the other skill instead: `See the NAME skill.`"
        if len(moved := _at_its_path(mention, context)) == 1:
            message += f" It is at `{excerpt(moved[0], 200)}`."
            repair = None if "/.archive/" in moved[0] else _repair(mention, moved[0])
    elif others := context.elsewhere(name := posixpath.basename(mention.path)):
        others = (exact := _at_its_path(mention, context)) or others
        more = f" and {len(others) - 1} more" if len(others) > 1 else ""
        message += f" The library has `{excerpt(others[0].replace('../', ''), 200)}`{more}."
        fix = (
            f"If that is the file, copy it to `{path}`. If not, add one or take the reference out."
        )
        # Many skills have an `api.md`, and no two the same one.
        said = words(_stem(name))
        is_usual = set(said) <= WORDS.words("guides") | WORDS.words("usual_names")
        is_distinct = not is_usual and (len(said) > 1 or (certain and bool(exact)))
        if len(others) == 1 and is_distinct and ".." not in mention.path:
            repair = Repair(others[0], mention.path, copies=True)
    elif not certain:
        fix += f" If it is not the skill's own, say whose it is: \"the project's `{path}`\"."
    return Finding(
        rule="missing-file",
        line=mention.line,
        message=message,
        fix=fix,
        subject=mention.path,
        level="error" if certain else "warning",
        repair=repair,
    )


def _at_its_path(mention: Mention, context: Context) -> Sequence[str]:
    """The library's other files whose paths end as this one does, its folder included."""
    ending = mention.path.replace("../", "")
    return context.elsewhere(ending) if "/" in ending else ()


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


def _respelt(mention: Mention) -> list[str]:
    """The skill's files whose paths are nearly the same."""
    wanted = _spelling(mention.path)
    return sorted(path for path in mention.skill.files if _spelling(path) == wanted)


def _namesakes(mention: Mention) -> list[str]:
    """Its files of that name in another folder, or with another extension."""
    wanted = _stem(mention.path)
    return sorted(path for path in mention.skill.files if _stem(path) == wanted != "skill")


@lru_cache(maxsize=4096)
def _spelling(path: str) -> str:
    """Without case, separators, the plural of a folder, or the `a` of `.yaml`."""
    return re.sub(r"[-_ ]|s(?=/)|(?<=\.y)a(?=ml$)", "", normalize("NFC", path).casefold())


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].casefold()
