import os

from core.runtime.cache import cache_folder

# Tests have caches of their own, and each of their processes would otherwise compile afresh.
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "compiled"))
