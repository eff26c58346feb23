"""Copies, near copies and very similar pictures, in groups of which one is the best."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from core.dataset.decode import THUMBNAIL_SIDE, Unreadable, decode, size_of
from core.dataset.edits import Edit, Revision
from core.dataset.items import LEFT_OUT, Box
from core.dataset.readers.boxes import same_place
from core.features.copies import edges_of, small_grey
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.findings.likeness import Pair, alike
from core.project.project import Project
from core.runtime.arrays import Floats, components, members
from core.runtime.progress import Progress
from core.settings import Choice

_ONE_PHOTO = 0.93  # The cosine of two photos' edges, as for near copies in `copies.py`.


def duplicates(project: Project, choice: Choice, progress: Progress) -> Finding:
    """Copies of copies are one group. Similar pictures do not chain: a pair joins just its two."""
    revision, items = project.revision(), project.dataset.items
    kept = [row for row in range(len(items)) if not revision.is_left_out(row)]
    pairs = _of_one_thing(project, alike(project.collection, kept, progress), progress)
    family = components(len(items), [(a, b) for a, b, kind, _ in pairs if kind != "similar"])
    families = members(family, int(family.max(initial=0)) + 1)
    merit = _merits(project, revision, families)
    trained = {name: label for label, name in enumerate(project.classes)}

    def urgency(pair: Pair) -> tuple[bool, bool, bool, float]:
        doubtful = pair.kind == "similar"
        across = "" if doubtful else _across(project, revision, pair)
        return doubtful, "classes" not in across, "split" not in across, -pair.likeness

    groups: dict[frozenset[int], tuple[int, FindingTarget]] = {}
    rows: list[Row] = []
    for pair in sorted(pairs, key=urgency):
        progress.check()
        if (key := frozenset(family[list(pair[:2])].tolist())) not in groups:
            images = sorted((row for one in key for row in families[one].tolist()), key=merit)
            labels = {trained[n] for row in images if (n := revision.labels[row]) in trained}
            groups[key] = len(groups) + 1, FindingTarget(tuple(sorted(labels)), images)
        number, lead = groups[key]
        ids, across = (items[row].id for row in pair[:2]), _across(project, revision, pair)
        rows.append(((*ids, pair.kind, across, pair.likeness, number), lead))
    note = (
        "Copies and near copies come first: those across classes, which contradict, then those "
        "across the split, which flatter. Similar pairs follow, the likest first: look at them."
    )
    return tabulated("Image|Other|Kind|Across|Likeness|Group", rows, note, whole=True)


def keep_best(project: Project, *, progress: Progress | None = None) -> list[Edit]:
    """The edits that leave out all but the best of each group of copies and near copies."""
    return all_but_best(
        project, certain(duplicates(project, project.choice, progress or Progress()))
    )


def certain(found: Finding) -> list[Sequence[int]]:
    """The groups that need no look: those of copies and near copies, and no similar pairs."""
    pairs = zip(found.records(), found.leads, strict=True)
    return [lead.images for record, lead in pairs if record["kind"] != "similar"]


def all_but_best(project: Project, groups: Sequence[Sequence[int]]) -> list[Edit]:
    """Groups of rows may overlap. Each is judged on the images that the earlier ones left."""
    revision, items = project.revision(), project.dataset.items
    merit = _merits(project, revision, groups)
    dropped: dict[int, None] = {}
    for group in dict.fromkeys(map(tuple, groups)):
        left = {row for row in group if row not in dropped and not revision.is_left_out(row)}
        dropped |= dict.fromkeys(sorted(left, key=merit)[1:])
    return [Edit("leave out image", items[row].id) for row in dropped]


def _of_one_thing(project: Project, pairs: list[Pair], progress: Progress) -> list[Pair]:
    """Two boxes are duplicates only in the same place of one photo, or of its copy.

    Otherwise they are different objects however alike, as two pawns are, or one pawn in two
    positions of a game. So a photo's copy must look like it, and have all its boxes too.
    """
    root, items = project.dataset.root, project.dataset.items
    boxes = defaultdict[str, list[Box]](list)
    for item in (item for item in items if not item.missing):
        boxes[item.path] += filter(None, [item.box])

    size = cache(lambda path: size_of(root / path))

    def meet(path: str, one: Box, twin: str, other: Box) -> bool:
        scale = np.tile(np.divide(size(path), size(twin)), 2)
        return same_place(one, Box(*scale * other))

    @cache
    def edges(path: str) -> Floats:
        picture = decode(root / path, project.dataset.scale, THUMBNAIL_SIDE)
        return edges_of(small_grey(picture)[None]).ravel()

    @cache
    def covers(path: str, twin: str) -> bool:
        boxed = all(any(meet(path, one, twin, b) for b in boxes[twin]) for one in boxes[path])
        return boxed and float(edges(path) @ edges(twin)) >= _ONE_PHOTO

    def is_one(pair: Pair) -> bool:
        progress.check()
        a, b = items[pair.first], items[pair.second]
        if not (a.box and b.box):
            return True
        if a.digest == b.digest:
            return same_place(a.box, b.box)
        with suppress(Unreadable):
            placed = meet(a.path, a.box, b.path, b.box)
            return placed and covers(a.path, b.path) and covers(b.path, a.path)
        return False

    return list(filter(is_one, pairs))


def _merits(
    project: Project, revision: Revision, groups: Iterable[Iterable[int]]
) -> Callable[[int], tuple[object, ...]]:
    """Least for the best: a person's label, the most pixels, a place in the split, most bytes.

    Where the labels in one of the `groups` differ, the user's own comes before all.
    Boxes go by their photo first, so that one copy of it keeps all its boxes.
    """
    dataset = project.dataset
    boxed = [row for row, item in enumerate(dataset.items) if item.box]
    kept = (row for row in boxed if revision.labels[row] and not revision.is_left_out(row))
    counts = Counter(dataset.items[row].path for row in kept)
    disputed = (own for own in groups if len({revision.labels[row] for row in own} - {None}) > 1)
    settled = revision.vouched.intersection(row for own in disputed for row in own)
    edits = Counter(dataset.items[row].path for row in settled)

    @cache
    def merit(row: int) -> tuple[object, ...]:
        item, pixels, size = dataset.items[row], 0.0, 0
        if not dataset.of_vectors:
            with suppress(Unreadable, OSError):
                width, height = size_of(dataset.file(row))
                pixels, size = width * height, dataset.file(row).stat().st_size
        unlabelled = revision.labels[row] is None or row in revision.accepted
        if item.box:
            photo = -edits[item.path], -counts[item.path], -pixels, -size, item.path
            return (
                not counts[item.path],
                0,
                *photo,
                unlabelled,
                row not in settled,
                -item.box.width * item.box.height,
                row,
            )
        is_aside = bool(dataset.parts[row] >= LEFT_OUT)
        return unlabelled, 1, row not in settled, -pixels, is_aside, -size, row

    return merit


def _across(project: Project, revision: Revision, pair: Pair) -> str:
    labels = {revision.labels[row] for row in pair[:2]} - {None}
    sides = {part for row in pair[:2] if (part := project.dataset.parts[row]) < LEFT_OUT}
    return " and ".join(
        name for name, found in (("classes", labels), ("split", sides)) if len(found) > 1
    )
