"""Gathers evidence, and stands in for the curator-evolver plugin."""

from pathlib import Path

from skillward.hosts.hermes.routing.program import Hermes
from skillward.hosts.hermes.wiring import Wiring

_REPORT = {
    "name": "curator_evidence_report",
    "description": "Report which commands failed when skills were used, and which fixes recur.",
    "parameters": {
        "type": "object",
        "properties": {
            "days": {"type": "integer", "description": "How far back to look. Default: 7."},
            "skill": {"type": "string", "description": "Only this skill."},
            "format": {"type": "string", "enum": ["json", "markdown"]},
        },
    },
}


def register(wiring: Wiring) -> None:
    wiring.hook("pre_llm_call", "curation.turns:begin")
    wiring.hook("post_tool_call", "curation.turns:after_tool")
    wiring.hook("on_session_end", "curation.turns:end")
    guide = Path(__file__).parent / "curator-evolution"
    wiring.ctx.register_skill(guide.name, guide / "SKILL.md")
    if not Hermes(()).has_plugin("curator-evolver"):
        wiring.tool(_REPORT, "curation.tool:evidence_report")
        table = "skillward.predecessors.curator_evolver"
        wiring.command(
            "curator-evolver", "Skillward's curator, under its predecessor's name", table
        )
