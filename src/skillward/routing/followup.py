"""Tells a short follow-up from a new request, and remembers what it would follow."""

import re
from collections.abc import Iterable

from skillward.store.routing import Followups
from skillward.workspace import Workspace

_MAX_CHARS = 180
# `re` compiles these on first use, which most prompts never come to.
_YES = r"(?: (?: yes | yeah | yep | sure | ok(?:ay)? | ja ) \b | 好的? | 是的 | 可以 )"
_LEAD_IN = r"""(?: (?: good | great | thanks | please | now | and | then | so | just | let['’]?s
    | (?:can|could|would) \s you | gut | danke | bitte | jetzt | und | dann | nun ) \b
    | 请 | 那 )"""
_GOING_ON = r"""(?: (?: continue | proceed | go \s (?:on|ahead) | carry \s on | retry | again
    | keep \s (?:going|on|at\ it) | (?:try|run|do|once) \s again | one \s more \s time
    | (?:resume | (?:the \s)? next) (?= \s (?:step|one) | \W*$)
    | (?:do \s)? the \s (?:same|rest) | same \s (?:for|with)
    | (?: fix | do | try | test | run | rerun | redo | check | finish | change | correct | improve
        | apply | update | verify | commit ) \s (?:it | (?:that|this|them) (?= \W*$ | \s again))
    | (?:it \s | that \s)? (?: still \s (?:fails|failing|broken|wrong|not|does\s?n\S+)
                             | (?:did|does) \s? n\S+ \s work | failed )
    | (?:mach(?:e|en)? \s (?:bitte \s)?)? weiter(?:machen)? | fortfahren | fahre? \s fort
    | noch \s? (?:ein)?mal | nächster \s schritt
    | (?: mach | korrigier | beheb | test | prüf | versuch | reparier | änder | verbesser ) e?
      \s (?:es|das (?= \W*$ | \s (?:bitte|noch|jetzt))|nochmal) ) \b
    | 继续 | 接着 | 再试 | 重试 | 再来 | 下一步 | 修复它 | 修一下 | 改一下 | 还是不行 )"""
_NEW_TOPIC = r"""\b (?: instead | unrelated | by \s the \s way | btw | forget | never \s? mind
    | something \s (?:else|different|new) | (?:new|another|different|other) \s (?:question|task)
    | topics? | subjects? | stattdessen | übrigens | vergiss | thema | themenwechsel
    | (?:neue|andere) \s (?:frage|aufgabe) | (?:et)?was \s andere[sm] ) \b
    | 换个 | 另一个问题 | 另外 | 顺便 | 算了"""
# A clause that asks for something of its own, and does not point back at the work.
_NEW_REQUEST = r"""(?: [,.;:!] | \b (?:and|but|then|now|und|aber|dann) ) \s
    (?: who | what | where | when | (?:tell|show|give|write|find|book) \s me | wer | wo | wann
      | (?:sag|erzähl|schreib)e? \s mir ) \b
    (?! .* \b (?: it | this | that | them | you | next | left | done | wrong | result | results
               | es | das | du ) \b )"""
_FLAGS = re.IGNORECASE | re.VERBOSE


def is_followup(prompt: str) -> bool:
    """Whether it asks to go on with the work in hand."""
    text = " ".join(prompt[: 4 * _MAX_CHARS].split())
    if len(text) > _MAX_CHARS or re.search(f"{_NEW_TOPIC} | {_NEW_REQUEST}", text, _FLAGS):
        return False
    going_on = rf"(?: (?:{_YES}|{_LEAD_IN}) \W* ){{0,4}} {_GOING_ON}"
    agreeing = rf"{_YES} \W* (?:please|bitte)? $"
    return bool(re.match(f"{going_on} | {agreeing}", text.strip(" .!。！"), _FLAGS))


def last_primary(workspace: Workspace, conversation: str) -> str | None:
    """The folder of the skill that led the conversation's last turn."""
    target = Followups(workspace.records).last(conversation)
    return str(workspace.profile.path(target)) if target else None


def inherit(workspace: Workspace, conversation: str, earlier: Iterable[str]) -> None:
    """For a conversation that went by other ids before, the latest first."""
    for old in earlier:
        Followups(workspace.records).rename(old, conversation)


def remember(workspace: Workspace, conversation: str, folder: str | None) -> None:
    """A turn without a primary skill ends the topic."""
    followups, settings = Followups(workspace.records), workspace.settings
    if folder and settings.followup_context_enabled:
        target = workspace.profile.key(folder)
        followups.put(conversation, target, settings.followup_context_max_sessions)
    else:
        followups.clear(conversation)
