"""What release 0.1.0 stored opens whole, and what it printed is still printed."""

import json
import shlex
import sqlite3
import stat
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from skillward.commands.dispatch import parser_for
from skillward.hosts.table import GROUPS
from skillward.settings import Settings
from tests.released.record import encoded, shape
from tests.support.agent import on_disk
from tests.support.cli import skillward, skillward_json

HERE = Path(__file__).parent
INTERFACE = json.loads((HERE / "interface-0.1.0.json").read_text())


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The recorded profile under a new home, with its evidence as recent as it was then."""
    home = tmp_path.resolve() / "hermes"
    text = (HERE / "profile-0.1.0.json").read_text()
    profile = json.loads(text.replace("<home>", str(home)).replace("<user>", str(home.parent)))
    home.mkdir()
    for name, (mode, content) in profile["files"].items():
        if stat.S_ISLNK(mode):
            (home / name).symlink_to(content)
            continue
        if stat.S_ISDIR(mode):
            (home / name).mkdir()
        else:
            (home / name).write_bytes(content.encode("latin-1"))
        (home / name).chmod(stat.S_IMODE(mode))
    with closing(sqlite3.connect(home / "skillward/skillward.db")) as store, store:
        store.executescript("\n".join(profile["store"]) + "PRAGMA user_version = 1;")
        for table in ("evidence", "uses", "taught"):
            store.execute(f"UPDATE {table} SET at = at + ?", [time.time() - profile["at"]])
    monkeypatch.setenv("HERMES_HOME", str(home))
    monkeypatch.chdir(home)
    return home, profile


def missing(then, now, at=""):
    """The places where `now` lacks a key or a type of the shape `then`. It may have more."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, inner in then.items():
            yield from missing(inner, now[key], f"{at}.{key}") if key in now else [f"{at}.{key}"]
    elif isinstance(then, list) and isinstance(now, list):
        if then and now:  # which findings there are may change
            yield from min((list(missing(then[0], item, f"{at}[]")) for item in now), key=len)
    elif then is not None and now is not None and then != shape(now):
        yield f"{at}: {then} became {shape(now)}"


@pytest.mark.parametrize("call", INTERFACE["calls"])
def test_exit_codes_and_json(released, call):
    then, output = INTERFACE["calls"][call], skillward(*shlex.split(call), "--json")
    assert output.exit_code == then["exit_code"], output
    now = json.loads(output.stdout) if output.stdout else None
    assert bool(now) >= bool(then["json"])
    assert list(missing(then["json"], now)) == []


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_flags(command):
    table = GROUPS
    for word in command.split():
        verb = next(verb for group in table.values() for verb in group if verb.name == word)
        table = verb.table and import_module(verb.table).GROUPS
    assert {*INTERFACE["flags"][command]} <= {*parser_for(verb)._option_string_actions}


def test_settings_and_rules():
    assert {*INTERFACE["settings"]} <= {*Settings._fields}
    assert {*INTERFACE["rules"]} <= {rule["id"] for rule in skillward_json("rules")}


def test_history_is_whole(released):
    _, profile = released
    now = skillward_json("history")
    assert len(now) == len(profile["history"])
    for then, change in zip(profile["history"], now, strict=True):
        assert {key: change[key] for key in then} == then


def test_every_version_is_restored_byte_for_byte(released):
    home, profile = released
    for change, state in profile["states"].items():
        skillward_json("restore", state["name"], "--at", change)
        assert encoded(on_disk(home / "skills" / state["name"])) == state["files"], change


def test_a_held_write_can_still_be_approved(released):
    home, profile = released
    (then,), (now,) = profile["pending"], skillward_json("pending")
    assert (now["id"], now["name"], now["diff"]) == (then["id"], "held", then["diff"])
    skillward_json("approve", now["id"])
    assert "port 8648" in (home / "skills/held/SKILL.md").read_text()


def test_evidence_and_routed_turns_are_kept(released):
    assert skillward_json("lessons")["lessons"]["deploy"]
    assert len(skillward_json("audit")["turns"]) == 2


def test_the_curators_manifest_still_rolls_back(released):
    home, _ = released
    (manifest,) = home.glob("skillward/backups/**/manifest.json")
    assert "--target" in (home / "skills/deploy/SKILL.md").read_text()
    skillward_json("rollback", "--manifest", manifest)
    assert "--target" not in (home / "skills/deploy/SKILL.md").read_text()
