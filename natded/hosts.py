"""Several processes that make one run together, through `jax.distributed`.

The first host runs the job as if it were alone, and only it touches the workdir. The others wait
for it to `spread` a piece of work. The trainer spreads gradients, and sampling spreads attempts.
"""

import functools
import pickle
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import cloudpickle

from natded.errors import InputError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# The same bytes give the same function again, and so the code that it has compiled.
_function_from = functools.lru_cache(maxsize=16)(pickle.loads)


class _Team:
    """`size` is the number of hosts in the job under way."""

    size = 1


def join(coordinator: str, count: int, index: int) -> None:
    """Waits for all `count` hosts. `coordinator` is the first one's `address:port`."""
    import jax  # noqa: PLC0415

    if not 0 <= index < count:
        raise InputError(f"host {index} is not one of {count}, counting from 0")
    jax.distributed.initialize(coordinator, count, index, coordinator_bind_address=coordinator)


def place() -> tuple[int, int]:
    """This host's number from 0, and how many have joined. This never imports JAX."""
    jax = sys.modules.get("jax")
    joined = jax and jax.distributed.is_initialized()
    return (jax.process_index(), jax.process_count()) if jax and joined else (0, 1)


def at_work() -> int:
    return _Team.size


def led(job: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Makes the first host run a job and the others help. All get its result or its error."""

    @functools.wraps(job)
    def together(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        index, count = place()
        if count == 1:
            return job(*arguments, **options)
        # The first exchange connects the hosts, and would time out if the leader were busy.
        _gather(None)
        _Team.size = count
        try:
            outcome = _help() if index else _outcome(job, *arguments, **options)
            if not index:
                _gather((None, outcome))
        finally:
            _Team.size = 1
        return _unwrapped(outcome)  # type: ignore[no-any-return]

    return together


def spread(function: Callable[..., _Result], *arguments: Any) -> list[_Result]:
    """The result of `function(host, hosts, *arguments)` on each host of the job under way."""
    if _Team.size == 1:
        return [function(0, 1, *arguments)]
    _gather((cloudpickle.dumps(function), arguments))
    return list(map(_unwrapped, _gather(_outcome(function, *place(), *arguments))))


def _help() -> Any:
    """Does each piece of work that the first host sends, until it sends the job's outcome."""
    while True:
        function, arguments = _gather(None)[0]
        if function is None:
            return arguments
        _gather(_outcome(_function_from(function), *place(), *arguments))


def _outcome(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """A result or an error. Raising it here would leave the other hosts waiting."""
    try:
        return function(*arguments, **options)
    except Exception as error:
        return error


def _unwrapped(outcome: Any) -> Any:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _gather(value: Any) -> list[Any]:
    """Every host's value."""
    import numpy as np  # noqa: PLC0415
    from jax.experimental.multihost_utils import process_allgather  # noqa: PLC0415

    data = np.frombuffer(pickle.dumps(value), np.uint8)
    # Each size compiles anew, so sizes are powers of two. Unpickling ignores the padding.
    size = 1 << int(process_allgather(np.int32(len(data))).max()).bit_length()
    return [pickle.loads(row.tobytes()) for row in process_allgather(np.resize(data, size))]
