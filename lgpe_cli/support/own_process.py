"""What a command or a worker does to start sooner, and a library may not do to its user's process."""

import gc
import sys
from importlib import import_module
from typing import Any

_OBJECTS = 400_000
"""More than the libraries make as they are imported. Those all last, and searching them takes a quarter of a start."""
_REUSED_BYTES = 30_000_000

_is_ours = False


def take_over_process() -> None:
    """Collect garbage seldom, and let `import_igraph` leave out Matplotlib."""
    global _is_ours
    _is_ours = True
    gc.set_threshold(_OBJECTS)
    # Once glibc has seen a block of this size freed, it reuses smaller ones instead of asking the system for new pages.
    bytes(_REUSED_BYTES)


def import_igraph() -> Any:
    """igraph loads Matplotlib, at a cost of half a second. Without that, it can never draw in this process."""
    if not _is_ours or "igraph" in sys.modules or "matplotlib" in sys.modules:
        return import_module("igraph")
    sys.modules["matplotlib"] = None  # type: ignore[assignment]  # This makes its import fail.
    try:
        return import_module("igraph")
    finally:
        del sys.modules["matplotlib"]
