"""Rebuild the router's list of English stems, commonest first. Needs the `semantic` extra.

python -m benchmarks.routing_words
"""

import json
import re
import textwrap
from collections import defaultdict
from pathlib import Path

import Stemmer
from huggingface_hub import hf_hub_download

from skillward.routing.ranking import vocabulary

HEADER = """\
# English stems, commonest first. Written by benchmarks/routing_words.py from the order of the
# vocabulary of GPT-2 (OpenAI, MIT licence), which follows how often a word is used on the web.
"""


def main() -> None:
    tokens = json.loads(Path(hf_hub_download("openai-community/gpt2", "vocab.json")).read_bytes())
    stemmer = Stemmer.Stemmer("english")
    frequency: dict[str, float] = defaultdict(float)
    for token, rank in tokens.items():
        if word := re.fullmatch("Ġ([a-z]{2,})", token):  # Ġ marks the start of a word
            frequency[stemmer.stemWord(word[1])] += 1 / rank  # Zipf's law
    stems = sorted(frequency, key=lambda stem: (-frequency[stem], stem))
    target = Path(vocabulary.__file__).with_name("english.txt")
    target.write_text(HEADER + textwrap.fill(" ".join(stems), 100) + "\n", "utf-8")
    print(f"Wrote {len(stems):,} stems to {target}")


if __name__ == "__main__":
    main()
