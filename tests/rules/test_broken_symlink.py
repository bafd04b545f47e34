import os
import stat

import pytest

from skillward.rules import broken_symlink
from skillward.skills.files import File
from skillward.skills.skill import Skill
from tests.support.rules import Described
from tests.support.skills import write_skill


class OnDisk:
    def __init__(self, folder):
        self.exists = lambda path: os.path.exists(folder / path)


@pytest.mark.parametrize(
    ("links", "broken"),
    [
        ({"a": "SKILL.md", "b": "references", "c": "b/api.md", "references/up": ".."}, []),
        ({"a": "../other/SKILL.md", "b": "nested.v2", "c": "node_modules/x.js"}, []),
        ({"a": "gone.md", "b": "a"}, ["a", "b"]),
        ({"a": "../gone/SKILL.md", "b": "SKILL.md/more"}, ["a", "b"]),
        ({"references/a": "references/api.md"}, ["references/a"]),
        ({"a": "b", "b": "a", "c": "c", "d": "d/d"}, ["a", "b", "c", "d"]),
        ({"a": "../demo/a"}, ["a"]),
    ],
)
def test_links_on_disk(tmp_path, links, broken):
    write_skill(tmp_path, "other")
    files = {"references/api.md": "x", "nested.v2/SKILL.md": "x", "node_modules/x.js": "x"}
    folder = write_skill(tmp_path, files=files)
    for path, target in links.items():
        (folder / path).symlink_to(target)
    found = list(broken_symlink.check(Skill.load(folder), OnDisk(folder)))
    assert [f.file for f in found] == broken
    assert all(f.blocking and links[f.file] in f.message for f in found)


def test_a_loop_is_called_one(tmp_path):
    folder = write_skill(tmp_path)
    (folder / "a").symlink_to("a")
    (finding,) = broken_symlink.check(Skill.load(folder), OnDisk(folder))
    assert "loop" in finding.message


def test_a_pending_write_mends_a_link(tmp_path):
    skill = Skill(tmp_path, {"a": File.of(b"references/new.md", stat.S_IFLNK)})
    assert list(broken_symlink.check(skill, Described()))
    assert not list(
        broken_symlink.check(skill.with_files({"references/new.md": b"x"}), Described())
    )


def test_a_pending_removal_breaks_a_link(tmp_path):
    folder = write_skill(tmp_path, files={"scripts/run": "x"})
    (folder / "a").symlink_to("scripts/run")
    skill = Skill.load(folder).with_files({"scripts/run": None})
    assert [f.file for f in broken_symlink.check(skill, OnDisk(folder))] == ["a"]
