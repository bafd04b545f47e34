"""The bridge to OpenViking: keeps copies of the skills there, and asks it which fit a prompt."""

import re
from collections import defaultdict
from functools import cache
from hashlib import sha256

from skillward.atomic import locked
from skillward.routing.audit import profile_name
from skillward.routing.backoff import Backoff
from skillward.services.openviking import OpenViking, OpenVikingError
from skillward.skills.catalog import Entry
from skillward.store.routing import OpenVikingCopies
from skillward.text.display import counted, excerpt
from skillward.text.secrets import redact
from skillward.workspace import Workspace

_QUERY_CHARS = 4000
_RETRY_SECONDS = 30
_WAIT_SECONDS = 60
_REFUSED = (400, 413, 422)  # one skill's fault, which must not stop the others
_backoffs: dict[tuple[str, str], Backoff] = defaultdict(lambda: Backoff(_RETRY_SECONDS))


def suggestions(workspace: Workspace, prompt: str) -> dict[str, float]:
    """The skills of this library that the server finds for `prompt`, each scored from 0 to 1."""
    server, scope = OpenViking(workspace.settings), _scope(workspace)
    backoff = _backoffs[scope, server.url]
    backoff.check()
    with backoff.watching():
        hits = server.find(redact(prompt[: 2 * _QUERY_CHARS])[:_QUERY_CHARS])
    # A person may have put a skill there under its own name.
    names = {
        n: e.name for e in workspace.catalog.entries for n in (e.name, _copy_name(scope, e.name))
    }
    weakest_first = sorted(hits, key=lambda hit: hit.score)
    return {names[hit.name]: min(hit.score, 1.0) for hit in weakest_first if hit.name in names}


def mirror(workspace: Workspace) -> int:
    """Bring the server's copies up to date, and say how many that changed. It can be cut short."""
    workspace.store.open()
    try:
        with locked(workspace.profile.home / "openviking.lock", _WAIT_SECONDS):
            return _Mirror(workspace).update()
    except TimeoutError:
        raise OpenVikingError("Another process is still copying skills to OpenViking.") from None


class _Mirror:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.store = workspace, workspace.store
        self.server, scope = OpenViking(workspace.settings), _scope(workspace)
        self.place = _digest(f"{self.server.tenant} {scope}")
        hidden = workspace.hidden()
        offered = [entry for entry in workspace.catalog.entries if entry.path not in hidden]
        self.wanted = {_copy_name(scope, entry.name): entry for entry in reversed(offered)}
        self.copies = OpenVikingCopies(self.store)
        self.owned = self.copies.digests(self.place)
        self.present = self.server.names()

    def update(self) -> int:
        gone = self.owned.keys() - self.wanted.keys()
        for name in gone:
            if name in self.present:
                self.server.delete(name)
            self.copies.remove(self.place, name)
        changed, refused = len(gone), []
        for name, entry in self.wanted.items():
            try:
                changed += self._copy(name, entry)
            except OpenVikingError as error:
                if error.status not in _REFUSED:
                    raise
                refused.append(entry.name)
        self._write_plan()
        if refused:
            which = excerpt(", ".join(refused), 200)
            raise OpenVikingError(f"OpenViking refused {counted(len(refused), 'skill')}: {which}.")
        return changed

    def _copy(self, name: str, entry: Entry) -> bool:
        text, there = self._document(name, entry), name in self.present
        if there and (name not in self.owned or self.owned[name] == _digest(text)):
            return False
        self.copies.put(self.place, name, "")  # a write that times out may still happen
        if there:
            self.server.replace(name, text)
        else:
            self.server.add(text)
        self.copies.put(self.place, name, _digest(text))
        return True

    def _document(self, name: str, entry: Entry) -> str:
        import yaml

        head = {
            "name": name,
            "description": redact(f"{entry.name}: {entry.description}")[:1024],
            "metadata": {"source": "hermes-skill-router", "skill": entry.name},
        }
        body = redact(entry.load().body)[: self.workspace.settings.max_skill_chars]
        return f"---\n{yaml.safe_dump(head, allow_unicode=True, sort_keys=False)}---\n{body}"

    def _write_plan(self) -> None:
        profile = _slug(profile_name(self.workspace))
        uri = self.workspace.settings.openviking_plan_uri.replace("{profile}", profile)
        lines = sorted(
            f"- {excerpt(entry.name, 100)} ({name}): {excerpt(redact(entry.description), 200)}"
            for name, entry in self.wanted.items()
        )
        text, key = "\n".join(["# Skills", "", *lines, ""]), f"openviking plan {self.place}"
        if uri and self.store.get(key) != _digest(uri + text):
            self.server.write(uri, text)
            self.store.put(key, _digest(uri + text))


def _scope(workspace: Workspace) -> str:
    """Sets this library's copies apart from those of other profiles on the same server."""
    places = [workspace.profile.home, *(root.path for root in workspace.roots[:1])]
    return " ".join(map(str, places))


@cache
def _copy_name(scope: str, name: str) -> str:
    return f"hermes-{_slug(name)}-{_digest(f'{scope} {name}')[:10]}"


def _slug(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower())[:46].strip("-") or "skill"


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
