import subprocess
import sys
import threading
import time

import pytest

from skillward.services import threads

# The slow finalizer holds the interpreter in its shutdown until the thread returns from the ranker.
HOST = """
import sys, threading, time
from rapidfuzz import fuzz, process
from skillward.services import threads

class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.5)

def rank():
    texts = [f"{{number}} " * 20 for number in range(200)]
    try:
        while True:
            process.cdist(texts, texts, scorer=fuzz.ratio)
            working.set()
    finally:
        print("stopped", flush=True)

working, sys.modules["slow"] = threading.Event(), Slow()
{start}
working.wait()
"""


def exit_of(start):
    words = [sys.executable, "-c", HOST.format(start=start)]
    return subprocess.run(words, capture_output=True, text=True, timeout=60)


def test_a_thread_in_compiled_code_is_stopped_before_the_interpreter_is():
    assert "stopped" not in exit_of("threading.Thread(target=rank, daemon=True).start()").stdout
    done = exit_of("threads.start('rank', rank)")
    assert (done.returncode, done.stdout, done.stderr) == (0, "stopped\n", "")


def test_a_thread_that_only_waits_does_not_hold_up_the_exit():
    done = exit_of("threads._EXIT_SECONDS = 600; threads.start('', time.sleep, 600); working.set()")
    assert done.returncode == 0


def test_a_task_has_one_run_at_a_time():
    gate, runs = threading.Event(), []
    task = threads.Task("test", lambda number: (runs.append(number), gate.wait()))
    task.start(1)
    task.start(2)
    assert not task.wait(0.01)
    gate.set()
    assert task.wait(30)
    task.start(3)
    assert task.wait(30)
    assert runs == [1, 3]


def test_late_work_is_abandoned():
    assert threads.within(30, lambda: 4) == 4
    with pytest.raises(TimeoutError):
        threads.within(0.01, lambda: time.sleep(0.2))
