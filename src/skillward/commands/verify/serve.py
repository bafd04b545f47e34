"""`skillward serve`"""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from skillward.commands.interface import Call, Line, Reply, option
from skillward.commands.render import as_json, as_text
from skillward.errors import SkillwardError, UsageError

_SHORTEST_TOKEN = 16


@option("--bind", default="127.0.0.1", metavar="ADDRESS", help="default: 127.0.0.1")
@option("--port", type=int, default=8741, help="default: 8741; 0 takes a free one")
@option("--jobs", type=int, default=2, metavar="N", help="requests served at once (default: 2)")
def serve(call: Call) -> Reply:
    from skillward.services.remote import TOKEN_VARIABLE
    from skillward.verify.server import VerifierServer

    args, token = call.args, os.environ.get(TOKEN_VARIABLE, "").strip()
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise UsageError(
            f"Set {TOKEN_VARIABLE} to a secret of {_SHORTEST_TOKEN} or more ASCII characters: "
            f"`export {TOKEN_VARIABLE}=$(openssl rand -hex 24)`."
        )
    if not 0 <= args.port <= 65535 or not 1 <= args.jobs <= 64:
        raise UsageError("--port takes 0 to 65535, and --jobs 1 to 64.")
    try:
        server = VerifierServer((args.bind, args.port), call.profile, token, args.jobs)
    except (OSError, TypeError) as error:
        raise SkillwardError(f"Cannot listen on {args.bind}, port {args.port}: {error}") from error
    with server, suppress(KeyboardInterrupt):
        notes = [*server.shortcomings(), *call.profile.problems]
        lines: list[Line] = [f"Serving on {server.url}", *notes]
        started = Reply({"url": server.url, "notes": notes}, lambda: lines)
        # The one verb that prints for itself, since its reply comes only when it is stopped.
        sys.stdout.write(as_json(started) if args.json else as_text(lines))
        sys.stdout.flush()
        server.serve_forever()
    return Reply([], list, json_lines=True)
