"""The verbs of the `skillward` program: those of every host, and two that serve other agents."""

from importlib.util import find_spec

from skillward.commands import table
from skillward.commands.interface import Call, Reply, Table, Verb, option
from skillward.errors import SkillwardError
from skillward.hosts.hooks import HOSTS, respond

GROUPS: Table = {
    **table.GROUPS,
    "Serve": (
        Verb("hook", "Answer one event of an agent's hooks", f"{__name__}:hook"),
        Verb("mcp", "Serve the library to an MCP client, over stdio", f"{__name__}:mcp"),
    ),
}


@option("host", choices=HOSTS, help="whose event is on standard input")
def hook(call: Call) -> Reply:
    """For help and completion. The command itself goes straight to `hooks.main`."""
    return Reply([], list, respond(call.args.host, call.args.skills), json_lines=True)


def mcp(call: Call) -> Reply:
    if not find_spec("mcp"):
        raise SkillwardError(
            "The server needs the extra `mcp`. Install Skillward again as `skillward[mcp]`, or "
            "add the package `mcp` to its environment."
        )
    from skillward.hosts.mcp.server import serve

    serve(call.library)
    return Reply([], list, json_lines=True)
