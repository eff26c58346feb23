"""What a table would change in a project, and the edits that do it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.curation.importing.claims import IN_USE, TYPED, Claim, Claims
from core.curation.importing.named_groups import names_groups
from core.curation.importing.standing import (
    EDIT,
    FOUND,
    MODEL,
    Fact,
    Standing,
    groups_of_classes,
    standings,
)
from core.curation.importing.table import LabelTable, Options, Unused, label_table
from core.dataset.annotations import Annotations
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit
from core.dataset.items import LEFT_OUT, PARTS, TEST, TRAIN, VAL
from core.dataset.names import Folders, as_text, natural, some_names
from core.project.project import Project
from core.project.training import retrain
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

_OUT = PARTS[LEFT_OUT]
_NOTHING = {"label": "no label", "groups": "no group"}


class Change(NamedTuple):
    what: str
    """`label`, `split` or `groups`."""
    row: int
    """Of the item; for groups, one of the class's."""
    name: str
    """The item's id; for groups, the class."""
    mine: str
    table: str
    by: str
    """`TYPED`, `EDIT` or `MODEL`."""
    is_conflict: bool
    groups: Folders = ()

    @property
    def title(self) -> str:
        return f"the class {self.name}" if self.what == "groups" else as_text(self.name)

    @property
    def sides(self) -> tuple[str, str]:
        """`mine` and `table`, for people to read."""
        return self.mine or _NOTHING[self.what], self.table or _NOTHING[self.what]

    @property
    def kind(self) -> str:
        if self.what == "groups":
            return "regrouped"
        if self.what == "split":
            return (
                "left out"
                if self.table == _OUT
                else "brought back"
                if self.mine == _OUT
                else "kept"
                if self.mine == self.table
                else "moved"
            )
        if self.by == MODEL:
            return "accepted"
        return (
            "unlabelled"
            if not self.table
            else "confirmed"
            if self.table == self.mine
            else "labelled"
        )


@dataclass(frozen=True)
class LabelChanges:
    project: Project = field(repr=False)
    """From which these are the changes."""
    changes: list[Change]
    """Those that go against no edit of the project."""
    conflicts: list[Change]
    unused: list[Unused]
    notes: list[str]
    taken: list[Change] = field(default_factory=list)
    """The conflicts that go the table's way."""

    def __bool__(self) -> bool:
        return bool(self.changes or self.conflicts)

    def settled(self, prefer: str | None) -> "LabelChanges":
        """With no preference the table wins only where a person has written in it."""
        if prefer not in (None, "mine", "table"):
            raise Refusal(f"--prefer is mine or table, not {prefer!r}.")
        wins = (c for c in self.conflicts if (prefer == "table" if prefer else c.by == TYPED))
        return replace(self, taken=list(wins))

    @property
    def made(self) -> list[Change]:
        return self.changes + self.taken

    def summary(self) -> str:
        """Such as "12 labelled, 1 left out"."""
        counts = Counter(change.kind for change in self.made)
        return ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "nothing"

    def warnings(self) -> list[str]:
        by_reason = defaultdict[str, list[str]](list)
        for one in self.unused:
            by_reason[one.reason].append(one.path or f"row {one.row}")
        lines = [
            f"{len(own):,} row{'s' * (len(own) > 1)} not used ({why}): {some_names(own)}."
            for why, own in by_reason.items()
        ]
        return self.notes + lines

    def rows(self) -> list[tuple[str, str, str]]:
        """For people to read, less the conflicts: what happens, to which image, and more."""
        rows = [("not used", one.path, f"row {one.row:,}: {one.reason}") for one in self.unused]
        for one in self.changes:
            more = (
                f"as {one.table}" if one.mine == one.table else "from {} to {}".format(*one.sides)
            )
            rows.append((one.kind, one.title, more))
        return rows

    def to_json(self) -> dict[str, list[Any]]:
        def named(one: Change) -> dict[str, Any]:
            key = "class" if one.what == "groups" else "path"
            return {
                key: one.name,
                "column": one.what,
                "mine": one.mine or None,
                "table": one.table or None,
            }

        taken = set(self.taken)
        return {
            "changes": [named(one) | {"change": one.kind} for one in self.changes],
            "conflicts": [
                named(c) | {"kept": "table" if c in taken else "mine"} for c in self.conflicts
            ],
            "skipped": [one._asdict() for one in self.unused],
        }

    def annotations(self) -> Annotations:
        """The project's, with the changes `made`."""
        return _annotations(self.project, self.made)


