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


TERMS = TermParts(name=1.17, description=0.52, lead=0.55, uses=0.16, opening=0.26, body=0.51)
PAIRS = PairParts(description=0.23, body=0.84)
STRONGEST_TERM = -0.48
"""Several words that agree say more than one that stands out."""


class Fit(NamedTuple):
    """What puts one skill before another."""

    words: float
    """As a share of the best skill's."""
    action: float
    """It does what the prompt asks for: it reviews a plan, say, and does not write one."""
    meaning: float


FIT = Fit(words=1.0, action=0.17, meaning=0.82)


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
    relevance_by_size: float
    """A large library matches anything a little, and what it is really asked for much better."""
    prompt_length: float
    asks_for_work: float
    own_work: float
    general_question: float
    meaning: float


GATE = Signs(
    constant=-4.9,
    relevance=3.96,
    described=0.77,
    named=1.62,
    chance=-0.77,
    library_size=-1.22,
    relevance_by_size=0.36,
    prompt_length=-2.42,
    asks_for_work=0.51,
    own_work=1.71,
    general_question=-2.27,
    meaning=0.0,
)
HYBRID_GATE = Signs(
    constant=-3.75,
    relevance=1.89,
    described=0.86,
    named=0.67,
    chance=-0.76,
    library_size=-1.39,
    relevance_by_size=0.42,
    prompt_length=-1.55,
    asks_for_work=0.53,
    own_work=1.34,
    general_question=-2.13,
    meaning=9.88,
)
