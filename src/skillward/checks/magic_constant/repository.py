"""Branches, pull requests, issues and commits.

Skills cite these all the time to say where a lesson came from. Only acting on one is a defect.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from skillward.checks.magic_constant import wording
from skillward.checks.magic_constant.judgement import is_order, is_rule
from skillward.checks.magic_constant.mention import Mention, Page, pattern, prose
from skillward.checks.magic_constant.wording import Phrases, is_dummy_number, is_stand_in, names

_GIT = re.compile("git ")
_REF = r"[A-Za-z][\w./-]{1,80} (?<![./-]) (?![\w/<{$*-]|\.\w)"
_BRANCH_IN_COMMAND = pattern(rf"""
    \bgit\s (?:
        (?:push|pull|fetch) (?:\s-[\w-]{{1,20}}){{0,3}} \s(?:origin|upstream)\s (?:HEAD:)?
      | (?:checkout|switch|merge|rebase|reset) (?:\s-[\w-]{{1,20}}){{0,3}} \s (?:origin/|upstream/)?
    ) ({_REF})
""")
_BRANCH_IN_PROSE = pattern(rf"""
      (?:\b[Bb]ranch(?:\sis|\snamed|\scalled|\soff|\sfrom)?|分支[是为]?|--base|--head) \s?
        (?:`|(?=\S{{1,30}}[/-])) (?:origin/)? ({_REF})
    | (?:`|\b(?=\S{{1,30}}/)) (?:origin/)? ({_REF}) `? \s?(?:branch\b|分支)
""")
_PREFIXES = "feat|feature|fix|bugfix|hotfix|release|chore|wip"
_PREFIXED_BRANCH = (
    re.compile(r"/(?:(?<=feat/)|(?<=feature/)|(?<=fix/)|(?<=release/)|(?<=chore/)|(?<=wip/))"),
    pattern(rf"(?:(?<![\w/.-])|(?<=origin/)) (?=(?:{_PREFIXES})/\w{{1,30}}[-_.]\w) ({_REF})"),
)
_USUAL_BRANCHES = names("master develop dev trunk staging production gh-pages next release stable")
_NOT_BRANCHES = names("main head origin upstream fetch_head orig_head feature-branch base-branch")
_FILE = re.compile(r"\.[a-z]{1,5}$")
_NAMING = Phrases("name, names, naming, format, convention, pattern, prefix, 命名, 格式")


def branches(page: Page) -> Iterator[Mention]:
    yield from page.mentions(_GIT, _BRANCH_IN_COMMAND)
    yield from page.mentions(*_PREFIXED_BRANCH)
    for clue in ("branch", "分支", "--base"):
        yield from page.mentions(re.compile(clue), _BRANCH_IN_PROSE)


def is_one_branch(mention: Mention) -> bool:
    name = mention.value
    if name.lower() in _NOT_BRANCHES or _FILE.search(name) or re.match(r"v\d|[0-9a-f]{7,}$", name):
        return False
    if name in _USUAL_BRANCHES:
        return wording.UNIVERSAL(mention.said)
    if is_stand_in(name) or name.endswith("branch") or mention.in_sample or mention.in_source:
        return False
    # A plain word after `git merge` is as often prose: "git merge conflicts".
    if name.isalpha() and not (mention.in_code or mention.after.startswith("`")):
        return False
    if _NAMING(mention.said) or _NAMING(prose(mention.lead_in)):
        return False
    return _is_acted_on(mention)


_TICKET_IN_PROSE = pattern(
    r"""
      (?: \b(?:PR|MR|pull\srequest|merge\srequest) | 合并请求 | 拉取请求 )
        (?:\snumber)? (?:\sis|\s?[是为])? \s?[`*]{0,2}[\#!]? (\d{2,6})\b (?![.-]\d|%|\s(?:lines|files))
    | \b(?:issue|ticket) (?:\sis)? \s?[`*]{0,2}\# (\d{2,6})\b
    """,
    re.IGNORECASE,
)
_TICKET_IN_COMMAND = pattern(r"""
    (?: \b(?:gh|glab)\s(?:pr|mr|issue)\s[a-z-]{3,14}\s\#? | \bapi\s\S{1,100}/(?:pulls|issues)/
      | \sorigin\spull/ ) (\d{2,6})\b
""")
_TICKET_CLUES = re.compile(r"\#\d\d"), re.compile(r"r(?:(?<=[pm]r)|equest) ?(?:number )?!?\d\d")
_CITATION = Phrases("see, per, cf, from, after, since, until, because, 参见, 详见, 见, 参考")


def tickets(page: Page) -> Iterator[Mention]:
    for clue in _TICKET_CLUES:
        yield from page.mentions(clue, _TICKET_IN_PROSE)
    yield from page.mentions(re.compile(r"gh [pia]"), _TICKET_IN_COMMAND)
    yield from page.mentions(re.compile(r"glab |origin pull/"), _TICKET_IN_COMMAND) if (
        "glab " in page.skill.text or " pull/" in page.skill.text
    ) else ()


def is_one_ticket(mention: Mention) -> bool:
    if is_dummy_number(mention.value) or mention.in_source or mention.after.startswith("]("):
        return False
    if mention.in_sample and len(mention.value) < 4:
        return False
    return not _CITATION(prose(mention.before[-24:])) and _is_acted_on(mention)


_HASH = r"(?<![\w@#=/-]) (?=[a-f]{0,39}\d)(?=\d{0,39}[a-f]) [0-9a-f]{7,40} (?![\w-]|\.\w)"
_COMMIT = re.compile(r"\d[a-f][0-9a-f]{2}|\d(?<=[a-f]\d)[0-9a-f]{2}"), pattern(_HASH)
_GIT_TALK = Phrases("""
    git, commit, sha, revision, cherry-pick, revert, reset, roll back, rollback, check out,
    checkout, bisect, known-good, rebase, 提交, 回滚, 回退, 版本
""")
_DUMMY_HASH = re.compile(r"abc\d|a1b2|def\d|1234|deadbe|1a2b|d4e5")
_PINNED_SOURCE = re.compile(r"git clone\b.{0,60}(?:https://|git@)")


def commits(page: Page) -> Iterator[Mention]:
    return page.mentions(*_COMMIT)


def is_one_commit(mention: Mention) -> bool:
    value = mention.value
    if 12 < len(value) < 40 or value == "ed25519" or _DUMMY_HASH.search(value[:8]):
        return False
    if mention.in_source or not _GIT_TALK(wording.Words(mention.before + mention.after[:20])):
        return False
    # A commit of a repository that the skill clones by its address is a pin, with a named source.
    if any(_PINNED_SOURCE.search(text) for text in islice(mention.nearby, 30)):
        return False
    return _is_acted_on(mention)


def _is_acted_on(mention: Mention) -> bool:
    if mention.in_code:
        return bool(re.search(r"\b(?:git|gh|glab)\s|\w=[\"']?$", mention.before))
    if mention.page.is_manual:  # long skills are full of stories
        return is_order(mention) and len(mention.sentence) < 160
    return is_rule(mention) or bool(re.search(r"`(?:git|gh) [^`]*$", mention.before))
