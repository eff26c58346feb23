"""What every layer rests on: errors, progress, threads, compilation, limits, the cache, files."""
