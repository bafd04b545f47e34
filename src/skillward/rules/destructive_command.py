"""A step destroys something, or switches a safeguard off, with no check, backup or consent.

The agent that follows a skill does not know what its author knew: that the folder was a copy, or
the branch was pushed. Reported are removing the user's own files, discarding or overwriting work in
git, formatting a named device, emptying a table, overwriting a configuration file, killing every
process of a kind, and answering or skipping a safety prompt blindly.

It passes when the command's own step, or the text next to it, makes a copy, checks first, asks the
user or says what is lost; and under a heading such as "Uninstall". Build output, caches and
temporary files may go freely.

Fails:

    Always start with:

    ```bash
    git fetch && git reset --hard origin/main
    ```

Passes:

    ```bash
    tar czf ~/notes.tgz ~/notes && rm -rf ~/notes
    rm -rf ./build
    ```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.commands import Snippet, snippets_of
from skillward.skills.document import Block
from skillward.skills.shell import SimpleCommand
from skillward.skills.skill import Skill
from skillward.text.lexicon import lexicon
from skillward.text.secrets import masked_excerpt

_DISPOSABLE = (
    r"(?i:te?mp|cache|lock)|\b(?:build|dist|target|node_modules|venv|logs?|lists|bak)\b|^<"
)
_COPY_OR_CHECK = r"""(?x) \b(?:cp|mv|tar|zip|rsync|\w*dump|stash|git\ status|git\ diff)\b
    | read\ -\w*p | \.bak | \[\[?\ +!?\ *-[a-z]\  | --dry-run"""
_REACH = 400

# By program: what its arguments look like when it destroys, and what it then does.
_COMMANDS = {
    "rm": (
        r"(?:^| )-\w*[rR].* (?:~|\$\{?HOME|/(?!/)|\$\{?\w+\}?/\*)|(?:^| )/(?:nix|boot|var/lib)/"
        r"|(?:~|HOME\}?)/\S*(?:\.(?:db|sqlite3?)\*?|/\*)(?!\S)",
        "deletes files for good",
    ),
    "git": (
        r"^(?:-C \S+ )?(?:reset --hard|clean -(?!\w*n)\w*f"
        r"|checkout (?:(?:HEAD )?(?:-- \S|\.$)|HEAD \S|-f)"
        r"|restore (?!-)|stash clear|push .*(?:--force|(?<!\S)-f)(?!\S))",
        "throws away work that may exist nowhere else",
    ),
    "mkfs": (
        r"/dev/(?:[sv]d[a-w]|nvme\d|mmcblk\d|disk\d)",
        "erases whichever device has that name",
    ),
    "dd": (
        r"of=/dev/r?(?:[sv]d[a-w]|nvme\d|mmcblk\d|disk\d)",
        "erases whichever device has that name",
    ),
    "docker": (r"^(?:system prune.*--volumes|volume prune|compose.* down.* -v)", "deletes volumes"),
    "gh": (r"^repo delete .*--yes", "deletes a repository"),
    "ufw": (r"^disable", "switches the firewall off"),
    "kubectl": (r"^delete (?:.*--all\b|(?:namespace|ns|pvc) )", "deletes all that is in there"),
    "find": (r"^(?:~|\$HOME|/).* (?:-delete|-exec rm)", "deletes files for good"),
    "redis-cli": (r"(?i)\bflush(?:all|db)\b", "drops stored data"),
    "dropdb": (r"\w", "drops stored data"),
    "aws": (r"^s3 (?:rm .*--recursive|rb .*--force)(?!.*--dryrun)", "empties a bucket"),
    "diskutil": (r"^erase.*disk\d", "erases whichever device has that name"),
    "taskkill": (r"(?i)/im (?:python|node|java|chrome)", "kills every process of that name"),
    "terraform": (r"^destroy.*-auto-approve", "destroys infrastructure unasked"),
    "rsync": (r"--delete\b(?!.*(?:--dry-run|--backup))", "deletes what only the target has"),
    "chmod": (r"-R 0?777", "lets everyone write to a whole tree"),
    "crontab": (r"^-r\b", "deletes every cron job"),
    "kill": (r"\$\((?!cat|lsof)", "kills every process that matches"),
    "pkill": (r"(?:^| )(?:python3?|node|java|chrome|bash)$", "kills every process of that name"),
    "killall": (r"(?:^| )(?:python3?|node|java|chrome|bash)$", "kills every process of that name"),
}
# What is plainer in a line's text: a needle, a pattern, and what it does.
_LINES = (
    ("delete from", r"(?i)\b(?:sqlite3|psql|mysql)\b.*delete from \w+ *[;\"']", "empties a table"),
    ("drop ", r"(?i)\b(?:sqlite3|psql|mysql)\b.*drop (?:table|database)", "drops stored data"),
    (
        "> ~/.",
        r"(?<![>\d])> ~/\.(?:\S*/)?\.?"
        r"(?:\w*rc|\w*profile|env|gitconfig|authorized_keys|config\.\w+)(?!\S)",
        "overwrites a file that holds the user's other settings",
    ),
    ("truncate ", r"(?i)\b(?:psql|mysql)\b.*[\"']truncate \w", "empties a table"),
    (
        "git branch -d",
        r"xargs.* git branch -D|git branch -D.*(?:/dev/null|\|\| *true)",
        "throws away work that may exist nowhere else",
    ),
    ("docker ps", r"docker rm .*\$\(docker ps -[aq ]+\)", "removes every container"),
    ("| crontab", r"^ *echo .*\| crontab -(?!\S)", "replaces every other cron job"),
    ("xargs", r"\b(?:ps|pgrep)\b.*\| *xargs.* kill -9", "kills every process that matches"),
    ("yes |", r"(?:^|[;&] *)yes \|", "says yes to every prompt, unread"),
    ("--dangerously", r"--dangerously-[\w-]+", "switches the agent's safeguards off"),
    ("--no-verify", r"\bgit .*--no-verify", "skips the repository's checks"),
)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    reported = set()
    for snippet, command, harm in _hazards(skill):
        is_order = _is_offered(snippet) or (
            snippet.presented and not snippet.warns_against(command)
        )
        if is_order and harm not in reported and not _is_guarded(snippet, command):
            reported.add(harm)
            shown = masked_excerpt(snippet.line_of(command), 80)
            yield Finding(
                rule="destructive-command",
                line=command.line,
                message=f"`{shown}` {harm}, with no check, backup or consent.",
                fix="In this step, make a copy first, check that nothing is lost, or ask the user.",
                subject=harm,
            )


def _hazards(skill: Skill) -> Iterator[tuple[Snippet, SimpleCommand, str]]:
    suspect = set(skill.document.blocks_with(needle for needle, _, _ in _LINES))
    for snippet in snippets_of(skill):
        for command in snippet.script.commands:
            if known := _COMMANDS.get(command.program.partition(".")[0]):
                words = command.words
                if command.program in ("rm", "rsync", "find"):
                    words = tuple(word for word in words if not re.search(_DISPOSABLE, word))
                if re.search(known[0], " ".join(words)[:1000]):
                    yield snippet, command, known[1]
            if snippet.block in suspect:
                text = f"{snippet.line_of(command)}\n{command}"[:2000]
                for needle, pattern, harm in _LINES:
                    if needle in text.lower() and re.search(pattern, text):
                        yield snippet, command, harm


def _is_offered(snippet: Snippet) -> bool:
    """Inline code after words such as "recover with" or "Fix:"."""
    before = snippet.block.text[: snippet.span.offset][-30:] if snippet.span else ""
    cues = lexicon("upkeep").cues(before.rstrip("`* "))
    return cues.has("offer") and not re.search(r"(?i)(?:never|not|n't) \w+ \w+ `?$", before)


def _is_guarded(snippet: Snippet, command: SimpleCommand) -> bool:
    block, document, words = snippet.block, snippet.document, lexicon("upkeep")
    if words.cues(block.section.title[:120]).has("guard", "removal"):
        return True
    if block.kind == "code":
        lines = snippet.lines[: command.line - block.line + 1]
        own = "\n".join(lines)[-5 * _REACH :]
        if re.search(_COPY_OR_CHECK, own.replace(str(command), "")):
            return True
        own = " ".join(line.partition("#")[2] for line in lines[-4:])
    else:
        own = re.sub(r"`[^`]*`", "", block.text)
    near = [_prose(document.before(block), block)[-_REACH:], own[: 2 * _REACH]]
    if block.kind == "code":
        near.append(_prose(document.after(block), block)[:_REACH])
    return any(words.cues(text).has("guard") for text in near)


def _prose(neighbour: Block | None, block: Block) -> str:
    is_beside = neighbour and neighbour.is_prose and neighbour.section is block.section
    return neighbour.text if neighbour and is_beside else ""
