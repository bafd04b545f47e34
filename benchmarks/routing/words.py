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

from skillward.routing.ranking import vocabulary

HEADER = """\
# English stems, commonest first. Written by benchmarks/routing/words.py from the order of the
# vocabulary of GPT-2 (OpenAI, MIT licence), which follows how often a word is used on the web.
"""
FORMS_HEADER = """\
# The words of the same vocabulary but for those that are a stem with a regular ending.
"""
PAIRS_HEADER = """\
# Pairs of characters, commonest first: Chinese, then Korean. Written by benchmarks/routing/words.py
# from the frequencies in the vocabulary of XLM-RoBERTa (Meta, MIT licence).
"""


def common_pairs(script: str, count: int) -> str:
    file = Path(hf_hub_download("FacebookAI/xlm-roberta-base", "tokenizer.json"))
    simplified, frequency = OpenCC("t2s").convert, defaultdict(float)
    for piece, log_frequency in json.loads(file.read_bytes())["model"]["vocab"]:
        if word := re.fullmatch(f"▁?({script}+)", piece):
            for pair in pairwise(simplified(word[1])):
                frequency["".join(pair)] += exp(log_frequency)
    pairs = sorted(frequency, key=lambda pair: (-frequency[pair], pair))
    return textwrap.fill(" ".join(pairs[:count]), 60) + "\n"


def main() -> None:
    tokens = json.loads(Path(hf_hub_download("openai-community/gpt2", "vocab.json")).read_bytes())
    stemmer = Stemmer.Stemmer("english")
    frequency: dict[str, float] = defaultdict(float)
    forms = []
    for token, rank in tokens.items():
        if word := re.fullmatch("Ġ([a-z]{2,})", token):  # Ġ marks the start of a word
            frequency[stemmer.stemWord(word[1])] += 1 / rank  # Zipf's law
            if not vocabulary.is_inflected(word[1]):
                forms.append(word[1])
    stems = sorted(frequency, key=lambda stem: (-frequency[stem], stem))
    target = Path(vocabulary.__file__).with_name("english.txt")
    target.write_text(HEADER + textwrap.fill(" ".join(stems), 100) + "\n", "utf-8")
    listed = textwrap.fill(" ".join(sorted(forms)), 100)
    target.with_name("forms.txt").write_text(f"{FORMS_HEADER}{listed}\n", "utf-8")
    pairs = "\n".join([common_pairs("[一-鿿]", 5000), common_pairs("[가-힣]", 2000)])
    target.with_name("pairs.txt").write_text(PAIRS_HEADER + pairs, "utf-8")
    print(f"Wrote {len(stems):,} stems to {target}")


if __name__ == "__main__":
    main()
