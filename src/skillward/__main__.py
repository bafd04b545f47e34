"""The `skillward` command."""

import gc
import sys


def main() -> int:
    # A run makes many small objects and few cycles, so frequent collections are wasted.
    gc.set_threshold(200_000, 20, 20)
    from skillward.hosts.terminal import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
