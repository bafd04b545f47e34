"""`prune` and `archive`, and what the summary says of use."""

import json
import shlex
from datetime import UTC, datetime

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
