"""Runs a command line in this process, as the terminal would."""

import json

from skillward.commands.dispatch import Surface, dispatch


def skillward(*words):
    """Returns an object with `stdout`, `stderr` and `exit_code`."""
    return dispatch([str(word) for word in words], Surface())


def skillward_json(*words, exit_code=0):
    output = skillward(*words, "--json")
    assert output.exit_code == exit_code, output
    return json.loads(output.stdout)
