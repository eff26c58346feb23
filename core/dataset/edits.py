"""The user's corrections to a dataset. They live in the project and never touch a file."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.items import LEFT_OUT, MISSING, PARTS, TEST, TRAIN, UNLABELLED, VAL
from core.dataset.names import Folders, clean, natural
from core.dataset.placing import Placing
from core.dataset.spot_check import Decisions
from core.runtime.arrays import Ints, Mask
from core.runtime.errors import Refusal

_MOVES = {f"move to {PARTS[part]}": part for part in (TRAIN, VAL, TEST)}
# Each action, and the word that links its target to its `into` if it takes one.
ACTIONS = {
    "leave out image": "",
    "bring back": "",
    "leave out class": "",
    "relabel": " as ",
    "accept": " as ",
    "confirm": "",
    "unlabel": "",
    **dict.fromkeys(_MOVES, ""),
    "merge": " into ",
    "rename": " to ",
    "add class": "",
}
_OF_IMAGES = ("leave out image", "bring back", "relabel", "accept", "confirm", "unlabel", *_MOVES)


@dataclass(frozen=True)
class Edit:
    action: str
    """One of `ACTIONS`. `accept` is a `relabel` on the model's word, and `confirm` a review."""
    target: str
    """An item's id, or a path for all the items of that file; or a class."""
    into: str = ""
    """The class that the target becomes. It is made if there is none of that name."""

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise Refusal(f"An edit is one of {', '.join(ACTIONS)}, not {self.action!r}.")

    @property
    def is_of_image(self) -> bool:
        return self.action in _OF_IMAGES

    def __str__(self) -> str:
        return f"{self.action} {self.target}{ACTIONS[self.action]}{self.into}"


