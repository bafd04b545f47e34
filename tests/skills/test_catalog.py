import json
import shutil
import sys
import time

import pytest

from skillward.library import Library
from skillward.profile import Profile
from skillward.skills import scanner
from skillward.skills.catalog import Catalog
from skillward.skills.roots import Root
from skillward.skills.visibility import Audience
from tests.support.cli import skillward, skillward_json
from tests.support.skills import skill_text, write_skill


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    (tmp_path / "hermes/skills").mkdir(parents=True)
    return tmp_path / "hermes"


def listed(field, *words):
    return {skill["name"]: skill[field] for skill in skillward_json("list", *words)}


def test_it_finds_what_hermes_finds(home):
    from agent.skill_utils import iter_skill_index_files

    skills = home / "skills"
    for name in ("a", "x/y/b", "a/nested", "a/more/deep", ".hidden/c", "scripts/d"):
        write_skill(skills, name)
    for name in ("a/references/no", ".archive/no", "x/node_modules/no", "a/.git/no"):
        write_skill(skills, name)
    (skills / "linked").symlink_to(write_skill(home, "elsewhere"))
    expected = {str(path.parent) for path in iter_skill_index_files(skills, "SKILL.md")}
    assert set(listed("path").values()) == expected
    assert listed("category")["b"] == "x/y"


def test_loops_end_and_a_skill_is_listed_once(home):
    folder = write_skill(home / "skills", "real")
    (home / "skills/alias").symlink_to(folder)
    (folder / "up").symlink_to(home / "skills")
    (home / "skills/self").symlink_to("self")
    assert [skill["path"] for skill in skillward_json("list")] == [str(folder)]


def test_one_broken_skill_never_hides_the_others(home):
    write_skill(home / "skills", "binary", text=b"\xff\xfe")
    write_skill(home / "skills", "colon", description="Rule: be kind")
    write_skill(home / "skills", "caf\udce9", text=skill_text("odd-folder"))
    (home / "skills/folder/SKILL.md").mkdir(parents=True)
    assert listed("hidden") == {"binary": "unloadable", "colon": None, "odd-folder": None}
    assert skillward("verify").stdout.endswith("finding.\n")
    assert len(skillward_json("sync")) == 3


def test_what_hermes_hides_is_hidden(home, tmp_path):
    config = {
        "external_dirs": ["../team"],
        "disabled": ["off"],
        "platform_disabled": {"telegram": "noisy"},
    }
    (home / "config.yaml").write_text(json.dumps({"skills": config}))
    for name in ("off", "noisy", "both"):
        write_skill(home / "skills", name)
    write_skill(home / "skills", "elsewhere", extra="platforms: [plan9]\n")
    write_skill(home / "skills", "here", extra=f"platforms: {sys.platform}\n")
    write_skill(home / "skills", "needy", extra="metadata: {hermes: {requires_tools: [web]}}\n")
    write_skill(tmp_path / "team", "both")
    hidden = Library.open().hidden(Audience("telegram", tools=["terminal"]))
    assert {path.removeprefix(f"{tmp_path}/"): why for path, why in hidden.items()} == {
        "hermes/skills/off": "disabled",
        "hermes/skills/noisy": "disabled",
        "hermes/skills/elsewhere": "platform",
        "hermes/skills/needy": "tools",
        "team/both": "shadowed",
    }


def test_origins_are_proven(home, tmp_path):
    skills = home / "skills"
    for name in ("learnt", "mine", "shipped", "fetched"):
        write_skill(skills, name)
    (skills / ".hub").mkdir()
    (skills / ".hub/lock.json").write_text('{"installed": {"x": {"install_path": "fetched"}}}')
    (skills / ".bundled_manifest").write_text("shipped:abc\r\n")
    usage = {name: {"created_by": "agent"} for name in ("learnt", "shipped")}
    (skills / ".usage.json").write_text(json.dumps(usage))
    expected = {"learnt": "agent", "mine": "user", "shipped": "bundled", "fetched": "hub"}
    assert listed("origin") == expected
    (skills / ".usage.json").write_text("{")
    assert listed("origin") == expected | {"learnt": "unknown", "mine": "unknown"}
    assert listed("origin", "--skills", write_skill(tmp_path, "loose")) == {"loose": "unknown"}


def test_only_what_changed_is_read_again(home, monkeypatch):
    monkeypatch.setattr(scanner, "TICK_NS", 0)
    for name in "abc":
        write_skill(home / "skills", name)
    Library.open().catalog.refresh()
    write_skill(home / "skills", "b", description="Another.")
    shutil.rmtree(home / "skills/c")
    read, list_files = [], scanner.list_files
    monkeypatch.setattr(scanner, "list_files", lambda f, **k: read.append(f) or list_files(f, **k))
    assert [entry.description[:8] for entry in Library.open().catalog.entries] == [
        "Handle a",
        "Another.",
    ]
    assert read == [str(home / "skills/b")]


def test_two_writes_in_one_tick_are_both_seen(home):
    catalog = Library.open().catalog
    for number in range(10):
        write_skill(home / "skills", description=f"Take {number}.")
        catalog.refresh()
        assert catalog.get("demo").description == f"Take {number}."


