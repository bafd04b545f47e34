from pathlib import Path

import pytest

from skillward.skills.commands import commands_of
from skillward.skills.skill import Skill
from tests.support.skills import skill_text


def skill(body):
    return Skill.of(Path("/library/demo"), skill_text(body=body))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("```sh\nmake all\n```", ["make all"]),
        ("```console\n$ git status\non branch main\n$ ls \\\n> -l\n```", ["git status", "ls -l"]),
        ("```bash\nme@box:~$ uptime\nup 3 days\n```", ["uptime"]),
        ("```\n$ cat <<E\nhello there\nE\n$ ls\n```", ["cat", "ls"]),
        ("Run:\n\n```\nmake all\nAll done.\nmore output\n```", ["make all"]),
        ("Run:\n\n    make all", ["make all"]),
        ("```\ntar -xf a.tar\n```", ["tar -xf a.tar"]),
        ("The command prints:\n\n```\nall good\n```", []),
        ("```\nsrc/\n  main.py\n```", []),
        ("```python\nimport os\n```", []),
        ("Run `make` and then `make check`.", ["make", "make check"]),
        ("先运行 `make all`。", ["make all"]),
        ("The `max age` field and `limit = 3`.", []),
        ("Never run `rm -rf build`; run `make clean`.", ["make clean"]),
        ("Use `git switch -c x` instead of `git checkout -b x`.", ["git switch -c x"]),
        ("Do not use `a -x`, `b -x` or `c -x`.", []),
        ("Use uv, not the system one: `uv sync -q`", ["uv sync -q"]),
        ("Take ours, not Debian's: `a -x`", ["a -x"]),
        ("Use uv, not this: `pip install -U x`", []),
        ("Use uv, not the deprecated command: `pip install -U x`", []),
        ("Pull first, never force it: `git push -f`", []),
        ("Don't forget to run `make all`.", ["make all"]),
        ("Never push without running `make check`.", ["make check"]),
        ("If it does not work, run `make all`.", ["make all"]),
        ("`old -x` was removed, so run `fresh -x`.", ["fresh -x"]),
        ("不要使用 `a -x`，请运行 `b -x`。", ["b -x"]),
        ("| Wrong | Right |\n|-|-|\n| `a -x` | `b -x` |", ["b -x"]),
        ("## Anti-patterns\n\n- `a -x`: run `b -x`", ["b -x"]),
        ("```sh\n# Wrong\na\n\n# Right\nb\nc  # does not exist\n```", ["b"]),
        ("Never run this:\n\n```sh\na\n```", []),
        ("`a` is deprecated. Do this instead:\n\n```sh\nb\n```", ["b"]),
        ("If the file does not exist:\n\n```sh\nb\n```", ["b"]),
    ],
)
def test_what_the_reader_is_told_to_run(body, expected):
    assert [str(command) for command in commands_of(skill(body))] == expected


def test_each_command_has_its_place():
    found = commands_of(skill("1. Café,\n   run `a -x`.\n\n   ```sh\n   # note\n   b\n   ```"))
    assert [(c.program, c.line, c.block.kind) for c in found] == [
        ("a", 7, "item"),
        ("b", 11, "code"),
    ]


def test_computed_once_for_each_skill():
    one = skill("Run `a -x`.")
    assert commands_of(one) is commands_of(one)
