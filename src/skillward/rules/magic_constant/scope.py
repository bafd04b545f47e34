"""Whether a text ties what it says to a project, a machine or a source that it names."""

from __future__ import annotations

import re

from skillward.rules.magic_constant import wording
from skillward.rules.magic_constant.mention import REACH, Mention, prose
from skillward.rules.magic_constant.page import Page, pattern
from skillward.rules.magic_constant.wording import GENERIC, Words, parts
from skillward.rules.prose import names

_OWNERS = "repo|repository|monorepo|project|codebase|cluster|workspace|team|lab|homelab|fork"
# These are as often a part of what is being done ("in the `api` service") as they are a scope.
_PLACES = "service|app|application|stack|server|host|machine|box|sandbox|environment|site|network"
_NAME = r"[`*\"']{0,3} ([A-Za-z][\w./-]{1,60}) [`*\"']{0,3}"
_SCOPE = pattern(rf"""
    \b(?i:in|for|to|of|on|within|inside|from)\s (?:the\s|our\s)? {_NAME} (?:'s)?
        (?:\s[a-z]{{2,12}})? \s(?P<noun>{_OWNERS}|{_PLACES})\b          # in the acme-web repo
  | \b(?:[Pp]roject|[Rr]epo|[Rr]epository|[Hh]ost|[Cc]luster):?\s (?=[`A-Z]) {_NAME}
  | \b(?:only\s(?:to|for|in|on)|specific\sto)\s (?:the\s)? {_NAME}        # only for acme-web
  | (?<![\w./-]) {_NAME} \s?(?:这个|的)?(?:项目|仓库|代码库|集群|团队)       # acme-web 仓库
  | (?:[Tt]he\s|^) {_NAME} (?=(?:\s[a-z]{{2,12}})?\s(?:{_OWNERS})\b)      # the acme-web repo pins
  | \b([A-Z][a-z]{{2,20}})'s \s                                         # Acme's billing service
        (?=(?:[a-z]{{2,12}}\s)?(?:{_OWNERS}|{_PLACES}|NAS)\b)
""")
_TITLE = pattern(rf"{_NAME} \s(?:{_OWNERS})\sonly\b")
_CHINESE_SCOPE = re.compile(
    r"(?:适用于|仅限于?|[仅只专]用于|只?针对)\s?[「“]?(?!所有|任何|任意|各|每|本|当前|这|该|一)"
    r"[^\x00-\x7f，。；]{2,10}(?:项目|仓库|代码库|集群|系统)"
)
_CLUES = frozenset(f"{_OWNERS}|{_PLACES}|nas|only|specific|目|库|群|队|统".split("|"))
_CONFIG_FILE = re.compile(
    r"\.(?:ya?ml|toml|json|env|ini|conf|cfg|[jt]s|tf|lock|md)\b|[a-z]file\b|README"
)
# "A Python project" is any of a million.
_TECHNOLOGIES = names("""
    git github gitlab python node node.js nodejs javascript typescript java rust go ruby php react
    vue angular svelte next.js nextjs vite django flask fastapi rails spring docker kubernetes k8s
    terraform android ios linux macos windows wsl ubuntu mac unix aws gcp azure cloud ci postgres
    postgresql mysql redis nginx http https ssh mcp ml ai llm hermes npm maven gradle pr cli ui
    front-end back-end full-stack open-source third-party multi-module long-running existing
    self-hosted fork systemd slack sql rest net google
""")


def names_a_project(text: str, *, owners_only: bool = False) -> bool:
    """`owners_only` leaves out named services and machines."""
    if _CLUES.isdisjoint(Words(text).words):
        return False
    for match in _SCOPE.finditer(text):
        noun = match["noun"] or ""
        is_owner = not noun or noun in _OWNERS.split("|")
        name = next(filter(None, match.groups()))
        # "In the Orion service" is one place; "in Docker Compose service definitions" is not.
        if not is_owner and (owners_only or " the " not in match[0]):
            continue
        if _is_proper(name.rstrip("."), match[0], is_owner):
            return True
    if (title := _TITLE.match(text)) and _is_proper(title[1], f"the {title[1]}", is_owner=True):
        return True
    return not text.isascii() and bool(_CHINESE_SCOPE.search(text))


def _is_proper(name: str, phrase: str, is_owner: bool) -> bool:
    """Whether `name` tells one project from all others."""
    pieces = parts(name)
    if name.lower() in _TECHNOLOGIES or all(p in GENERIC or p in _TECHNOLOGIES for p in pieces):
        return False
    if not wording.STAND_INS.isdisjoint(pieces):
        return False
    # A capital at the start of a sentence shows nothing.
    capitalised = not name.islower() and (not phrase.startswith(name) or "'s" in phrase)
    if len(pieces) > 1 or capitalised or "`" in phrase or not phrase.isascii():
        return True
    # A plain word is a name in "in the billing repo", but not in "for large projects".
    return is_owner and f"the {name}" in phrase.lower() and name not in _ADJECTIVES


_ADJECTIVES = names("""
    whole entire right correct wrong parent root upstream downstream cloned affected given relevant
    active shared private public original next previous second last failing chosen selected bare
""")


def description_names_a_project(page: Page) -> bool:
    return names_a_project(page.skill.description[: 4 * REACH])


def declares_its_scope(page: Page) -> bool:
    """With a sentence at the top such as "This applies only to the acme-web repository"."""
    for block in [page.description, *page.body.blocks[:8]]:
        if block.is_prose and names_a_project(block.text[: 2 * REACH]):
            for sentence in block.sentences[:4]:
                text = sentence.text[:REACH]
                if _says_only(text) and names_a_project(text):
                    return True
    return False


def _says_only(text: str) -> bool:
    return wording.ONLY(prose(text))


def is_scoped(mention: Mention) -> bool:
    """By its own sentence, the text that leads to it, a heading above it, or a named file."""
    block = mention.block
    earlier = "" if mention.in_code else block.text[max(0, mention.start - REACH) : mention.start]
    own = [mention.remark, mention.lead_in]
    others = [earlier, *(title[:REACH] for title in block.section.titles)]
    others += [text for text in mention.nearby if _says_only(text)]
    # The value cannot be its own scope, as in "on the build-07 host".
    if any(names_a_project(text.replace(mention.value, "")) for text in own):
        return True
    if any(names_a_project(text.replace(mention.value, ""), owners_only=True) for text in others):
        return True
    return any(wording.SOURCE(prose(text)) and _CONFIG_FILE.search(text) for text in own)
