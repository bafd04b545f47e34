import base64
import random
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from skillward.history import diffs
from skillward.skills.files import File
from tests.history.support import save, steps
from tests.support.cli import skillward, skillward_json


def diff(old, new):
    return diffs.diff_trees(*({"f": File.of(text.encode())} for text in (old, new)))


def test_a_removed_private_key_is_masked_in_every_output(skills, tmp_path):
    generator, fence = random.Random(0), "-----{} RSA " + "PRIVATE KEY-----"
    lines = [base64.b64encode(generator.randbytes(48)).decode() for _ in range(16)]
    key = "\n".join([fence.format("BEGIN"), *lines, fence.format("END")])
    save(skills / "demo", steps())
    save(skills / "demo", steps(_3=key))
    shown = [skillward("undo", "--dry-run").stdout]
    save(skills / "demo", steps(_3="Gone."))
    shown += [skillward(*words).stdout for words in (["diff"], ["diff", "--json"], ["history"])]
    skillward_json("report", "--output", tmp_path / "report.html")
    shown.append((tmp_path / "report.html").read_text())
    assert all("Gone." in text for text in shown[1:])
    assert not [line for line in lines if any(line[:16] in text for text in shown)]


texts = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "d"]), max_size=40).map("".join)


@settings(max_examples=60)
@given(texts, texts, st.sampled_from([8, 4000]))
def test_git_applies_a_diff(tmp_path_factory, old, new, window):
    (file := tmp_path_factory.mktemp("diff") / "f").write_text(old)
    usual, diffs._WINDOW = diffs._WINDOW, window
    try:
        patch = diff(old, new)
    finally:
        diffs._WINDOW = usual
    if patch:
        subprocess.run(["git", "apply"], input=patch.encode(), cwd=file.parent, check=True)
    assert file.read_text() == new


def test_a_long_table_shows_only_the_rows_that_changed():
    old = [f"{n},{n * n},row\n" for n in range(20_000)]
    new = [f"{n},changed\n" if n % 2 else row for n, row in enumerate(old)]
    marks = [line[0] for line in diff("".join(old), "".join(new)).splitlines()[2:]]
    assert (marks.count("-"), marks.count("+")) == (10_000, 10_000)
