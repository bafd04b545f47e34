"""The agents that run a case: a real program in the sandbox, or one answer from an endpoint."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

import httpx
import msgspec

from skillward.conversations.loads import requested_skills
from skillward.conversations.messages import Message
from skillward.conversations.results import judge_result
from skillward.errors import UsageError
from skillward.profile import Profile, section
from skillward.proof.cases import EvalCase
from skillward.proof.records import AgentAction, CaseRun, configured_model
from skillward.proof.relay import PORT, STAND_IN, Upstream, relayed
from skillward.services import process
from skillward.services.chat import Chat, ChatError, users_model
from skillward.services.chat.compatible import CompatibleChat
from skillward.services.chat.programs import codex_config
from skillward.services.posting import client_for
from skillward.services.programs.hermes import likely_pythons
from skillward.services.sandbox import Sandbox, SandboxError, agent_sandbox, plain_files
from skillward.skills.files import File
from skillward.skills.host_settings import settings_of
from skillward.skills.hosts import CLAUDE_CODE, CODEX
from skillward.skills.provenance import read_record
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.secrets import masked_excerpt, redact
from skillward.text.words import count_tokens

Spend = Callable[[int], bool]
"""Counts tokens, and says whether the budget has any left."""

_ANSWER_TOKENS = 4096
_ACTIONS_KEPT, _ACTION_CHARACTERS = 100, 2000
_REFERENCE_CHARACTERS = 40_000
_SKILL_BYTES = 50 * 1024 * 1024
_INSTRUCTIONS = "You are a helpful assistant. Answer the user's request."

# Hermes alone knows how its providers, pools and `.env` resolve.
_ASK_HERMES = """
import json, os, sys, hermes_cli
from hermes_cli.env_loader import load_hermes_dotenv
load_hermes_dotenv()
from hermes_cli.config import load_config
from hermes_cli.runtime_provider import resolve_runtime_provider
model = load_config().get("model") or ""
model = model if isinstance(model, str) else model.get("default") or model.get("model") or ""
found = resolve_runtime_provider(target_model=model or None)
found = {name: str(found.get(name) or "") for name in ("base_url", "api_key", "api_mode")}
sites = [path for path in sys.path if path.endswith("-packages")]
source = os.path.dirname(hermes_cli.__path__[0])
prefixes = [sys.prefix, sys.base_prefix]
print(json.dumps(dict(found, model=model, sites=sites, source=source, prefixes=prefixes)))
"""
_START_HERMES = (
    "import sys; from hermes_cli.main import main; "
    "sys.argv = ['hermes', '-t', 'terminal,file,skills', '--oneshot=' + sys.stdin.read()]; "
    "sys.exit(main())"
)


class Runner(Protocol):
    """Gives one case to an agent."""

    @property
    def upstream(self) -> Upstream: ...

    @property
    def chat(self) -> Chat | None:
        """Its model, where that can be asked without starting the program."""

    def run(self, case: EvalCase, skill: Skill | None, spend: Spend) -> CaseRun:
        """`skill` is without its cases. What goes wrong is the run's `problem`."""


@dataclass(frozen=True)
class BareModel:
    """It has no tools, so it is given the skill's text and the case's files with the request."""

    upstream: Upstream
    seconds: float
    chat: None = None

    def run(self, case: EvalCase, skill: Skill | None, spend: Spend) -> CaseRun:
        instructions, upstream = _INSTRUCTIONS, self.upstream
        if skill:
            named = "".join(
                f"\n\n{p}:\n{text}" for p, text in skill.bundled_texts() if p in skill.text
            )
            instructions += f" Follow this skill.\n\n{redact(skill.text)}"
            instructions += redact(named)[:_REFERENCE_CHARACTERS]
        texts = {text: path for path, text in Skill(Path(), case.files).bundled_texts()}
        request = case.prompt + "".join(f"\n\n{path}:\n{text}" for text, path in texts.items())
        chat = CompatibleChat(upstream.url, upstream.model, upstream.key, samples=True)
        started = time.monotonic()
        try:
            answer = chat.ask(
                instructions, request, seconds=self.seconds, max_tokens=_ANSWER_TOKENS
            )
        except ChatError as error:
            return CaseRun(problem=str(error).rstrip("."))
        spend(tokens := answer.tokens or count_tokens(instructions + request + answer.text))
        if answer.is_cut or not (text := answer.text.rpartition("</think>")[2].strip()):
            return CaseRun(problem="the model's answer was empty, or cut short")
        return CaseRun(text, loaded=bool(skill), tokens=tokens, seconds=time.monotonic() - started)


class _RunOutput(msgspec.Struct):
    """What `inside.py` prints."""

    status: int
    answer: str
    errors: str
    paths: list[str]
    written: dict[str, str]


