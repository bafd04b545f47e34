"""A conversation, with lessons that it took back and look-alikes that are fine."""

from pathlib import Path

import pytest

from skillward.conversations.messages import read_messages
from skillward.rules.retracted import check_lesson
from skillward.skills.skill import Skill
from tests.support.conversations import talk
from tests.support.skills import skill_text


def cases():
    """A list of parameters, and the function that adds to it."""
    listed = []

    def case(name, *steps, wrong=(), fine=()):
        for flagged, bodies in ((True, wrong), (False, fine)):
            for body in bodies:
                listed.append(pytest.param(talk(*steps), body, flagged, id=f"{name}: {body[:40]}"))

    return listed, case


def is_flagged(messages, body):
    skill = Skill.of(Path("/library/demo"), skill_text(body=body))
    return bool(check_lesson(None, skill, read_messages(messages)))
