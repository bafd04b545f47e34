"""The programs that may be probed: how to ask each one, and what its help leaves out."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from skillward.services.programs import help_text, hermes
from skillward.services.programs.help_text import Words

# Cobra and clap leave aliases out of their lists. These are the customary ones.
_CUSTOMARY_ALIASES = {
    "list": "ls",
    "ls": "list ps",
    "create": "new add",
    "delete": "rm remove del",
    "remove": "rm delete uninstall",
    "rm": "remove delete",
    "uninstall": "remove rm",
    "upgrade": "update",
}


def _nothing(path: str) -> Sequence[str]:
    return ()


class Recipe(NamedTuple):
    """How to ask one program for its subcommands, and how to read the answer."""

    asks: Words = ("--help",)
    asks_below: Words = ("--help",)
    statuses: tuple[int, ...] = (0,)
    read: Callable[[str, Words], list[str]] = help_text.sections
    groups: str = ""
    """Subcommands whose own help is harmless and lists all that may follow; `*` for every one."""
    hidden: Mapping[str, str] = {}
    """By subcommand, or "" for the first level: hidden commands, aliases and famous extensions."""
    hides_aliases: bool = False
    abbreviates: bool = False
    plugin_prefix: str = ""
    """Programs on PATH that start so are subcommands."""
    variables: Mapping[str, str] = {}
    """For the probe's environment. `{}` is its scratch folder."""
    watched: Callable[[str], Sequence[str]] = _nothing
    """Given the binary, the other paths that its help depends on."""
    extensible: bool = False
    """Its users add commands in a folder that holds credentials too. That folder is never looked
    at, and so an answer is kept for an hour only."""
    added: Callable[[str], Iterable[str]] = _nothing
    """Given the binary, what the user's configuration adds. Read on each run, never executed."""
    meanwhile: Callable[[str], Sequence[str]] = _nothing
    """Given the binary, its subcommands if they can be told without waiting for its help."""

    def may_descend(self, subcommand: str) -> bool:
        return self.groups == "*" or subcommand in self.groups.split()

    def plugin_name(self, suffix: str) -> str:
        """`kubectl-a-b` is `kubectl a b`, and `kubectl-a_b` is `kubectl a-b`."""
        if self.plugin_prefix == "kubectl-":
            return suffix.partition("-")[0].replace("_", "-")
        return suffix

    def unlisted(self, words: Words, listed: Sequence[str]) -> list[str]:
        """What is accepted besides what the help lists."""
        names = self.hidden.get(" ".join(words), "").split()
        if self.hides_aliases and words:
            names += " ".join(_CUSTOMARY_ALIASES.get(name, "") for name in listed).split()
        if self.abbreviates:
            names += [name[:length] for name in listed for length in range(1, len(name))]
            names += [re.sub("-(.)", lambda m: m[1].upper(), name) for name in listed]
        return names


def _under(variable: str, default: str, *names: str) -> list[str]:
    folder = os.environ.get(variable) or os.path.expanduser(default)
    return [os.path.join(folder, name) for name in names]


_PIP = Recipe(
    read=help_text.pip,
    groups="cache config",
    variables={"PIP_DISABLE_PIP_VERSION_CHECK": "1"},
)