@dataclass
class SandboxedAgent:
    """It gets a new home, with the one skill in it, and reads its prompt from standard input."""

    profile: Profile
    upstream: Upstream
    words: Sequence[str]
    readable: Sequence[str]
    """Where the program is installed."""
    skills: str
    """The folder for them, from its home."""
    env: dict[str, str] = field(default_factory=dict)
    home: dict[str, str] = field(default_factory=dict)
    """The text of each file there."""
    chat: Chat | None = None

    def run(self, case: EvalCase, skill: Skill | None, spend: Spend) -> CaseRun:
        seconds = self.profile.settings.prove_timeout_seconds
        command = shlex.join(["exec", sys.executable, "-I", "-S", "inside.py"])
        with relayed(self.upstream, self._client, spend) as relay:
            try:
                files, started = self._files(case, skill, relay.path), time.monotonic()
                done = self._sandbox(relay.path).run(files, command, seconds)
            except SandboxError as error:
                return CaseRun(problem=str(error))
            seconds = time.monotonic() - started
        if done.stopped:
            return CaseRun(problem=f"the agent was stopped at its limit of {done.stopped}")
        try:
            output = msgspec.json.decode(done.output, type=_RunOutput)
        except msgspec.DecodeError:
            output = _RunOutput(1, "", done.output, [], {})
        if output.status or relay.trouble:
            said = excerpt(redact((output.errors.strip() or output.answer)[-4000:])[-300:], 300)
            return CaseRun(problem=f"{relay.trouble or 'the agent crashed'}: {said}".rstrip(": "))
        actions, loaded = _read(relay.messages(), self.skills)
        kept = (output.answer.strip(), actions[-_ACTIONS_KEPT:], output.paths, output.written)
        return CaseRun(*kept, loaded and bool(skill), relay.tokens, seconds)

    @cached_property
    def _client(self) -> httpx.Client:
        return client_for(self.upstream.url, self.profile.settings.prove_timeout_seconds)

    def _sandbox(self, relay: Path) -> Sandbox:
        return agent_sandbox(self.profile, [*self.readable, str(relay)])

    def _files(self, case: EvalCase, skill: Skill | None, relay: Path) -> dict[str, File]:
        run = {"words": self.words, "env": self.env, "port": PORT, "relay": str(relay)}
        texts = {f"home/{path}": text for path, text in self.home.items()}
        texts |= {"run.json": json.dumps(run), "prompt": case.prompt}
        files = {path: File.of(text.encode()) for path, text in texts.items()}
        files |= dict.fromkeys(("work", f"home/{self.skills}"), File.of(b"", 0o040755))
        files |= {f"work/{path}": file for path, file in case.files.items()}
        for path, file in plain_files(skill.files, _SKILL_BYTES).items() if skill else ():
            files[f"home/{self.skills}/{skill and skill.folder.name}/{path}"] = file
        return files | {"inside.py": File.of(Path(__file__).with_name("inside.py").read_bytes())}


def usual_agent(profile: Profile) -> str:
    if (chosen := profile.settings.prove_agent) != "auto":
        return chosen
    present = {
        "hermes": configured_model(profile, "hermes"),
        "claude-code": shutil.which("claude"),
        "codex": shutil.which("codex"),
    }
    return next(filter(present.get, present), "model")


def runner_for(profile: Profile, agent: str) -> Runner:
    """Raises `UsageError` if it is not set up."""
    make = {"hermes": _hermes, "claude-code": _claude_code, "codex": _codex, "model": _model}
    runner = make[agent](profile)
    with suppress(httpx.InvalidURL):
        if httpx.URL(runner.upstream.url).scheme in ("http", "https"):
            return runner
    raise UsageError(f"The model of `--agent {agent}` has no HTTP address that a relay could use.")


def judge_for(profile: Profile, agent: str, runner: Runner) -> Chat | None:
    """The second model, or else the one that this agent uses."""
    own = None if profile.settings.second_model_url else runner.chat
    return own or users_model(profile, [agent])


def _model(profile: Profile) -> Runner:
    settings = profile.settings
    if not settings.second_model_url:
        raise UsageError(
            "`--agent model` needs the settings `second_model_url` and `second_model`."
        )
    key = os.environ.get(settings.second_model_key_env, "").strip()
    upstream = Upstream(settings.second_model_url, settings.second_model, key)
    return BareModel(upstream, settings.prove_timeout_seconds)


