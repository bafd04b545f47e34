"""Shows findings as a compiler would: where, the line itself, and the fix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from skillward.checks.finding import Finding
from skillward.commands.interface import Line, Style, Styled
from skillward.skills.files import SKILL_FILE
from skillward.text import excerpt

STATUS_STYLES: dict[str, Style] = {
    "verified": "green",
    "degraded": "yellow",
    "failed": "red",
    "unverified": "dim",
}


def finding_lines(findings: Sequence[Finding], folder: Path) -> Iterator[Line]:
    if not findings:
        return
    from skillward.skills.secrets import redact
    from skillward.skills.skill import Skill

    skill = Skill.load(folder)
    texts = {SKILL_FILE: skill.text}
    if any(finding.file != SKILL_FILE for finding in findings):
        texts.update(skill.bundled_texts())
    lines = {file: texts.get(file, "").split("\n") for file in {f.file for f in findings}}
    has_secret = {(f.file, f.line) for f in findings if f.rule == "secret"}
    for finding in findings:
        yield [
            Styled(f"{folder / finding.file}:{finding.line}: ", "bold"),
            Styled("error", "red") if finding.blocking else Styled("warning", "yellow"),
            Styled(f" [{finding.rule}] ", "dim"),
            finding.full_message,
        ]
        source = "".join(lines[finding.file][finding.line - 1 : finding.line])
        if source.strip() and (finding.file, finding.line) not in has_secret:
            yield [Styled(f"{finding.line:>6} | ", "dim"), excerpt(redact(source[:2000]), 160)]
        yield [Styled("   fix: ", "cyan"), finding.fix]
        yield ""
