from pathlib import Path

import pytest

from skillward.rules.prose import Phrases, Prose, cues, is_quoted, plain
from skillward.skills.skill import Skill
from tests.support.skills import skill_text


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("not yet ready", True),
        ("not   ever ready", True),
        ("notever ready", False),
        ("knot ready", False),
        ("它not ready了", True),
        ("还没好吗", True),
    ],
)
def test_phrases(text, found):
    assert bool(Phrases("not( yet | ever)? ready", "未完 | 没好").search(text)) == found


def test_plain_text_keeps_offsets():
    assert plain("İt **Can’t**\nGo") == "it   can't   go"


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('a "b X" c', True),
        ("`X`", True),
        ("说“X”", True),
        ("'it's X'", True),
        ("it's X, Al's", False),
    ],
)
def test_quotations(text, quoted):
    assert is_quoted(text, text.index("X")) == quoted


def test_whole_words_and_pairs_are_found_at_their_offsets():
    body = "中文 — Can’t use it.\n\nNetwork, not work"
    prose = Prose(Skill.of(Path("demo"), skill_text(body=body, description="Work.")))
    found = [
        (block.line, block.text[at:]) for block, at, _ in prose.find(cues("work can't use+it"))
    ]
    assert found == [(3, "Work."), (6, "Can’t use it."), (6, "use it."), (8, "work")]
