import json
from pathlib import Path

import pytest

from skillward.curation.block import LessonBlock
from skillward.curation.composing import compose
from skillward.curation.lessons import Lesson
from skillward.history import target
from skillward.history.change import Author
from skillward.skills.skill import Skill
from skillward.writes.merge_proof import dropped
from skillward.writes.references import Move, dangling_note
from tests.curation.library import BACKUP, RECOVER, owned_by_agent, stock
from tests.support.agent import on_disk
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill

MERGE = ("merge", "pg-backup", "pg-recover", "--into", "postgres")
JOBS = [
    {
        "id": "j1",
        "name": "nightly",
        "prompt": "quokka",
        "skills": ["pg-backup", "weather", "pg-recover"],
        "skill": "pg-backup",
    },
    {"id": "j2", "name": "other", "skills": ["weather"], "skill": "weather"},
]


@pytest.fixture(autouse=True)
def library(agent):
    stock(agent.skills)
    (agent.home / "cron").mkdir()
    (agent.home / "cron/jobs.json").write_text(json.dumps({"jobs": JOBS}))


def jobs(agent):
    return json.loads((agent.home / "cron/jobs.json").read_text())["jobs"]


def skills_on_disk(agent):
    return {p: v for p, v in on_disk(agent.skills).items() if not p.startswith(".")}


def test_a_merge_keeps_everything_and_undo_puts_everything_back(agent):
    text = skill_text(
        "release",
        "First use the `pg-backup` skill, or run `sh ../db/pg-recover/scripts/run.sh`.",
        "Ship a release.",
        "related_skills: [pg-backup, weather, pg-recover]\n",
    )
    write_skill(agent.skills, "release", text="\ufeff" + text.replace("\n", "\r\n"))
    owned_by_agent(agent.skills, "pg-backup", "pg-recover")
    original = skills_on_disk(agent)
    assert skillward_json(*MERGE, "--dry-run")["success"]
    assert skills_on_disk(agent) == original

    done = skillward_json(*MERGE)
    assert done["followers"] == ["skill 'release'", "cron job 'nightly'"]
    folder = agent.skills / "db/postgres"
    assert [path.name for path in folder.parent.iterdir()] == ["postgres"]
    merged = (folder / "SKILL.md").read_text()
    for part in ("echo dump", "echo load", "`sh scripts/run.sh`", "`sh scripts/pg-recover-run.sh`"):
        assert part in merged
    assert (folder / "scripts/pg-recover-run.sh").read_text() == "echo recover\n"
    assert (folder / "assets/logo.bin").read_bytes() == b"\xff\x00"
    followed = text.replace("pg-backup, weather, pg-recover", "postgres, weather")
    followed = followed.replace("pg-backup", "postgres")
    followed = followed.replace("pg-recover/scripts/", "postgres/scripts/pg-recover-")
    expected = ("\ufeff" + followed.replace("\n", "\r\n")).encode()
    assert (agent.skills / "release/SKILL.md").read_bytes() == expected
    assert jobs(agent) == [
        {**JOBS[0], "skills": ["postgres", "weather"], "skill": "postgres"},
        JOBS[1],
    ]
    assert skillward_json("route", "recover my database from the dump")["primary"] == "postgres"
    assert (
        json.loads((agent.skills / ".usage.json").read_text())["postgres"]["created_by"] == "agent"
    )

    ticked = [{**job, "last_run_at": "now"} for job in jobs(agent)]
    (agent.home / "cron/jobs.json").write_text(json.dumps({"jobs": ticked}))
    skillward_json("sync")
    skillward_json("undo")
    assert skills_on_disk(agent) == original
    assert jobs(agent) == [{**job, "last_run_at": "now"} for job in JOBS]
    history = agent.library.transaction.history
    kept = (history.tree(row[0]) for row in agent.library.store.rows("SELECT id FROM versions"))
    assert not any(b"quokka" in file.read() for tree in kept for file in tree.values())


def test_a_written_target_is_held_to_the_proof(agent):
    write_skill(agent.skills, "postgres", **{**BACKUP, "body": "```sh\necho dump\n```"})
    original = skills_on_disk(agent)
    refused = skillward_json(*MERGE, exit_code=1)
    assert {(gap["kind"], gap["text"]) for gap in refused["dropped"]} >= {
        ("code block", "echo dump --format custom"),
        ("code block", "echo load --clean"),
        ("command", "sh scripts/run.sh"),
        ("link", "https://example.org/dump"),
        ("file", "scripts/run.sh"),
        ("file", "assets/logo.bin"),
    }
    assert (skills_on_disk(agent), jobs(agent)) == (original, JOBS)
    assert skillward_json(*MERGE, "--force")["applied"]


