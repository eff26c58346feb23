"""The classes that others would most likely be merged into."""

import numpy as np

from core.hierarchy.graph import ClassSet
from core.project.project import Project

_FADING = 0.2  # What an image's next answer counts for, against the one before it.


def merge_partners(project: Project, classes: ClassSet, taken_for: ClassSet = ()) -> list[str]:
    """Every class that is worth offering, by its name now, the likeliest first.

    First come those that the classes were `taken_for`; then, of several, the classes themselves;
    then those that their images are most taken for in leave-one-out.
    """
    left_out, revision = project.fit.flat.left_out, project.revision()
    answers = left_out.classes[np.isin(left_out.truth, classes)]
    weights = np.broadcast_to(_FADING ** np.arange(answers.shape[1]), answers.shape)
    votes = np.bincount(answers.ravel(), weights.ravel(), len(project.classes))
    others = [label for label in taken_for if label not in classes]
    order = [*others, *classes, *np.argsort(-votes, kind="stable").tolist()]
    names = dict.fromkeys(revision.became(project.classes[label]) for label in order)
    own = {revision.became(project.classes[label]) for label in classes}
    offered = set(revision.classes) - (own if len(own) == 1 else set())
    return [name for name in names | dict.fromkeys(revision.classes) if name in offered]