def label(
    project: Project,
    table: str | PathLike[str],
    image_column: str | None = None,
    label_column: str | None = None,
    similar_names: str | None = None,
    prefer: str | None = None,
    *,
    progress: Progress | None = None,
) -> tuple[Project, LabelChanges]:
    """The project with what the table says, trained, and what that has changed.

    `prefer` settles every conflict with the project's edits: for `mine`, or for the `table`.
    """
    given = image_column, label_column, similar_names
    found = label_changes(project, table, *given, progress=progress).settled(prefer)
    project = project.annotated(found.annotations())
    if not project.is_trained:
        project = retrain(project, project.annotations.edits, progress=progress)
    return project, found


def label_changes(
    project: Project,
    table: str | PathLike[str],
    image_column: str | None = None,
    label_column: str | None = None,
    similar_names: str | None = None,
    *,
    progress: Progress | None = None,
) -> LabelChanges:
    """What `label` would do."""
    progress, options = progress or Progress(), Options(image_column, label_column, similar_names)
    read, now = label_table(project, Path(table), options, progress), standings(project)
    claims = _agreed(Claims(project, now, read, progress).read(similar_names), read)
    if not read.is_ours:
        claims = _as_named_groups(project, claims, read, progress)
    asked = _possible(project, dict(_differences(project, now, claims)), read)
    asked = _staying(project, now, asked, claims, read) + asked
    for change in asked:
        _require_same_image(project.found, change.row)
    new = {c.table for c in asked if c.what == "label" and not project.revision().has(c.table)} - {
        ""
    }
    if new and project.revision().classes:
        read.notes.append(f"New classes: {some_names(sorted(new, key=natural), 10)}.")
    changes, conflicts = ([c for c in asked if c.is_conflict == side] for side in (False, True))
    return LabelChanges(project, changes, conflicts, sorted(set(read.unused)), read.notes).settled(
        None
    )


def _agreed(claims: Iterable[Claim], table: LabelTable) -> list[Claim]:
    """One for each thing. What a person has written comes first. Rows that differ are unused."""
    about = defaultdict[tuple[str, int | str], list[Claim]](list)
    for claim in claims:
        about[claim.what, claim.groups[0] or claim.item].append(claim)
    kept, torn = list[Claim](), set[int]()
    for (what, _), own in about.items():
        own = [claim for claim in own if claim.by == TYPED] or own
        if len({claim.value for claim in own} - {IN_USE}) > 1:
            why = f"another row gives its image another {what}"
            if what == "groups":
                why = "another row gives its class other groups, so only its label and part count"
            else:
                torn.update(claim.place for claim in own)
            for claim in own:
                table.set_aside(claim.place, why)
        else:
            kept.append(min(own, key=lambda claim: claim.value == IN_USE))
    return [claim for claim in kept if claim.place not in torn]


def _as_named_groups(
    project: Project, claims: list[Claim], table: LabelTable, progress: Progress
) -> list[Claim]:
    """If the labels are names of whole discovered groups, they are the model's."""
    labels = {claim.item: claim.value for claim in claims if claim.what == "label" and claim.value}
    if not names_groups(project, labels, progress):
        return claims
    revision, kept = project.revision(), []
    for claim in claims:
        if claim.what != "label":
            kept.append(claim)
        elif revision.labelled_by(claim.item) in ("", "model"):
            kept.append(claim._replace(by=MODEL, informed=True))
        elif claim.value != revision.labels[claim.item]:
            table.set_aside(claim.place, "its own label stays, and its group's name is not used")
    return kept


def _differences(
    project: Project, now: Sequence[Standing], claims: Iterable[Claim]
) -> Iterator[tuple[Change, int]]:
    """Each with its place in the table."""
    revision, groups = project.revision(), groups_of_classes(project)
    for claim in claims:
        what, row, place, value, by, informed, confirms, (name, above) = claim
        if name:
            name = name if by == TYPED else revision.became(name)
        mine = groups.get(name, Fact("", FOUND)) if name else getattr(now[row], what)
        is_mine = mine.by == EDIT or (what == "split" and row in revision.placed)
        if what == "label":
            value = value if by == TYPED else revision.became(value)
            is_older = (row, claim.value) in revision.had if value else row in revision.cleared
            is_mine |= by != TYPED and is_older
            if by == MODEL and not (informed or mine == ("", FOUND)):
                continue  # The model's label replaces nothing.
        if value == mine.value:
            if not (confirms and value and by != MODEL and revision.labelled_by(row) != "user"):
                continue
            informed = True
        is_conflict = is_mine and not informed
        name = name or project.found.items[row].id
        yield Change(what, row, name, mine.value, value, by, is_conflict, above), place


