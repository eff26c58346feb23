"""The user's own taxonomy: taken from a learned one, and then rearranged."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count

import numpy as np

from core.dataset.names import Folders, clean, natural, shared_parents
from core.hierarchy.folders import members_of_groups
from core.hierarchy.folding import copies, row_order
from core.hierarchy.graph import ClassSet, Hierarchy, Split
from core.model.methods import GROUPS_METHOD
from core.project.naming import UNNAMED_GROUP, is_unnamed
from core.project.project import Project
from core.runtime.errors import Refusal
from core.settings import Choice

Groups = dict[str, Folders]
"""By class, the groups above it."""


def present(project: Project) -> Groups:
    return dict(zip(project.classes, project.dataset.parents, strict=True))


def own_choice(project: Project) -> Choice:
    """The point that follows the user's groups to any depth."""
    now = project.choice
    fraction = now.branch_fraction if now.method == GROUPS_METHOD else None
    return Choice(GROUPS_METHOD, branch_fraction=fraction, closer=now.closer)


def titles_of_groups(parents: Sequence[Folders]) -> dict[ClassSet, str]:
    """By its classes, each group's name; empty if the user has yet to give it one."""
    groups = members_of_groups(parents).items()
    return {own: "" if is_unnamed(path[-1]) else path[-1] for path, own in groups}


@lru_cache(maxsize=2)
def bare_tree(parents: tuple[Folders, ...]) -> Hierarchy:
    """The groups alone, to show until the classes' looks have ordered what lies within each."""
    root, splits = tuple(range(len(parents))), dict[ClassSet, Split]()
    waiting = [root]
    while waiting:
        classes, entries = waiting.pop(), defaultdict[Folders, list[int]](list)
        level = len(shared_parents(parents[label] for label in classes))
        for label in classes:
            entries[parents[label][: level + 1]].append(label)
        if half := len(parts := list(entries.values())) // 2:
            sides = [tuple(sorted(chain(*side))) for side in (parts[:half], parts[half:])]
            splits[classes] = Split(sides[0], sides[1])
            waiting += sides
    return Hierarchy.of(root, splits)


class Regrouping:
    """What each edit on a picture makes of the user's groups.

    Given a `learned` picture, it starts from that one's groups. An edit names what it acts on by
    classes: they stand for any group that they hold whole.
    """

    def __init__(self, project: Project, learned: Hierarchy | None = None) -> None:
        self._project, self._learned = project, learned
        self.groups = from_picture(project, learned) if learned else present(project)

    @property
    def replaces(self) -> bool:
        """Whether taking the learned picture would undo groups that the user has made."""
        own = self._project.annotations.groups
        return any(own.values()) and self.groups != present(self._project)

    def places(self) -> dict[str, Folders]:
        """Every group, by a title that tells it from the others."""
        project, places = self._project, {}
        members = members_of_groups(self._parents(self.groups))
        for path in sorted(members, key=lambda path: [natural(name) for name in path]):
            some = ", ".join(project.classes[label] for label in members[path][:3])
            places[" › ".join(path) + f" ({some})" * is_unnamed(path[-1])] = path
        return places

    def moved(self, classes: ClassSet, into: Folders) -> Groups:
        return self._moved(self.groups, self._at_home(classes), into)

    def dropped(self, classes: ClassSet, onto: ClassSet) -> Groups:
        """Into a node. One that is no group becomes one, unless it is the root."""
        if len(onto) == len(self.groups):
            return self.moved(classes, ())
        groups, onto = self.groups, self._at_home(onto)
        if self._group_of(groups, onto) is None:
            used = {name for above in groups.values() for name in above}
            free = next(name for n in count(1) if (name := UNNAMED_GROUP.format(n)) not in used)
            groups = self._gathered(onto, free)
        into = shared_parents(self._parents(groups)[label] for label in onto)
        return self._moved(groups, self._at_home(classes), into)

    def named(self, classes: ClassSet, name: str) -> Groups:
        """The group of just these classes under a new name. If there is none, it is made."""
        classes = self._at_home(classes)
        group = self._group_of(self.groups, classes)
        return renamed(self.groups, group, name) if group else self._gathered(classes, name)

    def dissolved(self, classes: ClassSet) -> Groups:
        if not (group := self._group_of(self.groups, self._at_home(classes))):
            raise Refusal("These classes are not one group. Select a group by its name.")
        return dissolved(self.groups, group)

    def _gathered(self, classes: ClassSet, name: str) -> Groups:
        parents = self._parents(self.groups)
        beside = shared_parents(parents[label] for label in classes)
        return self._moved(self.groups, classes, (*beside, group_name(name)))

    def _moved(self, groups: Groups, classes: ClassSet, into: Folders) -> Groups:
        parents, chosen = self._parents(groups), set(classes)
        members = members_of_groups(parents) if len(classes) > 1 else {}
        whole = {path for path, own in members.items() if chosen.issuperset(own)}
        result = dict(groups)
        for label in classes:
            name, above = self._project.classes[label], parents[label]
            held = (above[:level] for level in range(1, len(above) + 1) if above[:level] in whole)
            result[name] = moved({name: above}, next(held, name), into)[name]
        return result

    def _group_of(self, groups: Groups, classes: ClassSet) -> Folders | None:
        members = members_of_groups(self._parents(groups))
        return {own: path for path, own in members.items()}.get(classes)

    def _parents(self, groups: Groups) -> list[Folders]:
        return [groups[name] for name in self._project.classes]

    def _at_home(self, classes: ClassSet) -> ClassSet:
        """A node of the learned picture, less the postponed classes that go to other rows."""
        picture = self._learned
        if not picture or len(classes) == 1 or classes not in picture.numbers:
            return classes
        under, waiting = set(), [picture.numbers[classes]]
        while waiting:
            under.add(node := waiting.pop())
            waiting += set(picture.below(node)) - under
        homes = _homes(self._project, picture)
        return tuple(label for label in classes if homes[label] in under) or classes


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
