"""A rule's documentation, which is its module's docstring."""

from __future__ import annotations

import inspect

from skillward.errors import UsageError
from skillward.rules import RULES, rule_module
from skillward.text.display import did_you_mean, excerpt


def known_rule(rule: str) -> str:
    """The id of a rule as a person typed it. Raises `UsageError` if there is no such rule."""
    if rule not in RULES:
        raise UsageError(f"There is no rule '{excerpt(rule)}'.{did_you_mean(rule, RULES)}")
    return rule


def describe(rule: str) -> dict[str, str]:
    summary, _, explanation = (inspect.getdoc(rule_module(rule)) or "").partition("\n\n")
    return {"id": rule, "summary": " ".join(summary.split()), "explanation": explanation}
