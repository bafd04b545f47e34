import pytest

from skillward.text.editor import Editor, KeyEdit
from skillward.text.splice import load_as_spelt


def test_a_value_from_another_text_keeps_its_spelling():
    theirs = load_as_spelt("version: 1.10\nwatch: off\nport: '80'\ntags: [2024, 天气]\n")
    editor = Editor("name: a  # mine\n", load_as_spelt)
    editor.apply_all(KeyEdit("set", [key], value) for key, value in theirs.items())
    assert editor.text == (
        "name: a  # mine\nversion: 1.10\nwatch: off\nport: '80'\ntags:\n- 2024\n- 天气\n"
    )


@pytest.mark.parametrize(
    "old", [" plain", " |\n  two\n  lines", " >-\n  folded\n", ' "a\n  b"', ""]
)
@pytest.mark.parametrize("new", ["word", "key: value # no comment", "two\nlines", "off"])
def test_any_scalar_can_replace_any_other(old, new):
    editor = Editor(f"description:{old}\n# next\nname: a\n", load_as_spelt)
    editor.apply(KeyEdit("set", ["description"], new))
    assert load_as_spelt(editor.text) == {"description": new, "name": "a"}
    assert editor.text.endswith("\n# next\nname: a\n")


def test_tabs_are_read_as_in_frontmatter():
    editor = Editor("name:\ta\t# mine\nsummary: one\ttwo\n", load_as_spelt)
    editor.apply(KeyEdit("set", ["name"], "b"))
    assert editor.text == "name:\tb\t# mine\nsummary: one\ttwo\n"
