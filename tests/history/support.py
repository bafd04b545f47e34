"""What the tests of history share."""

import os
import subprocess
from unittest.mock import patch

from tests.support.cli import skillward_json
from tests.support.skills import skill_text

MB = 1024 * 1024
TOKEN = "ghp_" + "r8Tk2WqZ7mNv4XbL9sYd3HcF6gJp1AeU5oRi"
STEPS = [f"{number}. Do step {number} with care." for number in range(1, 13)]


def unreadable_even_to_root():
    """Root ignores modes, so the kernel's check is made here."""

    def checked_open(path, *args, **options):
        if not os.stat(path).st_mode & 0o400:
            raise PermissionError(13, "Permission denied", path)
        return open(path, *args, **options)

    return patch("skillward.skills.files.open", checked_open, create=True)


def steps(name="demo", **changed):
    """A skill of twelve steps. `_3="New."` replaces the third."""
    return skill_text(name, "\n".join(changed.get(f"_{n}", s) for n, s in enumerate(STEPS, 1)))


def save(folder, text):
    """Write SKILL.md by hand, and return the id of the change."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(text)
    return skillward_json("sync")[0]["id"]


def read(folder):
    return (folder / "SKILL.md").read_text()


def git(folder, *words):
    command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *map(str, words)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def stored(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
