"""Rebuild the vectors that ship with the sample. It needs the models of `best`.

Run it as `python -m resources.build_vectors` whenever a sample image, an encoder or a caption has
changed, on a computer that is otherwise idle: it also times the networks.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

import numpy as np

import resources
from core.features.networks.published import FOLDER_VARIABLE, models_folder
from core.features.texts import kind_of_texts
from core.project.timing import SECONDS, clocked
from core.project.training import train
from core.runtime import shipped
from core.runtime.arrays import Array
from core.runtime.cache import Cache, dated
from core.runtime.progress import Progress
from core.settings import Settings

_TIMED, _TRIES = 5, 20


def entries() -> dict[str, dict[str, Array]]:
    """Train on the sample with an empty cache, and note the vectors that this puts there."""
    noted: dict[str, dict[str, bytes]] = defaultdict(dict)
    put = Cache.put

    def noting(cache: Cache, kind: str, values: Mapping[str, bytes]) -> None:
        noted[kind].update(values)
        put(cache, kind, values)

    with tempfile.TemporaryDirectory() as empty:
        places = {FOLDER_VARIABLE: str(models_folder()), "TAXONOMY_EXPLORER_CACHE": empty}
        with (
            mock.patch.dict(os.environ, places),
            mock.patch.object(shipped, "FILE", Path(empty, "nothing")),
            mock.patch.object(Cache, "put", noting),
        ):
            project = train(resources.SAMPLE, Settings(features="best"))
            project.hierarchy(project.choice, Progress())
    dataset, encoders = project.dataset, project.collection.encoders
    tries = [clocked(dataset, range(_TIMED), encoders, Progress()) for _ in range(_TRIES)]
    _, *seconds = np.min(tries, axis=0).astype(np.float32)  # Other programs only add to them.
    noted[SECONDS] = {e.key: own.tobytes() for e, own in zip(encoders, seconds, strict=True)}
    kinds = [SECONDS, *(e.key for e in encoders), *map(kind_of_texts, encoders)]
    return {
        dated(kind): {key: np.frombuffer(value, np.float32) for key, value in noted[kind].items()}
        for kind in kinds
        if noted[kind]
    }


if __name__ == "__main__":
    shipped.write(entries())
    print(f"Wrote {shipped.FILE.stat().st_size:,} bytes to {shipped.FILE}")
