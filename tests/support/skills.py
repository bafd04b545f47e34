"""Small skills for tests."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not here")


def skill_text(name="demo", body="1. Do the thing.", description=None, extra=""):
    description = description or f"Handle {name}. Use when asked about {name}."
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n\n{body}\n"


def write_skill(root, name="demo", body="1. Do the thing.", *, files=None, text=None, **fields):
    """Write a skill under `root`; `name` may start with a category. Returns its folder."""
    folder = Path(root) / name
    text = skill_text(folder.name, body, **fields) if text is None else text
    for path, content in {"SKILL.md": text, **(files or {})}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
