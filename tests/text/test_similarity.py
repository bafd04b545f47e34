import random

import pytest

from skillward.text.similarity import Descriptions

MAIL = (
    "Sort incoming mail into folders by sender and archive old newsletters. Use for inbox cleanup."
)
CHINESE = "分析上市公司的财务报表，评估盈利能力和退市风险，并生成研究报告。"


def library(size, vocabulary=3000, length=12):
    rng = random.Random(size)
    words = [f"w{number}" for number in range(vocabulary)] + ["folders", "mail", "old"]
    return {
        f"skill-{n}": " ".join(rng.choices(words, k=rng.randint(1, length))) for n in range(size)
    }


def keys(descriptions, text):
    return [key for key, _ in descriptions.similar(text, 0.75)]


@pytest.mark.parametrize("others", [0, 1, 30, 10_000])
def test_rewordings_are_found_in_a_library_of_any_size(others):
    index = Descriptions({"mail": MAIL, "stocks": CHINESE, **library(others)})
    assert index.similar(MAIL, 1) == [("mail", 1.0)]
    reworded = (
        "Sorts new mail into a folder per sender, archiving old newsletters. For inbox cleanup."
    )
    assert keys(index, reworded) == ["mail"]
    assert keys(index, "用于分析上市公司财务报表，判断盈利能力与退市风险，生成研究报告") == [
        "stocks"
    ]
    assert keys(index, "Draft replies to incoming mail. Use when the inbox is full.") == []
    assert keys(index, "分析网站的访问日志，评估性能，并生成图表。") == []


@pytest.mark.parametrize("size", [2, 8])
def test_siblings_that_share_boilerplate_are_not_twins(size):
    jobs = ["send chat messages", "book meeting rooms", "edit slide decks", "approve expenses"]
    jobs += ["track okr goals", "search wiki pages", "upload drive files", "query tables"]
    family = {
        job: f"Use this skill when the user wants to {job} in Acme Suite." for job in jobs[:size]
    }
    index = Descriptions(family)
    assert all(keys(index, text) == [key] for key, text in family.items())


def test_long_boilerplate_is_learnt_from_the_family():
    shared = "Acme Suite command line client with login, paging, retries and JSON output:"
    family = {f"s{n}": f"{shared} verb{n} noun{n}" for n in range(12)}
    assert keys(Descriptions(family), family["s0"]) == ["s0"]


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.75, 0.9])
def test_pruning_loses_nothing(threshold):
    texts = library(150, vocabulary=25)
    index = Descriptions(texts)
    for text in [*texts.values(), *library(50, vocabulary=30).values()]:
        everything = index.similar(text, 0)
        assert everything == sorted(everything, key=lambda pair: -pair[1])
        assert index.similar(text, threshold) == [p for p in everything if p[1] >= threshold]


def test_updates_give_what_a_rebuild_gives():
    texts = library(40, vocabulary=25)
    index = Descriptions(texts)
    for key, text in [("skill-1", MAIL), ("new", MAIL), ("skill-1", None), ("absent", None)]:
        index.similar(texts["skill-3"], 0)
        texts = {k: v for k, v in {**texts, key: text}.items() if v is not None}
        index.update(texts)
        for query in (MAIL, texts["skill-3"]):
            assert index.similar(query, 0) == Descriptions(texts).similar(query, 0)


def test_empty_and_contentless_descriptions():
    index = Descriptions({"empty": "", "vague": "Use when asked"})
    assert index.similar("", 0) == []
    assert keys(index, "use when asked") == ["vague"]


def test_the_terms_of_an_empty_description_stay_known_as_others_are_added():
    assert Descriptions({"blank": "", "pdf": "Merge PDF files."}).known.keys() >= {""}
