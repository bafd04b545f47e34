"""Follows a sandboxed process until it ends or reaches a cap."""

from __future__ import annotations

import os
import selectors
import subprocess
import time
from collections.abc import Callable

from skillward.services.sandbox import Cap, Execution, Limits, SandboxError
from skillward.text.display import excerpt

_READY = b"skillward-ready\n"
START = 'echo skillward-ready && exec "$(command -v bash || echo sh)" -c "$0"'
"""The end of every sandbox's script. Its word tells a command that failed from one never run."""

_TICK = 0.05
_START_SECONDS = 15


def watch(
    process: subprocess.Popen[bytes],
    seconds: float,
    limits: Limits,
    *,
    memory: Callable[[], int],
    kill: Callable[[], None],
) -> Execution:
    """`kill` ends every process of the sandbox, and is called however this ends."""
    assert process.stdout
    output = bytearray()
    with process, selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        try:
            stopped = _follow(process, selector, output, seconds, limits, memory)
        finally:
            kill()
            process.kill()
    _, ready, printed = output.partition(_READY)
    if not ready:
        reason = excerpt(output.decode(errors="replace"), 200) or "it gives no reason"
        raise SandboxError(f"the sandbox does not start: {reason}")
    return Execution(process.returncode, printed[: limits.output].decode(errors="replace"), stopped)


def _follow(
    process: subprocess.Popen[bytes],
    selector: selectors.BaseSelector,
    output: bytearray,
    seconds: float,
    limits: Limits,
    memory: Callable[[], int],
) -> Cap | None:
    measured, running = time.monotonic(), False
    deadline = measured + _START_SECONDS
    while True:
        # Asked before reading, so that nothing is lost. A child may keep the pipe open for ever.
        ended = process.poll() is not None
        readable = selector.select(0 if ended else _TICK if selector.get_map() else 0.001)
        for key, _ in readable:
            output += (chunk := os.read(key.fd, 65536))
            if not chunk:
                selector.unregister(key.fd)
        if len(output) > limits.output + len(_READY):
            return "output"
        if ended and not readable:
            return None
        now = time.monotonic()
        if not running and _READY in output:  # a busy machine's slow start is not the command's
            running, deadline = True, now + seconds
        if now > deadline:
            return None if ended else "time"
        if now - measured >= _TICK:
            if memory() > limits.memory:
                return "memory"
            measured = now
