"""Shows findings: as a compiler would, with the line and the fix, or as code hosts read them."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from skillward import __version__
from skillward.commands.interface import Line, Style, Styled
from skillward.rules import RULES
from skillward.rules.finding import Finding
from skillward.rules.reference import describe
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import counted, excerpt
from skillward.text.secrets import redact
from skillward.verify.baseline import fingerprint
from skillward.verify.verdict import Verdict

STATUS_STYLES: dict[str, Style] = {
    "verified": "green",
    "degraded": "yellow",
    "failed": "red",
    "unverified": "dim",
}
LEVEL_STYLES: dict[str, Style] = {"error": "red", "warning": "yellow", "note": "dim"}

_IN_MESSAGE = {ord(char): f"%{ord(char):02X}" for char in "%\r\n"}
_IN_PROPERTY = {ord(char): f"%{ord(char):02X}" for char in "%\r\n:,"}


def status_counts(verdicts: Sequence[Verdict]) -> Line:
    statuses = Counter[str](verdict.status for verdict in verdicts)
    parts: list[str | Styled] = [f"{counted(len(verdicts), 'skill')}: "]
    for status, style in STATUS_STYLES.items():
        if statuses[status]:
            parts += [Styled(f"{statuses[status]:,} {status}", style), ", "]
    return [*parts[:-1], "."]


def finding_lines(findings: Sequence[Finding], folder: Path) -> Iterator[Line]:
    for finding, source in in_context(findings, folder):
        yield [
            Styled(f"{folder / finding.file}:{finding.line}: ", "bold"),
            Styled(finding.level, LEVEL_STYLES[finding.level]),
            Styled(f" [{finding.rule}] ", "dim"),
            finding.full_message,
        ]
        for number, text in source:
            yield [Styled(f"{number:>6} | ", "dim"), excerpt(text, 160)]
        yield [Styled("   fix: ", "cyan"), finding.fix]
        yield ""


def stage_lines(verdict: Verdict) -> Iterator[Line]:
    """What was done and what was not, so that silence is never taken for a pass."""
    for result in verdict.results:
        yield Styled(f"{verdict.folder}: {result.summary}", "dim")
    for reason in verdict.not_run:
        yield Styled(f"{verdict.folder}: not run: {reason}", "dim")


def in_context(
    findings: Sequence[Finding], folder: Path, around: int = 0
) -> Iterator[tuple[Finding, list[tuple[int, str]]]]:
    """Each finding with its numbered line and those `around` it. No secret is in them."""
    if not findings:
        return
    skill = Skill.load(folder)
    texts = {SKILL_FILE: skill.text}
    if any(finding.file != SKILL_FILE for finding in findings):
        texts.update(skill.bundled_texts())
    # A private key runs on for lines that are not recognised one by one.
    lines = {file: redact(texts.get(file, "")).split("\n") for file in {f.file for f in findings}}
    for finding in findings:
        first = max(finding.line - around, 1)
        shown = lines[finding.file][first - 1 : finding.line + around]
        yield finding, [(n, line[:2000]) for n, line in enumerate(shown, first) if line.strip()]


def github(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows on the lines of a pull request."""
    for path, finding in _located(verdicts):
        place = f"file={path.as_posix().translate(_IN_PROPERTY)},line={finding.line}"
        message = _text(finding).translate(_IN_MESSAGE)
        yield f"::{finding.level} {place},title={finding.rule}::{message}"


def sarif(verdicts: Sequence[Verdict]) -> list[str]:
    """SARIF 2.1.0."""
    located = list(_located(verdicts))
    rules = [_rule(rule) for rule in RULES if any(f.rule == rule for _, f in located)]
    driver = {"name": "Skillward", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": list(_results(located))}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2).split("\n")


def _rule(rule: str) -> dict[str, object]:
    about = describe(rule)
    return {
        "id": rule,
        "shortDescription": {"text": about["summary"]},
        "help": {"text": about["explanation"], "markdown": about["explanation"]},
    }


def _results(located: Sequence[tuple[Path, Finding]]) -> Iterator[dict[str, object]]:
    seen = Counter[tuple[Path, object]]()
    for path, finding in located:
        seen[path, finding.identity] += 1
        yield _result(path, finding, seen[path, finding.identity])


def _result(path: Path, finding: Finding, occurrence: int) -> dict[str, object]:
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": max(finding.line, 1)}}
    # In a SARIF message, brackets start a link.
    text = _text(finding).translate({ord(char): f"\\{char}" for char in "[]"})
    return {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {
            "skillward/v1": fingerprint(finding),
            # The only key by which GitHub matches alerts.
            "primaryLocationLineHash": f"{fingerprint(finding)}:{occurrence}",
        },
    }


def _located(verdicts: Sequence[Verdict]) -> Iterator[tuple[Path, Finding]]:
    """Code hosts want paths from the repository's root, which is where their jobs run."""
    here = Path.cwd()
    for verdict in verdicts:
        for finding in verdict.findings:
            path = Path(os.path.abspath(verdict.folder / finding.file))
            yield path.relative_to(here) if path.is_relative_to(here) else path, finding


def _text(finding: Finding) -> str:
    return f"{finding.full_message}\nFix: {finding.fix}"
