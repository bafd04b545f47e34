"""Branches, pull requests, issues and commits.

Skills cite these all the time to say where a lesson came from. Only acting on one is a defect.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.magic_constant import wording
from skillward.rules.magic_constant.judgement import is_order, is_rule
from skillward.rules.magic_constant.mention import Mention, prose
from skillward.rules.magic_constant.page import Page, Place, Shape
from skillward.rules.magic_constant.wording import Phrases, is_dummy_number, is_stand_in
from skillward.rules.prose import names

_REF = r"[A-Za-z][\w./-]{1,80} (?<![./-]) (?![\w/<{$*-]|\.\w)"
_PREFIXES = "feat|feature|fix|bugfix|hotfix|release|chore"
_BRANCH_IN_COMMAND = Shape(
    "git ",
    rf"""
    git\s (?:
        (?:push|pull|fetch) (?:\s-[\w-]{{1,20}}){{0,3}} \s(?:origin|upstream)\s (?:HEAD:)?
      | (?:checkout|switch|merge|rebase|reset) (?:\s-[\w-]{{1,20}}){{0,3}} \s (?:origin/|upstream/)?
    ) ({_REF})
    """,
)
_BRANCH_BY_NAME = Shape(
    "branch|push|分支|--base|feat/|feature/|fix/|release/|chore/",
    rf"""
    (?: (?:\b[Bb]ranch(?:\s(?:is|named|called|off|from))? | 分支[是为]? | --base) \s?
        (?:`|(?=\S{{1,30}}[/-]))
      | (?:`|(?<![\w/.-])(?=[\w-]{{1,30}}/)) (?=[\w./-]{{2,80}}`?\s?branch\b)
      | (?<![\w/.-]) (?=\w{{1,30}}[/-][\w./-]{{1,50}}`?\s?分支)
      | \b(?:on|onto|to)\s` (?=[a-z]{{2,20}}/\w+-[\w-]+`[^.\n]{{0,30}}\bpush)
      | (?<![\w/.-]) (?=(?:origin/)?(?:{_PREFIXES})/\w{{1,30}}[-_.]\w)
    ) (?:origin/)? ({_REF})
    """,
)
_BRANCH_BY_SHAPE = Shape(
    "base|merge|push|pull request|commit|check out|branch|合并|推|基于|切",
    rf"""
    (?: (?i: \b(?:(?:re)?based?|merged?|push(?:ed)?|commit|branch|target|PRs?|pull\srequests?)\b
             [\w\s]{{0,30}} \b(?:on|onto|into|to|against|off|from)\s | \bcheck\sout\s )
      | (?:合并?到|推送?到|基于|切换?到)\s? )
    ` (?:origin/)? (?=[a-z]{{2,20}}/\w+-[\w-]+`) ({_REF})
    """,
)
_USUAL_BRANCHES = names("master develop dev trunk staging production gh-pages next release stable")
_NOT_BRANCHES = names("main head origin upstream fetch_head orig_head feature-branch base-branch")
_FILE = re.compile(r"\.[a-z]{1,5}$")
_NAMING = Phrases("name, names, naming, format, convention, pattern, prefix, 命名, 格式")


def branches(page: Page) -> Iterator[Place]:
    yield from page.in_steps(_BRANCH_IN_COMMAND)
    yield from page.in_steps(_BRANCH_BY_NAME, samples=False)
    if not page.is_long:
        yield from page.in_steps(_BRANCH_BY_SHAPE, samples=False)
    yield from page.labelled("branch", r"(?!.*-(?:to|only)\b)\w+[-/][\w./-]+")


def is_one_branch(mention: Mention) -> bool:
    name = mention.value
    if name.lower() in _NOT_BRANCHES or _FILE.search(name) or re.match(r"v\d|[0-9a-f]{7,}$", name):
        return False
    if "/" in name and any(part in _NOT_BRANCHES or _is_format(part) for part in name.split("/")):
        return False  # "main/master", "release/YY.MM"
    if name in _USUAL_BRANCHES:
        is_claim = "default branch is" in mention.before and "if " not in mention.before.lower()
        return is_claim or wording.UNIVERSAL(mention.said)
    if is_stand_in(name) or name.endswith("branch") or mention.in_sample or mention.in_source:
        return False
    # A plain word after `git merge` is as often prose: "git merge conflicts".
    if name.isalpha() and not (mention.in_code or mention.after.startswith("`")):
        return False
    if _NAMING(mention.said) or _NAMING(prose(mention.lead_in)):
        return False
    return _is_acted_on(mention)


def _is_format(part: str) -> bool:
    return part.isupper() and not any(char.isdigit() for char in part)


_TICKET = Shape(
    "#00|!00|pr 00|pr number|request 00|请求 00|gh pr |gh issue|glab |s/00|pull/00",
    r"""
    (?: (?: \b(?:PR|MR|[Pp]ull\s[Rr]equest|[Mm]erge\s[Rr]equest) | 合并请求 | 拉取请求 )
        (?:\snumber)? (?:\sis|\s?[是为])? \s?[`*]{0,2}[\#!]?
      | \b(?:[Ii]ssue|[Tt]icket) (?:\sis)? \s?[`*]{0,2}\#
      | \b(?:[Cc]omments?\son|[Rr]eply\s(?:on|to)|[Mm]erge|[Aa]pprove|[Rr]ebase\sonto
          |[Ff]ixes|[Cc]loses|[Rr]esolves|[Rr]efs|[Ll]ink|[Mm]ention|[Uu]pdate|under|against) \s\#
      | \b(?:gh|glab)\s(?:pr|mr|issue)\s[a-z-]{3,14}\s\#?
      | /(?:pulls|issues|merge_requests)/ | \sorigin\spull/
    ) (\d{2,6})\b (?![.-]\d|%|\s(?:lines|files))
    """,
)
_CITATION = Phrases(
    "see, per, cf, from, after, since, until, because, reference, ref, 参见, 详见, 见, 参考"
)


def tickets(page: Page) -> Iterator[Place]:
    yield from page.in_steps(_TICKET)
    yield from page.labelled("pr", r"\d{2,6}")


def is_one_ticket(mention: Mention) -> bool:
    if is_dummy_number(mention.value) or mention.in_source or mention.after.startswith("]("):
        return False
    if not mention.in_code and "://" in mention.before.rpartition(" ")[2]:  # a link to read
        return False
    if mention.in_sample and len(mention.value) < 4:
        return False
    return not _CITATION(prose(mention.before[-24:])) and _is_acted_on(mention)


_COMMIT = Shape(
    "0a|0b|0c|0d|0e|0f|00000",
    r"[0-9a-f] (?<![\w@\#/-].) [0-9a-f]{6,39} (?![\w-]|\.\w|\.\.\.\W)",
)
_GIT_TALK = Phrases("""
    git, commit, sha, revision, cherry-pick, revert, reset, roll back, rollback, check out,
    checkout, bisect, diff, baseline, known-good, rebase, 提交, 回滚, 回退, 版本
