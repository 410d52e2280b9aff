"""Work spread over every core, with results in a fixed order."""

import collections
import importlib.util
import itertools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from typing import Any, TypeVar

import loky

_Result = TypeVar("_Result")


def cores() -> int:
    """The cores that this process may use."""
    return int(loky.cpu_count())


def processes(count: int = 0, **environment: str) -> Executor:
    """A pool of fresh interpreters, by default one per core. They end if their parent is killed."""
    pool: Executor = loky.ProcessPoolExecutor(
        count or cores(), initializer=_watch, initargs=(os.getpid(),), env=environment
    )
    return pool


def confine(slot: int, slots: int) -> None:
    """Keeps this process to its share of the cores. Call it before JAX starts."""
    count = max(cores() // slots, 1)
    os.environ["LOKY_MAX_CPU_COUNT"] = str(count)
    # A process that feeds an accelerator spends much of its time waiting, and is left free.
    if sys.platform == "linux" and slots > 1 and not importlib.util.find_spec("jax_plugins"):
        allowed = sorted(os.sched_getaffinity(0))
        ours = {allowed[(slot * count + at) % len(allowed)] for at in range(count)}
        os.sched_setaffinity(0, ours)


def in_order(
    pool: Executor,
    function: Callable[..., _Result],
    jobs: Iterable[tuple[Any, ...]],
    ahead: int = 1,
) -> Iterator[_Result]:
    """Lazily maps `function` over argument tuples, which may never end. It queues `ahead` more."""
    futures = (pool.submit(function, *job) for job in jobs)
    running = collections.deque(itertools.islice(futures, cores() + ahead))
    try:
        while running:
            yield running.popleft().result()
            running.extend(itertools.islice(futures, 1))
    finally:
        for future in running:
            future.cancel()


def _watch(parent: int) -> None:
    def wait() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
