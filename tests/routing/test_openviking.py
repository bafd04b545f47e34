"""The OpenViking bridge against the documented contract. test_real_servers.py has the real one."""

import json
import re
import shutil
import sys
from contextlib import suppress

import pytest

from skillward.services.openviking import OpenViking, OpenVikingError
from skillward.settings import Settings
from tests.routing.openviking_server import OpenVikingServer
from tests.routing.ranked import everyday
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill

TOKEN = "ghp_" + "q7Vx2LmN0tR3a1Zp9RkT4wYb8HcJ5sDf6GeA"
PLAN = "viking://~/resources/hermes-skill-router/default/plan.md"


@pytest.fixture
def server(monkeypatch):
    for name in ("URL", "ENDPOINT", "API_KEY", "ACCOUNT", "USER"):
        monkeypatch.delenv(f"OPENVIKING_{name}", raising=False)
    with OpenVikingServer() as running:
        yield running


@pytest.fixture
def profile(tmp_path, monkeypatch, server):
    def use(name="home", **settings):
        home = tmp_path / name
        for skill in () if home.exists() else everyday()[:3]:
            write_skill(home / "skills", skill.name, text=skill.text)
        entry = {"skillward": {"settings": server.settings | settings}}
        (home / "config.yaml").write_text(json.dumps({"plugins": {"entries": entry}}))
        monkeypatch.setenv("HERMES_HOME", str(home))
        monkeypatch.setenv("SKILLWARD_HOME", str(home / "skillward"))
        return home / "skills"

    return use


def mirror():
    return json.loads(skillward("refresh", "--wait", "--json").stdout)


def test_the_copies_follow_the_library(profile, server):
    skills = profile()
    write_skill(skills, "ocr", f"Log in with `{TOKEN}`.")
    write_skill(skills, "long", text=f"---\nname: 表格:{'x' * 90}\ndescription: Odd.\n---\nHello.")
    assert mirror()["mirrored"] == 4
    assert all(re.fullmatch(r"hermes-[a-z]+-[0-9a-f]{10}", name) for name in server.skills)
    assert all("source: hermes-skill-router" in text for text in server.skills.values())
    assert "- spreadsheet (hermes-" in server.files[PLAN]
    assert TOKEN not in str(server.requests)

    server.requests.clear()
    assert (mirror()["mirrored"], server.writes) == (0, [])

    write_skill(skills, "pdf", "Rotate the pages.")
    shutil.rmtree(skills / "spreadsheet")
    assert mirror()["mirrored"] == 2
    assert [method for method, _ in server.writes] == ["DELETE", "PUT", "POST"]
    assert "spreadsheet" not in str([server.skills, server.files])

    server.skills.clear()
    assert mirror()["mirrored"] == 3


def test_only_its_own_copies_are_changed(profile, server):
    server.skills["hermes-pdf-0123456789"] = "Another program's."
    profile("first")
    mirror()
    others = dict(server.skills)
    skills = profile("second")
    assert mirror()["mirrored"] == 3
    shutil.rmtree(skills)
    assert (mirror()["mirrored"], server.skills) == (3, others)


def test_one_refused_skill_does_not_stop_the_rest(profile, server):
    write_skill(profile(), "an-unwelcome-one")
    assert mirror()["failures"] == ["OpenViking refused 1 skill: an-unwelcome-one."]
    assert len(server.skills) == 3


def test_a_hit_raises_its_skill_and_others_are_ignored(profile, server):
    profile()
    mirror()
    assert skillward_json("route", "decipher my grandfather's letter")["primary"] is None
    server.skills["stranger"] = ""
    server.scores = {"stranger": 1.0, "ocr": 7.0, "pdf": 0.1}
    plan = skillward_json("route", f"decipher my grandfather's letter {TOKEN}")
    assert plan["primary"] == "ocr"
    assert [c["name"] for c in plan["candidates"] if c["score"]] == ["ocr"]
    assert skillward_json("route", "decipher it without the ocr skill")["primary"] is None
    assert TOKEN not in str(server.requests)


@pytest.mark.parametrize(
    ("off", "reads", "writes"),
    [("enabled", False, False), ("read_enabled", False, True), ("auto_write_enabled", True, False)],
)
def test_the_switches(profile, server, off, reads, writes):
    profile(**{f"openviking_{off}": False})
    mirror()
    skillward("route", "merge the pdf files")
    assert (any("find" in r[1] for r in server.requests), bool(server.writes)) == (reads, writes)


@pytest.mark.parametrize(
    ("misbehave", "cause"),
    [
        (lambda h: h.server.open.clear() or h.server.open.wait(), "did not answer within 0.3 s"),
        (lambda h: h.reply({}, 401), "OPENVIKING_API_KEY"),
        (lambda h: h.reply({}, 307, Location=f"{h.server.url}/elsewhere"), "status 307"),
        (lambda h: h.reply({"result": {"skills": [{"name": 1}]}}), "protocol"),
    ],
)
def test_a_failing_server_costs_one_prompt_and_no_route(profile, server, misbehave, cause):
    profile(openviking_routing_timeout_seconds=0.3)
    server.misbehave = misbehave
    for _ in range(2):
        plan = skillward_json("route", "merge the pdf files")
        assert (plan["primary"], plan["fallback"]["reason"]) == ("pdf", "openviking_failed")
        assert cause in plan["fallback"]["detail"]
    assert len(server.requests) == 1


def test_the_address_and_credentials_come_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("OPENVIKING_ENDPOINT", f"{server.url}/")
    monkeypatch.setenv("OPENVIKING_API_KEY", "key")
    monkeypatch.setenv("OPENVIKING_USER", "ada")
    assert OpenViking(Settings()).names() == set()
    assert (server.headers["X-API-Key"], server.headers["X-OpenViking-User"]) == ("key", "ada")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has all of 127/8 on loopback")
def test_a_key_for_any_loopback_address_never_goes_to_a_proxy(server, monkeypatch):
    monkeypatch.setenv("OPENVIKING_API_KEY", "key")
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    with OpenVikingServer("127.0.1.1") as own, suppress(OpenVikingError):
        OpenViking(Settings(**own.settings)).names()
    assert (len(own.requests), server.requests) == (1, [])


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://viking.invalid", "HTTPS"),
        ("https://a:hunter2@viking.invalid", "without"),
        ("x", "http"),
    ],
)
def test_an_unsafe_address_is_refused_before_any_request(monkeypatch, url, cause):
    monkeypatch.setenv("OPENVIKING_API_KEY", "key")
    with pytest.raises(OpenVikingError, match=cause) as error:
        OpenViking(Settings(openviking_url=url))
    assert "hunter2" not in str(error.value)
