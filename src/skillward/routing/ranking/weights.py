"""Every fitted number of the ranker. `python -m benchmarks.routing_fit` fits them again."""

from typing import NamedTuple


class TermParts(NamedTuple):
    """Where a skill may hold a word of the prompt."""

    name: float
    description: float
    lead: float
    """Early in the description, which says what the skill does before it lists the details."""
    uses: float
    opening: float
    body: float


class PairParts(NamedTuple):
    """Where it may hold two words that stand together in the prompt."""

    description: float
    body: float


TERMS = TermParts(name=1.09, description=0.61, lead=0.51, uses=0.17, opening=0.24, body=0.54)
PAIRS = PairParts(description=0.22, body=0.82)
STRONGEST_TERM = -0.42
"""Several words that agree say more than one that stands out."""


class Fit(NamedTuple):
    """What puts one skill before another."""

    words: float
    """As a share of the best skill's."""
    action: float
    """It does what the prompt asks for: it reviews a plan, say, and does not write one."""
    meaning: float


FIT = Fit(words=1.0, action=0.17, meaning=0.68)


class Signs(NamedTuple):
    """What tells a skill that fits from one that is merely the best of a poor lot."""

    constant: float
    relevance: float
    described: float
    """The share of the prompt that the name and description hold."""
    named: float
    """The share of the name that the prompt holds."""
    chance: float
    """The relevance of the fifth best skill, which shows what comes of common words alone."""
    library_size: float
    prompt_length: float
    asks_for_work: float
    own_work: float
    general_question: float
    meaning: float


GATE = Signs(
    constant=-9.86,
    relevance=5.77,
    described=0.66,
    named=1.61,
    chance=-0.65,
    library_size=-0.34,
    prompt_length=-2.43,
    asks_for_work=0.59,
    own_work=1.6,
    general_question=-1.63,
    meaning=0.0,
)
HYBRID_GATE = Signs(
    constant=-8.21,
    relevance=4.04,
    described=0.11,
    named=0.51,
    chance=-0.6,
    library_size=-0.37,
    prompt_length=-1.93,
    asks_for_work=0.52,
    own_work=1.37,
    general_question=-1.39,
    meaning=9.86,
)
