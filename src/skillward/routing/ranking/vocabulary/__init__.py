"""The word lists beside this file. Each is read when it is first needed."""

from __future__ import annotations

import os
from functools import cache

import Stemmer

from skillward.text.words import stem


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


@cache
def stop_words() -> frozenset[str]:
    return listed(" ".join(_lines("stop")))


@cache
def english_ranks() -> dict[str, int]:
    """The place of each stem among those of everyday English, from 0 for the commonest."""
    stems = " ".join(_lines("english")).split()
    return dict(zip(stems, range(len(stems)), strict=True))


@cache
def pair_ranks() -> dict[str, int]:
    """The same for pairs of characters: a paragraph of Chinese ones, and one of Korean ones."""
    languages = "".join(_lines("pairs")).split("\n\n")
    return {pair: rank for text in languages for rank, pair in enumerate(text.split())}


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
    known = glossary("german")
    stems = Stemmer.Stemmer("german", 0).stemWords(known)
    return dict(zip(stems, known.values(), strict=True)) | known


@cache
def glossary(language: str) -> dict[str, str]:
    """The English for each word; nothing for a word that carries no topic."""
    entries = (entry.partition("=") for line in _lines(language) for entry in line.split(";"))
    return {word: english.strip() for words, _, english in entries for word in words.split()}


@cache
def _groups(name: str) -> list[list[str]]:
    stemmer = Stemmer.Stemmer("english", 0)
    return [stemmer.stemWords(line.split()) for line in _lines(name)]


def _lines(name: str) -> list[str]:
    # importlib.resources would add a tenth to the time that a prompt hook may take.
    with open(os.path.join(os.path.dirname(__file__), f"{name}.txt"), encoding="utf-8") as lines:
        return [line for line in lines if not line.startswith("#")]
