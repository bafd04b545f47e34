"""`skillward rules`"""

from __future__ import annotations

import inspect

from skillward.commands.interface import Call, Reply, Styled, option
from skillward.commands.render import columns
from skillward.errors import UsageError
from skillward.rules import RULES, rule_module
from skillward.text.display import did_you_mean, excerpt


@option("rule", nargs="?", metavar="ID", help="the rule to explain")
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
    module = rule_module(rule)
    summary, _, explanation = (inspect.getdoc(module) or "").partition("\n\n")
    return {"id": rule, "summary": " ".join(summary.split()), "explanation": explanation}
