"""How much the program takes on. `docs/folders.md` lists these for users."""

import sys

import psutil

from core.errors import Refusal

MAX_PIXELS = 250_000_000
MAX_NESTING = 32
MAX_CLASSES = 50_000
MAX_FILES = 2_000_000

# Training images whose full kernel matrix we are willing to hold: 2 GB of float64.
MAX_KERNEL_IMAGES = 16_000
# Methods that compare every class with every other stop here.
MAX_PAIRED_CLASSES = 3_000


def memory_at_hand() -> int:
    """Bytes that this process can still use: free memory, or what is left under its own cap."""
    free: int = psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return max(free, 0)


def require_memory(needed: int, work: str, remedy: str) -> None:
    """Refuse, before it starts, work that needs more bytes than there are."""
    free = memory_at_hand()
    if needed > free:
        raise Refusal(
            f"{work} needs about {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is "
            f"free. {remedy}"
        )
