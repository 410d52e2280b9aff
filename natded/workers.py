"""Work spread over every core, with results in a fixed order."""

import collections
import itertools
import os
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


def processes() -> Executor:
    """A pool of fresh interpreters, which end if their parent is killed."""
    pool: Executor = loky.ProcessPoolExecutor(cores(), initializer=_watch, initargs=(os.getpid(),))
    return pool


def in_order(
    pool: Executor, function: Callable[..., _Result], jobs: Iterable[tuple[Any, ...]]
) -> Iterator[_Result]:
    """Lazily maps `function` over argument tuples, which may never end."""
    futures = (pool.submit(function, *job) for job in jobs)
    running = collections.deque(itertools.islice(futures, cores() + 1))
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
