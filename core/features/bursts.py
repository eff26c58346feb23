"""Finding repeated shots of one scene, which make any random split look better than it is.

Likeness is not enough to tell: the images of a good class are all alike. Two shots show one scene
only if many of their local details match *and* one change of viewpoint explains where they lie.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import compress, islice
from typing import NamedTuple

import cv2
import numpy as np

from core.dataset.decode import Unreadable, decode
from core.features.encoder import File
from core.features.space import Neighbours
from core.runtime.arrays import Array, Floats, Ints, Mask
from core.runtime.imports import IMPORTING
from core.runtime.parallel import each
from core.runtime.progress import Progress

_SIDE = 300
_DETAILS = 500
_RATIO = 0.8
_AGREEING = 10
_ROUND = 32  # Pairs that are tried at once. The result must not depend on the number of threads.
_FREE, _EARNED = 60, 3  # Images that are looked at in any case, and for each match that is found.
_AS_NEAR = 0.9  # Lower, the accuracy stated for shop photos flatters; higher, few scenes are left.
_STAGE = "Looking for repeated scenes"
_KEY_POINT = np.dtype([("place", "f4", 2), ("sift", "u1", 128)])
_IN_MEMORY = 200_000_000  # Bytes of key points. Those of a large set go to a temporary file.


class Details(NamedTuple):
    places: Floats
    descriptors: Floats
    """RootSIFT, of unit length."""


def likely_pairs(graph: Neighbours, labels: Ints, asked: Mask) -> Ints:
    """The graph's edges that touch an `asked` place and join no two classes, the likeliest first.

    A short edge tells less among images that are all alike, unless they are one long burst. So
    its length is set against both its own neighbourhood's and the whole set's.
    """
    near, squares = graph
    own = np.broadcast_to(np.arange(len(near))[:, None], near.shape)
    usual = squares.mean(axis=1)
    lengths = squares / np.sqrt(usual[own] + usual[near] + 1e-12)
    fits = (labels[own] == labels[near]) | (np.minimum(labels[own], labels[near]) < 0)
    fits &= asked[own] | asked[near]
    pairs = np.sort(np.column_stack([own[fits], near[fits]]), axis=1)
    pairs = pairs[np.argsort(lengths[fits], kind="stable")]
    return np.asarray(pairs[np.sort(np.unique(pairs, axis=0, return_index=True)[1])])


def repeated_shots(files: Sequence[File], pairs: Ints, known: Ints, progress: Progress) -> Ints:
    """Those of the `pairs` that show one scene, and join two of the `known` scenes.

    The search goes on only while it finds some, so a set with no bursts pays for a few images.
    """
    with IMPORTING:
        from scipy.cluster.hierarchy import DisjointSet

    scenes, found = DisjointSet(known.tolist()), list[list[int]]()
    seen: dict[int, tuple[int, int]] = {}  # Where each image's key points lie in `scratch`.
    waiting = (pair for pair in pairs.tolist() if not scenes.connected(*known[pair].tolist()))
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as scratch, _one_opencv_thread():

        def details(place: int) -> Details:
            start, size = seen[place]
            scratch.seek(start)
            points = np.frombuffer(scratch.read(size), _KEY_POINT)
            sift = points["sift"].astype(np.float32)
            return Details(points["place"], np.sqrt(sift / (sift.sum(axis=1)[:, None] + 1e-6)))

        while len(seen) < _FREE + _EARNED * len(found) and (some := list(islice(waiting, _ROUND))):
            progress.report(_STAGE, len(seen), len(files))
            new = sorted({place for pair in some for place in pair} - seen.keys())
            looked = each(_key_points, [files[place] for place in new], progress.quiet(), _STAGE)
            for place, points in zip(new, looked, strict=True):
                seen[place] = scratch.seek(0, os.SEEK_END), scratch.write(points.tobytes())
            both = [(details(first), details(second)) for first, second in some]
            same = each(lambda pair: same_scene(*pair), both, progress.quiet(), _STAGE)
            found += [p for p in compress(some, same) if scenes.merge(*known[p].tolist())]
    return np.array(found, np.int64).reshape(-1, 2)


@contextmanager
def _one_opencv_thread() -> Iterator[None]:
    """Beside our own threads, OpenCV's make the search two fifths slower."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


def unmatched_shots(graph: Neighbours, labels: Ints, scenes: Ints, asked: Mask) -> Ints:
    """In the classes that come mostly in bursts: `asked` images, each with its nearest classmate.

    One visit to a scene also gives shots that do not overlap, and they flatter nearly as much. So
    two images are joined if they are as near as those are that have been matched.
    """
    classes = np.unique(labels, return_inverse=True)[1]
    repeated = np.bincount(classes, np.bincount(scenes)[scenes] > 1) / np.bincount(classes) > 0.5
    mates = labels[graph.places] == labels[:, None]
    rows = np.flatnonzero(repeated[classes] & mates.any(axis=1))
    nearest, squares = (values[rows, mates[rows].argmax(axis=1)] for values in graph)
    matched = squares[scenes[rows] == scenes[nearest]]
    near = squares <= (np.quantile(matched, _AS_NEAR) if len(matched) else -1)
    return np.column_stack([rows, nearest])[np.flatnonzero(near & asked[rows])]


def _key_points(file: File) -> Array:
    with suppress(Unreadable):
        grey = np.asarray(decode(file.path, file.scale, _SIDE, file.box).convert("L"))
        points, descriptors = cv2.SIFT.create(_DETAILS).detectAndCompute(grey, None)
        if points:
            found = np.empty(len(points), _KEY_POINT)
            found["place"], found["sift"] = [point.pt for point in points], descriptors
            return found[:_DETAILS]
    return np.empty(0, _KEY_POINT)


def same_scene(first: Details, second: Details) -> bool:
    """Whether enough distinctive matches between two images fit one homography."""
    if min(len(first.places), len(second.places)) < _AGREEING:
        return False
    likeness = first.descriptors @ second.descriptors.T
    rows = np.arange(len(likeness))
    nearest = likeness.argmax(axis=1)
    best = likeness[rows, nearest]
    mutual = best >= likeness.max(axis=0)[nearest]
    likeness[rows, nearest] = 0
    distinct = mutual & (1 - best < _RATIO**2 * (1 - likeness.max(axis=1)))
    pairs = np.hstack([first.places[distinct], second.places[nearest[distinct]]])
    pairs = np.unique(pairs, axis=0)  # SIFT repeats a point for each of its directions.
    if len(pairs) < _AGREEING:
        return False
    _, fitting = cv2.findHomography(pairs[:, :2], pairs[:, 2:], cv2.RANSAC, 8, maxIters=300)
    return fitting is not None and int(fitting.sum()) >= _AGREEING
