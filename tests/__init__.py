import os

# This import also switches telemetry off, before any test imports a library that has some.
from core.runtime.cache import cache_folder

# Tests have caches of their own, and each of their processes would otherwise compile afresh.
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "compiled"))
