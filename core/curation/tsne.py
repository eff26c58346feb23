"""t-SNE of a neighbour graph, in a process of its own, for which this file is the script.

openTSNE holds the interpreter's lock through most of each step, so on a thread it stalls a window.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from core.runtime.arrays import Floats, Ints
    from core.runtime.progress import Progress

_EARLY_STEPS, _LATE_STEPS, _STEPS_A_REPORT = 125, 375, 5
_FEW = 4_000  # Below about this, Barnes-Hut is quicker than interpolation on a grid.


def embed(neighbours: "Ints", start: "Floats", progress: "Progress") -> "Floats":
    """Positions, shape (n, 2), that keep each point near its `neighbours`, shape (n, k)."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "given.npz", neighbours=neighbours, start=start)
        with (
            (folder / "errors").open("wb") as errors,
            subprocess.Popen(
                [sys.executable, "-P", __file__, name],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as child,
        ):
            try:
                progress.report("Laying out the map")
                for line in child.stdout or ():
                    progress.report("Laying out the map", int(line), _EARLY_STEPS + _LATE_STEPS)
            except BaseException:
                child.kill()
                raise
        if child.returncode:
            message = (folder / "errors").read_text(errors="replace")
            raise RuntimeError(f"The layout ended with status {child.returncode}.\n{message}")
        return np.asarray(np.load(folder / "positions.npy"), np.float32)


def _work_in(folder: Path) -> None:
    print(0, flush=True)
    from openTSNE import TSNE, affinity, initialization, nearest_neighbors

    given, done = np.load(folder / "given.npz"), 0
    neighbours = given["neighbours"]

    def report(*_: object) -> None:
        nonlocal done
        done += _STEPS_A_REPORT
        print(done, flush=True)

    graph = nearest_neighbors.PrecomputedNeighbors(neighbours, np.ones(neighbours.shape))
    positions = TSNE(
        early_exaggeration_iter=_EARLY_STEPS,
        n_iter=_LATE_STEPS,
        # A little more attraction parts the clusters, and keeps the grid small and so quick.
        exaggeration=1 if len(neighbours) < _FEW else 1.5,
        negative_gradient_method="bh" if len(neighbours) < _FEW else "fft",
        ints_in_interval=1.5,
        callbacks=report,
        callbacks_every_iters=_STEPS_A_REPORT,
        random_state=0,
    ).fit(
        affinities=affinity.Uniform(knn_index=graph, symmetrize="mean"),
        initialization=initialization.rescale(given["start"].astype(float)),
    )
    np.save(folder / "positions.npy", np.asarray(positions))


if __name__ == "__main__":
    _work_in(Path(sys.argv[1]))
