"""Ranks the skills of a library for a prompt, and says how sure it is."""

from skillward.routing.ranking.ranker import Draft, Ranker
from skillward.routing.ranking.result import Candidate, Fallback, Mode, Ranking

__all__ = ["Candidate", "Draft", "Fallback", "Mode", "Ranker", "Ranking"]
