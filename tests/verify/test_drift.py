"""Drift, the schedule, endpoints, failing commands and tiers."""

import json
import shutil
import socket
import time
from itertools import count

import pytest

from skillward.cache import TICK_NS
from skillward.library import Library
from skillward.rules.context import HOST_TOOLS
from skillward.store.uses import record_use
from skillward.verify.drift import reverify
from skillward.verify.records import runs_of
from skillward.verify.tiers import tier_of
from skillward.verify.verifier import Verifier
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill
from tests.verify.support import (
    Site,
    configure,
    declaring,
    install,
    listing,
    needs_sandbox,
    rules,
    serving,
)

DAY = 86400
_keys = count()


@pytest.fixture
def skills(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    write_skill(tmp_path / "skills", "bystander")
    return tmp_path / "skills"


def verify(skills, *options):
    return skillward_json("verify", skills, *options)[-1]


def drift(skills, exit_code=0):
    found = skillward_json("drift", "--skills", skills, exit_code=exit_code)
    return {one["skill"]: (one["before"], one["after"], *one["causes"]) for one in found}


def age(skills, column, days):
    Library.open([skills]).store.run(f"UPDATE verdicts SET {column} = ?", time.time() - days * DAY)


def test_only_the_skill_that_a_changed_program_touches_is_verified_again(skills, tmp_path):
    configure(probe_programs=["zorp"])
    install(tmp_path / "bin", "zorp", listing("sync", "wipe"))
    write_skill(skills, "demo", "```sh\nzorp sync --all\n```")
    verify(skills)
    assert drift(skills) == {}
    install(tmp_path / "bin", "zorp", listing("pull", "wipe", "list"))
    changed = "the subcommands of `zorp` changed"
    assert drift(skills, 1) == {"demo": ("verified", "degraded", changed)}
    assert drift(skills) == {}
    (tmp_path / "bin/zorp").unlink()
    assert "`zorp` is no longer installed" in skillward("drift", "--skills", skills).stdout


def test_a_new_fault_is_news_although_the_skill_had_another(skills, tmp_path):
    configure(probe_programs=["zorp"])
    install(tmp_path / "bin", "zorp", listing("sync", "wipe"))
    write_skill(skills, "demo", "The dashboard always runs on port 8648.\n\n```sh\nzorp sync\n```")
    verify(skills)
    install(tmp_path / "bin", "zorp", listing("sync", "wipe", "list"))
    assert drift(skills)["demo"][:2] == ("degraded", "degraded")
    install(tmp_path / "bin", "zorp", listing("pull", "wipe"))
    said = skillward("drift", "--skills", skills)
    assert said.exit_code == 1 and "is still degraded, with 1 new finding" in said.stdout


def test_what_the_first_sight_of_the_tools_finds_is_no_news(skills):
    write_skill(skills, "demo", "Call the `web_search` tool.")
    verify(skills)
    Library.open([skills]).store.put(HOST_TOOLS, json.dumps(["terminal"]))
    assert drift(skills, exit_code=0)["demo"][:2] == ("verified", "degraded")


def test_content_tools_and_model(skills):
    library = Library.open([skills])
    write_skill(skills, "demo", "Call the `web_search` tool.")
    write_skill(skills, "edited")
    library.store.put(HOST_TOOLS, json.dumps(["web_search", "terminal"]))
    Verifier(library).verify(library.catalog.entries, "old")
    library.store.put(HOST_TOOLS, json.dumps(["terminal"]))
    write_skill(skills, "edited", "Read [the guide](references/gone.md).")
    write_skill(skills, "never-verified", "TODO")
    assert drift(skills, 1) == {
        "demo": ("verified", "degraded", "the tool `web_search` is gone"),
        "edited": ("verified", "failed", "its files changed"),
    }
    causes = {d.verdict.skill: d.causes for d in reverify(Verifier(library), "new")}
    assert causes == dict.fromkeys(["bystander", "demo"], ("the model changed from old to new",))
    assert not list(reverify(Verifier(library), "new"))


def test_a_new_neighbour_is_seen_although_the_skill_is_unchanged(skills):
    write_skill(skills, "demo", description="Sort mail into one folder per sender.")
    assert rules(verify(skills)) == []
    write_skill(skills, "copy", description="Sort mail into one folder per sender.")
    assert rules(verify(skills)) == ["duplicate"]


def test_a_slow_check_does_not_replace_a_newer_verdict(skills):
    library = Library.open([skills])

    def edited_meanwhile(entries):
        yield from entries
        write_skill(skills, "bystander", "The dashboard always runs on port 8648.")
        verify(skills)

    Verifier(library).verify(library.catalog.entries, progress=edited_meanwhile)
    assert skillward_json("list", "--skills", skills)[0]["verification_status"] == "degraded"


@needs_sandbox
def test_the_schedule_runs_tests_only_where_allowed(skills, tmp_path):
    world = tmp_path / "world"
    install(world, "api", "")
    folder = write_skill(skills, "demo", extra=declaring(f"cat {world}/api"))
    assert drift(skills) == {}
    configure(enable_reverify=True)
    assert drift(skills).keys() == {"bystander", "demo"}
    assert not runs_of(Library.open([skills]), folder)
    configure(enable_reverify=True, enable_consistency_check=True, sandbox_paths=[str(world)])
    assert drift(skills) == {}
    age(skills, "renewed_at", 8)
    assert drift(skills)["demo"][1] == "verified"
    (world / "api").unlink()
    age(skills, "renewed_at", 8)
    assert drift(skills, 1)["demo"][:2] == ("verified", "degraded")
    assert rules(verify(skills)) == ["test"]


@needs_sandbox
def test_a_new_binary_has_the_tests_run_again(skills, tmp_path):
    configure(enable_consistency_check=True, sandbox_paths=[str(tmp_path / "bin")])
    install(tmp_path / "bin", "zorp", "true")
    write_skill(skills, "demo", extra=declaring("sh scripts/t.sh"), files={"scripts/t.sh": "zorp"})
    verify(skills, "--run")
    install(tmp_path / "bin", "zorp", "exit 12")
    assert drift(skills, 1) == {"demo": ("verified", "degraded", "`zorp` changed")}
    assert drift(skills) == {}


@pytest.fixture
def site():
    def answer(request):
        return int(request.path.split("/")[1] or 200), "", ("Location", "/410")

    with serving(Site(answer)) as site:
        yield site


def test_endpoints(skills, site):
    configure(endpoint_hosts=["127.0.0.1"], waive=["magic-constant", "missing-command"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        lines = [
            f"curl -s {site.url}/404/page",
            f"curl -s {site.url}/410",
            f"curl -s http://127.0.0.1:{closed.getsockname()[1]}/",
            f"curl -s '{site.url}/200?key=abc'",
            f"curl -X POST {site.url}/404/api",
            f"curl -s {site.url}/404/$ID {site.url}/404/OWNER/REPO",
            *(f"curl -s {site.url}/{status}" for status in (302, 401, 405, 503)),
        ]
        write_skill(skills, "demo", "```sh\n" + "\n".join(lines) + "\n```")
        assert verify(skills)["status"] == "verified" and not site.seen
        verdict = verify(skills, "--endpoints")
    assert [warning["line"] for warning in verdict["warnings"]] == [7, 8, 9]
    assert verdict["not_run"] == [f"endpoints: {site.url}/503 answers with status 503"]
    assert {request.command for request in site.seen} == {"HEAD"}
    assert not any("key" in request.path for request in site.seen)


@pytest.mark.parametrize(("hosts", "said"), [("127.*", "private"), ("localhost", "outside")])
def test_a_private_host_is_asked_only_if_named_in_full(skills, site, hosts, said):
    configure(endpoint_hosts=[hosts])
    write_skill(skills, "demo", f"Read {site.url}/410.")
    assert said in verify(skills, "--endpoints")["not_run"][0] and not site.seen


def test_the_schedule_notices_a_retired_api(skills, site):
    configure(endpoint_hosts="127.0.0.1", enable_reverify=True, waive="magic-constant")
    write_skill(skills, "demo", f"Read {site.url}/200.")
    drift(skills)
    site.answer = lambda request: (410, "")
    age(skills, "renewed_at", 8)
    assert drift(skills, 1)["demo"][:2] == ("verified", "degraded")


STEPS = "```sh\ngit fetch origin\ngit push --porcelain <remote>\n```"
PUSH = "cd /srv/app && git push --porcelain upstream"


def tried(skills, *attempts):
    for command, outcome in attempts:
        Library.open([skills]).store.insert(
            "evidence",
            key=(key := next(_keys)),
            at=time.time(),
            conversation="c",
            turn=key,
            skill="demo",
            tool="terminal",
            imported=0,
            command=command,
            outcome=outcome,
            error="unknown option",
        )


def test_the_line_at_which_uses_keep_failing_is_named_until_it_works(skills):
    write_skill(skills, "demo", STEPS)
    verify(skills)
    tried(skills, *[("git fetch origin", "worked"), (PUSH, "failed")] * 3)
    assert drift(skills, 1)["demo"][1] == "degraded"
    (warning,) = verify(skills)["warnings"]
    assert (warning["rule"], warning["line"]) == ("failing-command", 8)
    assert (
        "failed the last 3 times" in warning["message"] and "unknown option" in warning["message"]
    )
    write_skill(skills, "demo", STEPS.replace("--porcelain", "--quiet"))
    assert rules(verify(skills)) == []
    write_skill(skills, "demo", STEPS)
    tried(skills, (PUSH, "worked"))
    assert rules(verify(skills)) == []


@pytest.mark.parametrize(
    "attempts",
    [
        [(PUSH, "failed")] * 2 + [("ls nowhere", "failed")],
        [(PUSH, "transient")] * 4,
        [("git push --force origin", "failed")] * 4,
        [("make test && git fetch origin", "failed")] * 4,
    ],
)
def test_other_failures_are_not_blamed_on_a_line(skills, attempts):
    write_skill(skills, "demo", STEPS)
    tried(skills, *attempts)
    assert rules(verify(skills)) == []


@pytest.mark.parametrize(
    ("worked", "failed", "days", "name", "reason"),
    [
        (0, 0, 0, "experimental", "today, no uses yet; recommended needs 3 uses with a sign"),
        (2, 2, 0, "experimental", "recommended needs 70% to work"),
        (3, 0, 2, "recommended", "core needs 10 uses with a sign"),
        (9, 1, 0, "core", "(9 confirmed by the user, 1 corrected or ended by failed calls)"),
        (9, 1, 31, "recommended", "core needs a verdict at most 30 days old"),
        (9, 1, 91, "experimental", "recommended needs a verdict at most 90 days old"),
    ],
)
def test_tiers(skills, worked, failed, days, name, reason):
    verify(skills)
    age(skills, "verified_at", days)
    library = Library.open([skills])
    (entry,) = library.catalog.entries
    for outcome in [True] * worked + [False] * failed:
        record_use(
            library.store,
            library.profile.key(entry.path),
            "",
            "c",
            "worked" if outcome else "failed",
        )
    tier = tier_of(library, entry)
    assert tier.name == name and tier.reason.endswith(reason)
    write_skill(skills, "bystander", "1. Do another thing.")
    library.catalog.refresh()
    assert tier_of(library, library.catalog.entries[0]).name == "experimental"


@pytest.mark.parametrize("place", ["other/references", "loose", ".archive/old/references"])
def test_a_file_that_appears_anywhere_in_the_library_is_seen(tmp_path, place):
    def message():
        time.sleep(0.05)  # a file that is fresher is looked at again in any case
        library = Library.open([tmp_path / "own"])
        return library.verify([library.catalog.get("demo")])[0].findings[0].message

    write_skill(tmp_path / "own", body="Read `references/night-log.md` first.")
    write_skill(tmp_path / "own", "other", description="Count the letters.")
    (folder := tmp_path / "own" / place).mkdir(parents=True)
    assert message() == message() and "The library has" not in message()
    (folder / "night-log.md").write_text("Note late arrivals.")
    assert "The library has" in message()


def test_a_library_that_stays_open_records_no_file_that_has_left_the_archive(tmp_path):
    def message():
        return library.verify(library.catalog.entries)[0].findings[0].message

    skills = tmp_path / "skills"
    write_skill(skills, "demo", body="Read `references/notes.md`.")
    files = {"references/notes.md": "Notes."}
    old = write_skill(skills / ".archive", "old", description="Bake bread.", files=files)
    time.sleep(2 * TICK_NS / 1e9)  # or the catalog looks again, whatever has changed
    library = Library.open([skills])
    assert ".archive/old" in message()
    shutil.rmtree(old)
    assert ".archive/old" not in message()
