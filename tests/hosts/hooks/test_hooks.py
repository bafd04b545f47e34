import json
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import platformdirs
import pytest

from skillward.library import Library
from skillward.profile import Profile
from skillward.store import notices
from tests.routing.ollama_server import OllamaServer
from tests.support.cli import skillward_json
from tests.support.hooks import Host
from tests.support.skills import skill_text, write_skill

DOUBTFUL = "1. Open the dashboard.\n\nTODO: fill in the remaining steps"
PDF = "Extract text and tables from PDF files. Use when asked to read or merge a PDF."


@pytest.fixture
def host(host, tmp_path):
    (tmp_path / "state").mkdir()
    return host


@pytest.fixture
def codex(host):
    return Host(host.project, "codex")


def configure(host, text):
    (host.project / "state/config.yaml").write_text(text)


def history(name):
    return [(c["action"], c["actor"]) for c in skillward_json("history", name)]


def process(stdin, *words, python=()):
    command = [sys.executable, *python, "-m", "skillward", "hook", *words]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=60)


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def test_a_prompt_is_routed_until_its_skill_is_loaded(host):
    write_skill(host.skills, "pdf-folder", text=skill_text("pdf", description=PDF))
    write_skill(host.skills, "deploy")
    told = host.prompt("extract the tables from this PDF")
    assert "Skill tool" in told and "PRIMARY: pdf-folder" in told
    assert "pdf-folder" in host.prompt("continue")
    assert host.send("UserPromptSubmit", prompt="what is the capital of Peru?") == {}
    host.after("Skill", skill="pdf-folder")
    assert host.prompt("extract the tables from this PDF") == ""
    assert host.prompt("/deploy now") == host.prompt("use the deploy skill") == ""


def test_a_skill_comes_with_its_path_where_no_tool_loads_it(host, codex):
    write_skill(host.skills, "documents/pdf", description=PDF)
    own = write_skill(codex.skills, "pdf", description=PDF)
    assert host.prompt("extract the tables from this PDF") == ""  # Claude Code looks one deep
    assert f"{own}/SKILL.md" in codex.prompt("extract the tables from this PDF")


def test_what_the_host_keeps_from_the_model_is_not_routed(host, codex):
    write_skill(host.skills, "pdf", description=PDF, extra="disable-model-invocation: true\n")
    write_skill(host.skills, "pdf-too", description=PDF)
    assert "PRIMARY: pdf-too" in host.prompt("extract the tables from this PDF")
    host.skills.with_name("settings.json").write_text('{"skillOverrides": {"pdf-too": "off"}}')
    assert host.prompt("extract the tables from this PDF") == ""
    sidecar = {"agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"}
    write_skill(codex.skills, "pdf", description=PDF, files=sidecar)
    assert codex.prompt("extract the tables from this PDF") == ""


def test_another_agents_skills_are_guarded_but_routed_only_on_request(host, monkeypatch):
    file = write_skill(Path.home() / ".hermes/skills", "pdf", description=PDF) / "SKILL.md"
    assert host.prompt("extract the tables from this PDF") == ""
    assert host.before("Write", file_path=file, content="plan")["permissionDecision"] == "deny"
    monkeypatch.setenv("HERMES_HOME", str(Path.home() / ".hermes"))
    assert str(file) in host.prompt("extract the tables from this PDF")


def test_a_shared_skill_is_routed_in_the_other_host_and_has_one_history(host):
    folder = write_skill(Path.home() / ".hermes/skills", "office/pdf", description=PDF)
    write_skill(folder.parent, "taken")
    (host.skills / "taken").write_text("Mine.")
    shared = skillward_json("share", "pdf", "office/taken", "--host", "claude-code", exit_code=1)
    assert [one["status"] for one in shared] == ["linked", "refused"]
    told = host.prompt("extract the tables from this PDF")
    assert "PRIMARY: pdf" in told and "Skill tool" in told
    host.write(host.skills / "pdf/notes.md", "Notes.")
    assert history("pdf") == [("write_file", "chat"), ("baseline", "unknown")]
    skillward_json("share", "pdf", "office/taken", "--host", "claude-code", "--remove")
    assert host.prompt("extract the tables from this PDF") == ""
    assert (folder / "notes.md").exists() and (host.skills / "taken").read_text() == "Mine."


