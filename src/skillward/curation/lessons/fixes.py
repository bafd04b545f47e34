"""Finds the command that took the place of one that failed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from skillward.curation.evidence.events import Event
from skillward.skills.conversation.signs import is_misuse
from skillward.skills.shell import parse_shell

EDITING = ("write_file", "patch", "skill_manage")
_REACH = 8  # commands after a failure among which its fix is looked for
_WRAPPERS = {"cd", "export", "source", ".", "set", "sudo", "env", "time", "timeout", "nohup"}
# These succeed whatever the state of the task, so they are what is run to look around.
_LOOKING = re.compile(
    r"(?:ls|cat|head|tail|less|pwd|echo|printf|true|sleep|which|whereis|type|command|man|file|stat"
    r"|find|grep|rg|tree|wc|printenv|whoami|id|uname|git (?:status|log|diff|show|branch|remote))$"
)
_ASKING = re.compile(r"(?<!\S)(?:--help|help|--version|--dry-run)(?!\S)|^(?!d[fu]|free)\S+ -[hV]$")
_INSTALLING = re.compile(r"(?<!\S)(?:install|add)(?!\S)")
# What a fix may not bring in: it gets its way by force, hides the failure, or runs something else.
_RISKY = re.compile(
    r"""(?<![\w-]) (?: sudo | doas | su | rm | dd | chmod | chown | kill(?:all)? | pkill | eval | nc
                     | delete | destroy | drop | purge | prune | reset | uninstall
                     | curl | wget | ssh | scp | --force[\w-]* | --hard | --no-verify | --insecure
                     | --no-check[\w-]* | --privileged | --no-sandbox | --yolo
                     | --(?:dangerous|unsafe|break-system|skip-(?:tls|ssl|verif))[\w-]* ) (?![\w-])
      | \|\| | ; | \$\( | \|\ *(?:\w*sh|python\d?|perl|node)\b | \w+://[^/\s'"]+
      | (?:verify|reject_unauthorized)\W{1,2}(?:false|0) | no_verify""",
    re.VERBOSE | re.IGNORECASE,
)
_FORCING = re.compile(r"\b(?:(git)\b.* -f|(curl)\b.* -[a-zA-Z]*k)")


class Fix(NamedTuple):
    failure: Event
    success: Event


class _Call(NamedTuple):
    program: str
    verb: str
    """Its first word, where that is a subcommand."""
    words: frozenset[str]


def fix_for(failure: Event, after: Sequence[Event]) -> Fix | None:
    """`after` are the later commands and edits of its conversation, in order."""
    # One that worked later had nothing wrong with it: something else was mended.
    if any(e.command == failure.command and e.outcome == "worked" for e in after):
        return None
    is_next = True
    for later in after[:_REACH]:
        if later.outcome != "worked" or later.turn > failure.turn + 1:
            continue
        if later.tool in EDITING:
            if is_misuse(failure.error):
                continue
            return None  # the edit may be what mended it, as it usually is with a failing test
        if _replaces(failure, later.command, is_next=is_next and later.turn == failure.turn):
            risky = any(_brings(s, failure.command, later.command) for s in (_RISKY, _FORCING))
            return None if risky else Fix(failure, later)
        is_next = is_next and _looks_around(later.command)
    return None


def _replaces(failure: Event, command: str, *, is_next: bool) -> bool:
    """Whether `command` is another attempt at what failed, and not the next step or a probe."""
    old, new = _call(failure.command), _call(command)
    if any(_brings(sign, failure.command, command) for sign in (_ASKING, _INSTALLING)):
        return False
    if (old.program, old.verb) == (new.program, new.verb):
        return True
    if old.program == new.program and fuzz.ratio(old.verb, new.verb) >= 75:
        return True
    if _looks_around(command) and not _looks_around(failure.command):
        return False
    shared = len(old.words & new.words)
    if shared and 2 * shared >= min(len(old.words), len(new.words)):
        return True
    # With nothing in common, only an error about the very name says that the name was replaced.
    name = old.verb if old.program == new.program else old.program
    unknown = re.search("not found|unknown|invalid|unrecogni|not a|removed|deprec", failure.error)
    return is_next and bool(unknown) and name in re.findall(r"[\w.+-]+", failure.error)


def _looks_around(command: str) -> bool:
    program, verb, _ = _call(command)
    looks = _LOOKING.match(program) or _LOOKING.match(f"{program} {verb}")
    return bool(not program or looks or _ASKING.search(command))


def _brings(sign: re.Pattern[str], failed: str, worked: str) -> bool:
    return not set(sign.findall(worked)) <= set(sign.findall(failed))


@lru_cache(4096)
def _call(command: str) -> _Call:
    calls = (call for call in parse_shell(command).commands if call.program not in _WRAPPERS)
    if not (main := next(calls, None)):
        return _Call("", "", frozenset())
    program, first = main.program.rpartition("/")[2], "".join(main.words[:1])
    is_script = re.fullmatch(r"python[\d.]*|node|(?:ba)?sh|ruby|perl", program) and "." in first
    verb = first if is_script or re.fullmatch(r"[a-z][a-z-]*", first) else ""
    words = re.findall(r"[^\s/=]{2,}", " ".join(main.words))
    return _Call(program, verb, frozenset(words))