class Revision:
    """The labels as some edits leave them, before any is asked to train.

    A class that was merged or renamed can still be named. As a target it means the images that it
    had, and as a destination the class that it became. A class that was left out stays out, with
    whatever is put into it, until it is added again.
    """

    def __init__(self, source: Dataset, edits: Iterable[Edit] = ()) -> None:
        self.source = source
        self.labels = [source.label_of(row) for row in range(len(source.items))]
        self.groups = dict(source.groups)
        self._members: dict[str, set[int]] = {name: set() for name in source.names}
        for row, name in enumerate(self.labels):
            if name is not None:
                self._members[name].add(row)
        self.successors: dict[str, str] = {}
        """What each class that was merged or renamed has become."""
        self._former: dict[str, set[int]] = {}
        self._closed: set[str] = set()
        self._out_alone: set[int] = set()
        self._out_with_class: set[int] = set()
        self._brought_in: set[int] = set()
        """The rows that an edit has labelled or brought back, whatever part they were found in."""
        self._brought_back: set[int] = set()
        self.accepted: set[int] = set()
        """The rows whose label is the model's."""
        self.vouched: set[int] = set()
        """The rows whose label the user has given or confirmed."""
        self.confirmed_as: dict[int, str | None] = {}
        """By row, the label that it had when it was last confirmed."""
        self.reviewed: set[int] = set()
        """The rows about which the user has decided: confirmed, relabelled or left out."""
        self.had: set[tuple[int, str]] = set()
        """Each row with every label that an edit has taken from it."""
        self.moved: dict[int, int] = {}
        """By row, the part of the split that the user has chosen for it."""
        self.placed: set[int] = set()
        """The rows that an edit has ever left out, brought back or moved."""
        self.cleared: set[int] = set()
        """The rows whose label an edit has ever taken away."""
        self._decisions = Decisions()
        self.edits = tuple(edits)
        """Those that it was made with."""
        for edit in self.edits:
            self.apply(edit)

    def followed_by(self, edits: Sequence[Edit]) -> "Revision":
        """Another, with these edits too. It costs a copy, far less than making one anew."""
        later = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | set | dict | Decisions):
                setattr(later, name, value.copy())
        later._members = {name: rows.copy() for name, rows in self._members.items()}
        later._former = {name: rows.copy() for name, rows in self._former.items()}
        later.edits = (*self.edits, *edits)
        for edit in edits:
            later.apply(edit)
        return later

    def inbox(self) -> Ints:
        """The rows that have no label, and are not left out."""
        waiting = self.source.parts == UNLABELLED
        touched = list(self._brought_in)
        waiting[touched] = [self.labels[row] is None for row in touched]
        waiting[list(self._out_alone)] = waiting[self.source.missing] = False
        return np.flatnonzero(waiting)

    def count_waiting(self) -> int:
        return len(self.inbox())

    def plainly_trains(self) -> bool:
        """Whether two classes keep a training image, and one of them a test image.

        Where they do, `dataset` can be trained, and need not be made to find that out.
        """
        if self.moved:  # Their scenes go along, and only `dataset` knows those.
            return False

        def keeps(name: str, part: int) -> bool:
            return any(
                self.source.parts[row] == part
                and row not in self.accepted
                and not self.is_left_out(row)
                for row in self._members[name]
            )

        trained, tested = 0, False
        for name in self._members:
            if keeps(name, TRAIN):
                trained, tested = trained + 1, tested or keeps(name, TEST)
                if trained > 1 and tested:
                    return True
        return False

    @property
    def classes(self) -> list[str]:
        """Those that an image can be given."""
        return sorted(self._members.keys() - self._closed, key=natural)

    def has(self, name: str) -> bool:
        """Whether there is such a class now, left out or not."""
        return name in self._members

    def knows(self, name: str) -> bool:
        """Whether an edit may name it as a class."""
        return name in self._members or name in self._former

    def labelled_by(self, row: int) -> str:
        """`source`, `user` or `model`; empty where there is no label."""
        if self.labels[row] is None:
            return ""
        return "model" if row in self.accepted else "user" if row in self.vouched else "source"

    def rows_of(self, name: str) -> list[int]:
        return sorted(self._members.get(name, ()))

    def became(self, name: str) -> str:
        return self.successors.get(name, name)

    def grouped(self, own: Mapping[str, Folders]) -> dict[str, Folders]:
        """The groups above each class, with the user's `own` in place of those that were found."""
        return self.groups | {self.became(name): above for name, above in own.items()} | dict(own)

    def moving(self, action: str, targets: Sequence[str], into: str) -> list[Edit]:
        """The edits that put the targets into a class of just this name, whatever it once meant."""
        name = self._name(into)
        revived = name in self._closed or name in self._former
        moves = [Edit(action, target, name) for target in targets]
        return [Edit("add class", name), *moves] if revived else moves

    def bringing_back(self, rows: Iterable[int]) -> list[Edit]:
        """The edits that take those of the rows in again that have been set aside."""
        items = self.source.items
        return [Edit("bring back", items[row].id) for row in rows if self.is_set_aside(row)]

    def is_left_out(self, row: int) -> bool:
        """Whether it takes no part: it has been set aside, or its file is missing."""
        return self.source.items[row].missing or self.is_set_aside(row)

    def is_set_aside(self, row: int) -> bool:
        found_so = self.source.parts[row] == LEFT_OUT and row not in self._brought_in
        return found_so or row in self._out_alone or row in self._out_with_class

    def apply(self, edit: Edit) -> None:
        """An edit that is refused changes nothing."""
        match edit.action:
            case "leave out image":
                self._out_alone.update(rows := self._items(edit.target))
                self.reviewed.update(rows)
                self.placed.update(rows)
                self._decisions.decide(rows)
            case "bring back":
                self._bring_back(self._items(edit.target))
            case "confirm":
                self._vouch(rows := self._items(edit.target))
                self.confirmed_as.update((row, self.labels[row]) for row in rows)
            case "relabel" | "accept":
                rows, name = self._items(edit.target), self.became(self._name(edit.into))
                if edit.action == "accept":
                    self.accepted.update(rows)
                    self._decisions.accept(rows)
                self._relabel(rows, name)
                if edit.action == "relabel":
                    self._vouch(rows)
            case "unlabel":
                self._relabel(rows := self._items(edit.target), None)
                self.cleared.update(rows)
                self.accepted.difference_update(rows)
                self.reviewed.difference_update(rows)
            case move if move in _MOVES:
                self.moved |= dict.fromkeys(rows := self._items(edit.target), _MOVES[move])
                self.placed.update(rows)
            case "leave out class":
                self._out_with_class |= (images := self._images(edit.target))
                self.placed |= images
                self._closed.add(edit.target)
            case "merge":
                self._join(edit.target, self.became(self._name(edit.into)))
            case "rename":
                self._rename(edit.target, self._name(edit.into))
            case "add class":
                self._add(self._name(edit.target))

    def _relabel(self, rows: Sequence[int], name: str | None) -> None:
        for former in self._former.values():
            former.difference_update(rows)
        self._out_with_class.difference_update(rows)
        self._brought_in.update(rows)
        self._move(rows, name)

    def _vouch(self, rows: Sequence[int]) -> None:
        self.vouched.update(rows)
        self.reviewed.update(rows)
        self.accepted.difference_update(rows)
        self._decisions.decide([row for row in rows if self.labels[row] is not None])

    def _bring_back(self, rows: Sequence[int]) -> None:
        """Their classes open again, but other images that went out with those stay out."""
        self._out_alone.difference_update(rows)
        self._out_with_class.difference_update(rows)
        self._brought_in.update(rows)
        self._brought_back.update(rows)
        self.placed.update(rows)
        self.reviewed.difference_update(set(rows) - self.vouched)
        self._closed.difference_update(self.labels[row] for row in rows)

    def _items(self, target: str) -> list[int]:
        if target not in self.source.targets:
            raise _unknown(target)
        return self.source.targets[target]

    def _images(self, name: str) -> set[int]:
        if not self.knows(name):
            raise _unknown(name)
        return set(self._members[name] if name in self._members else self._former[name])

    def _name(self, text: str) -> str:
        if self.knows(text):
            return text
        if not (name := clean(text).strip()):
            raise Refusal("A class needs a name, and this edit gives none.")
        return name

    def _add(self, name: str) -> None:
        self._members.setdefault(name, set())
        self.successors.pop(name, None)
        self._former.pop(name, None)
        self._closed.discard(name)

    def _move(self, rows: Iterable[int], name: str | None) -> None:
        members = set() if name is None else self._members.setdefault(name, set())
        for row in rows:
            if (old := self.labels[row]) is not None:
                self._members[old].remove(row)
                self.had.add((row, old))
            members.add(row)
            self.labels[row] = name
            if name in self._closed:
                self._out_with_class.add(row)
                self.placed.add(row)

    def _join(self, old: str, new: str) -> None:
        rows = self._images(old)
        if old == new:
            return
        self._move(rows, new)
        if self._members.pop(old, None) is not None:
            self.successors = {a: new if b == old else b for a, b in self.successors.items()}
        self.successors[old], self._former[old] = new, rows
        self.groups.setdefault(new, self.groups.get(old, ()))

    def _rename(self, old: str, new: str) -> None:
        self._images(old)
        if old == new:
            return
        if new in self._members:
            raise Refusal(f"There is a class called {new!r} already. Merge {old!r} into it.")
        self._add(new)
        if old in self._closed:
            self._closed.add(new)
        self.groups[new] = self.groups.get(old, ())
        self._join(old, new)

    def to_spot_check(self, count: int) -> Ints:
        """Rows drawn at random, that no person has labelled."""
        return self._decisions.draw(self.source, self._open_rows(), count)

    def marked(self, dataset: Dataset) -> Dataset:
        """With a note of whose its labels are."""
        checked = self._decisions.latest_check(self.source, self._open_rows())
        rows = np.array([r for r in checked if self.labelled_by(r) == "user"], np.int64)
        return replace(
            dataset,
            model_labelled=np.array(sorted(self.accepted), np.int64),
            checked=rows,
            tested_by_check=bool(len(rows)) and not (len(self.source.test) or dataset.split_by),
        )

    def _open_rows(self) -> Mask:
        rows = np.ones(len(self.labels), bool)
        rows[[*self._out_alone, *self._out_with_class, *self.source.missing]] = False
        return rows

    def dataset(self, seed: int = 0) -> Dataset:
        """Rows keep their sides of the split, so that before and after can be compared."""
        source, parts = self.marked(self.source), self.source.parts.copy()
        chosen = self._chosen_parts()
        parts[[row for row in self.cleared if self.labels[row] is None]] = UNLABELLED
        parts[list(self._out_alone | self._out_with_class)] = LEFT_OUT
        arrivals = [
            row
            for row in sorted(self._brought_in - self.accepted)
            if source.parts[row] in (LEFT_OUT, UNLABELLED) and not self.is_set_aside(row)
        ]
        parts[arrivals] = UNLABELLED
        placing = Placing(source, self.labels, parts, seed)
        placing.arrivals([row for row in arrivals if self.labels[row]], bool(len(self.source.test)))
        parts[list(chosen)] = list(chosen.values())
        placing.accepted([row for row in self.accepted if not self.is_set_aside(row)])
        returned = {self.labels[row] for row in self._brought_back}
        for name in self._members.keys() - (set(self.source.classes) - returned):
            placing.give_training_images(self._members[name])
        parts[list(chosen)] = list(chosen.values())  # No rule moves them again.
        if chosen or source.split_by:
            placing.whole_scenes(chosen, self.accepted)
        parts[self.source.missing] = MISSING  # Last, so that their absence moves no other image.
        return replace(source, groups=self.groups).assigned(parts, self.labels)

    def _chosen_parts(self) -> dict[int, int]:
        """Those of `moved` that hold: only a person's label can be held out."""
        val = TEST if self.moved and tests_on_val(self.source) else VAL
        return {
            row: val if part == VAL else part
            for row, part in self.moved.items()
            if self.labels[row] and row not in self.accepted and not self.is_set_aside(row)
        }


