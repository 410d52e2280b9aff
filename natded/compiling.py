"""Numba, with its cache wherever one can be written."""

from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function")


def jit(function: _Function, **options: Any) -> _Function:
    try:
        return numba.njit(cache=True, **options)(function)  # type: ignore[no-any-return]
    except RuntimeError:  # A read-only install, with no home folder to write to.
        return numba.njit(**options)(function)  # type: ignore[no-any-return]
