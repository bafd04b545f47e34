"""Whether a sentence puts something forward as a fact."""

from __future__ import annotations

from skillward.text.lexicon import lexicon
from skillward.text.sentences import NEAR, clause_spans, is_quoted

_HEDGE_REACH = 40


def asserted(sentence: str, offset: int) -> bool:
    """Whether what starts at `offset` is stated outright.

    It is not when it is quoted, asked, supposed, reported, hedged or tied to a condition.
    """
    if sentence.rstrip().endswith(("?", "？")) or is_quoted(sentence, offset):
        return False
    start = max(0, offset - NEAR)
    sentence, offset = sentence[start : offset + NEAR], offset - start
    cues = lexicon("assertion").cues(sentence)
    clause_end = next((end for _, end in clause_spans(sentence) if end > offset), offset)
    doubts = [
        *cues.within(0, offset).of("supposed", "reported"),
        *cues.within(offset - _HEDGE_REACH, offset).of("hedge"),
        *cues.within(offset + 1, clause_end).of("condition"),
    ]
    return all("idiom" in cues.at(doubt.start) for doubt in doubts)
