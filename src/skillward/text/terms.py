"""Terms: the stems by which a request and a skill meet, whatever their languages.

Words that a glossary knows become English. What is left of Chinese, Japanese or Korean becomes
overlapping pairs of characters.
"""

import os
import unicodedata
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise
from math import log

from skillward.text import lexicon as lists
from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex
from skillward.text.words import is_unspaced, stem, words

RAREST = log(1 + 20_000 / 15)
"""The `rarity` of a term that everyday language does not have."""

_HUMP = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CONSONANTS = "bcdfghjklmnpqrstvwxyz"
_SHORTEST_GERMAN_PART = 4
_LONG_WORD = 11
_LONGEST_UNSPACED_WORD = 9
_KANA = regex("[ぁ-ー]")
_SCRIPTS = regex("([가-힣]+)|([\u0e00-\u0e7f\u3040-\uabff]+)|([^\u0e00-\u0e7f\u3040-\ud7a3]+)")
_KATAKANA_OR_KANJI = regex("([ァ-ー]{2,})|([^ぁ-ー]+)")
# Particles, and the forms of "to do" and "to be", which Korean writes onto the word.
_KOREAN_ENDING = regex(
    "(?:[하해했합할한됩된되돼][가-힣]{0,4}|입니다|습니다|인가요|이에요|예요|[아어]요"
    "|[아어]?(?:주세요|줄래요?|줘요?)"
    "|들?(?:에서|에게|한테|으로|부터|까지|처럼|보다|이랑)[는도]?|들?[은는이가을를의에와과로도만랑])$"
)


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(terms_of_word, words(text))))


@lru_cache(maxsize=50_000)
def terms_of_word(word: str) -> tuple[str, ...]:
    if not word.isascii() and any(map(is_unspaced, word)):
        return tuple(_unspaced_terms(word))
    lowered = word.lower()
    if lowered in stop_words():
        return ()
    # The stemmer leaves "PDFs" alone, for lack of a vowel.
    is_plural = len(lowered) > 2 and lowered[-1] == "s" != lowered[-2]
    term = lowered[:-1] if is_plural and not lowered.strip(_CONSONANTS) else stem(lowered)
    is_everyday = everyday_rank(term) is not None
    if not is_everyday and (english := _from_german(lowered)):
        return english
    if word[1:] != lowered[1:] and word.isascii() and not word.isupper():  # NullReferenceException
        humps = [hump for hump in _HUMP.findall(word) if len(hump) > 2]
        if len(humps) > 1:
            return (term, *chain.from_iterable(map(terms_of_word, humps)))
    if len(term) >= _LONG_WORD and not is_everyday:  # a German compound, perhaps
        term = stem(term, "german")
    return (term if term.isascii() else _without_accents(term),)


@cache
def stop_words() -> frozenset[str]:
    own = lexicon("terms")
    return lexicon("common").words("stop") | own.words("filler") | own.words("german_filler")


@lru_cache(maxsize=50_000)
def rarity(term: str) -> float:
    """How seldom everyday language uses a term, as an inverse document frequency."""
    if (rank := everyday_rank(term)) is None:
        return RAREST / 3 if term.isdigit() else RAREST
    return log(2 + rank / 15)


def everyday_rank(term: str) -> int | None:
    """Its place among the terms of everyday language, from 0 for the commonest."""
    line = _line_for(f"{term}:", "english-stems" if term.isascii() else "character-pairs")
    _, is_listed, rest = line.partition(f" {term}:")
    return int(rest.partition(" ")[0]) if is_listed else None


def is_english_word(word: str) -> bool:
    """Of a lower-case word. Its stem is not enough: "invoce" has that of "invocation"."""
    if not _english_stem(word):
        return False
    return is_inflected(word) or f" {word} " in _line_for(f"{word} ", "english-forms")


def is_inflected(word: str) -> bool:
    return word.removeprefix(stem(word)) in ("s", "es", "ed", "ing", "ly")


def is_english(text: str) -> bool:
    """Whether most of its letters are in English words. A character of Chinese counts as three."""
    english = other = 0
    for word in words(text[:400].lower()):
        if word.isascii() and _english_stem(word) and not _from_german(word):
            english += len(word)
        elif not word.isdigit():
            other += len(word.encode())
    return english > other


def _line_for(start: str, name: str) -> str:
    """The line of a sorted list on which an item with this start would be, between spaces.

    To make a table of a list would take a hook longer than all of its look-ups.
    """
    lines = _sorted_list(name)
    return f" {lines[bisect(lines, start + chr(0x10FFFF)) - 1]} "


