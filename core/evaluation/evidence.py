"""Answers whose truth is known, and which were not learned from."""

from typing import NamedTuple

import numpy as np

from core.cascade.leave_one_out import Ranking
from core.runtime.arrays import Floats, Ints


class Evidence(NamedTuple):
    answers: Ranking
    scenes: Ints
    """The shots of a scene are right or wrong together, so together they count once."""


def one_a_scene(scenes: Ints) -> Floats:
    """A weight for each image."""
    _, scene, sizes = np.unique(scenes, return_inverse=True, return_counts=True)
    return np.asarray(1 / sizes[scene])
