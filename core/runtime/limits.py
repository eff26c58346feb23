"""How much the program takes on. `docs/folders.md` lists these for users."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from core.runtime.errors import Refusal

MAX_PIXELS = 250_000_000
MAX_NESTING = 32
MAX_CLASSES = 50_000
MAX_FILES = 2_000_000
MAX_LABEL_BYTES = 600_000_000  # The boxes of COCO's own training set take 450 MB.

# Training images whose full kernel matrix we are willing to hold: 2 GB of float64.
MAX_KERNEL_IMAGES = 16_000
# Methods that compare every class with every other stop here.
MAX_PAIRED_CLASSES = 3_000

_SYSTEM = Path("/")
_GROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
_FILE_LISTS = ("active", "inactive")


def memory_at_hand() -> int:
    """Bytes that this process can still use: free memory, or what is left under any cap."""
    free: int = psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
        free = min([free, *_left_in_control_groups()])
    return max(free, 0)


def _left_in_control_groups() -> Iterator[int]:
    """Under each limit that a container or a batch system has set, in version 2 or 1 of cgroups.

    Files that the kernel has merely cached count as used, but it gives them up at need.
    """
    with suppress(OSError, ValueError):
        for line in (_SYSTEM / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller not in _GROUP_FILES:
                continue
            limit, used, cached = _GROUP_FILES[controller]
            for group in (own := Path(path.lstrip("/")), *own.parents):
                folder = _SYSTEM / "sys/fs/cgroup" / controller / group
                with suppress(OSError, ValueError):  # It is not mounted, or its limit is "max".
                    left = int((folder / limit).read_text()) - int((folder / used).read_text())
                    counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    yield left + sum(int(counts.get(f"{cached}{n}_file", 0)) for n in _FILE_LISTS)


def require_memory(needed: int, work: str, remedy: str) -> None:
    """Refuse, before it starts, work that needs more bytes than there are."""
    free = memory_at_hand()
    if needed > free:
        raise Refusal(
            f"{work} needs about {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is "
            f"free. {remedy}"
        )
