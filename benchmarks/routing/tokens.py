"""What 400 skills add to the request that real Hermes sends. Part of `routing`.

Tokens are GPT-2's, counted over the messages and the tools. With the short list, everything that
Skillward adds is charged to it: its tools, its note and the plan for the prompt.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.routing import data
from benchmarks.routing.data import table, write_skills

_SKILLS = 400
_PROMPT = "Write a Terraform module for our VPC"


def _request(scratch: Path, count: int, skill_list: str | None) -> str:
    from tests.support.hermes import Hermes

    with TemporaryDirectory(dir=scratch) as home:
        hermes = Hermes(home, plugin=bool(skill_list), settings={"skill_list": skill_list})
        skills = data.curated_skills()[:count]
        write_skills(skills, hermes.skills / "library")  # one category, which is the cheapest
        usage = {skill.name: {"use_count": 1} for skill in skills}
        (hermes.skills / ".usage.json").write_text(json.dumps(usage))
        request = next(r for r in hermes.ask(_PROMPT).requests if r.get("tools"))
    return "\n".join([*(m["content"] for m in request["messages"]), json.dumps(request["tools"])])


def report(scratch: Path) -> Iterator[str]:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    encode = tokenizer.compile().encode
    bare, full, short = (
        len(encode(_request(scratch, *case)).ids)
        for case in ((0, None), (_SKILLS, None), (_SKILLS, "short"))
    )
    rows = [
        ["Hermes, no skills", bare, 0, ""],
        [f"Hermes, {_SKILLS} skills", full, full - bare, ""],
        ["With the short list", short, short - bare, 100 * (full - short) / (full - bare)],
    ]
    yield table(["", "Tokens in the request", "For skills", "Cut, % (85)"], rows)
