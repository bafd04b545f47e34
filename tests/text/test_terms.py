import pytest

from skillward.text.terms import everyday_rank, is_english_word, rarity, terms


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Prüfe bitte die Testdaten", "check test data"),
        ("把這個影片壓縮", "video compress"),
        ("スライドを作って", "slides create"),
        *((f"슬라이드를 만들{ask}", "slides create") for ask in ("어줘", "어주세요", "어줄래요")),
    ],
)
def test_other_languages_become_english(text, english):
    assert terms(text) == terms(english)


def test_the_sorted_lists_are_searched_for_whole_words():
    assert everyday_rank("the") < everyday_rank("theme") < everyday_rank("zoo")
    assert everyday_rank("我们") == 0
    assert [everyday_rank(term) for term in ("", "0", "aaaa", "zzzzq")] == [None] * 4
    assert rarity("zzzzq") > rarity("zoo")
    assert (is_english_word("absorption"), is_english_word("invoce")) == (True, False)
