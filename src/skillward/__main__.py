"""The `skillward` command."""

import gc
import os
import sys


def main() -> int:
    # A run makes many small objects and few cycles, so frequent collections are wasted.
    gc.set_threshold(200_000, 20, 20)
    words = sys.argv[1:]
    if words[:1] == ["hook"] and {"-h", "--help"}.isdisjoint(words):
        from skillward.hosts import hooks

        code = hooks.main(words[1:])
        sys.stdout.flush()
        os._exit(code)  # the host is waiting, and should not wait for Python to tidy up
    from skillward.hosts.table import GROUPS
    from skillward.hosts.terminal import run

    return run(words, table=GROUPS)


if __name__ == "__main__":
    sys.exit(main())
