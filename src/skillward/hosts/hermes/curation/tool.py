"""The agent's tool `curator_evidence_report`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from skillward.commands.dispatch import Surface, dispatch
from skillward.hosts.hermes.runtime import Runtime
from skillward.predecessors.curator_evolver import GROUPS


def evidence_report(runtime: Runtime, args: Mapping[str, Any], **_: Any) -> str:
    words = ["analyze", f"--skill={args['skill']}"] if args.get("skill") else ["report"]
    words += [f"--days={args.get('days') or 7}", f"--format={args.get('format') or 'json'}"]
    output = dispatch(words, Surface("curator_evidence_report", runtime.library), GROUPS)
    if output.exit_code:
        return json.dumps({"success": False, "error": output.stderr.partition("\n")[0]})
    return output.stdout