def written_target(agent, prose):
    """Two sources with prose, and a target that has all their code and this prose."""
    steps = "Check the free disk space first. NEVER run the restore on a Friday."
    write_skill(agent.skills, "one", steps, description="Restore the billing archive.")
    write_skill(agent.skills, "two", "Done.", description="Restore the billing archive again.")
    write_skill(agent.skills, "both", prose, description="Restore the billing archive again.")


@pytest.mark.parametrize(
    ("prose", "dropped_kinds", "listed"),
    [
        ("Done. First check the disk for free space. Do not run a restore on Fridays.", [], False),
        ("Done. Do not run a restore on Fridays.", [], True),
        ("Done. Check the free disk space first.", ["safeguard"], False),
        (
            "Done. Check the free disk space first. Run the restore on a Friday.",
            ["safeguard"],
            False,
        ),
    ],
)
def test_a_merge_keeps_or_lists_prose(agent, prose, dropped_kinds, listed):
    written_target(agent, prose)
    done = skillward_json("merge", "one", "two", "--into", "both", exit_code=len(dropped_kinds))
    assert [gap["kind"] for gap in done["dropped"]] == dropped_kinds
    assert any("free disk space" in note for note in done["notes"]) == listed


def test_an_agents_merge_keeps_safeguards_and_is_told_of_other_prose(agent):
    written_target(agent, "Done.")
    owned_by_agent(agent.skills, "one", "both")
    agent.turn.author = Author("review", None, "a-conversation")
    delete = manage("delete", "one", absorbed_into="both")
    assert "NEVER run the restore on a Friday" in agent.do(delete).message
    written_target(agent, "Never run the restore on a Friday.")
    assert "Check the free disk space first." in " ".join(agent.do(delete).notes)


@pytest.mark.parametrize("way", ["script", "workdir", "link", "relative", "called"])
def test_a_cron_jobs_script_or_folder_stops_any_merge(agent, way):
    source, scripts = agent.skills / "db/pg-backup", agent.home / "scripts"
    scripts.mkdir()
    (scripts / "link.sh").symlink_to(source / "scripts/run.sh")
    (scripts / "call.sh").write_text(f"cd {source} && sh scripts/run.sh")
    job = {
        "script": {"script": f"{source}/scripts/run.sh"},
        "workdir": {"workdir": str(source)},
        "link": {"script": "link.sh"},
        "relative": {"script": "../skills/db/pg-backup/scripts/run.sh"},
        "called": {"script": "call.sh"},
    }[way]
    (agent.home / "cron/jobs.json").write_text(json.dumps({"jobs": [{"id": "dusk", **job}]}))
    (gap,) = skillward_json(*MERGE, exit_code=1)["dropped"]
    assert gap["text"] == "cron job 'dusk' points at it"
    refused = agent.do(manage("delete", "pg-backup", absorbed_into="pg-recover"))
    assert "cron job 'dusk'" in refused.message and source.exists()


def test_a_large_file_survives_a_merge_with_a_small_namesake(agent):
    large = agent.skills / "db/pg-backup/assets/data.db"
    large.parent.mkdir()
    with large.open("wb") as file:
        file.truncate(60 << 20)
    (agent.skills / "db/pg-recover/assets/data.db").write_bytes(b"small")
    skillward_json("merge", "pg-backup", "pg-recover", "--into", "pg-backup")
    assert large.stat().st_size == 60 << 20
    assert large.with_name("pg-recover-data.db").read_bytes() == b"small"


def test_prompts_must_route_to_the_merged_skill(agent):
    write_skill(agent.skills, "tides", description="Predict high tide and low tide at a harbour.")
    write_skill(agent.skills, "misc", description="Assorted notes.")
    refused = skillward_json("merge", "tides", "weather", "--into", "misc", exit_code=1)
    assert {(gap["kind"], gap["skill"]) for gap in refused["dropped"]} == {
        ("prompt", "tides"),
        ("prompt", "weather"),
    }


def test_merging_into_a_source_only_adds_to_it(agent):
    extra = "tags: [a]  # mine\nplatforms: [macos]\n"
    write_skill(agent.skills, "db/pg-backup", **BACKUP, extra=extra)
    write_skill(agent.skills, "db/pg-recover", **RECOVER, extra="tags: [a, b]\n")
    skillward_json("merge", "pg-recover", "pg-backup", "--into", "pg-backup")
    merged = Skill.load(agent.skills / "db/pg-backup")
    assert merged.body.startswith(f"\n{BACKUP['body']}\n")
    assert merged.frontmatter.data["tags"] == ["a", "b"]
    assert "# mine" in merged.text
    assert "platforms" not in merged.frontmatter.data


