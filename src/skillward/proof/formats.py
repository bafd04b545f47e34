"""A proof as skill-creator's `benchmark.json`, and as JUnit XML."""

from __future__ import annotations

import json
from pathlib import Path
from statistics import fmean, stdev
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import msgspec

from skillward.proof.records import Attempted, Proof
from skillward.text.display import printable, timestamp

_MEASURES = {"pass_rate": "+.2f", "time_seconds": "+.1f", "tokens": "+.0f"}


def write_results(proof: Proof, skill: Path, folder: Path) -> list[Path]:
    texts = {
        "benchmark.json": json.dumps(_benchmark(proof, skill), indent=2),
        "junit.xml": _junit(proof),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(f"{text}\n", "utf-8")
    return [folder / name for name in texts]


def _benchmark(proof: Proof, skill: Path) -> dict[str, Any]:
    """Its viewer knows only two names of arms, so an earlier version is `without_skill` too."""
    cases = [case for case in proof.cases if case.baseline]
    ids = [int(case.id) if case.id.isdecimal() else case.id for case in cases]
    runs: list[dict[str, Any]] = [
        {"eval_id": name, "eval_name": case.id, "configuration": arm, "run_number": number}
        | _run(run)
        for name, case in zip(ids, cases, strict=True)
        for arm, made in (("with_skill", case.candidate), ("without_skill", case.baseline))
        for number, run in enumerate(made, 1)
    ]
    ours, theirs = (
        {m: _spread([r["result"][m] for r in runs if r["configuration"] == arm]) for m in _MEASURES}
        for arm in ("with_skill", "without_skill")
    )
    delta = {m: format(ours[m]["mean"] - theirs[m]["mean"], form) for m, form in _MEASURES.items()}
    return {
        "metadata": {
            "skill_name": proof.skill,
            "skill_path": str(skill),
            "executor_model": proof.model,
            "timestamp": timestamp(proof.at),
            "evals_run": ids,
            "runs_per_configuration": max((len(case.baseline) for case in cases), default=0),
        },
        "runs": runs,
        "run_summary": {"with_skill": ours, "without_skill": theirs, "delta": delta},
        "notes": list(filter(None, (proof.summary, proof.reason))),
    }


def _run(run: Attempted) -> dict[str, Any]:
    passed, total = sum(grade.passed for grade in run.grades), len(run.grades)
    result = {"pass_rate": run.score, "passed": passed, "failed": total - passed, "total": total}
    result |= {"time_seconds": run.seconds, "tokens": run.tokens, "tool_calls": run.tool_calls}
    grades = msgspec.to_builtins(run.grades)
    return {"result": result | {"errors": 0}, "expectations": grades, "notes": []}


def _spread(values: list[float]) -> dict[str, float]:
    values = values or [0.0]
    deviation = stdev(values) if len(values) > 1 else 0.0
    return {"mean": fmean(values), "stddev": deviation, "min": min(values), "max": max(values)}


def _junit(proof: Proof) -> str:
    """It fails as the command does: on `harms`, and then in each case that got worse."""
    suite, is_harmful = Element("testsuite", name=printable(proof.skill)), proof.verdict == "harms"

    def add(name: str, outcome: str, message: str) -> None:
        test = SubElement(suite, "testcase", classname=printable(proof.skill), name=printable(name))
        SubElement(test, outcome).text = printable(message)

    outcome = "skipped" if proof.verdict == "undecided" else "system-out"
    add("verdict", "failure" if is_harmful else outcome, proof.summary)
    for case in proof.cases:
        if not case.baseline:
            add(case.id, "skipped", case.not_run or "It only tests whether the skill is loaded.")
            continue
        ours, theirs = (fmean(run.score for run in arm) for arm in (case.candidate, case.baseline))
        outcome = "failure" if is_harmful and ours < theirs else "system-out"
        add(case.id, outcome, f"{ours:.0%} against {theirs:.0%}")
    for name, path in (("tests", "*"), ("failures", "*/failure"), ("skipped", "*/skipped")):
        suite.set(name, str(len(suite.findall(path))))
    return tostring(suite, encoding="unicode", xml_declaration=True)
