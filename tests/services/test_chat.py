import msgspec
import pytest

from skillward.services.chat import Answer, BadAnswerError


class Note(msgspec.Struct):
    text: str


@pytest.mark.parametrize(
    "said",
    [
        '{"text": "one\\ntwo"}',
        'Like {"text": ""}:\n```json\n{"text": "one\ntwo"}\n```',
        '<think>{"text": "a much longer first try"}</think>{"text": "one\ntwo"}',
    ],
)
def test_the_answer_is_found_in_any_wrapping(said):
    assert Answer(said, "model").read(Note) == Note("one\ntwo")


@pytest.mark.parametrize(
    "said",
    ["", '{"text": 1}', '{"text": "\\ud800"}', '{"a":' * 5000, '{"text": ' + "9" * 5000 + "}"],
    ids=["empty", "wrong type", "lone surrogate", "deep", "long number"],
)
def test_an_answer_that_is_not_the_schemas_is_refused(said):
    with pytest.raises(BadAnswerError):
        Answer(said, "model").read(Note)
