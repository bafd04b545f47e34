import pytest

from tests.support.rules import findings
from tests.support.skills import skill_text

ORDER = "Always rebase before you push.\n\n"


@pytest.mark.parametrize(
    "body",
    [
        ORDER,
        "1. Restart the gateway.",
        "## Steps\n\n1. Squash everything.",
        "```bash\ngit push\n```",
        "推送前必须先变基。",
        ORDER + "Do not use `--force`.",
        ORDER + "Do not use tabs for indentation.",
        ORDER + "`--force` is dangerous; never use it on main.",
        ORDER + "## When to use\n\nBefore a push.",
        ORDER + "## When not to use",
        ORDER + "## When not to use\n\n## Notes\n\nNone.",
        ORDER + "```markdown\n## When not to use\n\nNever.\n```",
        ORDER + "不要使用 `--force`。",
    ],
)
def test_orders_without_a_limit(body):
    (finding,) = findings("no-scope", body, review=True)
    assert not finding.blocking
    assert "## When not to use" in finding.fix
    assert findings("no-scope", body, review=False) == []


@pytest.mark.parametrize(
    "limit",
    [
        "## When NOT to Use\n\n- Shared branches",
        "## When not to use this skill\n\n### Shared branches\n\nMerge them.",
        "## Don't use for\n\n- Shared branches",
        "## Out of scope\n\nShared branches.",
        "## Non-goals\n\nShared branches.",
        "## Limitations\n\nPrivate branches only.",
        "**When not to use:** shared branches.",
        "**Don't use for:**\n\n- shared branches",
        "**Skip when:** the branch is shared.",
        "Do not use this skill on shared branches.",
        "Don’t use it when the branch is shared.",
        "This skill should not be used for shared branches.",
        "This does not apply to shared branches.",
        "Not for shared branches.",
        "Skip this if the branch is shared.",
        "Use this only for private branches.",
        "This applies only to private branches.",
        "For shared branches, use the merge-flow skill.",
        "## 不适用场景\n\n- 共享分支",
        "## 何时不要使用\n\n- 共享分支",
        "本技能仅适用于个人分支。",
        "不要用于共享分支。",
    ],
)
def test_a_limit_in_the_body(limit):
    assert findings("no-scope", ORDER + limit, review=True) == []


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({"description": "Rebase a branch. Do not use for shared branches."}, 0),
        ({"extra": "avoid_when: [shared branches]\n"}, 0),
        ({"extra": "metadata:\n  hermes:\n    avoid_when: shared branches\n"}, 0),
        ({"extra": "avoid_when: []\n"}, 1),
    ],
)
def test_a_limit_in_the_frontmatter(fields, count):
    assert len(findings("no-scope", skill_text(body=ORDER, **fields), review=True)) == count


@pytest.mark.parametrize("body", ["", "Staging is a nightly copy.", "Build is slow on Mondays."])
def test_facts_need_no_limit(body):
    assert findings("no-scope", body, review=True) == []
