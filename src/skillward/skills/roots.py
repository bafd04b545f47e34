"""The folders in which hosts look for skills, and which hosts use each."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillward.errors import UsageError
from skillward.profile import Profile, section, strings
from skillward.skills.files import SKILL_FILE
from skillward.skills.host_settings import Kind, host_settings, settings_of
from skillward.skills.hosts import (
    CLAUDE_CODE,
    CODEX,
    HERMES,
    HOSTS,
    OPENCLAW,
    project_root_of,
    projects,
)


class Root(NamedTuple):
    path: Path
    external: bool = False
    """Shared with others, so automation leaves it alone."""
    hosts: tuple[str, ...] = ()
    """The names of the hosts that look here."""
    kind: Kind = "skills"
    """A plugin's skills, and commands, which are single files, are routed and nothing else."""
    prefix: str = ""
    """What the host puts before each name, as in `plugin:`."""
    cwd: str = ""
    """The project or workspace whose settings apply."""
    part_of: Path | None = None
    """The host's folder, where a person named only a part of it."""

    @property
    def read_only(self) -> bool:
        return self.kind != "skills"

    @property
    def naming(self) -> tuple[str, str, bool]:
        """All that its skills' names depend on. Claude Code goes by folders and first lines."""
        return self.kind, self.prefix, CLAUDE_CODE.name in self.hosts

    @property
    def top(self) -> Path:
        return self.part_of or self.path


def hermes_roots(profile: Profile, cwd: str | None = None) -> list[Root]:
    """A trusted project's folders, the profile's own, `create_dir`, then `external_dirs`."""
    if not (home := profile.hermes_home):
        return []
    config = section(profile.hermes_config, "skills")

    def listed(key: str) -> list[Path]:
        paths = (os.path.expanduser(os.path.expandvars(p)) for p in strings(config.get(key)))
        return [Path(os.path.realpath(home / path)) for path in paths]

    local: list[Path] = []
    if (trusted := listed("trusted_project_dirs")) and config.get("project_discovery") is not False:
        cwd = cwd or os.environ.get("TERMINAL_CWD") or os.getcwd()
        project = Path(projects(os.path.realpath(cwd))[-1])
        if project in trusted and os.path.exists(project / ".git"):
            local = [(project / name / "skills").resolve() for name in (".hermes", ".agents")]
    own = [home / "skills", *listed("create_dir")]
    paths = [*local, *own, *listed("external_dirs")]
    return _merged(Root(path, path not in own, ("hermes",)) for path in paths)


def host_roots(name: str, cwd: str, profile: Profile) -> list[Root]:
    """All that one host reads when it works in `cwd`, in its order. Some folders are absent."""
    if name == HERMES.name:
        return hermes_roots(profile, cwd)
    places = host_settings(HOSTS[name], cwd, profile).places()
    return [Root(path, True, (name,), kind, prefix, cwd) for path, kind, prefix in places]


def installed_roots(profile: Profile, cwd: str | None = None) -> list[Root]:
    """Those of every host. A host's folder counts even without `skills`, which may come back."""
    cwd = cwd or os.getcwd()
    # Codex comes last: a folder that it shares keeps the workspace of OpenClaw's agent.
    others = [
        root
        for host in sorted(HOSTS.values(), key=lambda host: host is CODEX)
        for folder in (host_settings(host, cwd, profile).workspaces() if host.home() else ())
        for root in host_roots(host.name, folder, profile)
    ]
    others = [r for r in others if os.path.isdir(r.path if r.read_only else r.path.parent)]
    # In a folder that two hosts know, one that is not installed has no say.
    absent = {host.name for host in (CODEX, OPENCLAW) if not os.path.isdir(host.home())}
    return [
        root._replace(hosts=tuple(h for h in root.hosts if h not in absent) or root.hosts[-1:])
        for root in _merged([*hermes_roots(profile, cwd), *others])
    ]


def memory_places(roots: Sequence[Root]) -> list[tuple[Path, str]]:
    """Claude Code's folders of memory in the project of `roots`, each with its files' pattern."""
    cwd = next((r.cwd for r in roots if r.cwd and CLAUDE_CODE.name in r.hosts), None)
    home = Path(os.path.realpath(CLAUDE_CODE.home()))
    places = [(home / folder, pattern) for folder, pattern in CLAUDE_CODE.memories]
    settings = settings_of(CLAUDE_CODE, cwd or os.getcwd())
    for chosen in strings(settings.get(CLAUDE_CODE.moves_memory)):
        if os.path.isabs(folder := os.path.expanduser(chosen)) and "\0" not in folder:
            places.append((Path(os.path.realpath(folder)), "*.md"))
    return places


def given_roots(paths: Iterable[str | Path], profile: Profile) -> list[Root]:
    """Skill files, skill folders or trees of them, as a person named them."""
    known = [(root.path.resolve(), root) for root in installed_roots(profile) if not root.read_only]
    roots = []
    for given in paths:
        path = os.path.abspath(os.path.expanduser(given))
        if not os.path.lexists(path):
            raise UsageError(f"{given} does not exist.")
        folder = Path(path) if os.path.isdir(path) else _skill_around(Path(path))
        roots.append(next(_as_known(folder, known), None) or root_of(folder, []))
    return roots


def root_of(folder: str | Path, roots: Sequence[Root]) -> Root:
    """The first of `roots` with a host that holds this folder, or else what its path suggests."""
    for root in roots:
        if root.hosts and not root.read_only and is_within(folder, root.path):
            return root
    if found := project_root_of(str(folder)):
        return Root(Path(folder), hosts=(found[1],), part_of=Path(found[0]))
    return Root(Path(folder))


def is_within(path: str | Path, folder: str | Path) -> bool:
    """As `Path.is_relative_to`, for normalised paths, and many times quicker."""
    inner, outer = os.path.normcase(path), os.path.normcase(folder).rstrip(os.sep)
    return inner.startswith(outer) and inner[len(outer) : len(outer) + 1] in ("", os.sep)


def _merged(roots: Iterable[Root]) -> list[Root]:
    """Each folder once, with all of its hosts."""
    found: dict[str, Root] = {}
    for root in roots:
        first = found.setdefault(real := os.path.realpath(root.path), root)
        found[real] = first._replace(hosts=tuple(dict.fromkeys(first.hosts + root.hosts)))
    return list(found.values())


def _skill_around(file: Path) -> Path:
    for folder in file.parents:
        if os.path.lexists(folder / SKILL_FILE):
            return folder
    raise UsageError(f"{file} is not part of a skill: no folder above it has a {SKILL_FILE}.")


def _as_known(folder: Path, known: Sequence[tuple[Path, Root]]) -> Iterator[Root]:
    """Spelt as the host does, so that one skill never has two histories."""
    for spelling in (folder, folder.resolve()):
        for real, root in known:
            for top in (root.path, real):
                if is_within(spelling, top):
                    path = root.path / spelling.relative_to(top)
                    # Only Hermes's settings say that a folder which was named is not one's own.
                    external = root.external and "hermes" in root.hosts
                    part_of = None if path == root.path else root.path
                    yield root._replace(path=path, external=external, part_of=part_of)
