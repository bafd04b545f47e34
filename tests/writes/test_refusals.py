"""What would destroy something unkept is refused, in hosts that start a process for each hook."""

import json
import os
import re
import sqlite3
import time
from contextlib import closing

import pytest

from skillward.conversations.messages import Conversation, Message, ToolCall
from skillward.hosts.hooks import MAY_DESTROY
from skillward.writes.destruction import destroyed_paths
from tests.history.support import stored
from tests.support.cli import skillward_json
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

TOKEN = "ghp_" + "r8Tk2WqZ7mNv4XbL9sYd3HcF6gJp1AeU5oRi"
STEPS = "Rotate the signing keys every quarter, then restart each gateway in turn."


def denied(reply):
    return reply.get("permissionDecision") == "deny"


@pytest.mark.parametrize("text", [STEPS, "This replaces key-rotation."])
def test_a_refused_umbrella_guards_its_source_across_processes(host, text):
    source, other = (
        write_skill(host.skills, *made)
        for made in (("key-rotation", STEPS), ("other", "Water it."))
    )
    umbrella, broken = host.skills / "umbrella/SKILL.md", f"{text}\n\nUse {TOKEN}."
    assert denied(host.before("Write", file_path=umbrella, content=skill_text("umbrella", broken)))
    host.bash(f"rm -rf {source} {other}")
    assert (source.exists(), other.exists()) == (True, False)
    stored = b"".join(path.read_bytes() for path in (host.project / "state").glob("skillward.*"))
    assert b"This replaces" not in stored


