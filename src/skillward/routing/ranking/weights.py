"""Every fitted number of the ranker. `python -m benchmarks.routing.fit` fits them again."""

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


class CardParts(NamedTuple):
    """Where its card may hold a word."""

    requests: float
    keywords: float


TERMS = TermParts(name=1.23, description=0.49, lead=0.57, uses=0.14, opening=0.26, body=0.49)
CARD = CardParts(requests=0.8, keywords=0.67)
PAIRS = PairParts(description=0.27, body=0.89)
CARD_PAIRS = 0.8
STRONGEST_TERM = -0.51
"""Several words that agree say more than one that stands out."""


class Fit(NamedTuple):
    """What puts one skill before another."""

    words: float
    """As a share of the best skill's."""
    action: float
    """It does what the prompt asks for: it reviews a plan, say, and does not write one."""
    no_card: float
    """What makes up for the lack of a card, as far as the other skills have one."""
    meaning: float


FIT = Fit(words=1.0, action=0.17, no_card=0.75, meaning=0.87)


class Signs(NamedTuple):
    """What tells a skill that fits from one that is merely the best of a poor lot."""

    constant: float
    relevance: float
    coverage: float
    """The share of the prompt's weight that the name, description or card holds."""
    chance: float
    """The relevance of the fifth best skill, which shows what comes of common words alone."""
    lead: float
    """How far it is ahead of the third skill. The second may be its twin."""
    library_size: float
    size_squared: float
    relevance_by_size: float
    """A large library matches anything a little, and what it is really asked for much better."""
    carded: float
    """The share of skills with a card. Cards make every match stronger, small talk's too."""
    own_work: float
    """Times the length: "I love this" says less of work at hand than a long request does."""
    general_question: float
    meaning: float


GATE = Signs(
    constant=-7.44,
    relevance=1.22,
    coverage=1.75,
    chance=-0.52,
    lead=2.35,
    library_size=0.80,
    size_squared=-0.23,
    relevance_by_size=0.43,
    carded=-0.62,
    own_work=0.64,
    general_question=-1.49,
    meaning=0.0,
)
HYBRID_GATE = Signs(
    constant=-8.02,
    relevance=0.86,
    coverage=0.98,
    chance=-0.63,
    lead=2.00,
    library_size=0.88,
    size_squared=-0.24,
    relevance_by_size=0.40,
    carded=0.1,
    own_work=0.64,
    general_question=-1.57,
    meaning=6.84,
)
