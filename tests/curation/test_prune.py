"""`prune` and `archive`, and what the summary says of use."""

import json
import shlex
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from skillward.library import Library
from skillward.store.uses import Use, record_uses
from tests.proof.quiz import ROOMS, Pupil, configure, facts, rewrite, write_quiz
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill

SCAN = "Converts scanned invoices into searchable archive files."


def test_each_cut_is_ranked_and_its_command_works(agent):
    now = datetime.now(UTC).isoformat()
    usage = {
        "long": {"use_count": 600},
        "scan": {"use_count": 3},
        "scan-copy": {"use_count": 9},
        "idle": {"use_count": 1, "last_used_at": "2020-01-01T00:00:00+00:00"},
        "unused": {"use_count": 0},
        "new": {"use_count": 0, "created_at": now},
        "pinned": {"use_count": 0, "pinned": True},
        "needed": {"use_count": 0},
    }
    for name in usage:
        write_skill(agent.skills, name, description=SCAN if "scan" in name else f"For {name} work.")
    cases = "".join(f"Code {n} means that tray {n} is empty.\n\n" for n in range(700))
    write_skill(agent.skills, "long", f"# Long\n\nSee the `needed` skill.\n\n## Codes\n\n{cases}")
    (agent.skills / ".usage.json").write_text(json.dumps(usage))
    cuts = skillward_json("prune")
    assert [(cut["action"], cut["skills"]) for cut in cuts] == [
        ("slim", ["long"]),
        ("merge", ["scan-copy", "scan"]),
        ("archive", ["unused"]),
        ("archive", ["idle"]),
    ]
    assert cuts[0]["command"] in skillward("prune").stdout
    size = skillward_json("inspect", "long")["tokens"]
    for cut in cuts:
        skillward_json(*shlex.split(cut["command"])[1:])
    skillward_json("approve", "--all")
    assert cuts[0]["tokens_saved"] == 600 * (size - skillward_json("inspect", "long")["tokens"])
    assert skillward_json("prune") == []
    assert (agent.skills / ".archive/unused/SKILL.md").is_file()
    skillward_json("restore", "unused")
    assert (agent.skills / "unused/SKILL.md").is_file()
    assert skillward("archive", "new", "pinned").exit_code == 1
    assert (agent.skills / "new").is_dir()


def test_where_nothing_is_counted_no_skill_is_called_unused(tmp_path):
    write_skill(tmp_path)
    assert skillward_json("prune", "--skills", tmp_path) == []


def with_an_unused_skill(agent, **busy):
    write_skill(agent.skills, "pdf-tools", description="For PDF work.")
    write_skill(agent.skills, "busy", description=SCAN, **busy)
    (agent.skills / ".usage.json").write_text(json.dumps({"busy": {"use_count": 50}}))


def to_archive():
    return [cut["skills"] for cut in skillward_json("prune") if cut["action"] == "archive"]


@pytest.mark.parametrize(
    ("busy", "is_needed"),
    [
        ({"body": "See the `pdf-tools-pro` skill, or any PDF tools."}, False),
        ({"body": "First load the PDF-Tools skill."}, True),
        ({"extra": "related_skills: [PDF Tools]\n"}, True),
        ({"files": {"scripts/a.sh": "sh ../../pdf-tools/run.sh"}}, True),
    ],
)
def test_a_skill_that_another_points_at_is_kept(agent, busy, is_needed):
    with_an_unused_skill(agent, **busy)
    assert to_archive() == ([] if is_needed else [["pdf-tools"]])


def test_a_skill_that_a_person_has_just_brought_in_is_new(agent):
    with_an_unused_skill(agent)
    write_skill(agent.skills, "pdf-pages", description="Rotate the pages of a document.")
    skillward_json("merge", "pdf-tools", "pdf-pages", "--into", "pdf")
    assert to_archive() == []


def test_jobs_that_cannot_be_read_only_stop_the_rows_to_archive(agent):
    with_an_unused_skill(agent)
    (agent.home / "cron").mkdir()
    (agent.home / "cron/jobs.json").write_text("{damaged")
    output = skillward("prune", "--json")
    assert (output.exit_code, json.loads(output.stdout)) == (0, [])
    assert "jobs.json" in output.stderr


def test_one_agents_loads_do_not_make_anothers_skills_unused(agent):
    with_an_unused_skill(agent)
    theirs = Path.home() / ".claude/skills"
    write_skill(theirs, "weather", description="Forecast rain and wind.")
    daily = write_skill(theirs, "bake", description="Bake bread.")
    assert to_archive() == [["pdf-tools"]]
    library = Library.open()
    uses = [Use(time.time(), "unknown", "", f"c{n}", 0, 0, n) for n in range(20)]
    record_uses(library.store, library.profile.key(daily), uses)
    assert sorted(to_archive()) == [["pdf-tools"], ["weather"]]


def test_skills_that_are_stale_for_one_reason_take_one_line(agent):
    names = [f"skill-{number}" for number in range(30)]
    for name in names:
        write_skill(agent.skills, name)
    (agent.skills / ".usage.json").write_text(json.dumps({n: {"state": "stale"} for n in names}))
    lines = skillward("lifecycle").stdout.splitlines()
    assert "30 skills" in lines[0] and len(lines) < 5


def test_the_summary_and_init_offer_adopt_where_the_curator_would_skip_most(agent):
    write_skill(agent.skills)
    *_, hint, last = skillward().stdout.splitlines()
    assert "skillward adopt" in hint and last.startswith("Next: ")
    assert hint in skillward("init", "--yes", "--host", "claude-code").stdout
    skillward_json("adopt", "demo")
    assert "adopt" not in skillward().stdout


def test_a_skill_that_is_proven_harmful_needs_a_decision(agent):
    folder = write_quiz(agent.skills)
    skillward_json("sync")
    baseline = skillward_json("history", "rooms")[0]["id"]
    rewrite(folder, facts(wrong=ROOMS))
    with Pupil() as pupil:
        configure(agent.home, pupil)
        skillward_json("prove", "rooms", "--against", baseline, "--yes", exit_code=1)
    (concern,) = skillward_json()["attention"]
    assert (concern["level"], "harms" in concern["problem"]) == ("decision", True)
