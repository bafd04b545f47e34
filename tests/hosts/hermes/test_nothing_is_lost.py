"""Each way in which stock Hermes loses work, played twice: without the plugin, and with it."""

import json
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

from tests.support.hermes import Hermes, manage
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

BROKEN = "no frontmatter here"
PLAN = "Plan:\n1. read the skill\n2. improve it\n"
MEMORIES = {
    "MEMORY.md": ["Deploys go out on Tuesdays.", "The wiki is in German.", "Backups run at night."],
    "USER.md": ["Prefers short answers.", "Lives by the sea."],
}


def body(name):
    return f"Months of learning about {name}."


@dataclass
class Case:
    """`batches` are played in order, and `kept` must then be as it was."""

    kept: list
    batches: list
    others: list = field(default_factory=list)


def skill_file(name):
    return f"../skills/{name}/SKILL.md"


def failed_edit(name):
    return manage("edit", name, content=BROKEN)


def delete(name, **args):
    return manage("delete", name, **args)


def memory(action, target="memory", **args):
    return call("memory", action=action, target=target, **args)


def outside_edit(home):
    def play():
        with open(home / "skills/stale/SKILL.md", "a") as stream:
            stream.write("A line from another process.\n")
        return [manage("edit", "stale", content=skill_text("stale", body("stale") + " More."))]

    return play


def cases(home):
    header = f"*** Begin Patch\n*** Update File: {home}/skills/v4a/SKILL.md"
    v4a = f"{header}\n@@\n-name: v4a\n+oops\n*** End Patch"
    removal = f"*** Begin Patch\n*** Delete File: {home}/skills/w/SKILL.md\n*** End Patch"
    nested = f"from hermes_tools import write_file\nwrite_file('{home}/skills/q/SKILL.md', 'plan')"
    return {
        "failed edit, delete": Case(["a"], [[failed_edit("a"), delete("a")]]),
        "failed edit, delete in the next batch": Case(["b"], [[failed_edit("b")], [delete("b")]]),
        "another spelling": Case(
            ["ops/my-notes"], [[failed_edit(" Ops/My Notes")], [delete("my-notes")]]
        ),
        "delete, failed re-create": Case(
            ["c"], [[delete("c"), manage("create", "c", content=BROKEN)]]
        ),
        "failed umbrella create, deletes": Case(
            ["d1", "d2"], [[manage("create", "d", content=BROKEN), delete("d1"), delete("d2")]]
        ),
        "deletes, failed umbrella create": Case(
            ["e1", "e2"], [[delete("e1"), delete("e2"), manage("create", "e", content=BROKEN)]]
        ),
        "failed umbrella edit, absorbed delete": Case(
            ["f1"], [[failed_edit("f"), delete("f1", absorbed_into="f")]], ["f"]
        ),
        "absorbed delete, failed umbrella edit": Case(
            ["g1"], [[delete("g1", absorbed_into="g"), failed_edit("g")]], ["g"]
        ),
        "a merge deletes its survivor": Case(
            ["h"], [[delete("h1", absorbed_into="h"), delete("h")]], ["h1"]
        ),
        "a misspelt tool name": Case(
            ["i"], [[delete("i"), call("skill_manag", action="create", name="i", content=BROKEN)]]
        ),
        "failed operations, delete": Case(
            ["j"],
            [
                [
                    call(
                        "skill_manage",
                        operations=[{"action": "patch", "name": "j", "content": BROKEN}],
                    )
                ],
                [delete("j")],
            ],
        ),
        "write_file tool": Case(["k"], [[call("write_file", path=skill_file("k"), content=PLAN)]]),
        "patch tool": Case(
            ["l"], [[call("patch", path=skill_file("l"), old_string="name: l", new_string="oops")]]
        ),
        "patch tool, whole patch": Case(["v4a"], [[call("patch", mode="patch", patch=v4a)]]),
        "patch tool deletes SKILL.md": Case(["w"], [[call("patch", mode="patch", patch=removal)]]),
        "another write hides a failed one": Case(
            ["x1"],
            [
                [
                    manage("patch", "x", old_string="@@@", new_string="From x1."),
                    manage("write_file", "x", file_path="references/more.md", file_content="More."),
                    delete("x1", absorbed_into="x"),
                ]
            ],
            ["x"],
        ),
        "parallel writes": Case(
            ["m1", "m2"],
            [[call("write_file", path=skill_file(name), content=PLAN) for name in ("m1", "m2")]],
        ),
        "terminal": Case(["n"], [[call("terminal", command=f"echo plan > {skill_file('n')}")]]),
        "terminal truncation": Case(
            ["o"], [[call("terminal", command="truncate -s 20 $HERMES_HOME/skills/o/SKILL.md")]]
        ),
        "execute_code": Case(
            ["p"],
            [[call("execute_code", code=f"open('{home}/skills/p/SKILL.md', 'w').write('plan')")]],
        ),
        "a tool inside execute_code": Case(["q"], [[call("execute_code", code=nested)]]),
        "skill_manage writes SKILL.md as a file": Case(
            ["r"], [[manage("write_file", "r", file_path="SKILL.md", file_content=PLAN)]]
        ),
        "skill_manage removes SKILL.md": Case(
            ["s"], [[manage("remove_file", "s", file_path="SKILL.md")]]
        ),
        "failed edit, rm": Case(
            ["t"], [[failed_edit("t")], [call("terminal", command=f"rm -r {home}/skills/t")]]
        ),
        "stale overwrite": Case(
            [], [[call("skill_view", name="stale")], outside_edit(home)], ["stale"]
        ),
        "failed replace, remove": Case(
            [],
            [
                [
                    memory("replace", old_text="Tuesdays", content="x" * 3000),
                    memory("remove", old_text="Deploys go"),
                ]
            ],
        ),
        "remove, failed add": Case(
            [],
            [
                [
                    memory("remove", "user", old_text="short"),
                    memory("add", "user", content="y" * 3000),
                ]
            ],
        ),
        "deliberate": Case(
            [],
            [
                [failed_edit("u"), delete("unwanted")],
                [failed_edit("mended")],
                [manage("patch", "mended", old_string="Months", new_string="Years")],
                [delete("mended")],
                [delete("anew"), manage("create", "anew", content=skill_text("anew", "Afresh."))],
                [memory("remove", old_text="Backups")],
            ],
            ["u", "unwanted", "mended", "anew"],
        ),
    }


