"""Finding repeated shots of one scene, which make any random split look better than it is.

Likeness is not enough to tell: the images of a good class are all alike. Two shots show one scene
only if many of their local details match *and* one change of viewpoint explains where they lie.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.decode import Unreadable, decode
from core.dataset.items import Item, digest_of
from core.features.colour import Colour, histograms
from core.features.encoder import File
from core.features.kernels import Kernel, Vectors
from core.runtime.arrays import Floats, Ints, members
from core.runtime.cache import Cache, from_bytes, to_bytes
from core.runtime.parallel import each
from core.runtime.progress import Progress

BURSTY = 0.4
"""With this `burst_share` or more, a set counts as coming in bursts."""

_PROBES = 30
_NEIGHBOURS = 3
_SIDE = 360
_DETAILS = 600
_RATIO = 0.8
_AGREEING = 10
_NEAREST = 40
_KIND = "bursts-1"


class Details(NamedTuple):
    places: Floats
    descriptors: Floats
    colour: Floats


def with_bursts(
    root: Path, everything: Sequence[Item], items: Sequence[Item], progress: Progress
) -> tuple[Item, ...]:
    """`everything`, with a scene for each of `items`. Scenes are sought within a class."""
    classes: dict[str | None, list[int]] = defaultdict(list)
    for row, item in enumerate(items):
        classes[item.label].append(row)

    def scenes(rows: list[int]) -> Ints:
        key = digest_of("".join(items[row].content for row in rows).encode())
        if known := cache.get(_KIND, [key]):
            return from_bytes(known[key])
        found = _scenes(
            [File(root / items[row].path, "", items[row].box) for row in rows], progress
        )
        cache.put(_KIND, {key: to_bytes(found)})
        return found

    with Cache() as cache:
        found = each(scenes, list(classes.values()), progress, "Looking for repeated scenes")
    numbers = np.empty(len(items), np.int64)
    for rows, own in zip(classes.values(), found, strict=True):
        numbers[rows] = np.array(rows)[own]
    # A copy in another class joins the two scenes, so that copies still fall on one side.
    first: dict[str, int] = {}
    for row, item in enumerate(items):
        if (twin := first.setdefault(item.digest, row)) != row:
            numbers[numbers == numbers[row]] = numbers[twin]
    named = {item.id: items[row].content for item, row in zip(items, numbers.tolist(), strict=True)}
    return tuple(item._replace(scene=named.get(item.id, item.scene)) for item in everything)


def _scenes(files: Sequence[File], progress: Progress) -> Ints:
    """Link each image to those that it matches among the nearest in colour."""
    details = []
    for file in files:
        progress.check()
        details.append(details_of(file))
    colours = np.sqrt([one.colour for one in details])
    scene, tried = np.arange(len(files)), set()
    for i in range(len(files)):
        progress.check()
        for j in np.argsort(-(colours @ colours[i]))[:_NEAREST].tolist():
            if scene[i] != scene[j] and (j, i) not in tried:
                tried.add((i, j))
                if same_scene(details[i], details[j]):
                    scene[scene == max(scene[i], scene[j])] = min(scene[i], scene[j])
    return scene


def burst_share(dataset: Dataset, kernel: Kernel, training: Vectors, progress: Progress) -> float:
    """The share of a few training images that show the scene of one of their class's likest."""
    labels = dataset.labels[dataset.train]
    classes, probes = members(labels, len(dataset.classes)), []
    for image in np.random.default_rng(0).permutation(len(labels))[:_PROBES]:
        others = np.setdiff1d(classes[labels[image]], [image])
        values = kernel.tile(training.take(np.array([image])), training.take(others))
        rows = dataset.train[[image, *others[np.argsort(-values[0])[:_NEIGHBOURS]]]]
        probes.append([File.of(dataset, row) for row in rows])

    def repeated(files: Sequence[File]) -> bool:
        first = details_of(files[0])
        return any(same_scene(first, details_of(other)) for other in files[1:])

    key = digest_of("".join(file.content for files in probes for file in files).encode())
    with Cache() as cache:
        if known := cache.get(_KIND, [key]):
            return float(from_bytes(known[key]))
        share = np.mean(each(repeated, probes, progress, "Looking for repeated scenes") or [False])
        cache.put(_KIND, {key: to_bytes(np.array(share))})
    return float(share)


def details_of(file: File) -> Details:
    """SIFT key points, with RootSIFT descriptors of unit length."""
    colour = np.zeros(Colour().width)
    with suppress(Unreadable):
        picture = decode(file.path, _SIDE, file.box)
        grey, colour = np.asarray(picture.convert("L")), histograms(picture)
        points, descriptors = cv2.SIFT.create(_DETAILS).detectAndCompute(grey, None)
        if points:
            unit = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-6))
            return Details(np.array([point.pt for point in points], np.float32), unit, colour)
    return Details(np.empty((0, 2)), np.empty((0, 128)), colour)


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
