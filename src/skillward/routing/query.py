"""A prompt as weighted terms, each with the other forms under which a skill may hold it."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from math import exp, log
from zlib import crc32

from skillward.store.index import FIRST_PAIR, UNUSED, IndexView, TermUsage
from skillward.text.lexicon import lexicon
from skillward.text.patterns import CLAUSE_END, regex
from skillward.text.terms import RAREST, is_english_word, rarity, terms_of_word
from skillward.text.words import is_one_slip, stem, words

HAS_CARD = 0
"""A key in every entry that has a card, by which the index counts them."""
_MAX_TERMS = 32
_TERMS_WITH_STAND_INS = 12
_MAX_TYPOS = 4
_WORDS_READ = 100
_FAMILY_LETTERS = 5
_STAND_IN_SHARE = 0.75
_LEAD_BONUS = 0.5
_PASTED_SHARE = 0.4
_PRIOR_SKILLS = 100
_CLAUSE_END = regex(rf"{CLAUSE_END}|\n|\b(?:and|then|to|I|we|you|me|us)\b")
_FILE = regex(r"\w\.[a-z]{2,4}\b")
_listed = lexicon("routing").words


class Query:
    """Read against one library, which says how rare each term is and what a typo may have meant."""

    def __init__(self, request: str, pasted: str, index: IndexView) -> None:
        self.request, self.pasted, self._index = request, pasted, index
        asked, shown = _read(request), _read(pasted)
        self.usage = index.usage({HAS_CARD, *(key(term) for term, _ in asked + shown)})
        """By key, for the forms that some skill has."""
        meant = self._corrections(asked)
        asked = [(meant.get(term, term), word) for term, word in asked]
        self.written = dict(reversed(asked + shown))
        """For each term, the word of the prompt that it comes from."""
        self.weights = self._weights([term for term, _ in asked], [term for term, _ in shown])
        """Of the terms that count, the weightiest first."""
        self.forms = self._forms()
        """For the key of each form: its term, and what a match is worth."""
        self.pairs = {
            pair_key(key(first), key(second)): (self.weights[first] + self.weights[second]) / 2
            for (first, _), (second, _) in pairwise(asked)
            if first != second and first in self.weights and second in self.weights
        }
        self.carded = self.usage.get(HAS_CARD, UNUSED).skills / (index.size or 1)
        """The share of the library's skills that have a card."""

    def weight_of(self, terms: Iterable[str]) -> float:
        return sum([self.weights.get(term, 0.0) for term in terms])

    @cached_property
    def action(self) -> str:
        """The kind of work that is asked for, if that is plain."""
        return next(actions(self.request[:600]), "")

    @cached_property
    def is_own_work(self) -> bool:
        """It points at something at hand: "our build", "this page", a file or a pasted log."""
        request = self.request
        has_file = "." in request[:-2] and _FILE.search(request)
        marked = any(mark in request for mark in ("`", *_listed("at_hand_unspaced")))
        return bool(self.pasted or marked or has_file or _listed("at_hand") & {*self._lowered})

    @property
    def is_general_question(self) -> bool:
        """It asks about the world, and not about anything of the person's own."""
        asks = not _listed("question").isdisjoint(self._lowered[:1]) or any(
            word in self.request for word in _listed("question_unspaced")
        )
        personal = "我" in self.request or not _listed("speaker").isdisjoint(self._lowered)
        return asks and not personal and not self.is_own_work

    @cached_property
    def plain_words(self) -> dict[str, str]:
        """Terms that stand where a product's name seldom does, each with the term it qualifies.

        As in "a linear model", "no notion of it" and "some slack"; not "in linear" or "Linear".
        """
        said, plain, named = words(self.request)[:_WORDS_READ], {}, set()
        for before, word, after in zip(["", *said], said, [*said[1:], ""], strict=False):
            if len(own := terms_of_word(word)) != 1:
                continue
            adjoins = after.isascii() and f"{word} {after}" in self.request
            qualified = terms_of_word(after) if adjoins else ()
            if not word.islower() or before.lower() in _listed("before_product"):
                named.add(own[0])
            elif qualified or after == "of" or before.lower() in _listed("before_thing"):
                plain[own[0]] = qualified[0] if qualified else ""
        return {term: qualified for term, qualified in plain.items() if term not in named}

    @cached_property
    def _lowered(self) -> list[str]:
        return words(self.request.lower())

    def _rarity(self, term: str) -> float:
        return _library_rarity(term, self.usage.get(key(term), UNUSED), self._index.size)

    def _weights(self, asked: list[str], shown: list[str]) -> dict[str, float]:
        weights: dict[str, float] = {}
        for place, term in enumerate(asked):
            if term not in weights:  # people say what they want first, and the circumstances after
                weights[term] = self._rarity(term) * (1 + _LEAD_BONUS * exp(-place / 8))
        extra = {t: self._rarity(t) for t in shown if t not in weights and key(t) in self.usage}
        weights, extra = _heaviest(weights, _MAX_TERMS), _heaviest(extra, _MAX_TERMS // 3)
        # However long pasted matter is, it counts for less than the request.
        room = max(sum(weights.values()), 2 * RAREST) / (sum(extra.values()) or 1)
        return weights | {t: weight * _PASTED_SHARE * min(1, room) for t, weight in extra.items()}

    def _corrections(self, asked: list[tuple[str, str]]) -> dict[str, str]:
        """For terms that neither English nor the library knows: the term that was meant."""
        unknown = {
            term: word.lower()
            for term, word in asked
            if len(word) >= 5 and word.isalpha() and word.isascii() and key(term) not in self.usage
            if not is_english_word(word.lower())
        }
        corrected = {}
        for term, word in list(unknown.items())[:_MAX_TYPOS]:
            near = [other for other in self._index.spellings(word) if _is_typo(word, other)]
            meant = {key(found[0]): found[0] for other in near if (found := terms_of_word(other))}
            if usage := self._index.usage(meant):
                corrected[term] = max((use.described, meant[k]) for k, use in usage.items())[1]
                self.usage |= usage
        return corrected

    def _forms(self) -> dict[int, tuple[str, float]]:
        forms = {key(term): (term, weight) for term, weight in self.weights.items()}
        stand_ins = {
            key(other): (term, other)
            for term in reversed([*self.weights][:_TERMS_WITH_STAND_INS])
            for other in (*synonyms(term), *family(term))
            if key(other) not in forms
        }
        self.usage |= (used := self._index.usage(stand_ins))
        for term, other in map(stand_ins.__getitem__, used):
            forms[key(other)] = term, _STAND_IN_SHARE * min(self.weights[term], self._rarity(other))
        return {form: worth for form, worth in forms.items() if form in self.usage}


@lru_cache(maxsize=50_000)
def key(term: str) -> int:
    """The number under which the index keeps a term."""
    return crc32(term.encode()) % FIRST_PAIR


def pair_key(first: int, second: int) -> int:
    """The number of two terms that stand together, in either order."""
    return FIRST_PAIR + (first + second) % FIRST_PAIR


def family(term: str) -> tuple[str, ...]:
    """The form, if any, that `term` shares with relatives that the stemmer misses."""
    return (
        (term[:_FAMILY_LETTERS] + "*",) if len(term) >= _FAMILY_LETTERS and term.isalpha() else ()
    )


def actions(text: str) -> Iterator[str]:
    """The kinds of work that `text` names where a clause begins, and so as verbs."""
    for clause in _CLAUSE_END.split(text):
        for word in words(clause[:60]):
            if word.lower() in _listed("before_noun"):
                break
            if opening := terms_of_word(word):
                yield from filter(None, [action_kind(opening[0])])
                break


@lru_cache(maxsize=50_000)
def action_kind(term: str) -> str | None:
    """For a verb that asks for work, one stem that stands for all of its kind."""
    return next((group[0] for group in _groups(term, "actions")), None)


@lru_cache(maxsize=50_000)
def synonyms(term: str) -> list[str]:
    """The stems that may stand in for it."""
    return [other for kind in ("actions", "things") for g in _groups(term, kind) for other in g]


def _groups(term: str, kind: str) -> list[list[str]]:
    """The lines of synonyms that hold `term`, as stems. Only a stem's last letter may be new."""
    listed = lexicon("routing").tables["synonyms"][kind]
    lines = listed.splitlines() if term[:-1] in listed else ()
    groups = (list(map(stem, line.split())) for line in lines if term[:-1] in line)
    return [group for group in groups if term in group]


def _library_rarity(term: str, usage: TermUsage, size: int) -> float:
    """How much a match on `term` says: its inverse document frequency, from three sources.

    A small library cannot tell which words are common, so everyday language has a voice of its
    own, and stands in for the skills that the library lacks.
    """
    everyday = rarity(term)
    expected, skills = _PRIOR_SKILLS * exp(-everyday), size + _PRIOR_SKILLS
    in_skills = log(skills / (max(usage.skills - 1, 0) + expected))
    in_descriptions = log(skills / (max(usage.described - 1, 0) + expected))
    return (everyday + min(in_skills, RAREST) + min(in_descriptions, RAREST)) / 3


def _read(text: str) -> list[tuple[str, str]]:
    return [(term, word) for word in words(text) for term in terms_of_word(word)]


def _heaviest(weights: dict[str, float], count: int) -> dict[str, float]:
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:count])


def _is_typo(word: str, meant: str) -> bool:
    """Whether one letter was added, dropped, changed or swapped, apart from a plural's."""
    return is_one_slip(word, meant) or is_one_slip(word.removesuffix("s"), meant.removesuffix("s"))
