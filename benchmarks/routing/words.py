"""Rebuild the router's lists of common words. Needs the `semantic` extra.

python -m benchmarks.routing.words
"""

import json
import re
import textwrap
from collections import defaultdict
from itertools import pairwise
from math import exp
from pathlib import Path

import Stemmer
from huggingface_hub import hf_hub_download
from opencc import OpenCC

from skillward.text import lexicon
from skillward.text.terms import is_inflected

STEMS = """\
# English stems, each with its rank from 0 for the commonest. Written by benchmarks/routing/words.py
# from the order of the vocabulary of GPT-2 (OpenAI, MIT licence), which follows use on the web.
"""
FORMS = """\
# The words of the same vocabulary but for those that are a stem with a regular ending.
"""
PAIRS = """\
# Pairs of Chinese and of Korean characters, each with its rank in its language. Written by
# benchmarks/routing/words.py from the frequencies in XLM-RoBERTa's vocabulary (Meta, MIT licence).
"""


def write(name: str, heading: str, words: list[str], width: int) -> None:
    text = f"{heading}\n{textwrap.fill(' '.join(sorted(words)), width)}\n"
    Path(lexicon.__file__).with_name(f"{name}.txt").write_text(text, "utf-8")


def ranked(words: list[str]) -> list[str]:
    return [f"{word}:{rank}" for rank, word in enumerate(words)]


def common_pairs(script: str) -> list[str]:
    file = Path(hf_hub_download("FacebookAI/xlm-roberta-base", "tokenizer.json"))
    simplified, frequency = OpenCC("t2s").convert, defaultdict(float)
    for piece, log_frequency in json.loads(file.read_bytes())["model"]["vocab"]:
        if word := re.fullmatch(f"▁?({script}+)", piece):
            for pair in pairwise(simplified(word[1])):
                frequency["".join(pair)] += exp(log_frequency)
    return sorted(frequency, key=lambda pair: (-frequency[pair], pair))


def main() -> None:
    tokens = json.loads(Path(hf_hub_download("openai-community/gpt2", "vocab.json")).read_bytes())
    stemmer = Stemmer.Stemmer("english")
    frequency: dict[str, float] = defaultdict(float)
    forms = []
    for token, rank in tokens.items():
        if word := re.fullmatch("Ġ([a-z]{2,})", token):  # Ġ marks the start of a word
            frequency[stemmer.stemWord(word[1])] += 1 / rank  # Zipf's law
            if not is_inflected(word[1]):
                forms.append(word[1])
    stems = sorted(frequency, key=lambda stem: (-frequency[stem], stem))
    write("english-stems", STEMS, ranked(stems), 100)
    write("english-forms", FORMS, forms, 100)
    pairs = ranked(common_pairs("[一-鿿]")[:5000]) + ranked(common_pairs("[가-힣]")[:2000])
    write("character-pairs", PAIRS, pairs, 80)


if __name__ == "__main__":
    main()
