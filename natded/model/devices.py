"""Keeping the machine busy.

On a CPU, XLA gains little from splitting one small computation, and much from
running several at once, each small enough to stay in cache. So work goes to
one thread per core, in small pieces. An accelerator gets one large piece.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import jax

from natded.workers import cores

_Item = TypeVar("_Item")


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def micro_tokens() -> int:
    """How many tokens to put through the model at once."""
    return 512 if on_cpu() else 16_384


@functools.cache
def threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_lane_count())


def lanes(work: Callable[[list[_Item]], None], items: list[_Item]) -> None:
    """Deals `items` among the threads, and has each `work` on its share."""
    count = _lane_count()
    list(threads().map(work, [items[lane::count] for lane in range(count)]))


def _lane_count() -> int:
    return min(cores(), 8) if on_cpu() else 2


def hardware() -> str:
    return (
        f"{cores()} CPU core{'s' * (cores() > 1)}"
        if on_cpu()
        else str(jax.devices()[0].device_kind)
    )


def cache_compilations() -> None:
    """Keeps compiled code between runs, unless the user has said where."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        jax.config.update("jax_compilation_cache_dir", str(home / "natded" / "jax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
