"""How the solvers' kernels are compiled.

They allocate nothing, so they go without reference counts, which would be taken for every array of a tuple
at every call. Leaving out the wrappers of those that Python never calls shortens the first compile.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    return cast(Function, njit(cache=True, **_OPTIONS)(function))


def inner_kernel(function: Function) -> Function:
    """Only for other kernels to call. It is inlined, and cached as a part of them."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, njit(**options)(function))