class Revisions:
    """Gives the revision for any edits, starting from the last one where they only add to it."""

    def __init__(self, source: Dataset) -> None:
        self.source = source
        self._first = self._last = Revision(source)

    def at(self, edits: tuple[Edit, ...]) -> Revision:
        """It is shared, so apply nothing to it."""
        last = self._last
        if edits != last.edits:
            start = last if edits[: len(last.edits)] == last.edits else self._first
            last = self._last = start.followed_by(edits[len(start.edits) :])
        return last

    def check(self, edits: tuple[Edit, ...], earlier: tuple[Edit, ...], seed: int) -> None:
        """Refuse edits that take away the classifier which the source and `earlier` ones allow."""
        revision = self.at(edits)
        if self.source.why_unavailable() or revision.plainly_trains():
            return
        dataset = revision.dataset(seed)
        if dataset.why_unavailable() and not edited(self.source, earlier, seed).why_unavailable():
            lack = "no image to test on" if len(dataset.classes) > 1 else "fewer than two classes"
            raise Refusal(f"These edits leave {lack}. Undo some.")


def tests_on_val(source: Dataset) -> bool:
    """Whether it came with `val` and no `test`, so that the first stands in for the second."""
    given = {item.part for item in source.items if not item.missing}
    return source.given_split and "val" in given and "test" not in given


def item_by_item(dataset: Dataset, edits: Iterable[Edit]) -> list[Edit]:
    """With an edit for each item, by its id, where one names all those of a file."""
    return [
        Edit(edit.action, target, edit.into)
        for edit in edits
        for target in (
            [dataset.items[row].id for row in dataset.targets[edit.target]]
            if edit.is_of_image
            else [edit.target]
        )
    ]


def edited(source: Dataset, edits: Sequence[Edit], seed: int = 0) -> Dataset:
    """The dataset to train on."""
    return Revision(source, edits).dataset(seed) if edits or len(source.missing) else source


def _unknown(name: str) -> Refusal:
    return Refusal(f"An edit names {name!r}, which is not in the project.")
