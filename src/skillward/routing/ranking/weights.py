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


TERMS = TermParts(name=1.21, description=0.5, lead=0.57, uses=0.16, opening=0.25, body=0.49)
PAIRS = PairParts(description=0.26, body=0.87)
STRONGEST_TERM = -0.5
"""Several words that agree say more than one that stands out."""


class Fit(NamedTuple):
    """What puts one skill before another."""

    words: float
    """As a share of the best skill's."""
    action: float
    """It does what the prompt asks for: it reviews a plan, say, and does not write one."""
    meaning: float


FIT = Fit(words=1.0, action=0.17, meaning=0.85)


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
    constant=-5.79,
    relevance=4.33,
    described=0.43,
    named=0.77,
    chance=-0.79,
    library_size=-1.11,
    relevance_by_size=0.31,
    prompt_length=-2.02,
    asks_for_work=0.31,
    own_work=1.76,
    general_question=-2.68,
    meaning=0.0,
)
HYBRID_GATE = Signs(
    constant=-4.71,
    relevance=2.32,
    described=0.19,
    named=-0.27,
    chance=-0.68,
    library_size=-1.4,
    relevance_by_size=0.4,
    prompt_length=-1.6,
    asks_for_work=0.64,
    own_work=1.77,
    general_question=-2.41,
    meaning=9.96,
)
