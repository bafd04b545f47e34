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


RELEVANCE = Evidence(0.4, 1.0, 0.15, 0.15, 0.75, 0.2, 0.7)

MEANING = 0.9
"""In hybrid mode, what the cosine is worth beside the words of the best match."""


class Signs(NamedTuple):
    """What tells a skill that fits from one that is merely the best of a poor lot."""

    constant: float
    relevance: float
    described: float
    """The evidence of the name and description alone."""
    prompt_mass: float
    library_size: float
    meaning: float


GATE = Signs(-3.0, 4.0, 1.0, -2.0, -0.3, 0.0)
HYBRID_GATE = Signs(-6.0, 3.0, 1.0, -2.0, -0.3, 12.0)
