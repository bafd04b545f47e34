"""An agent's own model, asked through the agent's program, with its tools and hooks off."""

from __future__ import annotations

import json
import os
import shutil
import sysconfig
import tomllib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from skillward.profile import Profile, section, strings
from skillward.services.chat import Answer, BusyError, Chat, ChatError, ChatRequest, TooLongError
from skillward.services.process import run
from skillward.skills.hosts import CODEX
from skillward.text.secrets import masked_excerpt

_NOT_ENABLED = (
    "There is no model to ask: Hermes lends its own once `skillward init` has enabled Skillward "
    "there. Or set `second_model_url`."
)
_CLAUDE_FLAGS = (
    *("-p", "--output-format", "json", "--no-session-persistence", "--disable-slash-commands"),
    *("--tools", "", "--strict-mcp-config", "--settings", '{"disableAllHooks": true}'),
)
# Without the second, an `@path` in the text would have that file sent along.
_CLAUDE_ENV = {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
# Its `apply_patch` has no switch. The sandbox refuses every write.
_CODEX_FLAGS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
_CODEX_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "view_image", "multi_agent", "apps", "plugins"),
    *("browser_use", "computer_use", "image_generation", "goals", "sleep_tool", "memories"),
    *("multi_agent_v2", "tool_suggest"),
)
_CODEX_SETTINGS = (
    *(f"features.{feature}=false" for feature in _CODEX_FEATURES),
    *("web_search=disabled", "notify=[]", "project_doc_max_bytes=0"),
    *("skills.include_instructions=false", "agents.enabled=false", "approval_policy=never"),
    *("include_permissions_instructions=false", "include_environment_context=false"),
)


@dataclass(frozen=True)
class ProgramChat(Chat):
    """It runs in an empty folder, so that no project's settings or files come with it."""

    program: str
    flags: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    likely_cause: str = ""
    """What to say if the program does not take the request at all."""

    @property
    def destination(self) -> str:
        return f"the model of `{Path(self.program).name}`"

    def send(self, request: ChatRequest) -> Answer:
        instructions, text, seconds = request.instructions, request.text, request.seconds
        name = Path(self.program).name
        with TemporaryDirectory(prefix="skillward-") as folder:
            if name == "claude":
                words, read = [*_CLAUDE_FLAGS, "--system-prompt", instructions], _of_claude
            elif name == "codex":
                words, read = _codex_words(instructions, Path(folder)), _of_codex
            else:  # Hermes lends its model only to a plugin, so ours passes the request on
                words, read = ["skillward", "study", "--relay", "--json"], _of_hermes
                text = json.dumps(request)
            try:
                command, env = [self.program, *words, *self.flags], {**os.environ, **self.env}
                done = run(command, seconds, cwd=folder, env=env, stdin=text, errors_apart=True)
            except OSError as error:
                raise ChatError(f"`{name}` cannot be started: {error.strerror}.") from None
        if done.status is None:
            raise ChatError(f"`{name}` did not answer within {seconds:g} s.")
        try:
            return read(done.output)
        except (BusyError, TooLongError):
            raise
        except ChatError as error:
            why = str(error)
        except (ValueError, LookupError, TypeError, AttributeError):
            if self.likely_cause:
                raise ChatError(self.likely_cause) from None
            why = done.errors.strip().rpartition("\n")[2] or f"it ended with status {done.status}"
        raise ChatError(f"`{name}` gave no answer: {masked_excerpt(why, 200)}")


def program_of(profile: Profile, hosts: Collection[str] = ()) -> ProgramChat | None:
    """Of the first of these hosts, or of any host, whose program is installed."""
    programs = {"claude-code": ("claude", _CLAUDE_ENV), "codex": ("codex", {})}
    if profile.hermes_home:
        programs = {"hermes": ("hermes", {"HERMES_HOME": str(profile.hermes_home)}), **programs}
    path = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    for host, (name, env) in programs.items():
        if (not hosts or host in hosts) and (program := shutil.which(name, path=path)):
            plugins = strings(section(profile.hermes_config, "plugins").get("enabled"))
            cause = _NOT_ENABLED if host == "hermes" and "skillward" not in plugins else ""
            return ProgramChat(os.path.abspath(program), env=env, likely_cause=cause)
    return None


def codex_config() -> dict[str, Any]:
    """Empty if it is absent or broken."""
    with suppress(OSError, ValueError):
        return tomllib.loads(Path(CODEX.home(), "config.toml").read_text("utf-8-sig"))
    return {}


def _codex_words(instructions: str, folder: Path) -> list[str]:
    """Codex has no switch for all MCP servers, so each of the user's is named."""
    (file := folder / "instructions.md").write_text(instructions, "utf-8")
    settings = [*_CODEX_SETTINGS, f"model_instructions_file={json.dumps(str(file))}"]
    servers = section(codex_config(), "mcp_servers")
    settings += [f"mcp_servers.{server}.enabled=false" for server in servers]
    return [*_CODEX_FLAGS, *(word for setting in settings for word in ("-c", setting))]


def _of_claude(output: str) -> Answer:
    reply = json.loads(output)
    reply = reply[-1] if isinstance(reply, list) else reply  # with `verbose` set, every event
    if reply["is_error"]:
        raise ChatError(str(reply["result"]))
    tokens = sum(count for name, count in reply["usage"].items() if name.endswith("put_tokens"))
    model = next(iter(reply.get("modelUsage") or ()), "")
    return Answer(reply["result"], model, from_main_model=True, tokens=tokens)


def _of_codex(output: str) -> Answer:
    *events, last = map(json.loads, output.strip().split("\n"))
    if last["type"] != "turn.completed":
        raise ChatError(str(last.get("error", last)["message"]))
    items = [section(event, "item") for event in events]
    said = [item["text"] for item in items if item.get("type") == "agent_message"]
    tokens = last["usage"]["input_tokens"] + last["usage"]["output_tokens"]
    return Answer(said[-1], "", from_main_model=True, tokens=tokens)


def _of_hermes(output: str) -> Answer:
    reply = json.loads(output[output.index("{") :])
    if "error" in reply:
        if reply["kind"] == TooLongError.__name__:
            raise TooLongError
        raise (BusyError if reply["kind"] == BusyError.__name__ else ChatError)(reply["error"])
    return msgspec.convert(reply, Answer)
