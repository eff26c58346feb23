"""The training images that resemble an image."""

from collections.abc import Sequence

import numpy as np

from core.features.kernels import Vectors
from core.project.project import Project
from core.runtime.arrays import Ints


def most_similar(
    project: Project, image: Vectors, count: int, among: Ints | None = None
) -> list[int]:
    """The dataset rows of the training images nearest to `image`; `among` are some of those."""
    samples = project.fit.samples
    rows = project.dataset.train if among is None else among
    others = samples.vectors if among is None else project.collection.features.take(among)
    values = samples.kernel.rough(image, others)[0]
    return list(rows[np.argsort(-values, kind="stable")[:count]].tolist())


def nearest_among(project: Project, row: int, classes: Sequence[int]) -> int | None:
    """The training image of some classes that is nearest to a row of the dataset, itself aside."""
    train = project.dataset.train
    own = train[np.isin(project.dataset.labels[train], classes) & (train != row)]
    nearest = most_similar(project, project.vector(row), 1, own)
    return nearest[0] if nearest else None
