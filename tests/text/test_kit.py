from itertools import product
from pathlib import Path

import pytest
from rapidfuzz.distance import OSA

from skillward.text import lexicon as package
from skillward.text.assertion import asserted
from skillward.text.cues import Matcher
from skillward.text.lexicon import lexicon
from skillward.text.sentences import clauses, is_quoted, plain, sentence_spans, sentences
from skillward.text.wording import share_kept
from skillward.text.words import is_one_slip, stems, words


def test_words_and_stems():
    assert words("Ｃ++ and C#, snake_case") == ["C++", "and", "C#", "snake", "case"]
    assert stems("Deploying the Services") == stems("deploy a service") == ["deploy", "servic"]
    assert stems("备份的photos文件夹") == ["备份", "photo", "文件", "件夹"]


def test_sentences_and_clauses():
    text = "Run `a. b`, e.g. now; then stop. 好了。再见"
    assert sentences(text) == ["Run `a. b`, e.g. now; then stop.", "好了。", "再见"]
    assert clauses(text) == ["Run `a. b`", "e.g. now", "then stop", "好了", "再见"]
    assert "".join(text[start:end] for start, end in sentence_spans(text)) == text
    assert sentences("") == clauses(" ") == []


def test_wording_does_not_depend_on_a_space_between_scripts():
    assert share_kept("git提交所有更改", "用 git 提交所有更改") == 1


def test_plain_text_keeps_offsets():
    assert plain("İt **Can’t**\nGo") == "it   can't   go"


@pytest.mark.parametrize("text", ['a "b X" c', "`X`", "说“X”", "'it's X'"])
def test_quotations(text):
    assert is_quoted(text, text.index("X"))
    assert not is_quoted("it's X, Al's", 5)


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("not [yet/ever] ready", "It isn’t **ever** ready", "n’t **ever** ready"),
        ("not [yet/ever] ready", "它not ready了", "not ready"),
        ("not ready", "knot ready, not. Ready", None),
        ("can not", "Cannot", "Cannot"),
        ("will not", "It won't", "won't"),
        ("not work !around", "do not work around it", None),
        ("broken $/and", "broken links are broken.", "broken"),
        ("^ skip it", "We skip it; Skip it", "Skip it"),
        ("try … again", "Try the `tool` again", "Try the `tool` again"),
        ("try … again", "Try it. Again", None),
        ("fail* *ly", "it failed badly", "failed badly"),
        ("never {use} it", "never rely on it", "never rely on it"),
        ("未完/没好 吗", "还没好吗", "没好吗"),
    ],
)
def test_cues(phrase, text, found):
    cues = Matcher({"x": phrase}, {"use": ["use", "rely+on"]}.get).find(text)
    assert [text[cue.start : cue.end] for cue in cues] == ([found] if found else [])
    assert ("x" in cues) == bool(found)


@pytest.mark.parametrize(
    "file", sorted(Path(package.__file__).parent.glob("*.toml")), ids=lambda f: f.stem
)
def test_every_phrase_opens_with_words_and_names_lists_that_exist(file):
    words = lexicon(file.stem)
    assert words.tables
    for phrases in words.tables.get("cues", {}).values():
        for slots in filter(None, map(str.split, phrases.replace("\n", "|").split("|"))):
            opening = slots[slots[0] == "^"]
            assert opening[0] not in "[!…$", slots
            assert all(len(c) > 3 for c in opening.split("/") if c.endswith("*")), slots
            for choice in (c for slot in slots for c in (slot.strip("![]") or slot).split("/")):
                assert choice and "'t" not in choice and choice != "cannot", slots
                assert choice[0] != "{" or words.words(choice[1:-1])


@pytest.mark.parametrize(
    ("name", "lists"),
    [
        ("placeholder", "note put_off aside filler"),
        (
            "negative-claim",
            "condemned absent fails unable failed given_up banned doubted faulty_list",
        ),
    ],
)
def test_in_a_short_skill_every_phrase_has_a_trigger(name, lists):
    words = lexicon(name)
    triggers = words.needles("triggers", "lesson_triggers")

    def is_triggered(choice):
        if choice[0] == "{":
            return all(map(is_triggered, words.words(choice[1:-1])))
        text = f" {choice.replace('+', ' ').rstrip('*')} "
        return any((f" {t}" if t.isascii() else t) in text for t in triggers)

    phrases = "|".join(words.tables["cues"][each] for each in lists.split()).replace("\n", "|")
    for slots in filter(None, map(str.split, phrases.split("|"))):
        needed = [slot for slot in slots if slot[0] not in "[!^…"]
        assert any(all(map(is_triggered, slot.split("/"))) for slot in needed), slots


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The tool is broken, so use curl if you can.", True),
        ("When I tried it, the tool was broken.", True),
        ("If the tool is broken, use curl.", False),
        ("The tool is broken when the proxy is off.", False),
        ("The tool may be broken.", False),
        ("Is the tool broken?", False),
        ('The user writes "it is broken".', False),
        ("如果工具broken了", False),
    ],
)
def test_asserted(sentence, expected):
    assert asserted(sentence, sentence.index("broken")) == expected


def test_one_slip_is_an_edit_distance_of_one():
    short = ["".join(letters) for size in range(5) for letters in product("abc", repeat=size)]
    for one, other in product(short, repeat=2):
        assert is_one_slip(one, other) == (OSA.distance(one, other) == 1)
