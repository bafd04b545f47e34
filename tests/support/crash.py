"""Kills a process for real, at a chosen point of its work."""

import os
import signal
import sys
import traceback
import warnings

_STEPS = {"open", "os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.symlink"}


def killed_at(step, work):
    """Run `work` in a child that gets SIGKILL before its `step`th file operation or statement.

    Returns whether it was killed; False means that it finished first.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about other threads, which are idle
        child = os.fork()
    if child:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    try:
        _arm(step)
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _arm(step):
    from skillward.store.database import Store

    left = [step]

    def tick():
        left[0] -= 1
        if left[0] == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, args):
        writes = event != "open" or args[2] & (os.O_WRONLY | os.O_RDWR)
        if event in _STEPS and writes:
            tick()

    run = Store.run
    Store.run = lambda *args: (tick(), run(*args))[1]
    sys.addaudithook(audit)