def _possible(project: Project, places: dict[Change, int], table: LabelTable) -> list[Change]:
    """Less the moves that would not come about, even if the table won every conflict."""
    if not (moves := _moves(places)):
        return list(places)
    then = standings(project.annotated(_annotations(project, places), checked=False))
    for move in moves:
        label, split, _ = then[move.row]
        if split.value == move.table:
            continue
        why = "its class would have no training image"
        if project.found.items[move.row].missing or not label.value:
            why = "its file is missing" if label.value else "it has no label"
        elif label.by == MODEL:
            why = "its label is the model's"
        table.set_aside(places.pop(move), f"it cannot move to {move.table}: {why}")
    return list(places)


def _moves(changes: Iterable[Change]) -> list[Change]:
    return [c for c in changes if c.what == "split" and c.table in PARTS[:LEFT_OUT]]


def _staying(
    project: Project,
    now: Sequence[Standing],
    asked: Sequence[Change],
    claims: Iterable[Claim],
    table: LabelTable,
) -> list[Change]:
    """A moved image takes its scene along, but for the images that a person's table puts elsewhere.

    These changes hold those where they are. They go first, since the rest of a scene follows its
    last move. A site is never parted.
    """
    if not (moved := [move.row for move in _moves(asked)]):
        return []

    def after(changes: Collection[Change]) -> Dataset:
        later = project.annotated(_annotations(project, changes), checked=False)
        return later.revision().dataset(project.settings.seed)

    before, later = after([]), after(asked)
    follows = np.isin(later.scenes, later.scenes[moved]) & (later.parts != before.parts)
    follows &= (before.parts < LEFT_OUT) & (later.parts < LEFT_OUT)
    follows[moved] = False
    written = {c.item: c.value for c in claims if c.what == "split" and c.by == TYPED}
    staying, along = [], []
    for row in np.flatnonzero(follows).tolist():
        name, part = later.items[row].id, now[row].split.value
        if written.get(row) == part and not later.split_by:
            staying.append(Change("split", row, name, part, part, TYPED, False))
        else:
            along.append(name)
    table.notes.extend([f"Moved along with their scenes: {some_names(along)}."] * bool(along))
    table.notes.extend(_parted_scenes(after([*staying, *asked]) if staying else later, moved))
    return staying


def _parted_scenes(dataset: Dataset, moved: Sequence[int]) -> list[str]:
    scenes, parts = dataset.scenes, dataset.parts
    parted = np.intersect1d(scenes[parts == TRAIN], scenes[np.isin(parts, (VAL, TEST))])
    names = [dataset.items[row].id for row in np.compress(np.isin(scenes[moved], parted), moved)]
    note = f"The table parts these from their scenes, which flatters: {some_names(names)}."
    return [note] * bool(names)


def _annotations(project: Project, changes: Collection[Change]) -> Annotations:
    revision, own, edits = project.revision(), project.annotations, list[Edit]()
    labels = [change for change in changes if change.what == "label"]
    for one in labels:
        if one.kind in ("labelled", "accepted"):
            edits += revision.moving(
                "accept" if one.by == MODEL else "relabel", [one.name], one.table
            )
        else:
            edits.append(Edit("confirm" if one.table else "unlabel", one.name))
    later = revision.followed_by(edits := list(dict.fromkeys(edits)))
    # A new label alone leaves an image where it was.
    parts = {one.row: _OUT for one in labels if revision.is_set_aside(one.row)}
    parts |= {one.row: one.table for one in changes if one.what == "split"}
    for row, part in parts.items():
        target = project.found.items[row].id
        if part != _OUT:
            edits += revision.bringing_back([row])
        elif not later.is_set_aside(row):
            edits.append(Edit("leave out image", target))
        if part in PARTS[:LEFT_OUT]:
            edits.append(Edit(f"move to {part}", target))
    groups = {
        one.name: one.groups for one in changes if one.what == "groups" and later.has(one.name)
    }
    return replace(own, edits=(*own.edits, *edits), groups=own.groups | groups)


def _require_same_image(dataset: Dataset, row: int) -> None:
    """Otherwise the table may mean the image that was there, or the one that is."""
    item = dataset.items[row]
    if dataset.of_vectors or item.missing or dataset.is_in_place(row):
        return
    if dataset.file(row).exists():
        raise Refusal(
            f"{item.path} is another image than the project has under that name. Update the "
            "project from its folder first. Nothing was labelled."
        )
