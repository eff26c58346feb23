"""Images that are blank, very dark, tiny, blurred or unlike their class.

Each is judged beside the rest of the set, so that night shots or icons are not odd
among their like.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from core.features.space import nearest
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.imports import IMPORTING
from core.runtime.progress import Progress
from core.settings import Choice

REASONS = ("blank", "very dark", "tiny", "blurred", "unlike its class", "unlike the rest")

_BLANK = 6  # Grey levels between the darkest pixel and the brightest: noise, no more.
_DARK = 50  # The grey level that 99% of a very dark picture stays under.
_DARKER, _SMALLER, _SOFTER = 0.35, 0.4, 0.45  # Of the set's median.
_GRAIN = 0.5  # The energy a pixel that JPEG gives even a smooth thumbnail.
_NEIGHBOURS = 5
_FEWEST = 8  # Images that it takes to say what a class is like.
_DEVIATIONS, _FARTHER = 3.5, 1.3  # An outlier is beyond both, in its distance to its neighbours.


class _Look(NamedTuple):
    contrast: float
    brightness: float
    side: float
    sharpness: float


class _Oddity(NamedTuple):
    row: int
    reason: str
    oddness: float


def odd_images(project: Project, choice: Choice, progress: Progress) -> Finding:
    revision, items = project.revision(), project.dataset.items
    kept = [row for row in range(len(items)) if not revision.is_left_out(row)]
    classes: dict[str | None, list[int]] = defaultdict(list)
    for row in kept:
        classes[revision.labels[row]].append(row)
    found = [] if project.dataset.of_vectors else list(_flawed(project, kept, progress))
    first: dict[int, _Oddity] = {}
    for one in (*found, *_outliers(project, classes, progress)):
        first.setdefault(one.row, one)
    trained = {name: (label,) for label, name in enumerate(project.classes)}
    rows: list[Row] = []
    for row, reason, oddness in sorted(
        first.values(), key=lambda one: (REASONS.index(one.reason), -one.oddness)
    ):
        if row not in revision.reviewed:
            name = revision.labels[row] or ""
            lead = FindingTarget(trained.get(name, ()), [row])
            rows.append(((items[row].id, name, reason, oddness), lead))
    note = "Oddness is how far an image falls from what is usual in this set, from 0 to 1."
    return tabulated("Image|Label|Reason|Oddness", rows, note, whole=True)


def _flawed(project: Project, rows: list[int], progress: Progress) -> Iterator[_Oddity]:
    looks = project.collection.thumbnails.measured(_look, project.found, rows, progress)
    if not looks:
        return
    usual = _Look(*np.median(list(looks.values()), axis=0).tolist())
    for row, look in looks.items():
        if look.contrast <= _BLANK and look.contrast <= usual.contrast / 4:
            yield _Oddity(row, "blank", 1 - look.contrast / max(usual.contrast, 1))
        elif look.brightness < min(_DARK, _DARKER * usual.brightness):
            yield _Oddity(row, "very dark", 1 - look.brightness / usual.brightness)
        elif look.side < _SMALLER * usual.side:
            yield _Oddity(row, "tiny", 1 - look.side / usual.side)
        elif look.sharpness < _SOFTER * usual.sharpness:
            yield _Oddity(row, "blurred", 1 - look.sharpness / usual.sharpness)


def _look(thumbnail: Image.Image) -> _Look:
    """Sharpness is the share of its gradients' energy that a picture loses to a slight blur."""
    with IMPORTING:
        from scipy.ndimage import gaussian_filter

    grey = np.asarray(thumbnail.convert("L"), np.float32)
    sharp, soft = (
        sum(float((np.diff(picture, axis=axis) ** 2).sum()) / grey.size for axis in (0, 1))
        for picture in (grey, gaussian_filter(grey, 1))
    )
    brightness = float(np.percentile(grey, 99))
    return _Look(
        float(np.ptp(grey)),
        brightness,
        max(grey.shape),
        max(sharp - soft - _GRAIN, 0) / (sharp + 1e-6),
    )


def _outliers(
    project: Project, classes: dict[str | None, list[int]], progress: Progress
) -> Iterator[_Oddity]:
    """Those far from their nearest classmates; or, with no label, from all the other images."""
    space = project.collection.space(progress)
    for name, rows in classes.items():
        places = space.places(np.array(rows))
        if len(space.rows if name is None else places) < _FEWEST:
            continue
        if name is None:
            squares = space.neighbours(progress).distances[:, :_NEIGHBOURS]
        else:
            squares = nearest(space.points[places], _NEIGHBOURS, progress.quiet()).distances
        distances = np.sqrt(squares).mean(axis=1)
        usual = float(np.median(distances))
        deviation = 1.4826 * float(np.median(np.abs(distances - usual)))
        own = distances[places] if name is None else distances
        reason = "unlike the rest" if name is None else "unlike its class"
        for i in np.flatnonzero(own > max(usual + _DEVIATIONS * deviation, _FARTHER * usual, 1e-3)):
            yield _Oddity(int(space.rows[places[i]]), reason, 1 - usual / float(own[i]))