@pytest.fixture(params=["locked", "unusable"])
def without_store(request, host, monkeypatch):
    folder = write_skill(host.skills)
    skillward_json("sync")
    write_skill(host.skills, body="An edit that no version holds.")
    store = host.project / "state/skillward.db"
    if request.param == "unusable":
        for path in store.parent.glob("skillward.db*"):
            path.unlink()
        store.mkdir()
        yield folder
        return
    monkeypatch.setattr("skillward.store.database.BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(store, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield folder


def test_without_a_store_only_what_destroys_nothing_passes(host, without_store):
    folder, new = without_store, host.skills / "new/SKILL.md"
    assert denied(host.before("Write", file_path=folder / "SKILL.md", content=skill_text()))
    assert denied(host.before("Bash", command=f"rm -rf {folder}"))
    assert denied(host.before("Bash", command=f"cd {folder} && echo x > SKILL.md"))
    assert denied(host.before("Bash", command="rm -rf ~/.claude"))
    assert denied(host.before("Write", file_path=new, content=skill_text("new", TOKEN)))
    assert not denied(host.before("Write", file_path=new, content=skill_text("new")))
    assert not denied(host.before("Write", file_path=folder / "references/a.md", content="A."))
    assert not denied(host.before("Bash", command=f"cat {folder}/SKILL.md; rm -rf build"))


@pytest.mark.parametrize("link", ["style.md", "references"])
def test_a_file_behind_a_link_is_not_lost(host, link):
    folder, shared = write_skill(host.skills), host.project / "shared"
    shared.mkdir()
    (shared / "style.md").write_text("Our style.")
    (folder / link).symlink_to(shared if link == "references" else shared / link)
    path = folder / ("references/style.md" if link == "references" else link)
    host.prompt("hello")
    for number, spelling in enumerate((path, shared / "style.md")):
        path.write_text(f"Our style {number}.")
        host.write(spelling, "Gone.")
        assert skillward_json("history")[0]["actor"] == "chat"
        skillward_json("undo")
        assert (shared / "style.md").read_text() == f"Our style {number}."
    os.truncate(shared / "style.md", 2**36)
    for command in ("rm -r shared", "echo x >shared/style.md", "mv shared/style.md /tmp/x"):
        assert denied(host.before("Bash", command=command))


def test_the_real_file_of_a_linked_skill_md_is_gated(host):
    (real := host.project / "demo.txt").write_text(skill_text())
    (host.skills / "demo").mkdir()
    (host.skills / "demo/SKILL.md").symlink_to(real)
    host.prompt("hello")
    assert denied(host.before("Write", file_path=real, content="No frontmatter."))
    assert host.before("Write", file_path=host.project / "other.md", content="Text.") == {}


def test_a_file_beside_the_skills_is_kept(host):
    folder, file = write_skill(host.skills, "ops/demo"), host.skills / "ops/DESCRIPTION.md"
    file.write_text("First.")
    host.prompt("hello")
    file.write_text("By hand.")
    host.write(file, "Gone.")
    assert [skillward_json("history")[0][key] for key in ("kind", "actor")] == ["file", "chat"]
    skillward_json("undo")
    assert file.read_text() == "By hand."
    host.bash(f"rm -r {file.parent}")
    skillward_json("export", "backup")
    skillward_json("undo", "--batch")
    assert (file.read_text(), folder.exists()) == ("By hand.", True)
    skillward_json("import", "backup")


def test_a_file_is_kept_once_as_its_folder_becomes_a_skill_and_stops_being_one(host):
    (folder := host.skills / "demo").mkdir()
    (folder / "notes.md").write_text("Early.")
    skillward_json("sync")
    for step in (write_skill, lambda _: (folder / "SKILL.md").unlink()):
        step(host.skills)
        (folder / "notes.md").write_text(repr(step))
        assert [change["kind"] for change in skillward_json("sync")] == ["skill"]


def test_no_spelling_of_a_removal_takes_what_no_version_holds(host):
    folder = write_skill(host.skills, files={"data.db": ""})
    os.truncate(folder / "data.db", 2**36)
    time.sleep(0.05)
    host.prompt("hello")
    for command in (
        f"mv {folder} /tmp/x && rm -rf /tmp/x",
        f"mv {folder} {folder}2 && rm -rf {folder}2",
        f"mv -t /tmp {folder}",
        "mv ~/.claude /tmp/x",
        "cd && mv .cl* /tmp",
        "/bin/rm -rf ~/.{claude,other}",
        "find -L ~/.claude -name '*.db' -delete",
        "cd ~/.claude; find . -type f | xargs rm",
        "cd ~/.claude && rm -rf $(ls)",
        "cd ~/.claude && (cd /tmp; ls); rm -rf ./*",
        'for d in ~/.claude/*/*; do rm -rf "$d"; done',
        f"python -c \"import shutil; shutil.move('{folder}', '/tmp/x')\"",
    ):
        assert denied(host.before("Bash", command=command)), command
    for command in (f"mv {folder} {folder}2", f"mv notes.md {folder}", f"ls {folder}; rm -r build"):
        assert host.before("Bash", command=command) == {}, command


@pytest.mark.parametrize("path", ["templates/.github/ci.yml", "node_modules/a/index.js"])
def test_a_file_in_a_tools_folder_is_kept_before_it_is_overwritten(host, path):
    file = write_skill(host.skills, files={path: "By hand."}) / path
    host.write(file, "Gone.")
    skillward_json("undo")
    assert file.read_text() == "By hand."


@pytest.mark.parametrize("path", ["references/style.md", "assets/node_modules/a.js"])
def test_what_hermes_overwrites_behind_a_link_or_in_a_tools_folder_is_kept(agent, tmp_path, path):
    folder = write_skill(agent.skills, files={"assets/node_modules/a.js": "By hand."})
    (shared := tmp_path / "shared").mkdir()
    (shared / "style.md").write_text("By hand.")
    (folder / "references").symlink_to(shared)
    agent.host = lambda made: (folder / path).write_text("Gone.") and "{}"
    assert agent.do(call("write_file", path=str(folder / path), content="Gone.")).state == "done"
    skillward_json("undo")
    assert (folder / path).read_text() == "By hand."
    assert (folder / "references").is_symlink()


def test_a_large_file_comes_back_with_its_skill(host):
    folder = write_skill(host.skills, files={"assets/data.db": "Rows."})
    os.truncate(folder / "assets/data.db", 60 * 2**20)
    host.bash(f"rm -rf {folder}")
    skillward_json("restore", "demo")
    assert (folder / "assets/data.db").stat().st_size == 60 * 2**20


def test_a_skill_with_a_file_too_large_to_keep_is_not_removed(host):
    folder = write_skill(host.skills, files={"assets/data.db": "", "notes.md": "Notes."})
    os.truncate(folder / "assets/data.db", 2**36)
    for command in (f"rm -rf {folder}", f"rm {folder}/assets/*.db"):
        reply = host.before("Bash", command=command)
        assert denied(reply)
        assert "data.db" in json.dumps(reply)
    assert not denied(host.before("Bash", command=f"rm {folder}/notes.md"))


@pytest.mark.parametrize(
    ("text", "destroyed"),
    [
        ("sudo rm -rf 'a b'", ["a b"]),
        ("D=dir; cd $D && rm -- *.md", ["dir/x.md"]),
        ("bash -c 'truncate -s 0 dir/x.md'", ["dir/x.md"]),
        ("dash -c 'rm -r dir'", ["dir"]),
        ("/bin/ksh -c 'rm -r dir' name", ["dir"]),
        ("trap 'rm -r dir' EXIT", ["dir"]),
        ("eval rm -r dir", ["dir"]),
        ("su web -c 'rm -r dir'", ["dir"]),
        ("bash -e <<'EOF'\nrm -r dir\nEOF", ["dir"]),
        ("cat <<-EOF | sh\n\trm -r dir\n\tEOF", ["dir"]),
        ("bash <<< 'rm -r dir'", ["dir"]),
        ("cat > new.sh <<EOF\nrm -r dir\nEOF\nbash -n new.sh", []),
        (r"echo `echo \`rm -r dir\``", ["dir"]),
        ("/usr/bin/env rm -r dir", ["dir"]),
        ("mv elsewhere/x.md dir", ["dir/x.md"]),
        ("find dir -name '*.md' -delete", ["dir"]),
        ("git clean -fdx dir", ["dir"]),
        ("ls *.md(N); rm -r dir", ["dir"]),
        ("wc -l <list; rm -r dir; echo ok>>log", ["dir"]),
        ("dd if=/dev/null of=dir/x.md", ["dir/x.md"]),
        ("perl -pi -e s/a/b/ dir/x.md", ["dir/x.md"]),
        ("open('dir/x.md', 'w')", ["dir/x.md"]),
        ("sed -i s/a/b/ dir/x.md", ["dir/x.md"]),
        ('echo hi >"dir/x.md"', ["dir/x.md"]),
        ("import shutil\nshutil.rmtree('dir')", ["dir"]),
        ("cat dir/x.md >> dir/x.md; cp dir/x.md new; sed -n 1p dir/x.md; mv dir new", []),
    ],
)
def test_what_a_command_would_destroy(tmp_path, text, destroyed):
    for folder in ("a b", "dir"):
        (tmp_path / folder).mkdir()
    (tmp_path / "dir/x.md").touch()
    found = destroyed_paths(text, str(tmp_path), is_safe=lambda _: True)
    assert found == [str(tmp_path / path) for path in destroyed]
    assert re.search(MAY_DESTROY, text)


def test_words_of_the_users_that_a_call_repeats_are_not_stored(agent):
    write_skill(agent.skills)
    agent.do(call("memory", action="add", target="memory", content="Likes tea."))
    missed = call("memory", action="replace", target="memory", old_text="my quokka", content="Tea.")
    assert agent.do(missed).state == "failed"
    messages = [Message(1, "user", "About my quokka", at=time.time())]
    for tool, args, result in (
        ("skill_view", {"name": "demo"}, '{"success": true}'),
        ("skill_view", {"name": "my quokka"}, '{"success": false, "error": "No my quokka."}'),
        ("terminal", {"command": "echo my quokka"}, '{"output": "my quokka", "exit_code": 1}'),
    ):
        made, number = ToolCall(str(len(messages)), tool, args), len(messages)
        messages.append(Message(number + 1, "assistant", "", (made,), at=time.time()))
        messages.append(Message(number + 2, "tool", result, answers=made, at=time.time()))
    agent.library.observe(Conversation(messages, "c", "hermes"))
    kept = stored(agent.library.profile.home)
    assert b"echo" in kept and b"quokka" not in kept
