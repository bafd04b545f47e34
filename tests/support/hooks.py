"""Plays the host's side of the hook contract, in this process."""

import io
import json
import os
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from skillward.hosts import hooks


class Host:
    """Events have the fields that Claude Code 2.1 and Codex 0.177 were seen to send."""

    def __init__(self, project, name="claude-code", flags=()):
        self.project, self.words = project, [name, *map(str, flags)]
        self.skills = Path.home() / (".agents" if name == "codex" else ".claude") / "skills"
        self.transcript = project / "transcript.jsonl"
        self.skills.mkdir(parents=True, exist_ok=True)

    def event(self, name, **fields):
        common = {"session_id": "s1", "cwd": str(self.project), "permission_mode": "default"}
        return {
            **common,
            "transcript_path": str(self.transcript),
            "hook_event_name": name,
            **fields,
        }

    def send(self, name, **fields):
        """The reply, flattened; empty if nothing was printed."""
        sent = json.dumps(self.event(name, **fields), default=os.fspath).encode()
        with (
            mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(sent))),
            redirect_stdout(io.StringIO()) as printed,
        ):
            assert hooks.main(self.words) == 0
        reply = json.loads(printed.getvalue() or "{}")
        specific = reply.pop("hookSpecificOutput", {"hookEventName": name})
        assert specific.pop("hookEventName") == name
        assert "internal error" not in printed.getvalue()
        return reply | specific

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text).get("additionalContext", "")

    def before(self, tool, **args):
        return self.send("PreToolUse", tool_name=tool, tool_input=args)

    def after(self, tool, **args):
        return self.send("PostToolUse", tool_name=tool, tool_input=args)

    def write(self, path, content):
        assert self.before("Write", file_path=path, content=content) == {}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return self.after("Write", file_path=path, content=content)

    def bash(self, command):
        assert self.before("Bash", command=command) == {}
        ended = "PostToolUseFailure" if os.system(command) else "PostToolUse"
        return self.send(ended, tool_name="Bash", tool_input={"command": command})
