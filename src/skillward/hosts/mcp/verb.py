"""`skillward mcp`"""

from __future__ import annotations

from importlib.util import find_spec

from skillward.commands.interface import Call, Reply
from skillward.errors import SkillwardError


def run(call: Call) -> Reply:
    if not find_spec("mcp"):
        raise SkillwardError(
            "The server needs the extra `mcp`. Install Skillward again as `skillward[mcp]`, or "
            "add the package `mcp` to its environment."
        )
    from skillward.hosts.mcp.server import serve

    serve(call.library)
    return Reply([], list, json_lines=True)