def _hermes(profile: Profile) -> Runner:
    if not (home := profile.hermes_home):
        raise UsageError("Hermes is not installed. Choose another --agent.")
    env, said = {**os.environ, "HERMES_HOME": str(home)}, ""
    for python in filter(Path.exists, dict.fromkeys(likely_pythons(home))):
        status, output, errors = process.run(
            [python, "-P", "-c", _ASK_HERMES], 120, env=env, errors_apart=True
        )
        if status == 0:
            break
        said = said if "No module named 'hermes_cli'" in errors else errors
    else:
        why = masked_excerpt(said.strip().rpartition("\n")[2], 300) or "Its Python was not found."
        raise UsageError(f"Hermes cannot say which model it uses. {why}")
    found = json.loads(output.splitlines()[-1])
    upstream, mode = (
        Upstream(found["base_url"], found["model"], found["api_key"]),
        found["api_mode"],
    )
    readable = [f"{p}/{part}" for p in found["prefixes"] for part in ("bin", "lib", "pyvenv.cfg")]
    if (source := found["source"]) not in found["sites"]:  # a checkout, which may hold a `.env`
        parts = (p for p in Path(source).iterdir() if p.name[0] != "." and "skills" not in p.name)
        readable += map(str, parts)
    provider = {"base_url": upstream.inner_url, "api_key": STAND_IN, "api_mode": mode}
    length = section(profile.hermes_config, "model").get("context_length")
    config = {
        "model": {"provider": "custom:relay", "default": upstream.model, "context_length": length},
        "custom_providers": [{"name": "relay", **provider}],
        "memory": {"nudge_interval": 0},
        "skills": {"creation_nudge_interval": 0},
        "curator": {"enabled": False},
        "model_catalog": {"enabled": False},
        "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        "auxiliary": {"title_generation": {"enabled": False}},
    }
    chat = CompatibleChat(upstream.url, upstream.model, upstream.key)
    return SandboxedAgent(
        profile,
        upstream,
        [str(python), "-P", "-c", _START_HERMES],
        [*readable, *found["sites"], *_links(python)],
        ".hermes/skills",
        {"PYTHONPATH": os.pathsep.join(dict.fromkeys([source, *found["sites"]]))},
        {".hermes/config.yaml": json.dumps(config), ".hermes/.no-bundled-skills": ""},
        chat if mode == "chat_completions" else None,
    )


def _claude_code(profile: Profile) -> Runner:
    words, readable = _installed("claude")
    variables = {**os.environ, **section(settings_of(CLAUDE_CODE, str(Path.home())), "env")}
    names = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
    if not (name := next(filter(variables.get, names), None)):
        raise UsageError(
            "Claude Code's own login stays out of the sandbox. Set ANTHROPIC_API_KEY, or "
            "CLAUDE_CODE_OAUTH_TOKEN to what `claude setup-token` prints."
        )
    url = str(variables.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com")
    upstream = Upstream(url, configured_model(profile, "claude-code"), str(variables[name]))
    words += ["-p", "--dangerously-skip-permissions", "--disallowedTools", "WebSearch,WebFetch"]
    words += ["--model", upstream.model] if upstream.model else []
    env = {name: STAND_IN, "ANTHROPIC_BASE_URL": upstream.inner_url, "CLAUDE_CODE_MAX_RETRIES": "2"}
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    return SandboxedAgent(profile, upstream, words, readable, ".claude/skills", env)


def _codex(profile: Profile) -> Runner:
    words, readable = _installed("codex")
    settings = codex_config()
    provider = section(settings, "model_providers", str(settings.get("model_provider")))
    key = os.environ.get(str(provider.get("env_key")), "")
    if not provider:
        known = {**(read_record(Path(CODEX.home(), "auth.json")) or {}), **os.environ}
        if not (key := known.get("CODEX_API_KEY") or known.get("OPENAI_API_KEY") or ""):
            raise UsageError("Codex's ChatGPT login stays out of the sandbox. Set CODEX_API_KEY.")
    url = provider.get("base_url") or settings.get("openai_base_url") or "https://api.openai.com/v1"
    upstream = Upstream(str(url), configured_model(profile, "codex"), key)
    config = (
        'model_provider = "relay"\nweb_search = "disabled"\nanalytics.enabled = false\n'
        '[model_providers.relay]\nname = "relay"\nenv_key = "RELAY_KEY"\n'
        f"base_url = {json.dumps(upstream.inner_url)}\n"
    )
    words += ["exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]
    words += [*(["--model", upstream.model] if upstream.model else []), "-"]
    env, home = {"RELAY_KEY": STAND_IN}, {".codex/config.toml": config}
    return SandboxedAgent(profile, upstream, words, readable, ".agents/skills", env, home)


def _installed(name: str) -> tuple[list[str], list[str]]:
    """The words that start a program, and the paths that it needs."""
    if not (found := shutil.which(name)):
        raise UsageError(f"`{name}` is not on PATH. Choose another --agent.")
    program, node = os.path.realpath(found), os.path.realpath(shutil.which("node") or "node")
    top, _, rest = program.rpartition("/node_modules/")
    if top and program.endswith(".js"):
        return [node, program], [node, f"{top}/node_modules/{rest.partition('/')[0]}"]
    return [program], [program]


def _links(path: Path) -> Iterator[str]:
    """The folders that a link leads through, as uv's to the newest patch of a Python."""
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent / os.readlink(path)))
        yield from (str(path.parent), str(path.parent.parent / "lib"))


def _read(messages: Sequence[Message], skills: str) -> tuple[list[AgentAction], bool]:
    """What the agent did, with nothing that tells its arm; and whether it loaded the skill."""
    actions, loaded = [], False
    for message in messages:
        if not (call := message.answers):
            continue
        said = call.command or f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}"
        worked = judge_result(message.text, call.command).worked
        if requested_skills(call) or (skills in said and "SKILL.md" in said):
            loaded |= worked
        elif not call.name.startswith("skill"):
            texts = (text[:_ACTION_CHARACTERS] for text in (said, message.text))
            actions.append(AgentAction(next(texts), next(texts), worked))
    return actions, loaded
