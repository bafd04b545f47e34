"""The rules, one file each: `check(skill, context)` yields findings and changes nothing.

A rule's docstring is its documentation. `skillward rules ID` prints it, docs/rules.md is
generated from it, and the tests run its examples.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

STATIC_RULES = (
    "frontmatter",
    "missing-file",
    "broken-symlink",
    "secret",
    "unknown-tool",
    "missing-command",
    "unknown-subcommand",
    "negative-claim",
    "placeholder",
    "magic-constant",
    "no-scope",
    "duplicate",
    "syntax",
)
RULES = (*STATIC_RULES, "retracted", "steals-routes", "portability")
"""The others need a conversation, a host or the whole library, so their callers run them."""


def rule_module(rule: str) -> ModuleType:
    """Imported on demand: a run in which nothing changed needs no rule at all."""
    return import_module(f"{__name__}.{rule.replace('-', '_')}")
