"""No finding or listing repeats a secret that stands in the text it quotes."""

import pytest

from tests.support.cli import skillward
from tests.support.skills import write_skill

TOKEN = "gh" + "p_" + "Zk3vQ8mWx1TbN0tR3a1Lc7Hd5Ys2Fg9JqP4e"
FILLER = "and then some more words " * 3


@pytest.mark.parametrize("form", ["text", "sarif", "github"])
@pytest.mark.parametrize(
    ("rule", "parts"),
    [
        ("negative-claim", {"body": f"The browser tool with {TOKEN} does not work. Never use it."}),
        ("placeholder", {"body": f"TODO: fill in {FILLER}with {TOKEN} here."}),
        ("missing-file", {"body": f"Read `references/{TOKEN}.md`."}),
        ("frontmatter", {"extra": f"note: sign in: {TOKEN}\n"}),
    ],
)
def test_a_quoted_secret_is_masked(tmp_path, form, rule, parts):
    folder = write_skill(tmp_path, "demo", **parts)
    output = skillward("verify", folder, "--format", form, "--rule", rule).stdout
    assert "REDACTED" in output
    assert TOKEN[:12] not in output


@pytest.mark.parametrize("words", ["inspect a", "plan", "list", "duplicates"])
def test_a_listed_description_is_masked(tmp_path, words):
    for name in "ab":
        write_skill(
            tmp_path, name, description=f"Use {TOKEN} to publish release notes to the blog."
        )
    output = skillward(*words.split(), "--skills", tmp_path).stdout
    assert "REDACTED" in output
    assert TOKEN[:12] not in output
