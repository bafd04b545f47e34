"""Runs one rule on one skill, on a machine that the test describes."""

from dataclasses import dataclass, field
from pathlib import Path

from skillward.rules import rule_module
from skillward.rules.context import Occasion
from skillward.skills.skill import Skill
from skillward.text.display import closest
from tests.support.skills import skill_text

PROGRAMS = "bash cat curl echo find git grep hermes ls pip python3 sed sh sort wc"
SUBCOMMANDS = {
    ("git",): ["add", "commit", "config", "diff", "log", "push", "reset", "status"],
    ("hermes",): ["chat", "config", "cron", "gateway", "send"],
    ("hermes", "cron"): ["create", "list", "pause"],
}


@dataclass
class Described:
    """A `Context` whose answers are given."""

    programs: tuple = tuple(PROGRAMS.split())
    commands: dict = field(default_factory=SUBCOMMANDS.copy)
    tools: tuple | None = ("browser_navigate", "read_file", "terminal", "web_search", "write_file")
    outside: tuple = ()
    similar: object = None
    review: bool = False
    shared: bool = True
    library: tuple = ()
    occasion: Occasion = field(default_factory=Occasion)
    used_by: tuple = ()

    def hosts(self):
        return self.used_by

    def misplaced(self, host):
        return ""

    def shadowed_by(self):
        return ""

    def installed(self, program):
        return program in self.programs

    def subcommands(self, *command):
        return self.commands.get(command)

    def has_tool(self, name):
        return None if self.tools is None else name in self.tools

    def nearest_tool(self, name):
        return closest(name, self.tools or ())

    def exists(self, path):
        return path in self.outside

    def is_shared(self):
        return self.shared

    def elsewhere(self, name):
        return [path for path in self.library if path.endswith(f"/{name}")]

    def duplicate(self):
        return self.similar

    def copy_of(self, sketch):
        return None

    def has_skill(self, name):
        return name == "sort-photos"

    def from_review(self):
        return self.review

    def attempts(self):
        return ()


def findings(rule, text, *, files=None, **machine):
    """`text` is a whole SKILL.md if it starts with `---`, else a body, which starts on line 6."""
    whole = text if text.removeprefix("\ufeff").startswith("---") else skill_text(body=text)
    skill = Skill.of(Path("/library/demo"), whole)
    skill = skill.with_files({path: content.encode() for path, content in (files or {}).items()})
    return list(rule_module(rule).check(skill, Described(**machine)))