def test_an_edit_takes_no_walk_and_a_new_name_is_found(home, monkeypatch):
    folder = write_skill(home / "skills", "ops/demo")
    time.sleep(0.03)
    catalog = Library.open().catalog
    assert catalog.named("other") == []
    write_skill(home / "skills", "ops/demo", description="Another.")
    with monkeypatch.context() as patch:
        patch.setattr(scanner.Scanner, "walk", None)
        assert catalog.refresh()
    assert catalog.get("demo").description == "Another."
    (folder / "SKILL.md").write_text(skill_text("other"))
    catalog.refresh()
    assert catalog.named("other") == catalog.named("demo") == [catalog.at(folder)]
    (folder / "SKILL.md").unlink()
    catalog.refresh()
    assert catalog.named("other") == catalog.entries == []


def test_a_damaged_cache_is_ignored(home):
    write_skill(home / "skills")
    listed("name")
    (cached,) = home.glob("skillward/cache/catalog-*")
    cached.write_text('{"a": 1}')
    assert list(listed("name")) == ["demo"]


def test_the_active_profile_is_used_and_has_its_own_state(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_skill(tmp_path / ".hermes/profiles/work/skills")
    (tmp_path / ".hermes/active_profile").write_text("work\n")
    assert list(listed("name")) == ["demo"]
    monkeypatch.setenv("SKILLWARD_HOME", str(tmp_path / "state"))
    assert Profile.find().home == tmp_path / "state/profiles/work"


def test_a_quick_refresh_sees_what_came_and_went_and_the_edits_it_is_pointed_at(home):
    skills = home / "skills"
    for name in ("a/asked", "a/other", "b/gone"):
        write_skill(skills, name, description="old")
    catalog = Library.open([skills]).catalog
    catalog.refresh()
    for name in ("a/asked", "a/other", "b/new"):
        write_skill(skills, name, description="new")
    shutil.rmtree(skills / "b/gone")
    assert catalog.quick_refresh(skills / "a/asked")
    seen = {entry.name: entry.description for entry in catalog.entries}
    assert seen == {"asked": "new", "other": "old", "new": "new"}
    assert catalog.refresh()
    assert catalog.get("other").description == "new"


@pytest.mark.parametrize(
    "change",
    [
        lambda skills: (skills / "ops/demo/references/a.md").write_text("B."),
        lambda skills: (skills / "ops/demo/references/b.md").touch(),
        lambda skills: (skills.parent / "later").touch(),  # which a broken link leads to
        lambda skills: write_skill(skills, "ops/new"),
        lambda skills: shutil.rmtree(skills / "ops"),
    ],
    ids=["edit", "new file", "mended link", "new skill", "removal"],
)
def test_a_quiet_library_is_not_walked_until_something_changes(home, monkeypatch, change):
    folder = write_skill(home / "skills", "ops/demo", files={"references/a.md": "A."})
    (folder / "link").symlink_to(home / "later")
    time.sleep(0.03)  # past the tick in which a second write would not show
    catalog = Library.open().catalog
    catalog.refresh()
    with monkeypatch.context() as patch:
        patch.setattr(scanner.Scanner, "walk", None)
        assert not catalog.refresh()
    change(home / "skills")
    assert catalog.refresh()


def test_a_new_process_that_finds_no_change_needs_no_scanner(home, monkeypatch):
    write_skill(home / "skills", "ops/demo", files={"references/a.md": "A."})
    time.sleep(0.03)
    first = Library.open().catalog
    digest = first.digest
    with monkeypatch.context() as patch:
        patch.setattr(scanner, "Scanner", None)
        second = Library.open().catalog
        assert (second.entries, second.digest) == (first.entries, digest)
    (home / "skills/ops/demo/references/a.md").write_text("Other.")
    assert Library.open().catalog.digest != digest


def test_the_digest_notices_a_plugin_that_is_renamed(tmp_path):
    write_skill(tmp_path / "skills")
    time.sleep(0.03)
    old, new = (Catalog([Root(tmp_path / "skills", prefix=name)]) for name in ("old:", "new:"))
    assert old.digest != new.digest


def test_a_root_that_appears_is_walked_and_a_copy_takes_over(tmp_path):
    catalog = Catalog([Root(tmp_path / "a"), Root(tmp_path / "b")], tmp_path / "cache")
    folder = write_skill(tmp_path / "elsewhere")
    for name in "ba":
        (tmp_path / name).mkdir()
        (tmp_path / name / "demo").symlink_to(folder)
        assert catalog.refresh()
        assert [entry.folder for entry in catalog.entries] == [tmp_path / name / "demo"]
    (tmp_path / "a/demo").unlink()
    catalog.refresh()
    assert [entry.folder for entry in catalog.entries] == [tmp_path / "b/demo"]


def test_a_configuration_whose_aliases_explode_is_reported_and_hides_nothing(home):
    doublings = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    (home / "config.yaml").write_text(f"a0: &a0 [x]\n{doublings}")
    write_skill(home / "skills")
    library = Library.open()
    assert (len(library.catalog.entries), library.hidden()) == (1, {})
    assert "aliases expand" in " ".join(library.untold_problems())
