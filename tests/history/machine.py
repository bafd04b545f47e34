"""Whatever happens, Skillward destroys no byte that no version holds, and each version restores.

Two hosts share one store. The limit on a version's size is 3 MB here, which files pass cheaply.
"""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from skillward.errors import SkillwardError
from skillward.library import Library
from skillward.skills.roots import Root
from tests.history.support import MB, unreadable_even_to_root
from tests.support.agent import Agent, on_disk
from tests.support.cli import skillward
from tests.support.crash import killed_at
from tests.support.hermes import manage
from tests.support.hooks import Host
from tests.support.skills import skill_text, write_skill

NAMES = ("alpha", "beta", "gamma")
names = st.sampled_from(NAMES)
hosts = st.sampled_from(["hermes", "hermes", "claude"])
bodies = st.text("ab 字\r\n", max_size=12).map(lambda text: f"Keep this. {text}")
kills = st.none() | st.integers(1, 60)


@st.composite
def calls(draw):
    name = draw(names)
    content = draw(st.one_of(bodies.map(lambda body: skill_text(name, body)), st.just("broken")))
    file = draw(st.sampled_from(["scripts/a.txt", "assets/data.bin", "assets/shared.md"]))
    return draw(
        st.sampled_from(
            [
                manage("create", name, content=content),
                manage("edit", name, content=content),
                manage("patch", name, old_string="Keep this.", new_string=draw(bodies)),
                manage("write_file", name, file_path=file, file_content=content),
                manage("remove_file", name, file_path=file),
                manage("delete", name),
                manage("delete", name, absorbed_into=draw(names)),
            ]
        )
    )


