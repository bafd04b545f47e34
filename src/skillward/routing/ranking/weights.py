"""Every fitted number of the ranker. `python -m benchmarks.routing_fit` fits them again."""

from typing import NamedTuple


class Evidence(NamedTuple):
    """How much of a prompt each part of a skill holds, with rare words counting for more."""

    name: float
    description: float
    uses: float
    opening: float
    body: float
    described_pairs: float
    """Words that stand together both in the prompt and in the name or description."""
    body_pairs: float
    strongest_term: float
    """Its weight is negative: several words that agree say more than one that stands out."""


RELEVANCE = Evidence(
    name=1.0,
    description=1.0,
    uses=0.16,
    opening=0.25,
    body=0.59,
    described_pairs=0.3,
    body_pairs=0.7,
    strongest_term=-0.33,
)

MEANING = 0.65
"""In hybrid mode, what the cosine is worth beside the words of the best match."""


class Signs(NamedTuple):
    """What tells a skill that fits from one that is merely the best of a poor lot."""

    constant: float
    relevance: float
    described: float
    """The share of the prompt that the name and description hold."""
    prompt_length: float
    library_size: float
    """In a larger library, something matches by chance."""
    general_question: float
    meaning: float


GATE = Signs(
    constant=-11.32,
    relevance=6.31,
    described=1.92,
    prompt_length=-2.32,
    library_size=-0.41,
    general_question=-2.09,
    meaning=0.0,
)
HYBRID_GATE = Signs(
    constant=-9.81,
    relevance=4.59,
    described=0.74,
    prompt_length=-1.78,
    library_size=-0.42,
    general_question=-1.89,
    meaning=8.93,
)
