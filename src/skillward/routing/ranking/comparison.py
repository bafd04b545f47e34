"""Everything that is measured of one prompt against one library, before any of it is weighed."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from skillward.routing.ranking.corpus import Corpus
from skillward.routing.ranking.manner import Manner, manner_of
from skillward.routing.ranking.matching import Match, match, rough_scores
from skillward.routing.ranking.mentions import find_mentions, without_negated
from skillward.routing.ranking.pasted import split_prompt
from skillward.routing.ranking.query import Query, make_query
from skillward.routing.ranking.words import handle

MIN_CANDIDATES = 10
_SHORTLIST = 12
_NEAREST = 8


class Similarities(NamedTuple):
    cosines: Mapping[int, float]
    """Between the prompt and each skill, by its id."""
    unrelated: float
    """The cosine that this model gives to texts that have nothing in common."""


class Comparison(NamedTuple):
    query: Query
    matches: list[Match]
    requested: list[str]
    refused: list[str]
    padding: list[str]
    """Names that fill the list up where too few skills match at all."""
    size: int
    unrelated: float
    manner: Manner


def compare(
    prompt: str,
    workspace: Corpus,
    similarities: Similarities | None = None,
    include: Collection[str] = (),
    exclude: Collection[str] = (),
) -> Comparison:
    request, pasted = split_prompt(prompt)
    mentions = find_mentions(request, workspace)
    query = make_query(without_negated(request), pasted, workspace)
    cosines, unrelated = similarities or ({}, 0.0)
    unwanted = {*_ids(exclude, workspace), *mentions.refused}
    ids = {*_best(rough_scores(query), _SHORTLIST, unwanted), *_best(cosines, _NEAREST, unwanted)}
    ids.update(mentions.requested, _ids(include, workspace))
    matches = [
        match(query, entry, cosines.get(number)) for number, entry in workspace.entries(ids).items()
    ]
    padding = []
    if (lacking := MIN_CANDIDATES - len(matches)) > 0:
        taken = {*(found.name for found in matches), *exclude, *mentions.refused.values()}
        names = workspace.first_names(lacking + len(taken))
        padding = [name for name in names if name not in taken][:lacking]
    return Comparison(
        query,
        matches,
        list(mentions.requested.values()),
        list(mentions.refused.values()),
        padding,
        workspace.size,
        unrelated,
        manner_of(request, pasted),
    )


def _ids(names: Collection[str], workspace: Corpus) -> list[int]:
    named = workspace.named(list(map(handle, names)))
    return [number for _, number, name in named if name in names]


def _best(scores: Mapping[int, float], count: int, unwanted: Collection[int]) -> list[int]:
    best = sorted(scores, key=scores.__getitem__, reverse=True)[: count + len(unwanted)]
    return [number for number in best if number not in unwanted][:count]
