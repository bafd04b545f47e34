"""Finds the values that a text calls a password, key or token, whatever their format."""

from __future__ import annotations

import re
from binascii import a2b_base64
from collections.abc import Iterable, Iterator

from skillward.text.patterns import regex
from skillward.text.randomness import is_keyboard_walk, is_stand_in, is_varied, looks_random

DEFAULT_PASSWORD = "possible default password"
"""A plain word such as `postgres`: worth hiding in a log, and no leak in a skill."""

Labelled = tuple[str, int, int]
_Match = re.Match[str]

# What stands between a label and its value, as in `"token": "…"`, `| Password | … |`,
# `--password …` and "the token is `…`".
_JOINT = r"""
    (?: \\?["'`] | \*\* )? \]? (?:[ ]?:[ ]?str\b)? (?:[ ]\([^()\n]{1,30}\))?
    (?: [ \t]{0,30} (?P<sign> := | => | [:=：|>] | ,(?=[ ]?["']) | [是为][:：]? )
      | (?:[ ](?:for|of|on)[ ][^\n:=]{1,40}?)? (?P<verb> [ ](?:is|was|to):? | :) (?=[ ])
      | (?=[ `]) )
    (?:\*\*)? [ \t]{0,30} (?:\*\*)?
"""
_PASSWORD_VALUE = regex(
    _JOINT
    + r"""(?: \\?(?P<quote>["'`]) (?P<quoted>[^\s"'`\\]{1,200}) \\?(?P=quote)
                   | (?P<bare>(?:(?!["'`<|\\]|&\w+=|;\w+=)[!-~]){1,200}) )""",
    re.VERBOSE,
)
_PASSWORD_WORD = regex(r"p(?:ass(?:word|wd|phrase|code|(?<![a-z]pass)(?=[\"']?[=:]))|wd)(?![a-z])")
_CHINESE_PASSWORD_WORDS = [regex(word) for word in ("密码", "口令", "授权码")]
_SECRET_WORD = regex(r"secret(?:[ _]?(?:access[ _]?)?key)?(?![a-z])")

_KEY_LABEL = regex(
    r"""
    (?: (?P<key> (?: api | access | secret | private | auth | app | license | signing
          | encryption | master
                   | subscription | account | admin | service | client | session ) [-_ ]? key
               | 密钥 | 秘钥 | (?-i:_KEY) | (?<=[?&])key )
      | (?P<token> token | bearer | basic | authorization | credentials? | 令牌 | (?-i:_PAT) )
      | secret )
    (?: =[\w.-]+@[\w.!-]+ (?==) )?  # whose it is, as in `token=user@realm!name=`
    """
    + _JOINT
    + r"""\\?["'`]?$""",
    re.VERBOSE | re.IGNORECASE,
)
# Tokens and keys that name or page through something, and open nothing.
_HARMLESS_LABEL = regex(
    r"""(?: page | next | cursor | continuation | sync | csrf | xsrf | idempotency
      | public | publishable
          | anon | site | cache | partition | sort | object | s3 | gpg | host | contract | mint
          | file | doc | docx | document | node | wiki | folder | sheet | obj | base
          | board | image | parent
        ) [-_ ]? (?:api[-_ ]?)? $""",
    re.VERBOSE | re.IGNORECASE,
)
_BEFORE_TOKEN = regex(r"(?:[-_]|(?:authorization:|api|access|bot|auth) )$", re.IGNORECASE)
_GENERATED = regex(r"[\w+/.~-]{16,4000}={0,2}", re.ASCII)
_PUBLIC_VALUE = regex(
    r"""
      0x[0-9a-fA-F]{40}$  # the address of a coin, also called a token
    | pk[_-] | phc_ | sha\d  # keys made to be published, and checksums
    | [.~] | /[a-z]+/ | .*\.[a-z]{2,5}$ | \w+\.\w+_\w+  # paths and attributes
    """,
    re.VERBOSE,
)
_CELL = regex(r",(?:\S|$)")
_COIN = regex(r"[1-9A-HJ-NP-Za-km-z]{43,44}")  # a Solana address, or one key in twenty so long

# Passwords that are known by where they stand, under a string that is quicker to look for.
_IN_PLACE = {
    "@": regex(r"://[^\s:/@]{0,100}:([^\s/]{1,200})@[\w\[$<{]"),
    "curl ": regex(r"""-(?<= -)(?:u|-user)[ =]["']?[^\s:]{1,100}:(?!//)([^\s"'`]{1,200})"""),
    "mysql": regex(r"""mysql[^\n]{0,120}? -p["']?([^\s"'`]{1,200})"""),
    "sshpass": regex(r"""sshpass -p ?["']?([^\s"'`]{1,200})"""),
}

