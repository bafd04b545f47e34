"""A skill as people and models really save it."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillward.skills.frontmatter import _read_flat, _read_yaml
from skillward.skills.skill import Skill
from tests.support.rules import findings
from tests.support.skills import skill_text, write_skill


def skill(text):
    return Skill.of(Path("/library/folder"), text)


def frontmatter(lines):
    return f"---\n{lines}\n---\n\nBody.\n"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("---\n", "---  \n"),
    ],
    ids=["BOM", "CRLF", "CR", "trailing spaces"],
)
def test_the_way_it_is_saved_changes_nothing(save):
    text = skill_text(body="# Title\n\nRun `ls`.", description="整理笔记。")
    saved, clean = skill(save(text)), skill(text)
    assert (saved.name, saved.description, saved.body) == (clean.name, "整理笔记。", clean.body)
    assert saved.frontmatter.problem is None


@pytest.mark.parametrize("name", ["off", "2024", "1.10", "true", "2024-01-01", "0x1f"])
def test_a_name_is_text(name):
    assert skill(skill_text(name)).name == name
    assert findings("frontmatter", skill_text(name)) == []


@pytest.mark.parametrize("tags", ["tags: [a, no, 7]", "tags:\n- a\n- no\n- 7"])
def test_lists_hold_text_in_either_style(tags):
    assert skill(frontmatter(tags)).frontmatter.data == {"tags": ["a", "no", "7"]}


def test_one_bad_line_does_not_hide_the_rest():
    read = skill(frontmatter("name: a\ndescription: Rule: be kind\nplatforms: [macos]"))
    assert (read.description, read.frontmatter.data["platforms"]) == ("Rule: be kind", ["macos"])


@pytest.mark.parametrize(
    ("lines", "corrected"),
    [
        ("description: Rule: be kind", 'description: "Rule: be kind"'),
        ("description: Use when:\n  it rains", 'description: "Use when: it rains"'),
        ('description: "Hi" is a greeting', 'description: "\\"Hi\\" is a greeting"'),
        ("description: 发到 #频道 里", 'description: "发到 #频道 里"'),
        ("description: `ls` lists files", 'description: "`ls` lists files"'),
    ],
)
def test_the_fix_is_the_corrected_line(lines, corrected):
    (finding,) = findings("frontmatter", frontmatter(f"name: a\n{lines}"))
    assert (finding.line, finding.blocking) == (3, True)
    assert finding.fix.endswith(corrected)
    assert (finding.repair.old, finding.repair.new) == (lines, corrected)
    assert findings("frontmatter", frontmatter(f"name: a\n{corrected}")) == []


def test_what_may_be_a_real_comment_only_warns():
    (finding,) = findings("frontmatter", frontmatter("name: a\ndescription: Sort mail.  # short"))
    assert (finding.blocking, finding.repair) == (False, None)


BOMB = "a0: &a0 [x, x]\n" + "\n".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(40))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("name: a\ndescription: [x, y]", "it is a list"),
        ("name: {a: b}\ndescription: x", "it is a mapping"),
        ("name: a\ndescription: 12", "it is a number"),
        ("name:\ndescription: x", "is empty"),
        ("- a\n- b", "not `key: value` pairs"),
        ("name: !!python/object:os.system a", "not valid YAML"),
        ("name: a\x07", "not valid YAML"),
        ("x: " + "y" * 70_000, "over 64 KB"),
        ("x: " + "[" * 30_000, "nested past 20 levels"),
        (BOMB, "aliases"),
        ("x: &x [*x]", "aliases"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_frontmatter_names_its_cause(lines, cause):
    (finding,) = findings("frontmatter", frontmatter(lines))
    assert finding.blocking
    assert cause in finding.message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (skill_text(body="café").encode("latin-1"), "not UTF-8 (byte 0xe9 on line 6)"),
        (skill_text().encode("utf-16"), "not UTF-8"),
        (skill_text().encode("utf-16-le"), "not UTF-8"),
        (skill_text(body="x" * 2**20).encode(), "over the limit of 1 MB"),
    ],
    ids=["Latin-1", "UTF-16", "UTF-16 without a mark", "large"],
)
def test_an_unreadable_file_names_its_cause(tmp_path, content, cause):
    assert cause in Skill.load(write_skill(tmp_path, text=content)).unreadable


@given(st.text("ab:#-[]{}&*!|>'\"?%@, \t\n字\x85\u2028", max_size=40))
def test_no_frontmatter_raises(lines):
    assert all(finding.line >= 1 for finding in findings("frontmatter", frontmatter(lines)))


@given(
    st.lists(
        st.sampled_from(["# é", "- `a`", "  - [b](c)", "```", "> q", "|x|y|", "|-|-|", "", "字。t"])
        | st.sampled_from(["<steps>", "  </steps>", "```md", "```sh"])
    )
)
def test_every_block_knows_its_line(lines):
    read = skill(skill_text(body="\n".join(lines)))
    source = read.text.split("\n")
    for block in read.document.blocks:
        assert block.text.split("\n")[0].strip() in source[block.line - 1]
        assert all(block.text[span.offset] == "`" for span in block.spans)


def blocks(body):
    return [(block.kind, block.text) for block in skill(skill_text(body=body)).document.blocks]


@pytest.mark.parametrize("tag", ["steps", "success_criteria", "details", 'step name="one"'])
def test_what_stands_between_tags_is_markdown(tag):
    assert blocks(f"<{tag}>\n1. Run:\n```jsx\n<App>\n\n</App>\n```\nDone.\n</steps>") == [
        ("html", f"<{tag}>\n"),
        ("item", "Run:"),
        ("code", "<App>\n\n</App>\n"),
        ("paragraph", "Done."),
        ("html", "</steps>\n"),
    ]


def test_a_fault_between_tags_is_found():
    (found,) = findings("missing-file", "<workflow>\nRun `scripts/sort.py` first.\n</workflow>")
    assert found.line == 7


@pytest.mark.parametrize("tag", ["template", "bad_example", "Output-Format"])
def test_a_link_in_a_tagged_specimen_is_not_the_skills_own(tag):
    body = f"<{tag}>\n![chart](assets/chart.png)\n</{tag}>\nSee [more](references/more.md)."
    assert [found.subject for found in findings("missing-file", body)] == ["references/more.md"]


def test_a_markdown_fence_may_hold_others():
    template = "# Title\n```sh\nls\n```\nSee [the guide](guide.md).\n```py\npass\n```\n"
    body = f"```markdown\n{template}```\n\nSend it."
    assert blocks(body) == [("code", template), ("paragraph", "Send it.")]
    assert findings("missing-file", body) == []


def test_another_fence_that_is_left_open_ends_at_the_next_end():
    assert blocks("```sh\nls\n```py\npass\n```\n\nSend it.")[1:] == [("paragraph", "Send it.")]


VALUES = [
    "Sort mail",
    "é",
    '"',
    "'",
    ":",
    " ",
    "#",
    "no",
    "1.0",
    ".0",
    "\\",
    "[",
    ",",
    "\t",
    "\xa0",
]
line = st.tuples(
    st.sampled_from(["name: ", "description:  ", "on: ", "a-b: ", "c:", "  d: "]),
    st.lists(st.sampled_from(VALUES), max_size=4).map("".join),
).map("".join)


@given(st.lists(line, min_size=1, max_size=2).map("\n".join))
def test_the_flat_reading_equals_yaml(source):
    flat = _read_flat(f"{source}\n", 2)
    assert flat is None or flat == _read_yaml(f"{source}\n", 2)


def test_needles_are_found_at_their_characters():
    document = skill(skill_text(body="İ’M 技能 Needle\n\n- é needle")).document
    found = document.find(frozenset({"needle", "技能", "'m"}))
    assert [block.text[at : at + len(word)] for block, at, word in found] == [
        *("’M", "技能", "Needle", "needle")
    ]