RECIPES: Mapping[str, Recipe] = {
    "cargo": Recipe(
        asks=("--list",),
        hidden={
            "": "audit bloat clippy deny expand flamegraph fmt fuzz llvm-cov machete miri nextest "
            "outdated tarpaulin udeps watch"
        },
        plugin_prefix="cargo-",
        variables={"RUSTUP_AUTO_INSTALL": "0", "CARGO_NET_OFFLINE": "true"},
        watched=lambda _: _under("CARGO_HOME", "~/.cargo", "bin", "config.toml", "config"),
    ),
    "docker": Recipe(
        groups="container context image network system volume",
        hidden={
            "": "ai bake buildx checkpoint completion compose config debug desktop extension help "
            "init manifest mcp model node sandbox sbom scan scout secret service stack swarm trust",
            "image": "rmi",
            "system": "dial-stdio",
            "volume": "update",
        },
        hides_aliases=True,
        # Even its help asks the daemon for its version, and the user's daemon may be remote.
        variables={"DOCKER_HOST": "unix://{}/none"},
        extensible=True,
        watched=lambda _: [
            f"/usr{a}/{b}/docker/cli-plugins" for a in ("", "/local") for b in ("lib", "libexec")
        ],
    ),
    "gh": Recipe(
        groups="auth cache gist issue label pr release repo run search secret variable workflow",
        hidden={
            "": "a11y agent agent-tasks agents at copilot credits cs ext extensions help rs skills "
            "version",
            "auth": "git-credential",
            "pr": "co",
            "repo": "credits garden",
        },
        hides_aliases=True,
        variables={
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_NO_EXTENSION_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "0",
            "XDG_STATE_HOME": "{}",
        },
        watched=lambda _: [
            *_under("GH_CONFIG_DIR", "~/.config/gh", "config.yml"),
            *_under("XDG_CONFIG_HOME", "~/.config", "gh/config.yml"),
            *_under("XDG_DATA_HOME", "~/.local/share", "gh/extensions"),
        ],
    ),
    "git": Recipe(
        asks=("--list-cmds=main,alias",),
        asks_below=("-h",),  # `--help` opens the manual
        statuses=(0, 129),
        read=help_text.git,
        groups="remote sparse-checkout stash submodule worktree",
        hidden={
            # Distributions package these apart, and a skill is not wrong to name them.
            "": "annex citool crypt filter-repo flow gui lfs p4 secret secrets send-email subtree "
            "svn",
            "remote": "get-url rm",
            "stash": "create push save store",
        },
        plugin_prefix="git-",
        variables={"GIT_CONFIG_GLOBAL": os.devnull},
        added=help_text.git_aliases,
    ),
    "helm": Recipe(
        groups="repo",
        hidden={
            "": "del delete dep dependencies diff docs fetch hist inspect ls secrets un unittest",
            "repo": "up",
        },
        hides_aliases=True,
        variables={"KUBECONFIG": os.devnull},
        watched=lambda _: [
            *_under("XDG_DATA_HOME", "~/.local/share", "helm/plugins"),
            os.path.expanduser("~/Library/helm/plugins"),
        ],
    ),
    "hermes": Recipe(
        # Hermes resumes an interrupted update, over the network, on any command line that lacks
        # the word `update`. After `--help` the word has no other effect.
        asks=("--help", "update"),
        asks_below=("--help", "update"),
        read=help_text.argparse_choices,
        groups="*",  # argparse answers before any command runs
        hidden={"": "curator-evolver skill-router skillward"},
        variables={"HERMES_HOME": "{}", "HERMES_SAFE_MODE": "1"},
        watched=hermes.main_modules,
        added=hermes.plugin_commands,
        meanwhile=hermes.built_in_commands,
    ),
    "kubectl": Recipe(
        groups="auth config rollout set top",
        hidden={
            "": "alpha argo convert ctx help krew kuberc neat ns options",
            "config": "use",
            "set": "sa",
            "top": "no nodes po pods",
        },
        plugin_prefix="kubectl-",
        variables={"KUBECONFIG": os.devnull},
        extensible=True,
    ),
    "npm": Recipe(
        asks=("-l",),
        statuses=(0, 1),
        read=help_text.npm,
        abbreviates=True,
        variables={"npm_config_update_notifier": "false", "npm_config_cache": "{}"},
    ),
    "ollama": Recipe(hidden={"": "login logout ls runner start"}),
    "pip": _PIP,
    "pip3": _PIP,
    "systemctl": Recipe(
        hidden={
            "": "cancel condreload condrestart condstop force-reload "
            "reload-or-try-restart try-reload-or-restart"
        }
    ),
    "uv": Recipe(
        groups="pip python tool",
        hidden={
            "": "build-backend clean generate-shell-completion v virtualenv",
            "pip": "debug help",
            "python": "ensurepath help",
            "tool": "ensurepath help uvx",
        },
        hides_aliases=True,
        variables={"UV_OFFLINE": "1"},
    ),
}
_UNKNOWN = Recipe(read=help_text.any_help)


def recipe_for(program: str) -> Recipe:
    """A program that the user allowed is asked for `--help`, and on the first level only."""
    return RECIPES.get(program, _UNKNOWN)