_CODE = regex(
    r"""
      [$%<{\[(@/~*]\{?[A-Za-z_({][A-Za-z_]*\d?(?:\W|$)  # a variable, template or path
    | [$][A-Z_\d]+$ | .*(?:\$[{(]|\{\{|://)
    | (?:[A-Z]?[a-z]{2,}+\d*+ | [A-Z]{2,}+ | [_.:] | [a-z](?=\.))++ [(\[]  # a call or an index
    | [A-Za-z_]+\d*(?:\.[A-Za-z_]+\d*)+\W*$ | [A-Z]+\d*(?:_[A-Z\d]+)+$  # a name
    | \$(?:2[aby]|argon2\w*|[156y])\$  # a hash
    """,
    re.VERBOSE,
)
_MADE_UP = regex(
    r"p[a@][s$]{2}|pwd|s[e3]cr[e3]t|s[e3]cur|test|demo|admin|root|hunter2|tr0ub4d|strong|weak|wrong|valid"
    r"|letmein|123|^(?:sha|md|aes|argon|bcrypt|pbkdf|base|utf|oauth|rfc)-?\d"
)


def labelled_passwords(text: str, lowered: str) -> Iterator[Labelled]:
    """`lowered` is the ASCII of `text` in lower case, at the same offsets."""
    labels = [*_PASSWORD_WORD.finditer(lowered)]
    if not text.isascii():
        labels += [label for word in _CHINESE_PASSWORD_WORDS for label in word.finditer(text)]
    for label, match in _with_values(text, labels):
        yield from _after_label(match, label)
    for needle, pattern in _IN_PLACE.items():
        for match in pattern.finditer(text) if needle in lowered else ():
            if kind := _password_kind(match[1]):
                yield kind, *match.span(1)
    # Base64 has slashes, so it may lack the long run of letters that other keys are found by.
    for _, match in _with_values(text, _SECRET_WORD.finditer(lowered)):
        yield from labelled_key(text, match.start("quoted" if match["quote"] else "bare"))


def labelled_key(text: str, start: int) -> Iterator[Labelled]:
    """The generated value at `start`, if the words before it call it a key or a token."""
    match = _GENERATED.match(text, start)
    value = match[0].rstrip(".") if match else ""
    if not value or not looks_random(value) or is_stand_in(value) or _PUBLIC_VALUE.match(value):
        return
    if is_stand_in(_decoded(value).partition(":")[2]):
        return
    if text.startswith(("...", "…", "*" * 3), start + len(value)):
        return
    label = _KEY_LABEL.search(text, max(0, start - 80), start)
    if not label or _HARMLESS_LABEL.search(text, max(0, label.start() - 20), label.start()):
        return
    # A bare "token" in a sentence often stands before an id.
    is_bare = label[0].lower() == "token "
    if not is_bare or _BEFORE_TOKEN.search(text, max(0, start - 24), label.start()):
        kind = "API key" if label["key"] else "token" if label["token"] else "secret key"
        if _COIN.fullmatch(value) and text.endswith(("--token", '"token'), 0, label.end("token")):
            kind = "possible token"
        yield kind, start, start + len(value)


def _with_values(text: str, labels: Iterable[_Match]) -> Iterator[tuple[_Match, _Match]]:
    """A label inside a very long value is passed over, so nothing is read many times."""
    taken = range(0)
    for label in labels:
        if label.end() not in taken and (match := _PASSWORD_VALUE.match(text, label.end())):
            taken = range(match.start(), match.end()) if len(match[0]) > 100 else taken
            yield label, match


def _after_label(match: _Match, label: _Match) -> Iterator[Labelled]:
    value, start = match["quoted"], match.start("quoted")
    if value is None:
        value, start = match["bare"].removesuffix("**").rstrip(".,;:)}"), match.start("bare")
        if match.string.startswith(("…", "<"), match.end()):
            return
    if match[0].startswith(f"|{value}") and not _line_before(label).lstrip().startswith("|"):
        return  # choices in a pattern
    kind = _password_kind(value)
    is_flag = label.string.endswith("-", 0, label.start())
    assigned = match["sign"] in ("=", ":=", "=>") or (match["sign"] and match["quote"]) or is_flag
    stated = assigned or match["sign"] or match["verb"] or match["quote"]
    if kind == "password" and not stated and "," in value and _CELL.search(_line_before(label)):
        yield DEFAULT_PASSWORD, start, start + len(value)  # the rest of a CSV row
    elif kind == "password" or (kind and (assigned if kind == DEFAULT_PASSWORD else stated)):
        yield kind, start, start + len(value)


def _line_before(label: _Match) -> str:
    return label.string[max(0, label.start() - 400) : label.start()].rpartition("\n")[2]


def _decoded(value: str) -> str:
    """What a value says if it is Base64, as the credentials of a Basic header are."""
    try:
        return a2b_base64(value, strict_mode=True).decode("ascii")
    except ValueError:
        return ""


def _password_kind(value: str) -> str:
    if not value or not value.isascii() or _CODE.match(value) or value.startswith("[REDACTED"):
        return ""
    if len(value) < 8 or is_stand_in(value) or is_keyboard_walk(value):
        return DEFAULT_PASSWORD
    made_up = _MADE_UP.search(value.lower())
    if looks_random(value) and not (made_up and len(made_up[0]) * 5 > len(value)):
        return "password"
    mixed = (re.search(r"\d", value) and re.search(r"[A-Za-z]{2}", value)) or (
        len(value) >= 12 and re.search(r"[a-z][A-Z]", value) and is_varied(value)
    )
    is_name = re.fullmatch(r"[a-z\d]+(?:[-_./][a-z\d]+)+", value)
    return "possible password" if mixed and not is_name and not made_up else DEFAULT_PASSWORD
