"""Registers callbacks with Hermes by name, and imports each when it is first called.

A target such as `turns:begin` names a function in a module of this package. It is called with
the `Runtime` of the profile in use, followed by Hermes's own arguments.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any


class Wiring:
    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
        self.hooks: set[str] = set()

    def hook(self, name: str, target: str) -> None:
        self.hooks.add(name)
        self.ctx.register_hook(name, self.callback(target))

    def middleware(self, kind: str, target: str) -> None:
        self.ctx.register_middleware(kind, self.callback(target))

    def tool(self, schema: Mapping[str, Any], target: str, **options: Any) -> None:
        # The background review is given no plugin's tools but those in the `skills` toolset.
        handler = self.callback(target)
        self.ctx.register_tool(schema["name"], "skills", dict(schema), handler, **options)

    def command(self, name: str, summary: str, table: str) -> None:
        """Offer the `GROUPS` of the module `table` as `hermes NAME …` and as `/NAME …`."""

        def take_everything(parser: Any) -> None:
            parser.prefix_chars = "\0"  # so that even `--help` reaches our own parser
            parser.add_argument("words", nargs="*")

        in_terminal, in_chat = self.callback("cli:in_terminal"), self.callback("cli:in_chat")
        self.ctx.register_cli_command(
            name, summary, take_everything, lambda args: in_terminal(name, table, args.words)
        )
        # Registering this imports prompt_toolkit, which a one-shot run never needs.
        if {"-z", "--oneshot"}.isdisjoint(sys.argv):
            self.ctx.register_command(name, partial(in_chat, name, table), summary, "COMMAND")

    def callback(self, target: str) -> Callable[..., Any]:
        module, _, function = target.partition(":")

        def call(*args: Any, **kwargs: Any) -> Any:
            from skillward.hosts.hermes.runtime import Runtime

            runtime = Runtime.current(self.ctx)
            try:
                loaded = import_module(f"{__package__}.{module}")
                return getattr(loaded, function)(runtime, *args, **kwargs)
            except Exception as error:
                runtime.report(target, error)  # Hermes carries on, and in `-z` it logs nothing
                raise

        call.__name__ = f"skillward:{target}"
        return call
