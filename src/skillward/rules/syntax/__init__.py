"""Broken code: a bundled file that does not parse, or a command that cannot do its job.

Python, shell, JSON and YAML files are parsed. The language is told by the `#!` line, or else by the
extension. Nothing is executed, and what cannot be judged passes: templates with holes such as
`{{ name }}`, files that are broken on purpose under `fixtures/`, shells other than sh and bash, and
Python syntax that is newer than the interpreter that runs Skillward. JSON may have comments where
that is the custom, as in `tsconfig.json`. YAML may have several documents and any tags. A file that
is nested past 100 levels, or whose YAML aliases expand past a million values, is reported without
being loaded.

Code blocks in SKILL.md are excerpts, and need not parse. There the rule reports a script's variable
that nothing sets or explains, a `*`, `~` or variable that is never expanded, a comment that cuts a
command short, and a choice in a `grep` pattern that is read as a plain character.

Fails:

    ```bash
    REPORT=out/weekly.csv
    sort "$REPROT"
    ```

Fails, as `scripts/report.py`:

    def main()
        print("done")

Fails, as `scripts/backup.sh`:

    if [ -d "$1" ]; then
      tar czf backup.tgz "$1"

Fails, as `assets/limits.json`:

    {"retries": 3,}

Passes, as `templates/job.yaml`:

    name: {{ job }}-nightly
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.commands import Snippet, snippets_of
from skillward.skills.document import Block
from skillward.skills.skill import Skill
from skillward.text.secrets import masked_excerpt

# Single quotes and comments expand nothing; `${NAME:-x}` and the like allow for an unset name.
_USE = r"""'[^']*'|(?<!\S)#.*|\\.|"(?=[^"$]*")[^"]*"|\$(?:\{(\w+)\}|([A-Za-z_]\w+))"""
_ASSIGNMENT = r"(?m)^\s*(?:export |local )?([A-Za-z_]\w*)=(\S*)"
_FROM_OUTSIDE = r"""(?x) (?:^|_) (?: HOME | PATH | USER(?:NAME)? | PWD | SHELL | TMP(?:DIR)?
    | RANDOM | REPLY | UID | HOSTNAME | EDITOR | SECONDS | LINENO | OSTYPE | ARGUMENTS | KEY | TOKEN
    | SECRET | PASS(?:WORD)? | URL | ID | ROOT | DIR | HOST | PORT | REGION | GITHUB | SLURM
    | CI | XDG | BASH | PROXY ) (?:$|_)"""

# In a shell block: a needle, its pattern, what is wrong, and the fix.
_SLIPS = (
    (
        "\\ ",
        r"(?m)^[^#\n]* \\ +#.*(?=\n +-)",
        "A comment after `\\` ends the command here",
        "Move the comment above the command.",
    ),
    (
        '"~/',
        r"""(?m)^ *(?:(?:export )?\w+=|(?:cd|cat|ls|source|mkdir -p) )"~/[^"\n]*""",
        "The shell does not expand `~` in quotes",
        "Write `$HOME`.",
    ),
    (
        "'",
        r"""(?m)^[^'"#\n]*(?:\bgrep(?: -\w+)*| -H) '[^'\n]*(?<![\\\[])\$\{?[A-Z]{2}\w+""",
        "The shell does not expand a variable in single quotes",
        "Use double quotes.",
    ),
    (
        " = ",
        r"""\A(?:[^'"\n]*\n)*?[A-Za-z_]+ = (?=["'])""",
        "This is no shell assignment",
        "Take out the spaces around `=`, or give the block its real language.",
    ),
)


class Fault(NamedTuple):
    line: int
    cause: str
    fix: str


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for path, text in skill.bundled_texts():
        if not path.endswith(".md"):  # most writes bundle no code, and need not load its parsers
            from skillward.rules.syntax.files import file_finding

            yield from filter(None, [file_finding(path, text)])
    reported = set()
    for subject, (line, cause, fix) in _block_faults(skill):
        if subject not in reported:
            reported.add(subject)
            subject = masked_excerpt(subject)
            yield Finding(rule="syntax", line=line, message=f"{cause}.", fix=fix, subject=subject)


