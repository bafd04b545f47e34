"""The verbs of the `skillward` program: those of every host, and two that serve other agents."""

from skillward.commands import table
from skillward.commands.interface import Table, Verb

GROUPS: Table = {
    **table.GROUPS,
    "Serve": (
        Verb("hook", "Answer one event of an agent's hooks", f"{__package__}.hooks.verb:run"),
        Verb(
            "mcp", "Serve the library to an MCP client, over stdio", f"{__package__}.mcp.verb:run"
        ),
    ),
}
