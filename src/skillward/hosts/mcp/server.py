"""Offers the tools through the official SDK, in its version 1 or 2."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

import mcp.server
from mcp.types import ToolAnnotations

from skillward.errors import SkillwardError
from skillward.hosts.mcp.tools import Tools
from skillward.library import Library

_INSTRUCTIONS = (
    "The user's library of skills: written procedures for recurring tasks. Call find_skill before "
    "a task that may have one. Change skills with write_skill, which checks each write and keeps "
    "every version."
)


def serve(library: Library) -> None:
    """Until the client closes standard input."""
    server, failure = _sdk()
    tools, one_at_a_time = Tools(library), threading.Lock()

    def offer(tool: Callable[..., object], **hints: bool) -> None:
        @wraps(tool)
        def call(**arguments: object) -> object:
            try:
                with one_at_a_time:
                    tools.catch_up()
                    return tool(**arguments)
            except (OSError, SkillwardError) as error:
                raise failure(str(error)) from error  # the SDK withholds the text of any other

        annotations = ToolAnnotations.model_validate({**hints, "openWorldHint": False})
        server.add_tool(call, description=inspect.getdoc(tool), annotations=annotations)

    for tool in (tools.find_skill, tools.read_skill, tools.verify_skill, tools.skill_history):
        offer(tool, readOnlyHint=True)
    offer(tools.write_skill, readOnlyHint=False)
    offer(tools.undo_change, readOnlyHint=False)
    try:
        server.run()
    finally:
        tools.close()


def _sdk() -> tuple[Any, type[Exception]]:
    """Version 2 renamed the server and its package."""
    from importlib import import_module

    if hasattr(mcp.server, "MCPServer"):
        package, name = "mcp.server.mcpserver", "MCPServer"
    else:
        package, name = "mcp.server.fastmcp", "FastMCP"
    make = getattr(import_module(package), name)
    server = make("skillward", instructions=_INSTRUCTIONS, log_level="WARNING")
    return server, import_module(f"{package}.exceptions").ToolError
