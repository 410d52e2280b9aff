"""Numba, with its cache wherever one can be written."""

from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function")
_njit: Any = numba.njit


def jit(function: _Function) -> _Function:
    try:
        return _njit(cache=True, nogil=True)(function)  # type: ignore[no-any-return]
    except RuntimeError:  # A read-only install, with no home folder to write to.
        return _njit(nogil=True)(function)  # type: ignore[no-any-return]


def jit_helper(function: _Function) -> _Function:
    """For a function that allocates nothing. Counting no references makes it much faster."""
    return _njit(_nrt=False)(function)  # type: ignore[no-any-return]
