"""The decorator for compiled kernels."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and cache beside the source or, in a read-only install, in the user's cache folder."""
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # Numba found no folder that it may write to.
        return numba.njit(nogil=True, error_model="numpy")(function)