def test_a_prompt_follows_the_settings_of_the_moment(host):
    write_skill(host.skills, "pdf", description=PDF)
    configure(host, "routing_mode: deterministic")
    for _ in range(2):
        assert "method=deterministic" in host.prompt("extract the tables from this PDF")
    with OllamaServer() as server:
        configure(host, json.dumps({"routing_mode": "hybrid", **server.settings}))
        assert "method=hybrid" in host.prompt("extract the tables from this PDF")


def test_a_prompt_does_not_wait_for_a_large_index(host, monkeypatch):
    for number in range(110):
        write_skill(host.skills, f"chore-{number}")
    write_skill(host.skills, "pdf", description=PDF)
    started = []
    monkeypatch.setattr("skillward.hosts.hooks.turns._INDEX_SECONDS", 0.2)
    monkeypatch.setattr("skillward.routing.router.index_in_another_process", started.append)
    assert "PRIMARY: pdf" in host.prompt("extract the tables from this PDF")
    assert started


def test_each_prompt_keeps_what_was_edited_by_hand(host):
    file = write_skill(host.skills) / "SKILL.md"
    for body in ("1. First.", "1. By hand."):
        file.write_text(skill_text(body=body))
        time.sleep(0.05)
        assert host.prompt("hello") == ""
    file.write_text(skill_text(body="1. From outside."))
    skillward_json("sync")
    skillward_json("undo")
    assert "By hand" in file.read_text()


