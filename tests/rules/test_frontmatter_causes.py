"""A slip in how the file was saved is named, and not reported as a general fault."""

import pytest

from tests.support.cli import skillward_json
from tests.support.rules import findings
from tests.support.skills import skill_text, write_skill


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("\n" + skill_text(), "blank space before"),
        (f"```markdown\n{skill_text()}```\n", "a code fence before"),
        (f"Here is the skill:\n\n{skill_text()}", "`Here is the skill:` before"),
        ("# Demo\n\n---\n\nDo it.\n", "does not start with frontmatter"),
    ],
)
def test_what_hides_the_frontmatter_is_named(tmp_path, text, cause):
    (verdict,) = skillward_json("verify", write_skill(tmp_path, text=text), exit_code=1)
    assert cause in verdict["issues"][0]["message"]


def test_a_tab_is_named():
    (finding,) = findings("frontmatter", skill_text(extra="metadata:\n\ttags: [a]\n"))
    assert (finding.line, finding.fix) == (5, "Indent with spaces.")


def test_leading_blank_lines_are_repaired(tmp_path):
    saved = skill_text().replace("\n", "\r\n").encode()
    folder = write_skill(tmp_path, text=b"\r\n\r\n" + saved)
    skillward_json("verify", folder, "--fix")
    assert (folder / "SKILL.md").read_bytes() == saved
