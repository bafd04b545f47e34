"""The rules, one module each: `check(skill, context)` yields findings and changes nothing.

A rule's docstring is its documentation. `skillward rules ID` prints it, docs/rules.md is
generated from it, and the tests run its examples.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Literal

Scope = Literal["skill", "conversation", "change", "stage"]
"""What a rule judges, and so when it runs.

- `skill`: the skill as it is. Always.
- `conversation`: what a write adds, against `context.conversation`. It stays in the verdict.
- `change`: the step from `context.before`. Only on a write, and no part of the verdict.
- `stage`: what running the skill, or asking a server, shows. When that stage is asked for.
  Its module has no `check`: `verify/stages.py` calls it, and gets a `StageResult`.
"""

RULES: dict[str, Scope] = {
    "frontmatter": "skill",
    "missing-file": "skill",
    "broken-symlink": "skill",
    "secret": "skill",
    "unknown-tool": "skill",
    "missing-command": "skill",
    "unknown-subcommand": "skill",
    "negative-claim": "skill",
    "placeholder": "skill",
    "magic-constant": "skill",
    "no-scope": "skill",
    "duplicate": "skill",
    "syntax": "skill",
    "patch-debris": "skill",
    "stale-status": "skill",
    "destructive-command": "skill",
    "personal-data": "skill",
    "missing-skill": "skill",
    "invisible-text": "skill",
    "oversized": "skill",
    "retracted": "conversation",
    "steals-routes": "change",
    "lossy-edit": "change",
    "lost-safeguard": "change",
    "off-topic-file": "change",
    "portability": "skill",
    "test": "stage",
    "consistency": "stage",
    "example": "stage",
    "review": "stage",
    "endpoint": "stage",
    "failing-command": "skill",
}

MAY_REFUSE = (
    "frontmatter",
    "missing-file",
    "broken-symlink",
    "secret",
    "patch-debris",
    "invisible-text",
    "portability",
    "lossy-edit",
)
"""The rules that can stop a write in a chat whatever `gate_mode` is, the stages aside."""


def rules_of(*scopes: Scope) -> list[str]:
    return [rule for rule, scope in RULES.items() if scope in scopes]


@cache
def rule_module(rule: str) -> ModuleType:
    """Imported on demand: a run in which nothing changed needs no rule at all."""
    return import_module(f"{__name__}.{rule.replace('-', '_')}")
