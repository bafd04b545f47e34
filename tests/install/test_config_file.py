import json
from contextlib import ExitStack

import pytest
import yaml

from skillward.errors import SkillwardError
from skillward.install.config_file import ConfigFile
from skillward.text.editor import KeyEdit

EDITS = [
    KeyEdit("add", ("plugins", "enabled"), "skillward"),
    KeyEdit("set", ("curator", "archive_after_days"), 36500),
]
COMMENTED = """\
# My settings
model:   {default: "big",  mode: off}   # spaced out
greeting: "A line that Hermes folded\\
  \\ when it saved \\u2764"
plugins:
  # Mine
  enabled:
    - other   # needed

# Housekeeping
curator:
  archive_after_days: 45
tools:
- flush
# The end
"""
SAMPLES = {
    "commented": COMMENTED,
    "crlf": COMMENTED.replace("\n", "\r\n"),
    "bom": "\ufeff" + COMMENTED,
    "four spaces": "plugins:\n    disabled:\n        - x\ncurator:\n    enabled: true\n",
    "flow": "plugins:\n  enabled: [a, b]\nlast: 1\n",
    "empty containers": "plugins:\n  enabled: []\ncurator: {}\n",
    "no line end": "model: x",
    "document marker": "---\nmodel: x\n",
    "only comments": "# Nothing yet\n",
    "empty": "",
    "line separator": '{\n  "a": "one\u2028two"\n}\n',
    "anchors": "base: &base\n  a: 1\nplugins:\n  <<: *base\n  enabled:\n  - x\n",
    "json": json.dumps({"a": "é", "plugins": {"enabled": ["x"]}}, indent=4) + "\n",
    "an empty list with a comment": "plugins:\n  enabled: []\n  # None yet\nlast: null\n",
    "both document markers": "---\nmodel: x  # mine\n...\n",
    "a key given twice": "plugins:\n  enabled: [a]\nplugins:\n  enabled:\n  - b\n",
    "mixed indents": "plugins:\n    enabled:\n    -   a\ncurator:\n  note: |\n    text\n",
    "json on one line": '{"plugins":{"enabled":["x"]},"n":1.50,"e":"\\u00e9"}',
    "json ending in a short list": '{\n  "env": { "A": "1" },\n  "allow": ["a", "b"]\n}\n',
    "json by hand": '{\n\t"allow": ["a", "b"],\n\t"model": "x"\n}',
}


def edit(path, edits):
    file = ConfigFile(path)
    for one in edits:
        file.apply(one)
    file.save(ExitStack())
    return file.reverses[::-1]


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
def test_an_edit_and_its_reverse_leave_every_byte(tmp_path, text):
    (path := tmp_path / "config.yaml").write_bytes(text.encode())
    reverses = edit(path, EDITS)
    edited = path.read_bytes().decode()
    data = yaml.safe_load(edited.replace("\t", " "))
    assert "skillward" in data["plugins"]["enabled"]
    assert data["curator"]["archive_after_days"] == 36500
    assert {line for line in text.splitlines() if "#" in line} <= {*edited.splitlines()}
    edit(path, reverses)
    assert path.read_bytes() == text.encode()


def test_what_the_user_changed_since_is_not_set_back(tmp_path):
    (path := tmp_path / "config.yaml").write_text("model: x\n")
    reverses = edit(path, EDITS)
    path.write_text(path.read_text().replace("36500", "200") + "# Added later\n")
    edit(path, reverses)
    assert path.read_text() == "model: x\ncurator:\n  archive_after_days: 200\n# Added later\n"


def test_the_comments_after_a_removed_item_stay(tmp_path):
    (path := tmp_path / "config.yaml").write_text(COMMENTED)
    edit(path, [KeyEdit("remove", ("plugins", "enabled"), "other", keep=2)])
    assert yaml.safe_load(path.read_text())["plugins"] == {"enabled": []}
    assert all(line in path.read_text() for line in ("# Mine", "# Housekeeping", "# spaced out"))


@pytest.mark.parametrize("space", ["", " null", " []", " *shared"])
def test_only_the_key_that_is_named_changes(tmp_path, space):
    text = f"tools: &shared [a]\nplugins:\n  enabled:{space}  # Mine\n"
    (path := tmp_path / "config.yaml").write_text(text)
    reverses = edit(path, EDITS)
    assert "skillward" in yaml.safe_load(path.read_text())["plugins"]["enabled"]
    assert path.read_text().startswith("tools: &shared [a]\n") and "# Mine" in path.read_text()
    edit(path, reverses)
    assert "skillward" not in str(yaml.safe_load(path.read_text()))


def test_a_link_and_a_mode_are_kept(tmp_path):
    (real := tmp_path / "dotfile").write_text("{}")
    real.chmod(0o640)
    (path := tmp_path / "settings.json").symlink_to(real)
    edit(path, EDITS)
    assert path.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert json.loads(real.read_text())["plugins"] == {"enabled": ["skillward"]}


@pytest.mark.parametrize(
    "text",
    [
        "a: [",
        "- a",
        "plugins: 3",
        "plugins: {enabled: x}",
        "a: \udcff",
        "plugins: {enabled: &x [a]}\nb: *x",
        pytest.param("a: " + "[" * 200_000, id="deep"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(tmp_path, text):
    (path := tmp_path / "config.yaml").write_bytes(saved := text.encode("utf-8", "surrogateescape"))
    with pytest.raises(SkillwardError, match=r"config\.yaml was left as it is"):
        edit(path, EDITS)
    assert path.read_bytes() == saved


def test_a_file_that_changed_while_the_user_was_asked_is_not_overwritten(tmp_path):
    file = ConfigFile(path := tmp_path / "config.yaml")
    file.apply(EDITS[0])
    path.write_text("model: x\n")
    with pytest.raises(SkillwardError, match="changed meanwhile"):
        file.save(ExitStack())
