"""Images that look like another class than their own."""

import numpy as np

from core.dataset.edits import Revision
from core.dataset.items import PARTS
from core.features.space import Space
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.findings.likeness import components
from core.findings.ridge import verdicts
from core.project.project import Project
from core.runtime.arrays import Ints, members
from core.runtime.progress import Progress
from core.settings import FLAT, Choice

_NEIGHBOURS = 5
_EVIDENT = 0.15  # Less resemblance lost than this, and most suspects are only hard images.
_SAME_SHOT = 0.3  # Of the squared distance from either image to the last of its neighbours.


def wrong_labels(
    project: Project, choice: Choice, progress: Progress, count: int | None = None
) -> Finding:
    """Those that the other images put in another class; or the first `count`, suspect or not."""
    revision, space = project.revision(), project.collection.space(progress)
    given = {
        row: name
        for row in space.rows.tolist()
        if (name := revision.labels[row]) is not None
        and not revision.is_left_out(row)
        and row not in revision.accepted
    }
    names, rows = sorted(set(given.values())), list(given)
    found: list[Row] = []
    if len(names) > 1:
        numbers = {name: label for label, name in enumerate(names)}
        labels, places = (
            np.array([numbers[n] for n in given.values()]),
            space.places(np.array(rows)),
        )
        scenes = _scenes(revision, space, progress)[places]
        rivals, suspicion, outvoted = verdicts(space.points[places], labels, scenes, progress)
        # A class of one scene has nothing to be compared with.
        witnessed = [np.ptp(scenes[own]) > 0 for own in members(labels, len(names))]
        trained = {name: (label,) for label, name in enumerate(project.classes)}
        dataset = project.dataset
        for place in np.lexsort((-suspicion, ~outvoted)).tolist():
            row, own, other = rows[place], names[labels[place]], names[rivals[place]]
            wanted = len(found) < count if count else outvoted[place]
            if wanted and witnessed[labels[place]] and row not in revision.reviewed:
                part = PARTS[dataset.parts[row]]
                cells = dataset.items[row].id, own, other, float(suspicion[place]), part
                found.append(
                    (cells, FindingTarget(trained.get(own, ()), [row], trained.get(other, ())))
                )
    note = (
        "Suspicion is the probability that an image is not of its class, going by all the other "
        "images. Hard images rank here too: look before you edit."
    )
    return tabulated("Image|Label|Suggested|Suspicion|Part", found, note, whole=True)


def _scenes(revision: Revision, space: Space, progress: Progress) -> Ints:
    """A number for each place, shared by copies, crops of one file, and shots of one scene."""
    first: dict[str, int] = {}
    items = (revision.source.items[row] for row in space.rows.tolist())
    links = [
        (place, first.setdefault(key, place))
        for place, item in enumerate(items)
        for key in (item.digest, item.scene)
        if key
    ]
    near, distances = space.neighbours(progress)
    # In few dimensions, chance brings unrelated items as near as that.
    if not revision.source.of_vectors:
        reach = np.minimum(distances[:, -1:], distances[near, -1])
        places, ranks = np.nonzero(distances < _SAME_SHOT * reach)
        links += zip(places.tolist(), near[places, ranks].tolist(), strict=True)
    return components(len(space.rows), links)


def evident_mistakes(project: Project, progress: Progress) -> list[FindingTarget]:
    """Images that the flat classifier gets wrong unseen, and whose neighbours agree with it.

    It asks only what training left behind, so it is quick enough for a project that is opening.
    """
    dataset, samples, revision = project.dataset, project.fit.samples, project.revision()
    witnesses = ~np.isin(dataset.train, list(revision.accepted))
    classes = [own[witnesses[own]] for own in members(samples.labels, samples.n_classes)]

    def likeness(row: int, label: int) -> float:
        others = classes[label][dataset.train[classes[label]] != row]
        values = samples.kernel.tile(project.vector(row), samples.vectors.take(others))
        return float(np.sort(values[0])[-_NEIGHBOURS:].mean())

    images = np.concatenate([dataset.train, dataset.test]).tolist()
    predictions = [project.fit.flat.left_out.labels, project.outcome(FLAT, progress).predicted]
    settled, found = revision.reviewed | revision.accepted, []
    for row, better in zip(images, np.concatenate(predictions).tolist(), strict=True):
        label = int(dataset.labels[row])
        if better == label or len(classes[label]) < 2 or not len(classes[better]):
            continue
        progress.check()
        merged = revision.labels[row] == revision.became(project.classes[better])
        if not (row in settled or merged or revision.is_left_out(row)):
            lost = 1 - likeness(row, label) / max(likeness(row, better), 1e-9)
            found.append((-lost, FindingTarget((label,), [row], (better,))))
    return [lead for gain, lead in sorted(found) if -gain > _EVIDENT]
