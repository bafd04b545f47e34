"""An agent's turn against the write path, with Hermes's own tools called in this process."""

import json
import os
from itertools import count

from skillward.history.change import Author
from skillward.hosts.hermes import operations, results
from skillward.library import Library
from skillward.profile import Profile
from skillward.skills.roots import hermes_roots
from skillward.writes.calls import WriteCall
from skillward.writes.turn import Turn

_ids = count(1)


class Agent:
    """Points HERMES_HOME at `home`, so that `skillward` commands see the same profile."""

    def __init__(self, home, **settings):
        self.home, self.skills = home, home / "skills"
        self.skills.mkdir(parents=True, exist_ok=True)
        os.environ["HERMES_HOME"] = str(home)
        if settings:
            config = {"plugins": {"entries": {"skillward": {"settings": settings}}}}
            (home / "config.yaml").write_text(json.dumps(config))
        profile = Profile.find(home)
        self.library = Library(profile, hermes_roots(profile))
        self.turn = Turn(self.library, Author("chat", "a-model", "a-conversation"))

    def batch(self, *calls, run=None):
        """Announce these calls and make them, or only the first `run`. Returns their outcomes."""
        ids = [f"call-{next(_ids)}" for _ in calls]
        made = list(zip(calls, ids, strict=True))
        plan = [
            s for c, i in made for s in operations.announced(self.library, c.tool, c.args, i, "")
        ]
        self.turn.announce(f"batch-{next(_ids)}", plan)
        return [self._make(*pair) for pair in made[:run]]

    def do(self, made):
        return self.batch(made)[0]

    def _make(self, made, call_id):
        located = operations.located(self.library, made.tool, made.args, call_id, "")
        hold = operations.needs_approval(made.tool, located)
        return WriteCall(self.turn, located, hold=hold).run(
            lambda: results.error_in(self.host(made))
        )

    def host(self, made):
        from tools.memory_tool import MemoryStore, memory_tool
        from tools.skill_manager_tool import skill_manage

        try:
            if made.tool == "memory":
                return memory_tool(**made.args, store=MemoryStore())
            # Hermes 0.19 has no `operations`, so they are made one by one.
            replies = [skill_manage(**args) for args in made.args.get("operations", [made.args])]
        except OSError as error:
            return results.refusal(str(error))
        return next((reply for reply in replies if results.error_in(reply)), replies[-1])


def on_disk(folder):
    """Every path with its mode and content, read without any of the product's code."""
    if not os.path.lexists(folder):
        return None
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *files)):
            content = os.readlink(path) if os.path.islink(path) else None
            if content is None and os.path.isfile(path):
                with open(path, "rb") as stream:
                    content = stream.read()
            found[os.path.relpath(path, folder)] = (os.lstat(path).st_mode, content)
    return found
