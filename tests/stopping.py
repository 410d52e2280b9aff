"""natded, stopped at an exact point: `python stopping.py FUNCTION CALL SIGNAL FLAGS...`.

Checkpoints come every 25 steps and not by the clock, so no test has a race to win.
"""

import functools
import itertools
import os
import pkgutil
import signal
import sys

from natded.api import sweeps
from natded.cli.main import main
from natded.training.run import Clock


def stop_at(function, call, pids, number):
    """Signals some processes just before the given call, from 1, of a function."""
    path, _, name = function.rpartition(".")
    owner, calls, steps = pkgutil.resolve_name(path), itertools.count(1), itertools.count(1)
    original = getattr(owner, name)

    def counted(*arguments, **options):
        if next(calls) == call:
            for pid in pids:
                os.kill(pid, number)
        return original(*arguments, **options)

    setattr(owner, name, counted)
    Clock.due = lambda _: next(steps) % 25 == 0


def job_of_a_sweep(function, call, number, mode, config, root):
    """The sweep and its run are both stopped, in a run that has taken its model from another."""
    if (root / "checkpoints").exists():
        stop_at(function, call, [os.getppid(), os.getpid()], number)
    sweeps._job(mode, config, root)


if __name__ == "__main__":
    function, call, name, *flags = sys.argv[1:]
    # A shell ignores Ctrl-C for what it runs in the background, and children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if "--mode=sweep" in flags:
        sweeps._job = functools.partial(job_of_a_sweep, function, int(call), signal.Signals[name])
    else:
        stop_at(function, int(call), [os.getpid()], signal.Signals[name])
    sys.exit(main(flags))