def test_no_line_is_lost_and_only_its_own_paths_change(agent):
    long = "Back up a Postgres database. " + "Keep the old dumps around, " * 35 + "for audits."
    kept = [
        "## Always\n\nDrop the old tables.",
        "Compare https://example.org/skills/pg-recover/scripts/run.sh and `cat ci/scripts/run.sh`.",
    ]
    own = "`sh ${SKILL_DIR}/scripts/run.sh` or `cd ~/.hermes/skills/db/pg-recover && ls`"
    first = {"description": long, "body": "## Never\n\nDrop the old tables."}
    write_skill(agent.skills, "db/pg-backup", **BACKUP | first, extra="author: Ann\n")
    body = "\n\n".join([kept[0], "## Sources", kept[1], own])
    write_skill(agent.skills, "db/pg-recover", **RECOVER | {"body": body}, extra="author: Bo\n")
    (note,) = skillward_json(*MERGE)["notes"]
    assert "`author: Bo`" in note
    merged = (agent.skills / "db/postgres/SKILL.md").read_text()
    moved = own.replace("db/pg-recover", "db/postgres").replace("run.sh", "pg-recover-run.sh")
    for part in (*kept, moved, "for audits."):
        assert part in merged


def test_a_repository_in_a_source_stops_the_merge_and_undo_brings_it_and_links_back(agent):
    folder = agent.skills / "db/pg-recover"
    for name in (".git", "__pycache__"):
        (folder / name).mkdir()
        (folder / name / "HEAD").write_text(name)
    (folder / "scripts/latest").symlink_to("../assets/logo.bin")
    (folder / "assets/logo.bin").chmod(0o700)
    original = skills_on_disk(agent)
    (gap,) = skillward_json(*MERGE, exit_code=1)["dropped"]
    assert gap["text"].startswith(".git/")
    skillward_json(*MERGE, "--force")
    skillward_json("undo")
    assert skills_on_disk(agent) == original


def test_a_merge_of_the_users_skills_is_the_users(agent):
    owned_by_agent(agent.skills, "pg-backup", "postgres")
    skillward_json(*MERGE)
    assert not json.loads((agent.skills / ".usage.json").read_text())["postgres"]["created_by"]


def test_a_linked_source_stops_the_merge(agent):
    folder = agent.skills / "db/pg-recover"
    folder.symlink_to(folder.rename(agent.home / "dotfiles"))
    (gap,) = skillward_json(*MERGE, exit_code=1)["dropped"]
    assert "is a link" in gap["text"]


def test_the_lessons_of_the_sources_end_up_in_one_block(agent):
    lessons = [Lesson(f"make {name}", "no rule", f"make {name}-all", 2) for name in ("a", "b")]
    for name, lesson in zip(("pg-backup", "pg-recover"), lessons, strict=True):
        folder = agent.skills / "db" / name
        taught = LessonBlock.of(Skill.load(folder)).holding([lesson], (), "fix-first")
        (folder / "SKILL.md").write_text(taught.text)
    skillward_json(*MERGE)
    assert LessonBlock.of(Skill.load(agent.skills / "db/postgres")).lessons == lessons


def test_a_failure_half_way_changes_nothing(agent, monkeypatch):
    original, match = skills_on_disk(agent), target.make_folder_match

    def failing(folder, current, wanted):
        if folder.name == "pg-recover" and not wanted:
            raise OSError("disk full")
        match(folder, current, wanted)

    monkeypatch.setattr(target, "make_folder_match", failing)
    assert skillward(*MERGE).exit_code == 1
    assert (skills_on_disk(agent), jobs(agent)) == (original, JOBS)


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ("pg-backup --into weather", 2, "never a merge"),
        ("pg-backup PG-Backup --into x", 2, "never a merge"),
        ("pg-backup pg-recovr --into x", 2, "pg-recover"),
        ("pg-backup pg-recover --into ../x", 2, "cannot name"),
        ("pg-backup weather --into x", 1, "is pinned"),
    ],
)
def test_wrong_merges_are_refused(agent, words, code, said):
    owned_by_agent(agent.skills, "weather", pinned=True)
    output = skillward("merge", *words.split())
    assert (output.exit_code, said in output.stderr) == (code, True)


