"""The terms of Chinese, Japanese and Korean text, where spaces do not mark the words.

Words that a glossary knows become English, and the rest becomes overlapping pairs of characters.
Every Chinese character is first made Simplified, so that all ways of writing a word meet.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from skillward.routing.ranking import vocabulary

_LONGEST_WORD = 9
_KANA = re.compile("[ぁ-ー]")
_RUNS = re.compile("([가-힣]+)|([\u0e00-\u0e7f\u3040-\uabff]+)|([^\u0e00-\u0e7f\u3040-\ud7a3]+)")
_JAPANESE_RUNS = re.compile("([ァ-ー]{2,})|([^ぁ-ー]+)")
# Particles, and the forms of "to do" and "to be", which Korean writes onto the word.
_KOREAN_ENDING = re.compile(
    "(?:[하해했합할한됩된되돼][가-힣]{0,4}|입니다|습니다|주세요|인가요|이에요|예요|[아어]요|줄래|줘"
    "|들?(?:에서|에게|한테|으로|부터|까지|처럼|보다|이랑)[는도]?|들?[은는이가을를의에와과로도만랑])$"
)


def unspaced_terms(word: str, terms: Callable[[str], Sequence[str]]) -> Iterator[str]:
    """`terms` reads English, and whatever else the word holds in another script."""
    for korean, run, spaced in _RUNS.findall(word):
        if spaced:
            yield from terms(spaced)
        elif korean:
            yield from _read(korean, "korean", terms, _korean_pairs)
        elif _KANA.search(word):
            yield from _read(run, "japanese", terms, lambda rest: _japanese(rest, terms))
        else:
            yield from _read(_simplified(run), "chinese", terms, _pairs)


def _read(
    text: str,
    language: str,
    terms: Callable[[str], Sequence[str]],
    unknown: Callable[[str], Sequence[str]],
) -> Iterator[str]:
    """The longest known word at each place, and what `unknown` makes of the text between."""
    glossary = vocabulary.glossary(language)
    start = at = 0
    while at < len(text):
        ends = range(min(at + _LONGEST_WORD, len(text)), at, -1)
        if end := next((end for end in ends if text[at:end] in glossary), 0):
            yield from unknown(text[start:at])
            yield from terms(glossary[text[at:end]])
            start = end
        at = max(end, at + 1)
    yield from unknown(text[start:])


def _japanese(text: str, terms: Callable[[str], Sequence[str]]) -> list[str]:
    """Hiragana is grammar. A run of katakana is a word, and so is one kanji among kana."""
    found: list[str] = []
    for katakana, kanji in _JAPANESE_RUNS.findall(text):
        chinese = _converter("t2s")(_converter("jp2t")(kanji))
        if katakana or len(kanji) == 1:
            found.append(katakana.rstrip("ー") or chinese)
        else:
            found += _read(chinese, "chinese", terms, _pairs)
    return list(filter(None, found))


def _korean_pairs(text: str) -> list[str]:
    if _KOREAN_ENDING.fullmatch(text):
        return []
    ending = _KOREAN_ENDING.search(text, 2)
    return _pairs(text[: ending.start()] if ending else text)


def _pairs(text: str) -> list[str]:
    return [first + second for first, second in pairwise(text)]


def _simplified(text: str) -> str:
    """Traditional text also has words of its own, such as 程式碼 for 代码."""
    return text if _converter("t2s")(text) == text else _converter("tw2sp")(text)


@cache
def _converter(configuration: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(configuration).convert
    return convert
