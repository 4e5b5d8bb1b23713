"""Settings that spare a training process most of its page faults. They change no result.

Every step frees its tensors and makes them again. By default the C library hands large ones back to the system, which
then has to map and clear each page anew: half of the time of PPGN on graphs of 100 nodes.
"""

import ctypes
import os
import platform
from pathlib import Path

# Two of the parameters of glibc's `mallopt`.
_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3
_MOST_KEPT = 2**30
_LARGEST_BLOCK_KEPT = 2**25  # The most that glibc allows.
_HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage")


def reuse_memory() -> None:
    """Keep freed blocks for the next step, and take huge pages for the rest. Call it before any tensor is made."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_THRESHOLD, _LARGEST_BLOCK_KEPT)
    libc.mallopt(_TRIM_THRESHOLD, _MOST_KEPT)
    if _HUGE_PAGES.exists():  # PyTorch warns if the kernel has none.
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