def test_what_cannot_follow_stops_the_merge(agent):
    write_skill(agent.skills, "fixed", "Load the pg-backup skill.", extra="pinned: true\n")
    job = {"id": "j", "prompt": "Run ~/.hermes/skills/db/pg-recover/scripts/run.sh"}
    worded = {"id": "k", "prompt": "Use the pg-backup skill."}
    (agent.home / "cron/jobs.json").write_text(json.dumps({"jobs": [job, worded]}))
    (agent.home / "skill-bundles").mkdir()
    (agent.home / "skill-bundles/db.yaml").write_text("skills:\n- weather\n- pg-backup\n")
    refused = skillward_json(*MERGE, exit_code=1)
    assert [gap["kind"] for gap in refused["dropped"]] == ["reference"] * 4
    (agent.home / "cron/jobs.json").write_text("{")
    assert "jobs.json cannot be read" in skillward(*MERGE).stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `docker` or `docker ps`.", "Run `docker` or `docker ps`."),
        ("A skill: `docker ps`。技能`docker ps`", "A skill: `docker ps`。技能`docker ps`"),
        ("Use the docker-compose skill.", "Use the docker-compose skill."),
        ("See `docker`, [[docker]].", "See `box`, [[box]]."),
        ('加载 "docker" 技能', '加载 "box" 技能'),
        ('skill_view(name="docker")', 'skill_view(name="box")'),
        ("[docker](../docker/SKILL.md)", "[box](../box/SKILL.md)"),
        ("related_skills:\n  - box\n  - docker\nx: docker", "related_skills:\n  - box\nx: docker"),
    ],
)
def test_only_sure_references_follow(text, expected):
    move = Move("docker", Path("/skills/docker"), "box", Path("/skills/box"))
    assert move.followed(text, Path("/skills/other")) == expected


@pytest.mark.parametrize(
    ("merged", "files", "is_lost"),
    [
        ("1. Do:\n\n   ```\n   git push\n   ```", {}, False),
        ("See the notes.", {"references/a.md": b"git   push\r\n"}, False),
        ("Run `git pushd`.", {}, True),
    ],
)
def test_a_command_may_move_but_not_change(merged, files, is_lost):
    source = Skill.of(Path("/a"), skill_text("a", "Run `git push`."))
    into = Skill.of(Path("/c"), skill_text("c", merged)).with_files(files)
    assert bool(list(dropped(source, into, []))) == is_lost


@pytest.mark.parametrize("text", ["先加载 **docker** 技能。", "See **docker** first."])
def test_what_a_merge_would_rename_is_told_of_when_the_skill_goes(agent, text):
    folder = write_skill(agent.skills, "docker")
    write_skill(agent.skills, "other", body=text)
    assert "box" in Move("docker", folder, "box", folder.parent / "box").followed(text, folder)
    assert "skill 'other'" in dangling_note(agent.library, folder, ["docker"])


def test_a_merged_description_keeps_its_sentences_whole():
    first, second = (
        Skill.of(Path("/skills", name), skill_text(name, description=f"Reads data, e.g. {name}."))
        for name in ("csv", "xml")
    )
    merged, _ = compose([first, second], "data", Path("/skills/data"))
    assert merged.description == "Reads data, e.g. csv. Reads data, e.g. xml."


@pytest.mark.parametrize("ban", ["禁止", "请勿", "不许"])
def test_a_dropped_ban_is_a_safeguard(ban):
    source = Skill.of(Path("/a"), skill_text("a", f"{ban}删除生产数据。"))
    into = Skill.of(Path("/c"), skill_text("c", "Other words."))
    assert [gap.kind for gap in dropped(source, into, [])] == ["safeguard"]


def test_duplicates_come_in_clusters_with_a_merge_that_works(agent):
    assert skillward_json("duplicates") == []
    write_skill(agent.skills, "pg-save", description=BACKUP["description"])
    write_skill(agent.skills, "pg-dump", description=f"{BACKUP['description']} Quickly.")
    (cluster,) = skillward_json("duplicates")
    assert cluster["skills"] == ["pg-backup", "pg-dump", "pg-save"]
    offered = skillward("duplicates").stdout.splitlines()[-1].split()[1:]
    assert skillward(*offered).exit_code == 0
    assert skillward("duplicates", "--threshold", "7").exit_code == 2


def test_duplicates_offers_only_a_merge_that_may_be_made(agent):
    for name in ("one", "two", "three"):
        write_skill(agent.skills, name, description="Converts scanned invoices into archive files.")
    owned_by_agent(agent.skills, "one", pinned=True)
    assert "skillward merge three two --into three" in skillward("duplicates").stdout
    owned_by_agent(agent.skills, "two", pinned=True)
    assert "skillward merge" not in skillward("duplicates").stdout


def test_another_agents_skills_merge_among_themselves_only(agent):
    theirs = Path.home() / ".claude/skills"
    for name in ("tidy-photos", "sort-photos"):
        about = "Sort the photos from a camera into folders by the day they were taken."
        write_skill(theirs, name, text=skill_text(name, "Read each date.", description=about))
    refused = skillward("merge", "tidy-photos", "weather", "--into", "weather", "--force")
    assert "Claude Code would lose 'tidy-photos'" in refused.stderr
    assert "merge sort-photos tidy-photos" in skillward("duplicates").stdout
    skillward_json("merge", "tidy-photos", "sort-photos", "--into", "tidy-photos")
    assert [path.name for path in theirs.iterdir()] == ["tidy-photos"]
