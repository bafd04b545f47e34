"""The word lists beside this file. Each is read when it is first needed."""

from __future__ import annotations

import os
from functools import cache

import Stemmer


def stem(word: str, language: str = "english") -> str:
    # A stemmer must not be shared between threads, and one without a cache costs nothing to make.
    return str(Stemmer.Stemmer(language, 0).stemWord(word))


@cache
def stop_words() -> frozenset[str]:
    return frozenset(" ".join(_lines("stop")).split())


@cache
def english_ranks() -> dict[str, int]:
    """The place of each stem among those of everyday English, from 0 for the commonest."""
    stems = " ".join(_lines("english")).split()
    return dict(zip(stems, range(len(stems)), strict=True))


def is_english(word: str) -> bool:
    """Its stem is not enough to go by: "invoce" has that of "invocation"."""
    return stem(word) in english_ranks() and (is_inflected(word) or f" {word} " in _forms())


def is_inflected(word: str) -> bool:
    return word.removeprefix(stem(word)) in ("s", "es", "ed", "ing", "ly")


@cache
def _forms() -> str:
    """Seldom asked, so searching it costs less than making a set of it."""
    return " ".join(["", *_lines("forms")]).replace("\n", " ")


@cache
def synonyms() -> dict[str, list[str]]:
    """For each stem, the stems that may stand in for it, itself among them."""
    related: dict[str, list[str]] = {}
    for group in _groups("actions") + _groups("synonyms"):
        for term in group:
            related[term] = related.get(term, []) + group
    return related


@cache
def actions() -> dict[str, str]:
    """For the stem of each verb that asks for work, one stem that stands for all of its kind."""
    return {verb: group[0] for group in _groups("actions") for verb in group}


@cache
def german() -> dict[str, str]:
    """The English for each German word and stem. "Sichern" has the stem of "Sicherheit"."""
    glossary = _glossary("german")
    stems = Stemmer.Stemmer("german", 0).stemWords(glossary)
    return dict(zip(stems, glossary.values(), strict=True)) | glossary


@cache
def chinese() -> dict[str, str]:
    """The English for each Chinese word; nothing for a word that carries no topic."""
    return _glossary("chinese")


@cache
def _groups(name: str) -> list[list[str]]:
    stemmer = Stemmer.Stemmer("english", 0)
    return [stemmer.stemWords(line.split()) for line in _lines(name)]


def _glossary(language: str) -> dict[str, str]:
    entries = (entry.partition("=") for line in _lines(language) for entry in line.split(";"))
    return {word: english.strip() for words, _, english in entries for word in words.split()}


def _lines(name: str) -> list[str]:
    # importlib.resources would add a tenth to the time that a prompt hook may take.
    with open(os.path.join(os.path.dirname(__file__), f"{name}.txt"), encoding="utf-8") as lines:
        return [line for line in lines if not line.startswith("#")]