def _block_faults(skill: Skill) -> Iterator[tuple[str, Fault]]:
    """Each fault, with the name or the text that it is about."""
    for snippet in snippets_of(skill):
        if snippet.form == "shell":
            block = snippet.block
            faults = [*_in_variables(block, skill), *_in_patterns(snippet), *_in_shell(block)]
            yield from (pair for pair in faults if pair[1].line not in snippet.warned_lines)
    for block in skill.document.blocks_with(['"$home/', "'$home/"]):
        if block.language in ("python", "py"):
            yield from _in_python(block)


def _in_variables(block: Block, skill: Skill) -> Iterator[tuple[str, Fault]]:
    text = block.text
    if "$" not in text or "=" not in text or "<<" in text:
        return
    assigned = dict(re.findall(_ASSIGNMENT, text))
    for use in re.finditer(_USE, text) if assigned else ():
        name = use[1] or use[2]
        if not name:
            continue
        line, value = block.line_at(use.start()), assigned.get(name)
        if value is None and _is_never_set(name, skill):
            # In an excerpt it is a stand-in, unless it is another spelling of one that is set.
            meant = next((other for other in assigned if _is_variant(name, other)), "")
            if meant or (
                re.match(r"#!.*sh\n", text) and not re.search(r"(?m)^(?:source|\.) ", text)
            ):
                fix = f"Did you mean `${meant}`?" if meant else f"Set it first: `{name}=…`."
                yield name, Fault(line, f"`${name}` is used, and nothing sets or explains it", fix)
        elif (
            value
            and re.fullmatch(r"[~/][\w./-]*/\*/[\w./*-]*", value)
            and text[use.start() - 1] == '"'
        ):
            cause = f"`{name}` holds a `*`, which is not expanded in quotes"
            yield name, Fault(line, cause, f"Expand it where it is set: `{name}=$(ls -d …)`.")


def _is_never_set(name: str, skill: Skill) -> bool:
    """Whether it stands nowhere but after a `$`, and has not the name of a user's setting."""
    if re.search(_FROM_OUTSIDE, name):
        return False
    uses = skill.text.count(f"${name}") + skill.text.count(f"${{{name}}}")
    return skill.text.count(name) == uses and f"`${name}`" not in skill.text


def _is_variant(name: str, other: str) -> bool:
    """As `REPROT` is of `REPORT`, and `VENV` of `VIRTUAL_ENV`. `NUM_X` is a new name beside `X`."""
    short, long = sorted((name.lower(), other.lower()), key=len)
    is_short_for = short not in long and short[-1] == long[-1] and re.match(".*".join(short), long)
    return len(short) > 3 and (bool(is_short_for) or sorted(short) == sorted(long))


def _in_patterns(snippet: Snippet) -> Iterator[tuple[str, Fault]]:
    """Plain `grep` takes `|` for a character, and `grep -E` takes `\\|` for one."""
    for command in snippet.script.commands if "grep" in snippet.block.text else ():
        if command.program != "grep":
            continue
        flags = "".join(word for word in command.words if word.startswith("-"))
        pattern = next((word for word in command.words if not word.startswith("-")), "")
        is_extended = re.search("[EP]|extended|perl", flags)
        bar = r"\w\\\|\w" if is_extended else r"[\w>]\|[\w<]"
        if re.search(bar, pattern) and not re.search("F|fixed", flags) and "[" not in pattern:
            cause = "`grep` reads this bar as a character, and not as a choice"
            yield pattern, Fault(command.line, cause, "Write `grep -E 'one|other'`.")


def _in_shell(block: Block) -> Iterator[tuple[str, Fault]]:
    for needle, pattern, cause, fix in _SLIPS if "<<" not in block.text else ():
        if needle in block.text and (slip := re.search(pattern, block.text)):
            yield slip[0].strip(), Fault(block.line_at(slip.end()), cause, fix)


def _in_python(block: Block) -> Iterator[tuple[str, Fault]]:
    path = re.search(r"""(?m)^[^#\n]*[=(,] ?["']\$HOME/""", block.text)
    if path and not re.search("expandvars|shell=True", block.text):
        cause = "Python does not expand `$HOME` in a string"
        yield "$HOME", Fault(block.line_at(path.end()), cause, 'Write `Path.home() / "…"`.')
