"""Keeping the machine busy.

On a CPU, XLA gains little from splitting one small computation, and much from
running several at once, each small enough to stay in cache. So work goes to
one thread per core, in small pieces. An accelerator gets large pieces in few
shapes, since it is slow to compile, and several devices split each piece's rows.
"""

import functools
import os
import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from natded.formats.batching import Shapes
from natded.workers import cores

_Item = TypeVar("_Item")
_AMPERE = 8.0
_OPTIONS: dict[str, dict[str, Any]] = {
    "cpu": {"xla_cpu_prefer_vector_width": 512},
    # Tuning each product makes compiling about five times as slow.
    "gpu": {"xla_gpu_autotune_level": 0, "xla_gpu_enable_triton_gemm": False},
}


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def is_one_cpu() -> bool:
    return on_cpu() and jax.local_device_count() == 1


def shapes(tokens: int = 0) -> Shapes:
    """The batches to put through a model, by default of the size that suits the device."""
    tokens = tokens or (384 if on_cpu() else 16_384)
    return Shapes(tokens, jax.local_device_count(), coarse=not on_cpu())


def number_type(precision: str) -> Any:
    """The type of matrix products. Cards before Ampere, such as the T4, have no fast bfloat16."""
    if precision == "auto":
        return jnp.bfloat16 if _is_ampere() else jnp.float32
    return jnp.dtype(precision).type


def fuses_attention(precision: str, head_width: int) -> bool:
    """Whether cuDNN's attention can run."""
    suits = head_width % 8 == 0 and head_width <= 128
    return suits and _is_ampere() and number_type(precision) == jnp.bfloat16


def _is_ampere() -> bool:
    device = jax.local_devices()[0]
    return "cuda" in str(device) and float(device.compute_capability) >= _AMPERE


def shard(batch: _Item) -> _Item:
    """Splits the rows of each array among this host's devices."""
    if jax.local_device_count() == 1:
        return batch
    rows = NamedSharding(Mesh(np.array(jax.local_devices()), "rows"), PartitionSpec("rows"))
    return jax.device_put(batch, rows)  # type: ignore[no-any-return]


@functools.cache
def threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_lane_count())


def lanes(work: Callable[[list[_Item]], None], items: list[_Item]) -> None:
    """Deals `items` among the threads, and has each `work` on its share."""
    count = _lane_count()
    list(threads().map(work, [items[lane::count] for lane in range(count)]))


def _lane_count() -> int:
    # Collectives from several threads could meet in different orders on different devices.
    return min(cores(), 8) if is_one_cpu() else 1


def hardware() -> str:
    count = cores() if on_cpu() else jax.local_device_count()
    one = f"CPU core{'s' * (count > 1)}" if on_cpu() else jax.local_devices()[0].device_kind
    machines: int = jax.process_count()
    return f"{machines} hosts with " * (machines > 1) + f"{count} {one}"


def compiled(
    function: Callable[..., _Item], *, few_rows: bool = False, **options: Any
) -> Callable[..., _Item]:
    """`jax.jit`, with the compiler options that suit this machine and, if asked, `few_rows`."""
    chosen = _OPTIONS.get(jax.default_backend(), {})
    if few_rows and on_cpu() and platform.machine() in ("x86_64", "AMD64"):
        # XLA's older products beat YNNPACK's on few rows, but are slower to compile.
        chosen = chosen | {"xla_cpu_experimental_ynn_fusion_type": ""}
    return jax.jit(function, compiler_options=chosen, **options)


def cache_compilations() -> None:
    """Keeps compiled code between runs, unless the user has said where."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        jax.config.update("jax_compilation_cache_dir", str(home / "natded" / "jax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
