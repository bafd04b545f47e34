"""Ranks the skills of a library for a prompt, and says how sure it is.

A prompt hook imports this in a new process for each prompt. So patterns that few prompts need are
kept as text, for `re` to compile on first use, and the modules with named tuples do not postpone
their annotations, each of which would be compiled.
"""

from skillward.routing.ranking.ranker import DraftRanker, Ranker
from skillward.routing.ranking.result import Candidate, Fallback, Mode, Ranking

__all__ = ["Candidate", "DraftRanker", "Fallback", "Mode", "Ranker", "Ranking"]
