"""Whatever happens, every version that was ever live can be restored byte for byte."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from skillward.errors import SkillwardError
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from tests.support.agent import Agent, on_disk
from tests.support.crash import killed_at
from tests.support.hermes import manage
from tests.support.skills import skill_text

NAMES = ("alpha", "beta", "gamma")
names = st.sampled_from(NAMES)
bodies = st.text("ab 字\r\n", max_size=12).map(lambda text: f"Keep this. {text}")


@st.composite
def calls(draw):
    name = draw(names)
    content = draw(st.one_of(bodies.map(lambda body: skill_text(name, body)), st.just("broken")))
    return draw(
        st.sampled_from(
            [
                manage("create", name, content=content),
                manage("edit", name, content=content),
                manage("patch", name, old_string="Keep this.", new_string=draw(bodies)),
                manage("write_file", name, file_path="scripts/a.txt", file_content=content),
                manage("remove_file", name, file_path="scripts/a.txt"),
                manage("delete", name),
                manage("delete", name, absorbed_into=draw(names)),
            ]
        )
    )


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.agent = Agent(self.root, delete_guard_seconds=0)
        self.lived = []
        for name in NAMES[:2]:
            self.agent.do(manage("create", name, content=skill_text(name, "Keep this.")))

    @property
    def transaction(self):
        return self.agent.writer.transaction

    def restart(self):
        self.agent.library.store.close()
        self.agent = Agent(self.root)

    @rule(batch=st.lists(calls(), min_size=1, max_size=3))
    def an_agent_writes(self, batch):
        self.agent.batch(*batch)
        self.agent.turn.end()

    @rule(source=names, into=names, fails=st.booleans(), delete_first=st.booleans())
    def a_merge(self, source, into, fails, delete_first):
        before = on_disk(self.agent.skills / source)
        edit = manage(
            "edit", into, content="broken" if fails else skill_text(into, "Keep this too.")
        )
        pair = [edit, manage("delete", source, absorbed_into=into)]
        self.an_agent_writes(pair[::-1] if delete_first else pair)
        if fails:
            assert on_disk(self.agent.skills / source) == before

    @rule(name=names, mode=st.sampled_from([0o600, 0o755]), content=st.binary(max_size=8))
    def a_person_edits(self, name, mode, content):
        folder = self.agent.skills / name
        if folder.is_dir():
            (folder / "data.bin").write_bytes(content)
            (folder / "data.bin").chmod(mode)
            if not (folder / "link").is_symlink():
                (folder / "link").symlink_to("data.bin")
            self.agent.writer.sync.run()

    @rule(batch=st.lists(calls(), min_size=1, max_size=2), step=st.integers(1, 40))
    def a_write_crashes(self, batch, step):
        self.crash(step, lambda: self.agent.batch(*batch))

    @rule(back=st.integers(0, 5), force=st.booleans(), step=st.none() | st.integers(1, 30))
    def an_undo(self, back, force, step):
        changes = self.transaction.history.find(baselines=False, limit=back + 1)

        def work():
            try:
                self.agent.library.undo(str(changes[-1].id), force=force)
            except SkillwardError:
                assert not force

        work() if step is None else self.crash(step, work)

    def crash(self, step, work):
        self.restart()  # a connection must not cross a fork
        killed_at(step, work)
        self.restart()
        with self.transaction.lock():
            assert not self.agent.library.store.rows("SELECT * FROM journal")

    @invariant()
    def note_what_is_live(self):
        for name in NAMES:
            state = on_disk(self.agent.skills / name)
            assert not any("tmp" in path for path in state or ())
            if state and "SKILL.md" in state and (name, state) not in self.lived:
                self.lived.append((name, state))

    def teardown(self):
        for name in NAMES:
            restored = list(self.every_version(name))
            assert all(state in restored for lived, state in self.lived if lived == name)
        self.agent.library.store.close()
        shutil.rmtree(self.root)

    def every_version(self, name):
        transaction, folder = Transaction(self.agent.library), self.agent.skills / name
        yield on_disk(folder)
        for change in transaction.history.of([Target("skill", folder)]):
            try:
                self.agent.library.restore(name, str(change.id))
            except SkillwardError:
                continue
            yield on_disk(folder)


TestEveryVersionCanBeRestored = Machine.TestCase
TestEveryVersionCanBeRestored.settings = settings(max_examples=25, stateful_step_count=15)