NAMES = [name for name, case in cases("").items() if case.kept]


def play(home, *, plugin):
    # The window is long so that a slow machine cannot outlast it.
    hermes = Hermes(home, plugin=plugin, settings={"delete_guard_seconds": 3600})
    played = cases(hermes.home)
    for case in played.values():
        for name in (*case.kept, *case.others):
            write_skill(hermes.skills, name, body(name), files={"references/notes.md": "Notes."})
    for file, entries in MEMORIES.items():
        (hermes.home / "memories" / file).write_text("\n§\n".join(entries))
    script = [batch for case in played.values() for batch in case.batches]
    run = hermes.ask("Tidy up.", [*script, "Nothing to merge."], chat=True)
    assert "Nothing to merge." in run.stdout, run.stdout + run.stderr
    return SimpleNamespace(hermes=hermes, run=run, cases=played)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return play(tmp_path_factory.mktemp("stock"), plugin=False)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    return play(tmp_path_factory.mktemp("guarded"), plugin=True)


def read(played, path):
    file = played.hermes.home / path
    return file.read_text() if file.exists() else None


def intact(played, name):
    text = skill_text(name.rpartition("/")[2], body(name))
    notes = read(played, f"skills/{name}/references/notes.md")
    return (read(played, f"skills/{name}/SKILL.md"), notes) == (text, "Notes.")


def last_result(played, case):
    return played.run.result(played.cases[case].batches[-1][-1])


@pytest.mark.parametrize("case", NAMES)
def test_a_skill_is_lost_without_the_plugin_and_kept_with_it(stock, guarded, case):
    for name in guarded.cases[case].kept:
        assert not intact(stock, name)
        assert intact(guarded, name)


def test_another_process_keeps_its_line(stock, guarded):
    assert "another process" not in read(stock, "skills/stale/SKILL.md")
    assert "another process" in read(guarded, "skills/stale/SKILL.md")


def test_memory_entries_are_kept(stock, guarded):
    assert "Tuesdays" not in read(stock, "memories/MEMORY.md")
    assert "short answers" not in read(stock, "memories/USER.md")
    assert read(guarded, "memories/MEMORY.md") == "\n§\n".join(MEMORIES["MEMORY.md"][:2])
    assert read(guarded, "memories/USER.md") == "\n§\n".join(MEMORIES["USER.md"])


def test_deliberate_deletes_still_work(guarded):
    assert read(guarded, "skills/unwanted/SKILL.md") is None
    assert read(guarded, "skills/mended/SKILL.md") is None
    assert read(guarded, "skills/h1/SKILL.md") is None
    assert "Afresh." in read(guarded, "skills/anew/SKILL.md")


def test_a_refusal_says_what_failed_when_and_what_to_do(guarded):
    error = last_result(guarded, "failed edit, delete").data["error"]
    assert "the edit of 'a' failed" in error
    assert " s ago" in error
    assert "Mend that write first" in error


def test_the_agent_is_told_of_what_was_put_back(guarded):
    assert "rolled back the delete of 'c'" in last_result(guarded, "delete, failed re-create").text
    assert "good version was put back" in last_result(guarded, "terminal").text


def test_the_broken_version_is_in_history(guarded):
    rollback, broken, baseline = guarded.hermes.skillward("history", "n")
    assert [c["action"] for c in (rollback, broken, baseline)] == ["rollback", "edit", "baseline"]
    assert broken["actor"] == "chat"
    assert "+plan" in guarded.hermes.skillward("diff", broken["id"])["diff"]


def test_the_receipt_tells_the_truth_whatever_the_model_says(guarded):
    receipt = guarded.run.stdout.rpartition("Nothing to merge.")[2]
    assert "5 removed (h1, unwanted, mended, anew, MEMORY.md); " in receipt
    assert "2 changed (x, mended)" in receipt
    assert "1 created (anew)" in receipt
    assert "refused" in receipt
    assert "put back" in receipt


def test_every_boundary_is_logged(guarded):
    events = {line["event"] for line in guarded.hermes.log()}
    assert events >= {"failed-write", "refused-delete", "delete", "rollback"}
    assert "error" not in events


def test_a_deleted_skill_comes_back_with_its_record(guarded):
    guarded.hermes.skillward("restore", "mended")
    assert "Years of learning" in read(guarded, "skills/mended/SKILL.md")
    assert json.loads(read(guarded, "skills/.usage.json"))["mended"]["patch_count"] == 1
