"""The short list, `find_skill` and the background mirror, in real Hermes."""

import json
import re
import time

import pytest

from skillward.hosts.hermes.short_list import shortened
from skillward.library import Library
from skillward.profile import Profile
from tests.routing.openviking_server import OpenVikingServer
from tests.routing.ranked import everyday
from tests.support.hermes import Hermes
from tests.support.model import call
from tests.support.skills import write_skill

USAGE = {"ocr": {"pinned": True}, "docker": {"use_count": 9}, "invoice": {"use_count": 2}}


def home_with_skills(home, **settings):
    hermes = Hermes(home, settings=settings)
    for skill in everyday():
        write_skill(hermes.skills / "office", skill.name, text=skill.text)
    (hermes.skills / ".usage.json").write_text(json.dumps(USAGE))
    return hermes


def system_prompts(*runs):
    return {r["messages"][0]["content"] for run in runs for r in run.requests if r.get("tools")}


def listed(prompt):
    return re.findall(r"^    - ([\w-]+)", prompt.partition("<available_skills>")[2], re.MULTILINE)


def test_the_list_is_short_and_stable_and_the_rest_can_be_reached(tmp_path):
    hermes = home_with_skills(tmp_path, skill_list="short", short_list_size=2)
    hermes.configure({"skills": {"disabled": ["slide-deck"]}})
    find = call("find_skill", query="compress a video for a PowerPoint presentation")
    blank, load = call("find_skill"), call("skill_view", name="video-trim")
    first = hermes.ask("merge these PDF files", [[find, blank], [load]], chat=True)
    assert "PRIMARY: pdf" in first.prompt
    found = [skill["name"] for skill in first.result(find).data["skills"]]
    assert found[0] == "video-trim"
    assert "slide-deck" not in found
    assert (first.result(load).ok, first.result(blank).ok) == (True, False)

    (hermes.skills / ".usage.json").write_text(json.dumps({"pdf": {"use_count": 99}}))
    second = hermes.ask("thanks", resume=first.session_id)
    (prompt,) = system_prompts(first, second)
    assert listed(prompt) == ["docker", "ocr"]
    assert not [line for line in hermes.log() if line.get("error")]


def test_by_default_the_list_is_whole_and_skills_are_mirrored_meanwhile(tmp_path):
    def once_mirrored():
        deadline = time.monotonic() + 30
        while not server.files and time.monotonic() < deadline:
            time.sleep(0.05)
        return "Done."

    with OpenVikingServer() as server:
        run = home_with_skills(tmp_path, **server.settings).ask("merge the PDFs", [once_mirrored])
    (prompt,) = system_prompts(run)
    assert len(listed(prompt)) == len(server.skills) == len(everyday())
    assert '"find_skill"' not in json.dumps(run.requests)


def test_the_core_is_chosen_again_only_for_a_new_conversation_on_another_day(tmp_path, monkeypatch):
    hermes = home_with_skills(tmp_path)
    library = Library.open([hermes.skills], Profile(tmp_path / "state", hermes.home))
    assert library.short_list() == ["ocr", "docker", "invoice"]
    (hermes.skills / ".usage.json").write_text(
        '{"pdf": {"use_count": 1}, "ocr": {"use_count": "?"}}'
    )
    assert library.short_list(renew=True) == ["ocr", "docker", "invoice"]
    tomorrow = time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert (len(library.short_list()), library.short_list(renew=True)) == (3, ["pdf"])


INDEX = """<available_skills>
  a:
    - one: 1
    - two: 2
  b [names only]: x, y
</available_skills>"""


@pytest.mark.parametrize(
    "request_with",
    [
        lambda text: {"messages": [{"role": "developer", "content": text}]},
        lambda text: {"messages": [{"role": "system", "content": [{"text": text, "cache": 1}]}]},
        lambda text: {"system": [{"type": "text", "text": text}]},
        lambda text: {"instructions": text},
    ],
)
def test_each_provider_s_system_prompt_is_cut(request_with):
    request = request_with(INDEX)
    cut = str(shortened(request, {"two", "y"}, 2))
    assert re.findall(r"- (\w+)", cut) == ["two", "y"]
    assert request == request_with(INDEX) == shortened(request, {"two"}, 4)


def test_what_a_person_wrote_is_not_cut():
    request = {"messages": [{"role": "user", "content": INDEX}]}
    assert shortened(request, (), 0) == request
