"""Shows findings as a compiler would: where, the line itself, and the fix."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillward.commands.interface import Line, Style, Styled
from skillward.rules.finding import Finding
from skillward.skills.files import SKILL_FILE
from skillward.text.display import counted, excerpt
from skillward.verify.verdict import Verdict

STATUS_STYLES: dict[str, Style] = {
    "verified": "green",
    "degraded": "yellow",
    "failed": "red",
    "unverified": "dim",
}
LEVEL_STYLES: dict[str, Style] = {"error": "red", "warning": "yellow", "note": "dim"}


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
    from skillward.skills.skill import Skill
    from skillward.text.secrets import redact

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
