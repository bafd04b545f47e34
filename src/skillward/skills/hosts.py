"""The table of each host: where it looks for skills, and what it loads, withholds or cuts.

The gate, `verify`, `doctor` and the router all read these tables, and the tests compare them with
the real programs. The names of flaws are those of `flaws.py`. Hooks import this on every event, so
it imports only `os`.
"""

from __future__ import annotations

import os

_NO_FRONTMATTER = frozenset({"missing", "unclosed", "not-a-mapping", "limit"})


class Host:
    """The defaults, which also judge a folder that no host uses: plain, valid frontmatter."""

    name = ""
    title = "A host"
    project_folders: tuple[str, ...] = ()
    """Each holds a `skills` folder, in any project."""

    depth = 0
    """How many folders deep it looks. Zero is no limit."""
    enters_dot_folders = True
    enters_skills = True
    """Whether it finds a skill inside another's folder."""
    reads_hard_links = True

    skips = frozenset({"unreadable", "encoding", "no-description"})
    """It does not load a skill that has one of these flaws."""
    rejects = _NO_FRONTMATTER | {"yaml", "no-name", "name-type", "description-type", "number"}
    """It loads such a skill, but its own tool refuses to write or edit one."""
    misreads: frozenset[str] = frozenset()
    """It loads such a skill, but not as it was meant."""
    requotes = ""
    """Where YAML fails, it quotes the value of each line like this, and tries again."""
    expands_tabs = False

    named_by_folder = False
    winner = "first"
    """Which of two equal names in one root it loads: `first`, `last` or `both`."""
    obeys_user_only = False
    """Whether `disable-model-invocation` keeps a skill from its model."""
    substitutes = False
    """Whether it replaces `$1` by an argument, and runs a command that follows a `!`."""
    folder_variable = ""
    """What it replaces by the skill's folder."""

    description_limit = 0
    """The characters of one description that its list shows."""
    list_limit = 0
    """The characters of its whole list."""
    list_condition = ""
    """When that limit holds."""
    most_listed = 0
    list_overhead = 0
    """What a skill takes of that, besides its name and description."""
    list_setting = ""
    """What raises the limit."""

    def home(self) -> str:
        """Its own folder, whose presence shows that it is installed."""
        return ""

    def folders(self, cwd: str) -> list[str]:
        """Where a person or an agent puts its skills, first in precedence first. Some are absent.

        `host_settings.py` adds those that only its settings name.
        """
        return []

    def settings_files(self, cwd: str) -> list[str]:
        """The files that add folders or switch skills off. A later one overrides an earlier."""
        return []

    def _in_projects(self, cwd: str) -> list[str]:
        return [os.path.join(top, name) for top in projects(cwd) for name in self.project_folders]


class HermesHost(Host):
    """Its folders depend on the profile: see `roots.hermes_roots`."""

    name, title = "hermes", "Hermes"
    project_folders = (".hermes",)
    skips = frozenset({"unreadable", "encoding"})
    rejects = Host.rejects | {"no-description"}
    folder_variable = "${HERMES_SKILL_DIR}"
    description_limit = 60
    renamed_tools = (
        ("process", "process_manage"),
        ("todo", "todo_list"),
        ("cronjob", "cronjob_manage"),
        ("tour", "gui_tour"),
        ("tip", "show_tip"),
    )
    """It still runs a call of the old name."""
    bridge_tools = ("tool_search", "tool_describe", "tool_call")
    """Since 0.20 it offers these beside those in its registry."""


class ClaudeCodeHost(Host):
    name, title = "claude-code", "Claude Code"
    project_folders = (".claude",)
    depth = 1
    skips = frozenset({"unreadable"})
    rejects = frozenset({"limit"})
    misreads = frozenset(
        {"encoding", "empty", "late", "unclosed", "not-a-mapping", "description-type"}
        | {"yaml for claude-code"}
    )
    requotes = r"""([a-zA-Z_-]+:)[ \t]+(?!".*"$|'.*'$)(?=.*(?:[{}\[\]*&#!|>%@`]|: ))(\S.*)"""
    expands_tabs = named_by_folder = obeys_user_only = substitutes = True
    folder_variable = "${CLAUDE_SKILL_DIR}"
    description_limit = 1536
    list_limit, list_overhead = 8000, 5
    list_condition = " in a context of 200,000 tokens"
    list_setting = "`skillListingBudgetFraction` in settings.json"
    memories = (("projects", "*/memory/*.md"), ("agent-memory", "*/*.md"), ("", "CLAUDE.md"))
    """Folders in its home, each with the pattern of its memory files."""
    moves_memory = "autoMemoryDirectory"
    """The setting that names one more."""

    def home(self) -> str:
        return _from_environment("CLAUDE_CONFIG_DIR", ".claude")

    def folders(self, cwd: str) -> list[str]:
        return _skills_in(self.owners(cwd))

    def owners(self, cwd: str) -> list[str]:
        """The folders that hold `skills`, `commands` and settings."""
        started = os.environ.get("CLAUDE_PROJECT_DIR")
        first = [os.path.join(started, ".claude")] if started else []
        return list(dict.fromkeys([self.home(), *self._in_projects(cwd), *first]))

    def settings_files(self, cwd: str) -> list[str]:
        home, *local = self.owners(cwd)
        names = ("settings.json", "settings.local.json")
        return [os.path.join(folder, name) for folder in (home, *local[::-1]) for name in names]


