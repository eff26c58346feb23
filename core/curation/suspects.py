"""Images that look like another class than their own: the one list of likely wrong labels."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from core.curation.suggestions import Suggestions
from core.dataset.edits import Revision
from core.dataset.scenes import scenes_of
from core.project.project import Project
from core.runtime.arrays import Floats, Ints, Mask
from core.runtime.progress import Progress

_BENEFIT = 0.1  # The share of votes that every class is given, so that neighbours veto none.
_FADING = 0.87  # Each neighbour counts for this much of the one before it.


class Suspects(NamedTuple):
    """By the dataset's rows."""

    suspicion: Floats
    """The probability that the image is not of its class; -1 where that is not asked."""
    listed: Mask
    """Whether the classifier names another class, and the neighbours do not overrule it."""
    rivals: Ints
    """The classifier's best class other than the image's own."""

    @property
    def ranked(self) -> Ints:
        """The rows that were judged: those that are listed, and then the rest."""
        order = np.lexsort((-self.suspicion, ~self.listed))
        return order[self.suspicion[order] >= 0]


def suspects(
    project: Project, revision: Revision, said: Suggestions | None, progress: Progress
) -> Suspects:
    """The held-out scores, weighed by the votes of each image's neighbours from other scenes.

    Only people's labels are judged, and only they vote. What has been reviewed does not come back.
    """
    n = len(revision.labels)
    found = Suspects(np.full(n, -1.0), np.zeros(n, bool), np.full(n, -1))
    if not (said and said.ranking and said.sureness) or said.witnessed is None:
        return found
    space, truth = project.collection.space(progress), said.ranking.truth
    # Edits that the suggestions have yet to follow may have changed a label.
    current = (
        label == said.classes[number] and not revision.is_left_out(row)
        for row, (label, number) in enumerate(zip(revision.labels, truth.tolist(), strict=True))
    )
    voters = said.witnessed & np.fromiter(current, bool, n)
    rows = np.setdiff1d(np.flatnonzero(voters), list(revision.reviewed)).astype(np.int64)
    if not len(rows):
        return found
    table = said.ranking.take(rows)
    classes = np.column_stack([table.truth, table.classes])
    rivals = np.where(table.classes == table.truth[:, None], -np.inf, table.scores)
    chances = softmax(np.column_stack([table.own, rivals]) / said.sureness.temperature, axis=1)

    near = space.rows[space.neighbours(progress).places[space.places(rows)]]
    scenes, sizes = scenes_of(revision.source.items, revision.labels), np.bincount(truth[voters])
    # Without weights a large class draws in the images of a small one.
    weights = np.zeros(n)
    weights[voters] = sizes[truth[voters]] ** -0.5
    others = scenes[near] != scenes[rows, None]
    ballots = weights[near] * others * _FADING ** others.cumsum(axis=1)
    ballots /= ballots.sum(axis=1, keepdims=True) + 1e-12
    votes = np.einsum("ik,ick->ic", ballots, truth[near][:, None] == classes[:, :, None])
    chances = chances * (votes + _BENEFIT)
    chances /= chances.sum(axis=1, keepdims=True)
    found.suspicion[rows] = chances[:, 1:].sum(axis=1).clip(0, 1)
    found.listed[rows] = ~table.right & (chances.argmax(axis=1) > 0)
    found.rivals[rows] = np.where(table.right, table.classes[:, 1], table.labels)
    return found
