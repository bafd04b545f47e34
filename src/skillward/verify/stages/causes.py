"""Tells from a failed test's output why it failed, where the reason is a common one."""

from __future__ import annotations

import posixpath
import re

from skillward.rules.test import Cause
from skillward.services.sandbox import Execution
from skillward.skills.shell import parse_shell
from skillward.skills.skill import Skill
from skillward.verify.stages.paths import in_the_copy, named_files

_PROGRAM = re.compile(r"(?<![\w./+-])([\w.+-]{1,60}): (?:command )?not found")
_INTERPRETER = re.compile(r"env: ['‘]?([\w.+-]{1,60})['’]?: No such file")
_FILE = re.compile(r"no such file|not found|not exist|can(?:not|'t) (?:find|open)", re.IGNORECASE)
_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '?([\w@][\w/.-]{0,60})")
_NETWORK = re.compile(r"Network is unreachable|name resolution|resolve host|EAI_AGAIN|ENOTFOUND")
_SUPPORTING = ("scripts/", "assets/", "references/", "templates/")


def cause_of(skill: Skill, command: str, execution: Execution) -> Cause:
    output = execution.output[-4000:]
    for one in parse_shell(in_the_copy(command, skill.folder)).commands:
        for path in named_files(one, skill.folder):
            missed = posixpath.basename(path) in output and _FILE.search(output)
            if missed and path.startswith(_SUPPORTING) and not skill.has(path):
                return Cause("file", path, f"Write `{path}` first, or change `test_command`.")
            if execution.status == 126 and f"{path}: Permission denied" in output:
                return Cause("other", path, f"Name its interpreter: `{path}` is not executable.")
            by_shell = path.endswith((".sh", ".bash")) or one.program.endswith(path)
            if by_shell and b"\r\n" in (skill.content(path) or b""):
                return Cause("other", path, f"Save `{path}` with LF line ends, not CRLF.")
    found = _PROGRAM.search(output) or _INTERPRETER.search(output)
    if found and execution.status == 127:
        return Cause("program", found[1], f"Install `{found[1]}`, or do without it.")
    if found := _MODULE.search(output):
        fix = f"Install `{found[1]}`. If it is installed, add its environment to `sandbox_paths`."
        return Cause("module", found[1], fix)
    if _NETWORK.search(output):
        return Cause("network", "", "The sandbox has no network: test with a saved reply.")
    fix = "Mend the skill, or the test if it is wrong. A test runs in a copy of the skill's folder"
    return Cause("other", "", f"{fix}, with no network and an empty home folder.")
