"""Copies, and near copies: the same picture resized, recompressed or retouched."""

from collections import defaultdict

import numpy as np
from PIL import Image

from core.arrays import Floats, blocks
from core.dataset.decode import Unreadable, decode
from core.dataset.split import UNUSED
from core.parallel import each
from core.progress import Progress
from core.project import Project

_SIDE = 32
_PICTURES_ALIKE = 0.93
_VECTORS_ALIKE = 0.995
_PARTNERS = 3


def find_duplicates(project: Project, progress: Progress) -> list[tuple[int, int, float]]:
    """Pairs of dataset rows, with their likeness from 0 to 1.

    Pictures are compared by the edges in their thumbnails, whatever the project's features, since
    good features make all images of a class alike. Vectors are compared by their angle.
    """
    dataset, corpus = project.dataset, project.corpus
    rows = np.flatnonzero(dataset.parts != UNUSED)
    pairs: dict[tuple[int, int], float] = {}
    copies: dict[str, list[int]] = defaultdict(list)
    for row in rows.tolist():
        copies[dataset.digests[row]].append(row)
    for first, *others in copies.values():
        pairs |= {(first, other): 1.0 for other in others}

    rows = np.array([first for first, *_ in copies.values()])
    if dataset.of_vectors:
        prints, least = corpus.vectors.reals[rows], _VECTORS_ALIKE
        prints -= prints.mean(axis=0)
    else:
        pictures = [corpus.thumbnails[row] for row in rows]
        prints, least = (
            np.array(each(_edges, pictures, progress, "Comparing pictures")),
            _PICTURES_ALIKE,
        )
    prints /= np.linalg.norm(prints, axis=1, keepdims=True) + 1e-9

    def partners(block: slice) -> list[tuple[int, int, float]]:
        likeness = prints[block] @ prints[: block.stop].T
        found = []
        for i, values in enumerate(likeness, block.start):
            near = np.flatnonzero(values[:i] >= least)
            for j in near[np.argsort(-values[near])[:_PARTNERS]]:
                found.append((int(rows[j]), int(rows[i]), min(float(values[j]), 1.0)))
        return found

    near = each(partners, blocks(len(rows), 256), progress, "Looking for duplicates")
    return [(*pair, value) for pair, value in pairs.items()] + [
        pair for some in near for pair in some
    ]


def _edges(thumbnail: bytes) -> Floats:
    try:
        small = decode(thumbnail).convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    except Unreadable:
        small = Image.new("L", (_SIDE, _SIDE))
    grey = np.asarray(small, np.float32)
    return np.concatenate([np.diff(grey, axis=0).ravel(), np.diff(grey, axis=1).ravel()])
