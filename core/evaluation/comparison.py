"""Images that resemble an image, and a project against itself before its edits."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Ints
from core.dataset.edits import merged_names
from core.evaluation.leave_one_out import mean_class_accuracy
from core.kernels import Vectors
from core.progress import Progress
from core.project import Project
from core.settings import FLAT


def most_similar(
    project: Project, image: Vectors, count: int, among: Ints | None = None
) -> list[int]:
    """The dataset rows of the training images nearest to `image`; `among` are some of those."""
    samples = project.fit.samples
    rows = project.dataset.train if among is None else among
    others = samples.vectors if among is None else project.corpus.vectors.take(among)
    values = samples.kernel.tile(image, others)[0]
    return list(rows[np.argsort(-values, kind="stable")[:count]].tolist())


def nearest_among(project: Project, row: int, classes: Sequence[int]) -> int | None:
    """The training image of some classes that is nearest to a row of the dataset, itself aside."""
    train = project.dataset.train
    own = train[np.isin(project.dataset.labels[train], classes) & (train != row)]
    nearest = most_similar(project, project.corpus.vectors.take(slice(row, row + 1)), 1, own)
    return nearest[0] if nearest else None


def before_and_after(project: Project, progress: Progress) -> tuple[float, float] | None:
    """Flat accuracy without and with the edits, or None if there are none.

    Both are judged on the edited test images and classes. Otherwise a merge, or leaving out a hard
    class, would look like an improvement though nothing had been learned.
    """
    if project.unedited_labels is None:
        return None
    source = project.corpus.dataset
    numbers = {name: label for label, name in enumerate(project.classes)}
    became = merged_names(source.classes, project.applied)
    renumber = np.array([numbers.get(became[name], -1) for name in source.classes])
    before = renumber[project.unedited_labels][np.isin(source.test, project.dataset.test)]
    after = project.tradeoff.outcome(FLAT, progress).point.accuracy
    return mean_class_accuracy(project.tradeoff.truth, before), after
