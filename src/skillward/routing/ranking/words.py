"""Turns text into terms. Skills and prompts go through the same steps, so that they meet.

A term is an English stem. Words that the glossaries know become English.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from zlib import crc32

from skillward.routing.ranking import vocabulary
from skillward.text.words import is_unspaced, stem, words

_HUMP = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_CONSONANTS = "bcdfghjklmnpqrstvwxyz"
_CLAUSE_END = re.compile(r"[.;:?!,—]\s|\n|\b(?:and|then|to|I|we|you|me|us)\b")
_BEFORE_NOUNS = frozenset({"a", "an", "the", "my", "our", "your"})
_SHORTEST_GERMAN_PART = 4
_FAMILY_LETTERS = 5
_LONG_WORD = 11


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(terms_of_word, words(text))))


@lru_cache(maxsize=50_000)
def terms_of_word(word: str) -> tuple[str, ...]:
    if not word.isascii() and any(map(is_unspaced, word)):
        from skillward.routing.ranking.unspaced import unspaced_terms

        return tuple(unspaced_terms(word, terms))
    lowered = word.lower()
    if lowered in vocabulary.stop_words():
        return ()
    term = lowered[:-1] if _is_plural_acronym(lowered) else stem(lowered)
    if term not in vocabulary.english_ranks() and (english := _from_german(lowered)):
        return english
    parts = re.findall(_HUMP, word) if word[1:] != lowered[1:] else []
    humps = [hump for hump in parts if len(hump) > 2]
    if len(humps) > 1 and word.isascii():  # NullReferenceException
        return (term, *chain.from_iterable(map(terms_of_word, humps)))
    if len(term) >= _LONG_WORD:  # a German compound, if it is not English
        term = term if term in vocabulary.english_ranks() else stem(term, "german")
    return (term if term.isascii() else _without_accents(term),)


def is_english(text: str) -> bool:
    """Whether most of its letters are in English words. A character of Chinese counts as three."""
    english = other = 0
    for word in words(text[:400].lower()):
        if word.isascii() and stem(word) in vocabulary.english_ranks() and not _from_german(word):
            english += len(word)
        elif not word.isdigit():
            other += len(word.encode())
    return english > other


def actions(text: str) -> Iterator[str]:
    """The kinds of work that `text` names where a clause begins, and so as verbs."""
    for clause in _CLAUSE_END.split(text):
        for word in words(clause[:60]):
            if word.lower() in _BEFORE_NOUNS:
                break
            if opening := terms_of_word(word):
                yield from filter(None, [vocabulary.actions().get(opening[0])])
                break


@lru_cache(maxsize=50_000)
def family(term: str) -> str | None:
    """What `term` shares with relatives that the stemmer misses, such as German inflections."""
    return term[:_FAMILY_LETTERS] + "*" if len(term) >= _FAMILY_LETTERS and term.isalpha() else None


@lru_cache(maxsize=50_000)
def key(term: str) -> int:
    """The number under which the index keeps a term."""
    return crc32(term.encode())


def pair_key(first: int, second: int) -> int:
    """The number of two terms that stand together, in either order."""
    return (first + second) & 0xFFFFFFFF


@lru_cache(maxsize=5000)
def handle(name: str) -> str:
    """A skill's name in the form that every way of writing it has in common."""
    return "".join(words(name)).casefold()


def _is_plural_acronym(word: str) -> bool:
    """As in "PDFs", which the stemmer leaves alone for lack of a vowel."""
    return len(word) > 2 and word[-1] == "s" != word[-2] and not word.strip(_CONSONANTS)


def _from_german(word: str) -> tuple[str, ...]:
    if len(word) < _SHORTEST_GERMAN_PART or len(word) > 40 or not word.isalpha():
        return ()
    if english := _german_word(word):
        return (english,)
    for cut in range(_SHORTEST_GERMAN_PART, len(word) - _SHORTEST_GERMAN_PART + 1):
        head, tail = _german_word(word[:cut]), _german_word(word[cut:])
        # Half of a compound may be English, as in "Testdaten".
        head = head or (tail and _english_word(word[:cut]))
        tail = tail or (head and _english_word(word[cut:]))
        if head and tail:
            return head, tail
    return ()


@lru_cache(maxsize=50_000)
def _german_word(word: str) -> str:
    glossary = vocabulary.german()
    for form in dict.fromkeys(
        (word, word.removeprefix("ge").removesuffix("t"))
    ):  # geprüft, erstellt
        if len(form) < _SHORTEST_GERMAN_PART:
            continue
        if english := glossary.get(form) or glossary.get(stem(form, "german")):
            return stem(english)
    return ""


def _english_word(word: str) -> str:
    return term if (term := stem(word)) in vocabulary.english_ranks() else ""


def _without_accents(term: str) -> str:
    letters = unicodedata.normalize("NFD", term.replace("ß", "ss"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
