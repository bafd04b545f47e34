"""The kinds of value: what each is called, how it is looked up, and the rewrite that passes."""

from __future__ import annotations

from dataclasses import dataclass

from skillward.rules.magic_constant.wording import Phrases


@dataclass(frozen=True, eq=False)
class Kind:
    noun: str
    trouble: str
    """Why such a value will not hold, as the end of a sentence."""
    lookup: str
    """An instruction to look the value up, which the fix offers."""
    called: Phrases
    """What a text calls it."""
    commands: tuple[str, ...]
    """Parts of the commands that find it."""
    scopable: bool = True
    """Whether it can be a lasting fact about a named project."""
    has_defaults: bool = False
    """Whether products ship with such a value, so that "the default" names a source."""


_PATH = Phrases("path, paths, folder, directory, location, root, where, home, 路径, 目录, 位置")
_FIND_PATH = ("command -v", "which ", "--show-toplevel", "--prefix", "mdfind", "echo $home")

PORT = Kind(
    "port",
    "differs between projects and machines",
    "Read the port from the project's config or the start-up log",
    Phrases("port, ports, url, 端口"),
    ("lsof", "ss -", "netstat", "docker port", "compose port", "docker ps", "_proxy", "$port"),
    has_defaults=True,
)
ADDRESS = Kind(
    "address",
    "belongs to one network",
    "Read the address from the project's config, or ask the user",
    Phrases("address, addresses, ip, host, hostname, 地址, 主机"),
    ("ip addr", "ip route", "ifconfig", "ipconfig", "hostname -", "getent", "nslookup", "dig "),
    has_defaults=True,
)
PROCESS = Kind(
    "process id",
    "names another process after a restart",
    "Find the process id with `pgrep -f NAME`",
    Phrases("pid, process id, 进程号"),
    ("pgrep", "pidof", "mainpid"),
    scopable=False,
)
HOME = Kind(
    "home folder",
    "exists for one person only",
    "Get the home folder from `$HOME`",
    Phrases("home folder, home directory, 主目录, 家目录"),
    ("echo $home",),
)
PATH = Kind(
    "path",
    "is the layout of one machine",
    "Find the path from the project's root, or ask the user",
    _PATH,
    _FIND_PATH,
    has_defaults=True,
)
USER = Kind(
    "user name",
    "is one person's account",
    "Get the user name from `whoami` or the tool's config",
    Phrases("username, user name, login, account, 用户名, 账号"),
    ("whoami", "id -un", "gh api user", "gh auth status", "config user."),
    has_defaults=True,
)
ACCOUNT = Kind(
    "id",
    "belongs to one account or workspace",
    "Read the id from the tool's config, or ask the user",
    Phrases("id, ids, channel, profile, context"),
    ("get-value", "projects list", "list-profiles", "get-contexts", "conversations.list"),
)
BRANCH = Kind(
    "branch",
    "belongs to one repository and one piece of work",
    "Get the branch from `git branch --show-current`",
    Phrases("branch name, current branch, default branch, the branch from, which branch, 分支名"),
    ("--show-current", "--abbrev-ref", "symbolic-ref", "headrefname", "remote show"),
)
TICKET = Kind(
    "pull request or issue",
    "belongs to one piece of work",
    "Find the number with `gh pr view --json number` or `gh issue list`",
    Phrases("number, 编号"),
    ("--json number", "gh pr status"),
)
COMMIT = Kind(
    "commit",
    "belongs to one repository at one moment",
    "Find the commit with `git log` or `git describe --tags`",
    Phrases("the commit with, the commit from, hash, sha, 哈希"),
    ("rev-parse", "git describe", "merge-base", "git reflog", "rev-list"),
)
MODEL = Kind(
    "model id",
    "depends on the provider and will be retired",
    "Read the model id from the config or the provider's list of models",
    Phrases(
        "model id, model name, models, the model from, which model, 模型列表, 模型名, 可用模型"
    ),
    ("ollama list", "/models", "models list", "models.list", "/api/tags", "hermes model"),
    has_defaults=True,
)
SERVICE = Kind(
    "service name",
    "exists on one machine",
    "Find the service name with `systemctl list-units`, `launchctl list` or `docker ps`",
    Phrases("name, names, label, 服务名, 容器名, 名称"),
    ("list-unit", "launchctl list", "docker ps", "compose ps", "pm2 l", "tmux ls", "kubectl get"),
    has_defaults=True,
)