def test_a_prompt_is_routed_though_the_store_is_locked(host, monkeypatch):
    write_skill(host.skills, "pdf", description=PDF)
    host.prompt("hello")
    monkeypatch.setattr("skillward.store.database.BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(Library.open().store.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        reply = host.send("UserPromptSubmit", prompt="extract the tables from this PDF")
    assert "PRIMARY: pdf" in reply["additionalContext"] and "locked" in reply["systemMessage"]


def test_what_history_cannot_keep_is_told_to_the_user_once(host):
    with (write_skill(host.skills) / "data.db").open("wb") as file:
        file.truncate(2**36)
    assert "data.db" in host.send("UserPromptSubmit", prompt="hello")["systemMessage"]
    assert host.send("Stop") == host.send("UserPromptSubmit", prompt="hello") == {}


def test_memory_files_are_kept_however_they_are_written(host):
    (project := Path.home() / ".claude/projects/-farm").mkdir(parents=True)
    file = project / "memory/MEMORY.md"
    time.sleep(0.05)
    host.prompt("remember this")
    assert host.write(file, "- TODO: eggs\n") == {}
    assert host.before("Edit", file_path=file, old_string="eggs", new_string="hens") == {}
    file.write_text("- TODO: hens\n")
    assert host.after("Edit", file_path=file, old_string="eggs", new_string="hens") == {}
    assert "MEMORY.md" in host.send("Stop")["systemMessage"]
    time.sleep(0.05)
    host.prompt("hello")
    file.with_name("vet.md").write_text("In March.")
    host.bash(f"rm -r {file.parent}")
    skillward_json("restore", "vet.md")
    skillward_json("restore", "MEMORY.md")
    assert (file.read_text(), file.with_name("vet.md").read_text()) == (
        "- TODO: hens\n",
        "In March.",
    )
    assert [actor for _, actor in history("MEMORY.md")][-2:] == ["chat", "chat"]


@pytest.mark.parametrize(
    "path", [".claude/CLAUDE.md", ".claude/agent-memory/vet/a.md", "notes/a.md"]
)
def test_memory_is_kept_wherever_claude_code_has_it(host, path):
    host.skills.with_name("settings.json").write_text('{"autoMemoryDirectory": "~/notes"}')
    time.sleep(0.05)
    host.prompt("hello")
    (file := Path.home() / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_text("By hand.")
    host.bash(f"echo By the shell. > {file}")
    host.write(file, "By the tool.")
    assert history(file.name)[0] == ("write_file", "chat")
    for text in ("By the shell.\n", "By hand."):
        skillward_json("undo")
        assert file.read_text() == text


def test_a_projects_whole_folder_is_restored_as_the_hook_advises(host):
    folder = write_skill(host.project / ".claude/skills")
    assert "skillward restore demo" in host.bash("rm -rf .claude")["additionalContext"]
    skillward_json("restore", "demo")
    assert (folder / "SKILL.md").read_text() == skill_text()


def test_text_for_the_model_is_cut_by_bytes_and_between_characters(codex):
    notices.post(Library.open().store, "agent", "汉" * 9000)
    told = codex.prompt("hello")
    assert 9000 < len(told.encode()) < 10_000 and told.endswith("汉")


def test_a_gate_that_is_late_stops_the_write_before_the_host_gives_up(codex, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr("skillward.hosts.hooks.event._GATE_SECONDS", 0.05)
    monkeypatch.setattr("skillward.hosts.hooks.writes.before_write", lambda _: answered.wait(30))
    reply = codex.before("apply_patch", command=patch(f"*** Add File: {codex.skills}/a/SKILL.md"))
    answered.set()
    assert reply["permissionDecision"] == "deny" and "too long" in reply["permissionDecisionReason"]


def test_a_clean_write_is_silent_and_can_be_undone(host):
    file = write_skill(host.skills, files={"notes.md": "Old."}) / "SKILL.md"
    original = file.read_text()
    assert host.write(file, original + "2. Check it.\n") == {}
    assert history("demo") == [("write_file", "chat"), ("baseline", "unknown")]
    skillward_json("undo")
    assert file.read_text() == original


@pytest.mark.parametrize("root", ["~/.claude/skills", ".claude/skills", "sub/.claude/skills"])
def test_a_broken_skill_is_denied_in_a_folder_that_does_not_exist_yet(host, root):
    host.skills.rmdir()
    file = host.project / Path(root).expanduser() / "demo/SKILL.md"
    reply = host.before("Write", file_path=file, content="\0Not text.")
    assert reply["permissionDecision"] == "deny"
    assert "frontmatter" in reply["permissionDecisionReason"]


@pytest.mark.parametrize("kept_in", ["dotfiles", "~/.hermes/skills"])
def test_a_linked_skill_has_one_history_by_either_path(host, kept_in):
    real = write_skill(host.project / Path(kept_in).expanduser())
    (link := host.skills / "demo").symlink_to(real)
    for folder in (link, real):
        assert host.before("Edit", file_path=folder / "SKILL.md", old_string="name", new_string="[")
    for number, folder in enumerate((link, real)):
        host.write(folder / "notes.md", f"Note {number}.")
    changes = skillward_json("history")
    assert len(changes) == 3 and len({change["path"] for change in changes}) == 1


def test_a_skill_outside_every_library_is_left_alone_unless_named(host):
    file = host.project / "fixtures/demo/SKILL.md"
    assert host.write(file, "No frontmatter.") == {}
    named = Host(host.project, flags=["--skills", host.project / "fixtures"])
    other = host.project / "fixtures/other/SKILL.md"
    assert named.before("Write", file_path=other, content="None.")["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    ("saved", "old"),
    [
        ("1. Do it.\n2. Stop.", "1. Do it.\n2. Stop."),
        ("1. Do it.\r\n2. Stop.", "1. Do it.\n2. Stop."),
        ("1. Say “go”.", '1. Say "go".'),
    ],
)
def test_an_edit_is_judged_by_the_file_that_it_would_leave(host, saved, old):
    file = write_skill(host.skills, body=saved) / "SKILL.md"
    edit = {"file_path": file, "old_string": old}
    assert host.before("Edit", **edit, new_string="1. Do more.") == {}
    reply = host.before("Edit", **edit, new_string="1. Follow [the guide](references/guide.md).")
    assert "references/guide.md" in reply["permissionDecisionReason"]


def test_a_declined_write_leaves_no_trace(host):
    file = write_skill(host.skills) / "SKILL.md"
    assert host.before("Write", file_path=file, content=skill_text(body="1. Other.")) == {}
    file.write_text(skill_text(body="1. What the user typed instead."))
    assert host.send("Stop") == {}
    skillward_json("sync")
    assert history("demo") == [("edit", "unknown"), ("baseline", "unknown")]


def test_gate_mode_decides_what_a_warning_does(host):
    file, text = host.skills / "demo/SKILL.md", skill_text(body=DOUBTFUL)
    for mode, decision in (("block", "deny"), ("approval", "ask")):
        configure(host, f"gate_mode: {mode}")
        reply = host.before("Write", file_path=file, content=text)
        assert reply["permissionDecision"] == decision
        assert "placeholder" in reply["permissionDecisionReason"]
    assert skillward_json("pending") == []
    configure(host, "gate_mode: warn")
    assert "placeholder" in host.write(file, text)["additionalContext"]
    assert skillward_json("history")[0]["findings"][0]["rule"] == "placeholder"


def test_a_new_skill_has_until_the_end_of_the_turn_to_get_its_files(host):
    body = "1. Follow [the guide](references/guide.md)."
    for name in ("whole", "half"):
        told = host.write(host.skills / name / "SKILL.md", skill_text(name, body))
        assert "references/guide.md" in told["additionalContext"]
    host.write(host.skills / "whole/references/guide.md", "Go.")
    assert (host.skills / "half/SKILL.md").exists()
    assert "set aside (half)" in host.send("Stop")["systemMessage"]
    assert [folder.name for folder in host.skills.iterdir()] == ["whole"]
    assert "skillward restore half" in host.prompt("hello")


def test_with_no_store_only_what_destroys_nothing_is_written(host):
    file = write_skill(host.skills) / "SKILL.md"
    (host.project / "state/skillward.db").mkdir()
    reply = host.before("Write", file_path=file, content=skill_text(body="1. Other."))
    assert "could not keep a copy" in reply["permissionDecisionReason"]
    new = host.skills / "new/SKILL.md"
    assert host.before("Write", file_path=new, content=skill_text("new")) == {}
    assert host.before("Bash", command="ls").keys() == {"systemMessage"}


def test_what_the_shell_removes_was_kept_first(host):
    folder = write_skill(host.skills, files={"notes.md": "First."})
    time.sleep(0.05)
    assert host.bash("true") == {}
    (folder / "notes.md").write_text("The user's own edit.")
    reply = host.bash(f"rm -r {host.skills}; false")
    assert "skillward restore demo" in reply["additionalContext"]
    assert "1 removed (demo)" in reply["systemMessage"]
    skillward_json("restore", "demo")
    assert (folder / "notes.md").read_text() == "The user's own edit."


def test_a_projects_skill_is_restored_from_anywhere_in_the_project(host, monkeypatch):
    folder = write_skill(host.project / ".claude/skills")
    for name in (".git", "src"):
        (host.project / name).mkdir()
    host.bash(f"rm -r {folder.parent}")
    monkeypatch.chdir("src")
    skillward_json("restore", "demo")
    assert (folder / "SKILL.md").read_text() == skill_text()


def test_a_skill_that_the_shell_breaks_is_put_back(host):
    file = write_skill(host.skills) / "SKILL.md"
    assert "put back" in host.bash(f"echo plan > {file}")["additionalContext"]
    assert file.read_text() == skill_text()


def test_a_skill_that_the_shell_makes_in_a_new_folder_is_checked(host):
    write_skill(host.project / "draft", body=DOUBTFUL)
    reply = host.bash("mkdir -p .claude/skills && cp -r draft/demo .claude/skills/demo")
    assert "placeholder" in reply["additionalContext"]
    assert history("demo") == [("create", "chat")]


def test_a_delete_after_a_refused_write_is_rolled_back(host):
    folder = write_skill(host.skills)
    assert host.before("Write", file_path=folder / "SKILL.md", content="plan")
    assert "put back" in host.bash(f"rm -r {folder}")["additionalContext"]
    assert (folder / "SKILL.md").read_text() == skill_text()


@pytest.mark.parametrize(
    "command", ["skillward approve 1", "hermes curator-evolver apply --approve"]
)
def test_the_agent_cannot_approve(host, command):
    for _ in range(3):  # also once the hook knows that nothing has changed
        assert host.before("Bash", command=command)["permissionDecision"] == "deny"
        host.bash("ls")


def test_codex_patches_are_judged_before_and_recorded_after(codex):
    folder = write_skill(codex.skills, body="1. Do it.  \n2. Stop.", files={"a.md": "A\n"})
    update = [f"*** Update File: {folder}/SKILL.md", "@@", " 1. Do it.", "-2. Stop."]
    linked = [*update, "+2. Follow [the guide](references/guide.md)."]
    assert codex.before("apply_patch", command=patch(*linked))["permissionDecision"] == "deny"
    move = [f"*** Update File: {folder}/a.md", f"*** Move to: {folder}/references/guide.md"]
    whole = patch(*linked, *move, "@@", "-A", "+B")
    assert codex.before("apply_patch", command=whole) == {}
    (folder / "a.md").unlink()
    body = "1. Do it.\n2. Follow [the guide](references/guide.md)."
    write_skill(codex.skills, body=body, files={"references/guide.md": "B\n"})
    assert codex.after("apply_patch", command=whole) == {}
    assert history("demo") == [("patch", "chat"), ("baseline", "unknown")]


def test_codex_deletes_are_kept_and_guarded(codex):
    folder = write_skill(codex.skills, body="1. Follow [it](a.md).", files={"a.md": "A\n"})
    delete, unlink = (patch(f"*** Delete File: {folder}/{name}") for name in ("SKILL.md", "a.md"))
    assert "a.md" in codex.before("apply_patch", command=unlink)["permissionDecisionReason"]
    assert codex.before("apply_patch", command=delete) == {}
    (folder / "SKILL.md").unlink()
    codex.after("apply_patch", command=delete)
    assert history("demo")[0] == ("delete", "chat")
    skillward_json("restore", "demo")
    assert codex.before("apply_patch", command=patch(f"*** Add File: {folder}/SKILL.md", "+plan"))
    assert "failed" in codex.before("apply_patch", command=delete)["permissionDecisionReason"]


def test_codex_cannot_ask_so_its_write_waits_in_the_queue(codex):
    configure(codex, "gate_mode: approval")
    added = [
        f"+{line}" for line in skill_text(body=f"{DOUBTFUL}\n\nSee [more](more.md).").split("\n")
    ]
    folder = codex.skills / "demo"
    command = patch(
        f"*** Add File: {folder}/more.md", "+More.", f"*** Add File: {folder}/SKILL.md", *added
    )
    assert codex.before("apply_patch", command=command)["permissionDecision"] == "deny"
    skillward_json("approve", "demo")
    assert (folder / "more.md").read_text() == "More.\n"


@pytest.mark.parametrize(
    ("stdin", "words"),
    [
        (b"", ["claude-code"]),
        (b"[1]", ["claude-code"]),
        (b"{}", []),
        (b"{}", ["claude-code", "--mistyped"]),
        (b"{}", ["claude-code", "--skills"]),
    ],
)
def test_a_wrong_call_never_exits_2(stdin, words):
    done = process(stdin, *words)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"skillward hook" in done.stderr and b"Traceback" not in done.stderr


def test_odd_events_pass(host):
    assert host.send("SomethingNew") == host.send("UserPromptSubmit", prompt=None) == {}
    assert host.send("PreToolUse", tool_name="Write", tool_input="text") == {}
    assert host.before("Write", file_path="a\0b") == host.before("Edit") == {}
    missing = Host(host.project, flags=["--skills=nowhere"])
    assert "does not exist" in missing.send("UserPromptSubmit", prompt="hi")["systemMessage"]


def test_a_call_that_touches_no_skill_imports_none_of_the_library(host):
    write_skill(host.skills)
    time.sleep(0.05)
    host.bash("true")
    commands = ("ls", "rm -r build/* && make", "cd state && mv a . > log")
    shell = [("Bash", {"command": command}) for command in commands]
    for tool, args in (("Write", {"file_path": "notes.md"}), *shell):
        event = json.dumps(host.event("PreToolUse", tool_name=tool, tool_input=args))
        done = process(event.encode(), "claude-code", python=["-X", "importtime"])
        assert (done.returncode, done.stdout) == (0, b"")
        assert b"skillward.hosts.hooks" in done.stderr and b"skillward.workspace" not in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf ~/.claude",
        "cd ~; rm -r .cl*",
        "(rm -r '{home}')",
        "cd ~ && git clean -fdx",
        """python -c "import shutil; shutil.rmtree('{home}/.claude')" """,
    ],
)
def test_a_removal_from_above_is_read_though_nothing_has_changed(host, command):
    with (write_skill(host.skills) / "data.db").open("wb") as file:
        file.truncate(2**36)
    time.sleep(0.05)
    host.prompt("hello")
    reply = host.before("Bash", command=command.format(home=Path.home()))
    assert "no copy could be kept" in reply["permissionDecisionReason"]


def test_a_skill_whose_history_was_erased_is_kept_again_before_a_command(host):
    folder = write_skill(host.skills)
    time.sleep(0.05)
    host.bash("true")
    skillward_json("forget", "demo")
    host.bash(f"rm -r {folder}")
    skillward_json("restore", "demo")
    assert (folder / "SKILL.md").read_text() == skill_text()


@pytest.mark.parametrize("dialect", ["claude-code", "codex"])
def test_a_lesson_that_the_conversation_took_back_is_a_warning(host, dialect):
    attempts = [
        ("acme deploy --fast", 2, "error: unrecognized arguments: --fast"),
        ("acme deploy", 0, "Deployed."),
    ]
    records = ["not json", '{"type": "assistant"}', '{"type": "summary"}', "[]"]
    for number, (command, code, output) in enumerate(attempts):
        if dialect == "codex":
            call = {"name": "exec_command", "arguments": json.dumps({"cmd": command})}
            result = {"output": f"Process exited with code {code}\nOutput:\n{output}"}
            items = [{"type": "function_call", **call}, {"type": "function_call_output", **result}]
            lines = [
                {"type": "response_item", "payload": {**i, "call_id": f"c{number}"}} for i in items
            ]
        else:
            use = {
                "type": "tool_use",
                "id": f"c{number}",
                "name": "Bash",
                "input": {"command": command},
            }
            text = f"Exit code {code}\n{output}" if code else output
            result = {"type": "tool_result", "tool_use_id": f"c{number}", "is_error": bool(code)}
            blocks = {"assistant": use, "user": {**result, "content": text}}
            lines = [{"type": r, "message": {"content": [block]}} for r, block in blocks.items()]
        records += map(json.dumps, lines)
    host.transcript.write_text("\n".join(records))
    text = skill_text(body="1. Deploy:\n\n```sh\nacme deploy --fast\n```")
    assert "retracted" in host.write(host.skills / "demo/SKILL.md", text)["additionalContext"]


@pytest.mark.parametrize("chosen", ["", "/srv/data"])
def test_without_hermes_state_is_in_the_platforms_data_folder(monkeypatch, chosen):
    monkeypatch.setenv("XDG_DATA_HOME", chosen)
    assert Profile.find().home == platformdirs.user_data_path("skillward", appauthor=False)