class Machine(RuleBasedStateMachine):
    steps = 0

    def __init__(self):
        super().__init__()
        self.exits = ExitStack()
        self.top = Path(self.exits.enter_context(tempfile.TemporaryDirectory())).resolve()
        homes = {"HOME": str(self.top), "SKILLWARD_HOME": str(self.top / "state")}
        self.exits.enter_context(patch.dict(os.environ, homes))
        self.exits.enter_context(patch("skillward.history.trees.MAX_KEPT_BYTES", 3 * MB))
        self.exits.enter_context(unreadable_even_to_root())
        self.agent = Agent(self.top / "hermes", delete_guard_seconds=0)
        self.claude = Host(self.top)
        self.roots = {"hermes": self.agent.skills, "claude": self.claude.skills}
        self.shared = self.top / "shared.md"
        self.shared.write_text("Shared.")
        self.lived, self.written, self.has_flipped = [], 0, False
        for name in NAMES[:2]:
            self.agent.do(manage("create", name, content=skill_text(name, "Keep this.")))
        write_skill(self.claude.skills, "gamma", "Keep this.")
        self.a_look()

    @contextmanager
    def library(self):
        library = Library(self.agent.library.profile, [*map(Root, self.roots.values())])
        with closing(library.store):
            yield library

    def fresh(self):
        """Bytes that have never been on disk before."""
        self.written += 1
        return b"Number %d.\n" % self.written

    # What Skillward does, or lets an agent do

    @rule(batch=st.lists(calls(), min_size=1, max_size=3), kill=kills)
    def hermes_writes(self, batch, kill):
        with self.nothing_lost():
            self.run(lambda: (self.agent.batch(*batch), self.agent.turn.end()), kill)

    @rule(source=names, into=names, fails=st.booleans(), delete_first=st.booleans())
    def hermes_merges(self, source, into, fails, delete_first):
        before = on_disk(self.agent.skills / source)
        text = "broken" if fails else skill_text(into, "Keep this too.")
        pair = [manage("edit", into, content=text), manage("delete", source, absorbed_into=into)]
        self.hermes_writes(pair[::-1] if delete_first else pair, None)
        if fails:
            assert on_disk(self.agent.skills / source) == before

    @rule(name=names, file=st.sampled_from(["SKILL.md", "assets/data.bin", "assets/shared.md"]))
    def claude_writes(self, name, file):
        path = self.claude.skills / name / file
        if not (self.claude.skills / name / "SKILL.md").exists():
            path = self.claude.skills / name / "SKILL.md"
        content = skill_text(name, f"Keep this. {self.fresh().decode()}")
        with self.nothing_lost():
            reply = self.claude.before("Write", file_path=path, content=content)
            if reply.get("permissionDecision") != "deny":
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content)
                self.claude.after("Write", file_path=path, content=content)

    @rule(name=names)
    def claude_removes(self, name):
        command = f"rm -rf {self.claude.skills / name}"
        if (self.claude.skills / name / "SKILL.md").exists():
            with self.nothing_lost():
                if self.claude.before("Bash", command=command).get("permissionDecision") != "deny":
                    shutil.rmtree(self.claude.skills / name)
                    self.claude.after("Bash", command=command)

    @rule(source=names, into=names)
    def a_person_merges(self, source, into):
        with self.nothing_lost():
            skillward("merge", source, into, "--into", into)

    @rule(back=st.none() | st.integers(0, 6), force=st.booleans(), kill=kills)
    def an_undo(self, back, force, kill):
        def undo(library):
            changes = [change for change in library.history() if change.action != "baseline"]
            word = str(changes[: back + 1][-1].id) if changes and back is not None else None
            library.undo(word, force=force)

        self.operate(undo, kill)

    @rule(name=st.none() | names)
    def all_is_undone(self, name):
        self.operate(lambda library: library.undo(name, since="1h"), None)

    @rule(name=names, back=st.none() | st.integers(0, 6), kill=kills)
    def a_restore(self, name, back, kill):
        def restore(library):
            changes = library.history(name)[: (back or 0) + 1]
            library.restore(name, str(changes[-1].id) if changes and back is not None else None)

        self.operate(restore, kill)

    @rule(name=names, host=hosts)
    def a_skill_is_forgotten(self, name, host):
        before = self.contents()
        self.operate(lambda library: library.forget(str(self.roots[host] / name)), None)
        assert self.contents() == before
        self.lived.clear()

    @rule()
    def a_look(self):
        with self.library() as library:
            library.sync()
            if self.has_flipped:  # damage is found only when something is read
                library.check_store()
        self.has_flipped = False
        for folder in (root / name for root in self.roots.values() for name in NAMES):
            if (state := self.state(folder)) and state not in self.lived:
                self.lived.append(state)

    # What happens behind its back

    @rule(
        name=names, host=hosts, size=st.sampled_from([0, 0, MB + 9, 4 * MB]), hidden=st.booleans()
    )
    def a_person_saves_a_file(self, name, host, size, hidden):
        if (folder := self.roots[host] / name).is_dir():
            path = folder / ("assets/.github/ci.yml" if hidden else "assets/data.bin")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.fresh().ljust(size, b"\0"))
            path.chmod(0o755 if self.written % 2 else 0o600)

    @rule(name=names, host=hosts)
    def a_file_becomes_unreadable(self, name, host):
        if (path := self.roots[host] / name / "assets/data.bin").is_file():
            path.write_bytes(self.fresh())
            path.chmod(0o200)

    @rule(name=names, host=hosts, is_git=st.booleans())
    def a_link_or_a_repository_appears(self, name, host, is_git):
        if (folder := self.roots[host] / name).is_dir():
            path = folder / (".git/HEAD" if is_git else "assets/shared.md")
            path.parent.mkdir(exist_ok=True)
            if not os.path.lexists(path):
                path.write_bytes(self.fresh()) if is_git else path.symlink_to(self.shared)

    @rule()
    def what_links_lead_to_is_edited(self):
        self.shared.write_bytes(self.fresh())

    @rule(name=names, host=hosts, new=names, to=hosts)
    def a_skill_is_moved(self, name, host, new, to):
        source, place = self.roots[host] / name, self.roots[to] / new
        if source.is_dir() and not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            source.rename(place)

    @rule()
    def a_root_is_removed(self):
        shutil.rmtree(self.claude.skills.parent, ignore_errors=True)

    @rule(place=st.integers(0, 2**20))
    def a_bit_flips(self, place):
        with closing(sqlite3.connect(self.top / "state/skillward.db")) as store, store:
            blobs = store.execute("SELECT id, data FROM blobs WHERE length(data)").fetchall()
            if blobs:
                blob, data = blobs[place % len(blobs)]
                flipped = bytearray(data)
                flipped[place % len(data)] ^= 1 << place % 8
                store.execute("UPDATE blobs SET data = ? WHERE id = ?", (flipped, blob))
        self.has_flipped = True
        self.lived.clear()

    # The checks

    @invariant()
    def no_temporary_file_is_left(self):
        Machine.steps += 1
        left = [path for root in self.roots.values() for path in root.glob("*/**/.skillward-tmp*")]
        assert not left, left

    @contextmanager
    def nothing_lost(self):
        before = self.contents()
        yield
        if gone := {digest: before[digest] for digest in before.keys() - self.contents().keys()}:
            with self.library() as library:
                history = library.transaction.history
                versions = {v for c in history.find() for v in (c.before, c.after) if v}
                files = (file for v in versions for file in history.versions.listing(v).values())
                held = {f.sha256 for f in files if f.sha256 in gone and f.checked().is_kept}
            lost = [path for digest, path in gone.items() if digest not in held]
            assert not lost, lost

    def teardown(self):
        with self.exits:
            self.agent.library.store.close()
            with self.library() as library:
                library.sync()
                restored = [*self.every_version(library)]
            lost = [state for state in self.lived if state not in restored]
            assert not lost, f"{lost!r:.2000}"

    def every_version(self, library):
        for change in library.history():
            for root in self.roots.values():
                shutil.rmtree(root, ignore_errors=True)
            with suppress(SkillwardError):
                done = library.restore(str(change.target.path), str(change.id))
                yield self.state(done.changes[0].target.path)

    def operate(self, operation, kill):
        def work():
            with self.library() as library, suppress(SkillwardError):
                operation(library)

        with self.nothing_lost():
            self.run(work, kill)

    def run(self, work, kill):
        if kill is None:
            work()
            return
        self.restart()  # a connection must not cross a fork
        killed_at(kill, work)
        self.restart()
        with self.library() as library, library.transaction.lock():
            assert not library.transaction.journal.all()

    def restart(self):
        self.agent.library.store.close()
        self.agent = Agent(self.agent.home)

    def contents(self):
        """The hash of every file, read without any of the product's code."""
        paths = [self.shared, *(p for root in self.roots.values() for p in root.glob("[!.]*/**/*"))]
        return {hashlib.sha256(p.read_bytes()).digest(): p for p in paths if p.is_file()}

    def state(self, folder):
        """What a restore must bring back: all but `.git`, and files that cannot be kept."""
        found = on_disk(folder) or {}
        total, kept = 0, {}
        for path, (mode, content) in sorted(
            found.items(), key=lambda item: (len(item[1][1] or ""), item[0])
        ):
            total += len(content or "")
            if mode & 0o400 and total < 3 * MB and not path.startswith(".git/") and path != ".git":
                kept[path] = (mode, content)
        return kept if "SKILL.md" in kept else None