class CodexHost(Host):
    name, title = "codex", "Codex"
    project_folders = (".agents", ".codex")
    depth = 6
    enters_dot_folders = False
    skips = Host.skips.union(
        _NO_FRONTMATTER,
        {"yaml for codex", "bom", "linked-file", "long-name", "repeated-field"},
        {"name-type", "description-type", "metadata-type"},
    )
    rejects = frozenset()
    requotes = r"""([^:\n]+:)[ \t]+(?!["'|>])(?=[\[{@`]|.*:\s)(\S.*)"""
    winner = "both"
    description_limit = 1024
    list_limit, list_overhead = 8000, 35
    list_condition = " for a model whose context it does not know"

    def home(self) -> str:
        return _from_environment("CODEX_HOME", ".codex")

    def folders(self, cwd: str) -> list[str]:
        return _skills_in([*self._in_projects(cwd), _in_home(".agents"), self.home()])

    def settings_files(self, cwd: str) -> list[str]:
        return [os.path.join(self.home(), "config.toml")]


class OpenClawHost(Host):
    """Its `cwd` is the agent's workspace."""

    name, title = "openclaw", "OpenClaw"
    depth = 6
    enters_dot_folders = enters_skills = reads_hard_links = False
    skips = _NO_FRONTMATTER.union(
        {"unreadable", "no-description", "yaml for openclaw", "repeated-key"},
        {"escaping-file", "large"},
    )
    rejects = frozenset()
    misreads = frozenset({"encoding", "name-type", "description-type"})
    requotes = r"(description:|(?:read_when|summary):(?=.*: ))[ \t]+(?![|>][-+\d]*$)(\S.*)"
    winner = "last"
    folder_variable = "{baseDir}"
    obeys_user_only = True
    list_limit, list_overhead = 18_000, 150
    most_listed = 150
    list_setting = "`skills.limits.maxSkillsPromptChars` in openclaw.json"

    def home(self) -> str:
        profile = os.environ.get("OPENCLAW_PROFILE") or "default"
        name = ".openclaw" if profile.lower() == "default" else f".openclaw-{profile}"
        usual = os.path.join(os.environ.get("OPENCLAW_HOME", ""), name)
        return _from_environment("OPENCLAW_STATE_DIR", usual)

    def folders(self, cwd: str) -> list[str]:
        shared = [_in_home(".agents")] if self.home() == _in_home(".openclaw") else []
        return _skills_in([cwd, os.path.join(cwd, ".agents"), *shared, self.home()])

    def settings_files(self, cwd: str) -> list[str]:
        usual = os.path.join(self.home(), "openclaw.json")
        return [os.path.expanduser(os.environ.get("OPENCLAW_CONFIG_PATH") or usual)]


ANY_HOST = Host()
HERMES, CLAUDE_CODE, CODEX, OPENCLAW = HermesHost(), ClaudeCodeHost(), CodexHost(), OpenClawHost()
HOSTS: dict[str, Host] = {host.name: host for host in (HERMES, CLAUDE_CODE, CODEX, OPENCLAW)}


def projects(cwd: str) -> list[str]:
    """`cwd` and the folders above it, as far as the root of its repository."""
    upwards = [os.path.abspath(cwd), *parents(cwd)]
    in_git = (n for n, folder in enumerate(upwards) if os.path.exists(os.path.join(folder, ".git")))
    return upwards[: next(in_git, 0) + 1]


def project_root_of(path: str) -> tuple[str, str] | None:
    """The folder such as `.claude/skills` that `path` is or is in, with the name of its host."""
    parts = os.path.abspath(path).split(os.sep)
    for at in range(len(parts) - 1, 0, -1):
        for host in HOSTS.values() if parts[at] == "skills" else ():
            if parts[at - 1] in host.project_folders:
                return os.sep.join(parts[: at + 1]), host.name
    return None


def parents(path: str) -> list[str]:
    """Nearest first."""
    found, path = [], os.path.abspath(path)
    while (parent := os.path.dirname(path)) != path:
        found.append(path := parent)
    return found


def _skills_in(owners: list[str]) -> list[str]:
    return list(dict.fromkeys(os.path.realpath(os.path.join(o, "skills")) for o in owners))


def _in_home(name: str) -> str:
    return os.path.join(os.path.expanduser("~"), name)


def _from_environment(variable: str, usual: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or _in_home(usual)))
