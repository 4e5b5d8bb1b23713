"""How a process of ours gives memory back."""

import gc

_OBJECTS = 400_000
"""More than the libraries make as they are imported. Those all last, and searching them takes a quarter of a start."""
_REUSED_BYTES = 30_000_000


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS)
    # Once glibc has seen a block of this size freed, it reuses smaller ones instead of asking the system for new pages.
    bytes(_REUSED_BYTES)
