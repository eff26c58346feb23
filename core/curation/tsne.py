"""t-SNE of a neighbour graph, in a process of its own, for which this file is the script.

openTSNE holds the interpreter's lock through most of each step, so on a thread it stalls a window.
Where it has no wheel, scikit-learn does the work, more slowly.
"""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from core.runtime.arrays import Floats, Ints
    from core.runtime.progress import Progress

_STEPS, _EARLY_STEPS, _STEPS_A_REPORT = 500, 125, 5
_FEW = 4_000  # Below about this, Barnes-Hut is quicker than interpolation on a grid.


def embed(neighbours: "Ints", start: "Floats", progress: "Progress") -> "Floats":
    """Positions, shape (n, 2), that keep each point near its `neighbours`, shape (n, k)."""
    library = "openTSNE" if find_spec("openTSNE") else "sklearn"
    with TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "given.npz", neighbours=neighbours, start=start)
        with (
            (folder / "errors").open("wb") as errors,
            subprocess.Popen(
                [sys.executable, "-uI" if sys.flags.isolated else "-uP", __file__, name, library],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as child,
        ):
            try:
                progress.report("Laying out the map")
                for line in child.stdout or ():
                    if step := re.search(rb"Iteration (\d+)", line):
                        progress.report("Laying out the map", int(step[1]), _STEPS)
            except BaseException:
                child.kill()
                raise
        if child.returncode:
            message = (folder / "errors").read_text(errors="replace")
            raise RuntimeError(f"The layout ended with status {child.returncode}.\n{message}")
        return np.asarray(np.load(folder / "positions.npy"), np.float32)


def _by_opentsne(neighbours: "Ints", start: "Floats") -> object:
    from openTSNE import TSNE, affinity, initialization, nearest_neighbors

    done = 0

    def report(*_: object) -> None:
        nonlocal done
        done += _STEPS_A_REPORT
        print("Iteration", done)

    graph = nearest_neighbors.PrecomputedNeighbors(neighbours, np.ones(neighbours.shape))
    return TSNE(
        early_exaggeration_iter=_EARLY_STEPS,
        n_iter=_STEPS - _EARLY_STEPS,
        # A little more attraction parts the clusters, and keeps the grid small and so quick.
        exaggeration=1 if len(neighbours) < _FEW else 1.5,
        negative_gradient_method="bh" if len(neighbours) < _FEW else "fft",
        ints_in_interval=1.5,
        callbacks=report,
        callbacks_every_iters=_STEPS_A_REPORT,
        random_state=0,
    ).fit(
        affinities=affinity.Uniform(knn_index=graph, symmetrize="mean"),
        initialization=initialization.rescale(start.astype(float)),
    )


def _by_sklearn(neighbours: "Ints", start: "Floats") -> object:
    """It reads the point, and then 3 × perplexity + 1 neighbours. At distance 0 all count alike."""
    from scipy.sparse import csr_array
    from sklearn.manifold import TSNE

    n, count = neighbours.shape
    places = np.column_stack([np.arange(n), neighbours])
    graph = csr_array(
        (np.zeros(places.size), places.ravel(), np.arange(n + 1) * (count + 1)), (n, n)
    )
    return TSNE(
        perplexity=(count - 0.5) / 3,
        max_iter=_STEPS,
        metric="precomputed",
        init=start * (1e-4 / start[:, 0].std()),
        verbose=2,
        random_state=0,
    ).fit_transform(graph)


def _work_in(folder: Path, library: str) -> None:
    print("Iteration 0")
    lay_out = _by_opentsne if library == "openTSNE" else _by_sklearn
    np.save(folder / "positions.npy", np.asarray(lay_out(**np.load(folder / "given.npz"))))


if __name__ == "__main__":
    _work_in(Path(sys.argv[1]), sys.argv[2])
