"""Runs a skill's cases with it and without, or in two versions, and says which does better."""

import re

from skillward.skills.skill import Skill

CASE_FILE = re.compile(
    r"evals/(?:[^/]*(?:eval|trigger|queries|cases)[^/]*\.(?:jsonl?|ya?ml)"
    r"|(?!files/|results/)[^/]+/(?:prompt\.md|case\.yaml))|eval_queries\.json"
)


def is_about_cases(path: str) -> bool:
    """Whether the agent under test must not see this path of a skill."""
    return path.partition("/")[0] in ("evals", "eval_queries.json")


def has_cases(skill: Skill) -> bool:
    return any(map(CASE_FILE.fullmatch, skill.files))
