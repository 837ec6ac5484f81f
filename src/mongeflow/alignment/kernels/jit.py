"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Numba checks only the file that defines a cached function, not the files of the functions that it calls.
# So the name of each cache entry carries a digest of all of them.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, **_OPTIONS}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls: it releases the GIL and is cached on disk."""
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No cache folder is writable, so each process compiles for itself.
        return numba.njit(nogil=True, **_OPTIONS)(function)


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that kernels call. It cannot allocate, and so pays for no reference counts."""
    return numba.njit(**_INNER)(function)


def summing(function: Callable[..., Any]) -> Any:
    """A routine whose sums may be taken in any order, so that LLVM vectorises them."""
    return numba.njit(fastmath={"reassoc"}, **_INNER)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A routine that is copied into each caller, where its constant arguments unroll its loops."""
    return numba.njit(forceinline=True, **_INNER)(function)