""")
_DUMMY_HASH = re.compile(r"abc\d|a1b2|def\d|1234|deadbe|1a2b|d4e5")
_PINNED_SOURCE = re.compile(r"git clone\b.{0,60}(?:https://|git@)")


def commits(page: Page) -> Iterator[Place]:
    return page.in_steps(_COMMIT)


def is_one_commit(mention: Mention) -> bool:
    value = mention.value
    if value.isdigit() or value.isalpha():
        return False
    if 12 < len(value) < 40 or value == "ed25519" or _DUMMY_HASH.search(value[:8]):
        return False
    around = mention.before + " " + mention.after[:20]
    if mention.in_source or not _GIT_TALK(wording.Words(around.replace("_", " "))):
        return False
    # A commit that pins a dependency, or a repository cloned by its address, has a named source.
    if len(value) == 40 and "pin" in mention.said.words:
        return False
    if any(_PINNED_SOURCE.search(text) for text in mention.nearby):
        return False
    return _is_acted_on(mention)


def _is_acted_on(mention: Mention) -> bool:
    if mention.in_code:
        return bool(re.search(r"\b(?:git|gh|glab|curl)\s|\w=[\"']?$", mention.before))
    if mention.page.is_long:  # long skills are full of stories
        return is_order(mention) and len(mention.sentence) < 160
    return is_rule(mention) or bool(re.search(r"`(?:git|gh) [^`]*$", mention.before))
