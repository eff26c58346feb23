"""The user's own taxonomy: taken from a learned one, and then rearranged."""

from collections import Counter
from itertools import count

import numpy as np

from core.dataset.names import Folders, clean
from core.hierarchy.folding import copies, row_order
from core.hierarchy.graph import Hierarchy
from core.project.naming import UNNAMED_GROUP
from core.project.project import Project
from core.runtime.errors import Refusal

Groups = dict[str, Folders]
"""By class, the groups above it."""


def present(project: Project) -> Groups:
    return dict(zip(project.classes, project.dataset.parents, strict=True))


def from_picture(project: Project, picture: Hierarchy) -> Groups:
    """A group for each row of a folded hierarchy, within one for each named node above it.

    A postponed class goes where it most belongs.
    """
    names = project.names_in(picture)
    paths: dict[int, Folders] = {0: ()}
    for node in range(len(picture.sets)):
        for child in picture.below(node):
            name = names.get(picture.sets[child])
            paths.setdefault(child, (*paths[node], name.text) if name else paths[node])
    homes, numbers = _homes(project, picture), count(1)
    sizes = Counter(homes.values())
    for row in row_order(picture):
        if row and sizes[row] > 1 and picture.sets[row] not in names:
            paths[row] += (UNNAMED_GROUP.format(next(numbers)),)
    return present(project) | {project.classes[label]: paths[row] for label, row in homes.items()}


def _homes(project: Project, picture: Hierarchy) -> dict[int, int]:
    """For each class, the row whose other classes rival it most in leave-one-out."""
    rows = row_order(picture)
    if copies(picture) == 1:
        return {label: node for node in rows for label in picture.sets[node]}
    uses = Counter(label for node in rows for label in picture.sets[node])
    left_out, n = project.fit.flat.left_out, len(project.classes)
    votes = (left_out.classes != left_out.truth[:, None]) * 0.7 ** np.arange(
        left_out.classes.shape[1]
    )
    best: dict[int, tuple[float, int]] = {}
    for node in rows:
        classes, share = list(picture.sets[node]), np.zeros(n)
        share[classes] = [1 / uses[label] for label in classes]
        pulls = np.bincount(left_out.truth, (votes * share[left_out.classes]).sum(axis=1), n)
        for label in classes:
            best[label] = max(best.get(label, (-1, 0)), (pulls[label] / share.sum() ** 0.5, node))
    return {label: node for label, (_, node) in best.items()}


def renamed(groups: Groups, group: Folders, name: str) -> Groups:
    """Under the name of one beside it, the two become one."""
    return _rerooted(groups, group, (*group[:-1], group_name(name)))


def moved(groups: Groups, what: str | Folders, into: Folders) -> Groups:
    """With a class, or a group and all that it holds, put into another group; () is the top."""
    if isinstance(what, str):
        return groups | {what: into}
    if into[: len(what)] == what:
        raise Refusal(f"The group {what[-1]} cannot be put inside itself.")
    return _rerooted(groups, what, (*into, what[-1]))


def dissolved(groups: Groups, group: Folders) -> Groups:
    """What the group held goes to the one above it."""
    return _rerooted(groups, group, group[:-1])


def group_name(text: str) -> str:
    if not (name := clean(text).strip()):
        raise Refusal("A group needs a name.")
    return name


def _rerooted(groups: Groups, old: Folders, new: Folders) -> Groups:
    return {
        name: new + above[len(old) :] if above[: len(old)] == old else above
        for name, above in groups.items()
    }
