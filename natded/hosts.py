"""Several processes that make one run together, through `jax.distributed`.

Every host holds the same state. They split the work on it, and only the first
reads or writes the workdir. With one host, nothing here imports JAX.
"""

import functools
import itertools
import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from natded.errors import InputError

_Arguments = ParamSpec("_Arguments")
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def join(coordinator: str, count: int, index: int) -> None:
    """Waits for all `count` hosts. `coordinator` is the first one's `address:port`."""
    import jax  # noqa: PLC0415

    if not 0 <= index < count:
        raise InputError(f"host {index} is not one of {count}, counting from 0")
    jax.distributed.initialize(coordinator, count, index, coordinator_bind_address=coordinator)


def place() -> tuple[int, int]:
    """This host's number from 0, and how many there are."""
    jax = sys.modules.get("jax")
    joined = jax and jax.distributed.is_initialized() and not _Leading.depth
    return (jax.process_index(), jax.process_count()) if jax and joined else (0, 1)


def share(items: Sequence[_Item]) -> Sequence[_Item]:
    """This host's part of `items`."""
    index, count = place()
    return items[index::count]


def merged(results: Sequence[_Result]) -> list[_Result]:
    """The results for every host's `share`, in the order of the items."""
    rounds = itertools.zip_longest(*_gather(results), fillvalue=_Leading)
    return [result for results in rounds for result in results if result is not _Leading]


def once(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Makes a function run on the first host alone. The others wait for its result or error."""

    @functools.wraps(function)
    def led(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        index, count = place()
        if count == 1:
            return function(*arguments, **options)
        result = error = None
        _Leading.depth += 1
        try:
            result = None if index else function(*arguments, **options)
        except (InputError, OSError) as raised:
            error = raised
        finally:
            _Leading.depth -= 1
        result, error = _gather((result, error))[0]
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    return led


class _Leading:
    """Inside a function that runs `once`, the first host is alone."""

    depth = 0


def _gather(value: Any) -> list[Any]:
    if place()[1] == 1:
        return [value]
    import numpy as np  # noqa: PLC0415
    from jax.experimental.multihost_utils import process_allgather  # noqa: PLC0415

    data = np.frombuffer(pickle.dumps(value), np.uint8)
    # Each size compiles anew, so sizes are powers of two. Unpickling ignores the padding.
    size = 1 << int(process_allgather(np.int32(len(data))).max()).bit_length()
    return [pickle.loads(row.tobytes()) for row in process_allgather(np.resize(data, size))]
