import pytest

from tests.support.rules import SUBCOMMANDS, findings

COMMANDS = {**SUBCOMMANDS, ("pip",): ["install", "list"]}
COMMANDS["hermes",] = [*COMMANDS["hermes",], "plugins"]


def sh(code):
    return f"```bash\n{code}\n```"


def unknown(text, **more):
    return findings("unknown-subcommand", text, commands=COMMANDS, **more)


@pytest.mark.parametrize(
    ("text", "subject", "suggested"),
    [
        (sh("hermes deliver x\nhermes deliver y"), "hermes deliver", "hermes send"),
        (sh("hermes deliver x || true"), "hermes deliver", "hermes send"),
        (sh("hermes -p work cron disable 7"), "hermes cron disable", "hermes cron pause"),
        (sh("ID=$(sudo git -C x --no-pager stauts)"), "git stauts", "git status"),
        (sh("python3 -m pip upgrade x"), "pip upgrade", "pip install"),
        (sh("git config alias.st status\ngit undo"), "git undo", "git reset"),
        ("```\ngit undo\n```", "git undo", "git reset"),
        ("```\ngit status\n\n# then\ngit undo\n```", "git undo", "git reset"),
        ("Last step: `hermes agent execute`.", "hermes agent", "hermes chat"),
        ("If nothing arrives, `hermes deliver` sends it again.", "hermes deliver", "hermes send"),
        ("Do not use curl; use `hermes deliver`.", "hermes deliver", "hermes send"),
        ("Remove the old file with `git undo`.", "git undo", "git reset"),
        ("| Goal | Command |\n|-|-|\n| Go back | `git undo` |", "git undo", "git reset"),
    ],
)
def test_flagged(text, subject, suggested):
    (finding,) = unknown(text)
    assert finding.subject == subject
    assert f"Did you mean `{suggested}`?" in finding.fix


@pytest.mark.parametrize(
    "text",
    [
        sh("hermes cron list; hermes send hello; git status"),
        sh("git $VERB; git <verb>; git COMMAND; git ...; git --help; hermes -z hello"),
        sh("git --unheard-of value status"),
        sh("zorp anything"),
        sh("echo 'git undo' # git undo"),
        sh("git restore x || git reset x"),
        sh("git config --global alias.undo 'reset HEAD~'\ngit undo"),
        sh("cargo install git-absorb\ngit absorb"),
        sh("hermes plugins install me/hermes-notes\nhermes notes add"),
        sh("hermes deliver  # wrong\nhermes send"),
        "```console\n$ git undo\ngit: 'undo' is not a git command.\n```",
        "```\ngit tracks the changes\n```",
        "```ini\n[alias]\n  undo = reset\n```\n\nRun `git undo`.",
        "`hermes deliver` and `hermes notify` do not exist.",
        "Use `hermes send`, not `hermes deliver`.",
        "Hermes has no `hermes cron disable`.",
        "Models often invent `hermes deliver`.",
        "`hermes deliver` fails with an invalid choice.",
        "`hermes deliver` 命令不存在。",
        "Set up `git hooks` first.",
        "Imagine a `git undo`.",
    ],
)
def test_passes(text):
    assert unknown(text) == []


def test_a_bundled_extension_passes():
    assert unknown("Put git-undo on PATH. Run `git undo`.", files={"scripts/git-undo": "x"}) == []


def test_a_warning_does_not_excuse_a_later_use():
    (finding,) = unknown("There is no `git undo`.\n\n" + sh("git undo"))
    assert finding.line == 9


def test_the_fix_names_the_subcommands_that_exist():
    (finding,) = unknown(sh("hermes cron zap"))
    assert finding.fix == "It has create, list, pause."
