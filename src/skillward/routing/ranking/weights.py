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


TERMS = TermParts(name=1.23, description=0.49, lead=0.57, uses=0.14, opening=0.26, body=0.49)
PAIRS = PairParts(description=0.27, body=0.89)
STRONGEST_TERM = -0.51
"""Several words that agree say more than one that stands out."""


class Fit(NamedTuple):
    """What puts one skill before another."""

    words: float
    """As a share of the best skill's."""
    action: float
    """It does what the prompt asks for: it reviews a plan, say, and does not write one."""
    meaning: float


FIT = Fit(words=1.0, action=0.17, meaning=0.87)


class Signs(NamedTuple):
    """What tells a skill that fits from one that is merely the best of a poor lot."""

    constant: float
    relevance: float
    described: float
    """The weight of the rarest word of the prompt that the name or description holds."""
    named: float
    """The share of the name that the prompt holds."""
    chance: float
    """The relevance of the fifth best skill, which shows what comes of common words alone."""
    library_size: float
    size_squared: float
    relevance_by_size: float
    """A large library matches anything a little, and what it is really asked for much better."""
    prompt_length: float
    asks_for_work: float
    own_work: float
    general_question: float
    meaning: float


GATE = Signs(
    constant=-5.99,
    relevance=2.91,
    described=1.3,
    named=0.58,
    chance=-0.89,
    library_size=-0.25,
    size_squared=-0.18,
    relevance_by_size=0.56,
    prompt_length=-2.13,
    asks_for_work=0.36,
    own_work=1.71,
    general_question=-2.31,
    meaning=0.0,
)
HYBRID_GATE = Signs(
    constant=-6.53,
    relevance=1.91,
    described=0.78,
    named=-0.25,
    chance=-0.78,
    library_size=-0.34,
    size_squared=-0.15,
    relevance_by_size=0.45,
    prompt_length=-1.45,
    asks_for_work=0.59,
    own_work=1.68,
    general_question=-1.9,
    meaning=10.16,
)
