"""What Hermes's help does not say, read from source. No plugin is imported or run."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from skillward import __version__
from skillward.cache import Cache, machine_folder, stamp
from skillward.text.patterns import regex

_MAX_FILES = 2000  # of one plugin
_MAX_BYTES = 2 * 1024 * 1024
_NOT_SOURCE = frozenset({"__pycache__", "node_modules", "tests", "venv", "site-packages"})

_METHOD = "register_cli_command"
_LITERAL = r"""["']([a-zA-Z][\w-]*)["']"""
_CALL = regex(rf"{_METHOD}\(\s*(?:name\s*=\s*)?(?:{_LITERAL}|([\w.]+))\s*[,)]")
_DECLARED = regex(r"^\[hermes_agent\.plugins\]\s*\n((?:[^\[\n].*\n?)*)", re.MULTILINE)
_LAUNCHED = regex(r"""(/[^\s"'=:]+)/bin/(?:hermes|python[\d.]*)\b""")


def main_modules(binary: str) -> list[str]:
    """In a checkout, `git pull` changes the commands and leaves the binary as it was."""
    return [str(package / "main.py") for package in _packages(_sites(binary), "hermes_cli")][:1]


def built_in_commands(binary: str) -> list[str]:
    """The list that Hermes keeps in order to tell its own commands from those of plugins."""
    source = "".join(_text(Path(module)) for module in main_modules(binary))
    listed = re.search(r"_BUILTIN_SUBCOMMANDS = frozenset\(\s*\{([^}]*)\}", source)
    names: list[str] = re.findall(_LITERAL, listed[1]) if listed else []
    return names if "chat" in names else []


def plugin_commands(binary: str) -> set[str]:
    """The commands of every plugin that is installed, in any profile, enabled or not."""
    sites = _sites(binary)
    commands = {name for home in _homes() for name in _in_folder(home / "plugins")}
    for package in _packages(sites, "hermes_cli")[:1]:
        # Hundreds of files, which change only when Hermes does.
        folder, cache = package.with_name("plugins"), Cache(machine_folder(), "plugin-commands", 8)
        version = (__version__, stamp(binary), stamp(package))
        if (bundled := cache.get(str(folder), version)) is None:
            cache.put(str(folder), bundled := _in_folder(folder), version)
        commands |= bundled
    for site in sites:
        for name, module in _entry_points(site):
            commands.add(name)
            if name != "skillward":
                for package in _packages([site], module.partition(".")[0]):
                    commands |= _registered(package)
    return commands


def likely_pythons(hermes_root: Path) -> Iterator[Path]:
    """The Pythons that Hermes may run in, the likeliest first."""
    if "hermes_cli" in sys.modules:
        yield Path(sys.executable)
    if program := shutil.which("hermes"):
        # It is a script that names its Python, or a wrapper that names such a script.
        with suppress(OSError), open(program, "rb") as file:
            head = os.fsdecode(file.read(4096))
            for quoted, bare in re.findall(r"""["']([/$~][^"'\n]+)["']|(/[^\s"']+)""", head):
                path = Path(os.path.expanduser(os.path.expandvars(quoted or bare)))
                if path.name.startswith(("python", "hermes")):
                    yield path if path.name.startswith("python") else path.with_name("python")
        yield Path(program).resolve().with_name("python")
    for name in ("venv", ".venv"):
        yield hermes_root / "hermes-agent" / name / "bin/python"
    yield Path(sys.executable)


def _in_folder(plugins: Path) -> set[str]:
    commands: set[str] = set()
    for folder in _folders(plugins):
        is_category = folder.name == "memory" or not (folder / "__init__.py").exists()
        for plugin in _folders(folder) if is_category else [folder]:
            if (plugin / "cli.py").exists():  # a memory provider's command is its name
                commands.add(plugin.name)
        commands |= _registered(folder)
    return commands


def _registered(plugin: Path) -> set[str]:
    """The names that a plugin's source gives to `register_cli_command`, erring towards more."""
    sources = [_text(path) for path in _source_files(plugin)]
    names: set[str] = set()
    for source in sources:
        uses = source.count(_METHOD)
        if not uses:
            continue
        uses -= source.count(f"def {_METHOD}") + source.count(f"{_METHOD}()")
        uses -= len(re.findall(rf"hasattr\(\w+, .{_METHOD}", source))
        for literal, variable in _CALL.findall(source):
            found = [literal] if literal else _assigned(variable, sources)
            names.update(found)
            uses -= bool(found)
        if uses > 0:  # through a loop, `getattr` or a wrapper: any of these may be the name
            names.update(re.findall(_LITERAL, source), [plugin.name, plugin.name.replace("_", "-")])
            names.update(_assigned(r"[A-Z_]*(?:NAME|ID|COMMAND)", sources, is_pattern=True))
    return names


def _assigned(variable: str, sources: list[str], *, is_pattern: bool = False) -> list[str]:
    """The values of a constant. A variable in lower case may be a parameter, so it has none."""
    name = variable if is_pattern else variable.rpartition(".")[2]
    if not is_pattern and not name.isupper():
        return []
    assignment = re.compile(rf"^[ \t]*{name}(?:: [\w\[\]]+)? *= *{_LITERAL}", re.MULTILINE)
    return [value for source in sources for value in assignment.findall(source)]


def _source_files(plugin: Path) -> list[Path]:
    files = [plugin] if plugin.is_file() else []
    for folder, folders, names in os.walk(plugin):
        folders[:] = [name for name in folders if name not in _NOT_SOURCE and name[0] != "."]
        files += [Path(folder, name) for name in names if name.endswith(".py")]
        if len(files) > _MAX_FILES:
            break
    return files


def _homes() -> list[Path]:
    roots = [Path(os.path.expanduser("~/.hermes"))]
    if chosen := os.environ.get("HERMES_HOME"):
        home = Path(os.path.expanduser(chosen))
        roots.append(home.parent.parent if home.parent.name == "profiles" else home)
    return [home for root in dict.fromkeys(roots) for home in [root, *_folders(root / "profiles")]]


def _sites(binary: str) -> list[Path]:
    """Where Hermes's environment keeps its packages. The binary may be a link or a wrapper."""
    real = Path(os.path.realpath(binary))
    for prefix in [real.parent.parent, *map(Path, _LAUNCHED.findall(_text(real)[:8192]))]:
        sites = [*prefix.glob("lib/python3*/*-packages"), *prefix.glob("Lib/site-packages")]
        if _packages(sites, "hermes_cli"):
            return sites
    # Behind a version manager's shim, the best guess is the environment that we run in.
    return [Path(entry) for entry in sys.path if entry.endswith("-packages")]


def _entry_points(site: Path) -> Iterator[tuple[str, str]]:
    """`importlib.metadata` takes ten times as long, and this is read on every run."""
    for listing in site.glob("*-info/entry_points.txt"):
        for section in _DECLARED.findall(_text(listing)):
            yield from re.findall(r"^(\S+) *= *([\w.]+)", section, re.MULTILINE)


def _packages(sites: list[Path], name: str) -> list[Path]:
    """Where a top-level module is: among the packages, or in the checkout of an editable one."""

    def within(roots: list[Path]) -> list[Path]:
        places = (root / form for root in roots for form in (name, f"{name}.py", f"src/{name}"))
        return list(filter(os.path.exists, places))

    return within(sites) or within([folder for site in sites for folder in _checkouts(site)])


def _checkouts(site: Path) -> Iterator[Path]:
    for record in site.glob("*.dist-info/direct_url.json"):
        if url := re.search(r'"(file://[^"]+)"', _text(record)):
            yield Path(re.sub(r"^/(?=\w:)", "", unquote(urlsplit(url[1]).path)))


def _folders(parent: Path) -> list[Path]:
    try:
        return [path for path in parent.iterdir() if os.access(path, os.X_OK) and path.is_dir()]
    except OSError:
        return []


def _text(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as stream:
            return stream.read(_MAX_BYTES).decode(errors="replace")
    except OSError:
        return ""
