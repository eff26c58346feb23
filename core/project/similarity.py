"""The training images that resemble an image."""

import numpy as np

from core.features.kernels import Vectors
from core.project.project import Project


def most_similar(project: Project, image: Vectors, count: int) -> list[int]:
    """The dataset rows of the training images nearest to `image`."""
    samples = project.fit.samples
    values = samples.kernel.rough(image, samples.vectors)[0]
    return list(project.dataset.train[np.argsort(-values, kind="stable")[:count]].tolist())