@cache
def _sorted_list(name: str) -> list[str]:
    """Its heading ends at an empty line."""
    with open(os.path.join(os.path.dirname(lists.__file__), f"{name}.txt"), "rb") as file:
        return file.read().decode().partition("\n\n")[2].splitlines()


@cache
def _glossary(language: str) -> dict[str, str]:
    """The English for each word; nothing for a word that carries no topic."""
    entries = lexicon("terms").tables["glossary"][language].replace("\n", ";").split(";")
    meanings = (entry.partition("=") for entry in entries)
    return {word: english.strip() for known, _, english in meanings for word in known.split()}


def _without_accents(term: str) -> str:
    letters = unicodedata.normalize("NFD", term.replace("ß", "ss"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _from_german(word: str) -> tuple[str, ...]:
    """The English stems of a German word, or of the halves of a compound."""
    if not (_SHORTEST_GERMAN_PART <= len(word) <= 40 and word.isalpha()):
        return ()
    if english := _german_word(word):
        return (english,)
    for cut in range(_SHORTEST_GERMAN_PART, len(word) - _SHORTEST_GERMAN_PART + 1):
        halves = word[:cut], word[cut:]
        if any(map(_german_word, halves)):  # the other may be English, as in "Testdaten"
            english_halves = tuple(_german_word(half) or _english_stem(half) for half in halves)
            if all(english_halves):
                return english_halves
    return ()


@lru_cache(maxsize=50_000)
def _german_word(word: str) -> str:
    glossary = _glossary("german")
    for form in (word, word.removeprefix("ge").removesuffix("t")):  # geprüft, erstellt
        if len(form) >= _SHORTEST_GERMAN_PART:
            root = stem(form, "german")
            # The word itself comes first: "sichern" has the stem of "Sicherheit".
            if english := glossary.get(form) or _german_stems(root[:1]).get(root):
                return stem(english)
    return ""


@cache
def _german_stems(initial: str) -> dict[str, str]:
    """Part of the glossary, by stems. To stem all of it would take a hook a millisecond."""
    initials = initial + {"a": "ä", "o": "ö", "u": "ü"}.get(initial, "")
    known = _glossary("german").items()
    return {stem(word, "german"): english for word, english in known if word[0] in initials}


def _english_stem(word: str) -> str:
    return "" if everyday_rank(stem(word)) is None else stem(word)


def _unspaced_terms(word: str) -> Iterator[str]:
    for korean, run, spaced in _SCRIPTS.findall(word):
        if spaced:
            yield from terms(spaced)
        elif korean:
            yield from _translate(korean, "korean", _korean_pairs)
        elif _KANA.search(word):
            yield from _translate(run, "japanese", _japanese_terms)
        else:
            # Traditional text also has words of its own, such as 程式碼 for 代码.
            simplified = run if _opencc("t2s")(run) == run else _opencc("tw2sp")(run)
            yield from _translate(simplified, "chinese", _pairs)


def _translate(text: str, language: str, unknown: Callable[[str], list[str]]) -> Iterator[str]:
    """The longest known word at each place, and what `unknown` makes of the text between."""
    glossary = _glossary(language)
    start = at = 0
    while at < len(text):
        ends = range(min(at + _LONGEST_UNSPACED_WORD, len(text)), at, -1)
        if end := next((end for end in ends if text[at:end] in glossary), 0):
            yield from unknown(text[start:at])
            yield from terms(glossary[text[at:end]])
            start = end
        at = max(end, at + 1)
    yield from unknown(text[start:])


def _japanese_terms(text: str) -> list[str]:
    """Hiragana is grammar. A run of katakana is a word, and so is one kanji among kana."""
    found: list[str] = []
    for katakana, kanji in _KATAKANA_OR_KANJI.findall(text):
        chinese = _opencc("t2s")(_opencc("jp2t")(kanji))
        if katakana or len(kanji) == 1:
            found.append(katakana.rstrip("ー") or chinese)
        else:
            found += _translate(chinese, "chinese", _pairs)
    return list(filter(None, found))


def _korean_pairs(text: str) -> list[str]:
    if _KOREAN_ENDING.fullmatch(text):
        return []
    ending = _KOREAN_ENDING.search(text, 2)
    return _pairs(text[: ending.start()] if ending else text)


def _pairs(text: str) -> list[str]:
    return [first + second for first, second in pairwise(text)]


@cache
def _opencc(configuration: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(configuration).convert
    return convert
