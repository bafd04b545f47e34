"""`skillward rules`"""

from __future__ import annotations

import inspect
from argparse import ArgumentParser
from importlib import import_module

from skillward import checks
from skillward.commands.interface import Call, Reply, Styled
from skillward.commands.render import columns
from skillward.errors import UsageError
from skillward.text import did_you_mean, excerpt
from skillward.verify.stages import RULE_MODULES

RULES = (*checks.RULES, *RULE_MODULES)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="ID", help="the rule to explain")


def run(call: Call) -> Reply:
    if (rule := call.args.rule) is None:
        rules = [describe(rule) for rule in RULES]
        return Reply(
            rules, lambda: columns([(Styled(r["id"], "cyan"), r["summary"]) for r in rules])
        )
    if rule not in RULES:
        raise UsageError(f"There is no rule '{excerpt(rule)}'.{did_you_mean(rule, RULES)}")
    described = describe(rule)
    text = f"{described['summary']}\n\n{described['explanation']}"
    return Reply(described, lambda: [Styled(rule, "bold"), "", *text.splitlines()])


def describe(rule: str) -> dict[str, str]:
    module = import_module(RULE_MODULES[rule]) if rule in RULE_MODULES else checks.rule_module(rule)
    summary, _, explanation = (inspect.getdoc(module) or "").partition("\n\n")
    return {"id": rule, "summary": " ".join(summary.split()), "explanation": explanation}
