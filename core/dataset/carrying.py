"""Taking the user's work from one state of the items to the next. Rows keep their meaning."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from core.dataset.annotations import Annotations
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit, Revision
from core.dataset.matching import renamed_classes


class Conflict(NamedTuple):
    """An image that has a new label on disk, and another from an edit."""

    row: int
    path: str
    disk: str
    edit: str


def names_alike(before: Dataset, now: Dataset) -> bool:
    """Whether every edit of the one means the same in the other, as it stands."""
    if before.items is now.items:
        return True
    if any(
        (old.id, old.path, old.label) != (new.id, new.path, new.label)
        for old, new in zip(before.items, now.items, strict=False)
    ):
        return False
    new = now.items[len(before.items) :]
    labels = {item.label for item in new} - {None, *before.names}
    return not labels and not any(item.path in before.targets for item in new)


def carried(work: Annotations, before: Dataset, now: Dataset) -> Annotations:
    """The same decisions on the same pixels, under the names that images and classes have now."""
    if work == Annotations() or names_alike(before, now):
        return work
    classes = renamed_classes(before.items, now.items)

    def called(name: str) -> str:
        return classes.get(name, name)

    def renamed(edit: Edit) -> Iterator[Edit]:
        targets = [called(edit.target)]
        if edit.is_of_image:
            rows = before.targets[edit.target]
            same = now.targets.get(edit.target) == rows
            targets = [edit.target] if same else [now.items[row].id for row in rows]
        return (Edit(edit.action, target, called(edit.into)) for target in targets)

    edits = playable(now, (one for edit in work.edits for one in renamed(edit)))
    was, becomes = Revision(before, work.edits), Revision(now, edits)
    confirmed = (  # To confirm a label is to give it, whatever the disk comes to say.
        Edit("relabel", now.items[row].id, called(label))
        for row in sorted(was.vouched)
        if (label := was.labels[row]) and becomes.labels[row] != called(label)
    )
    return Annotations(
        {tuple(map(called, node)): name for node, name in work.names.items()},
        {called(name): cover for name, cover in work.covers.items()},
        (*edits, *confirmed),
        {called(name): above for name, above in work.groups.items()},
    )


def playable(dataset: Dataset, edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """The edits, in a form that the dataset cannot refuse for what has become of its classes.

    A class that has gone is made again, empty, so that its edits hold if it comes back. Renaming a
    class as one that has since appeared is merging it.
    """
    revision, kept = Revision(dataset), list[Edit]()
    for edit in edits:
        steps = [edit]
        if edit.action == "rename" and edit.into != edit.target and revision.has(edit.into):
            steps = [replace(edit, action="merge")]
        if edit.action in ("merge", "rename", "leave out class") and not revision.knows(
            edit.target
        ):
            steps.insert(0, Edit("add class", edit.target))
        for step in steps:
            revision.apply(step)
        kept += steps
    return tuple(kept)


def conflicts(edits: Sequence[Edit], before: Dataset, now: Dataset) -> list[Conflict]:
    """`edits` have been `carried` to `now`."""
    if not edits:
        return []
    classes, revision = renamed_classes(before.items, now.items), Revision(now, edits)
    found = []
    for row in sorted(revision.vouched | revision.accepted):
        old, disk, own = before.items[row].label, now.items[row].label, revision.labels[row]
        changed = disk and disk != classes.get(old or "", old)
        if disk and own and changed and revision.became(disk) != own:
            found.append(Conflict(row, now.items[row].id, disk, own))
    return found
