"""What each row of a table asks for, and on whose word. A row that only repeats us asks nothing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.curation.importing.spelling import respelled
from core.curation.importing.standing import EDIT, FOUND, MODEL, Seal, Standing
from core.curation.importing.table import LabelTable
from core.dataset.items import LEFT_OUT, PARTS, UNLABELLED
from core.dataset.names import Folders, clean
from core.dataset.readers.cells import NO_CHANGE, groups_cell
from core.dataset.readers.columns import is_yes
from core.dataset.readers.sheets import key_of
from core.dataset.readers.tables import Row
from core.project.project import Project
from core.runtime.progress import Progress
from core.runtime.table import as_written
from core.settings import FLAT, Choice

TYPED = "t"
"""A person wrote it in this table. `EDIT` is for an edit of the project that exported it."""
IN_USE = "in use"
"""As a part: wherever the split puts it."""
_NO_VALUE = re.compile(r"NA|nan|NaN|#?N/A|null|NULL|<NA>")
_EXACT_SHARE = re.compile(r"0[.,]\d{3}")
_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0|SPILL)!)")
_MAY_BE_THE_MODELS = "its label may be another classifier's; give yours in a column of their own"
_ANSWER = "runner_up", "confidence", "runner_up_probability"
# How far one classifier's probabilities may differ, relatively. A spreadsheet keeps six digits.
_SAME_ANSWER = 1e-4
_TRIED, _NEARLY_ALL = 40, 0.8


class Claim(NamedTuple):
    what: str
    """A field of `Standing`."""
    item: int
    place: int
    value: str
    by: str
    informed: bool = False
    """Whether the table shows that its writer saw what the project has now."""
    confirms: bool = False
    """Whether it makes a label a person's that the item has already."""
    groups: tuple[str, Folders] = ("", ())
    """For a claim of groups: the class, and those above it."""


class _Line(NamedTuple):
    row: Row
    item: int
    seal: Seal | None
    given: str
    """The label in the column that a person has filled."""
    shown: str
    """The label in the column that we filled."""
    is_sealed: bool
    """Whether the seal shows that nobody has changed that."""


class Claims:
    def __init__(
        self, project: Project, now: Sequence[Standing], table: LabelTable, progress: Progress
    ) -> None:
        self._project, self._now, self._table, self._progress = project, now, table, progress
        self._revision = project.revision()
        self._lines, self._is_copy, self._exported = list[_Line](), False, set[str]()

    def read(self, similar_names: str | None) -> Iterator[Claim]:
        table, revision = self._table, self._revision
        lines = [line for one in table.rows(self._project.found) if (line := self._line(*one))]
        spelled, notes = respelled(
            (one.given or one.shown for one in lines), revision, similar_names
        )
        table.notes.extend(notes)
        self._lines, self._exported = lines, {line.shown for line in lines if line.is_sealed}
        writers, repeats = self._hidden_writers(), 0
        self._is_copy = bool(writers) or self._lists_all({one.item for one in lines if one.given})
        for done, (row, item, seal, given, shown, is_sealed) in enumerate(lines):
            if not done % 200:
                self._progress.report("Comparing labels", done, len(lines))
            given, shown = spelled.get(given, given), spelled.get(shown, shown)
            is_sealed |= bool(seal and seal.holds("label", shown))
            is_echo = self._is_copy and (given == shown or (seal and seal.holds("label", given)))
            is_echo = is_echo or any(self._answer(lines[done], c) == (given, True) for c in writers)
            line = _Line(row, item, seal, "" if is_echo else given, shown, is_sealed)
            label = self._given(line) if line.given else self._shown(line) if table.shown else None
            if given and not (label and label.confirms):
                mine = self._now[item].label
                repeats += mine == (given, MODEL) or bool(is_echo and not mine.value)
            verdict = table.cell("accepted", row.place).strip()
            is_corrected = table.is_ours and label and label.by == TYPED
            if verdict and not is_yes(verdict) and not is_corrected:
                table.set_aside(row.place, "it is not accepted")
                continue
            if self._is_unlabelled(line) and (given or shown) == self._now[item].label.value != "":
                label = Claim("label", item, row.place, "", TYPED, informed=True)
            yield from filter(None, (label, self._split(line, label), self._groups(line, label)))
        if repeats:
            table.notes.append(
                f"Rows that only repeat the model's label: {repeats:,}. To make one yours, give it "
                "in a table of just the images that you have checked."
            )

    def _lists_all(self, items: set[int]) -> bool:
        """Whether a column is filled for all that we export: it is then a copy of ours."""
        revision, sheet = self._revision, self._table.sheet
        rows = {row for row, name in enumerate(revision.labels) if name}
        if sheet.is_predictions:
            rows = revision.accepted.union(revision.inbox().tolist())
        rows = {row for row in rows if not revision.is_left_out(row)}
        is_export = sheet.is_ours or sheet.is_predictions
        return bool(rows) and rows <= items and (is_export or not rows <= revision.accepted)

    def _line(self, row: Row, item: int, seal: Seal | None) -> _Line | None:
        table, labels = self._table, self._table.columns.labels
        given = table.cell(labels[0] if len(labels) == 1 else None, row.place)
        shown = table.cell(table.shown, row.place)
        is_sealed = bool(seal and seal.holds("label", shown))
        if given.strip() in NO_CHANGE and not self._revision.knows(given.strip()):
            row, given = row._replace(labels=()), ""
        # In a column of corrections, #N/A is a lookup that found none.
        for cell in ("" if given == "#N/A" else given, "" if is_sealed else shown):
            if _ERROR.fullmatch(cell) and not self._revision.knows(cell):
                table.set_aside(row.place, f"its label is a spreadsheet's error, {cell}")
                return None
        is_class = self._revision.knows(given) and (row.labels or _NO_VALUE.fullmatch(given))
        if table.is_ours or is_class or not labels:
            shown = shown if is_sealed else self._tidy(shown)
            return _Line(row, item, seal, self._tidy(given), shown, is_sealed)
        if len(row.labels) > 1:
            table.set_aside(row.place, "it has several labels")
            return None
        return _Line(row, item, seal, "".join(row.labels), "", False)

    def _tidy(self, cell: str) -> str:
        """R writes NA in an empty cell, and pandas 7.0 for 7."""
        for name in (cell, text := " ".join(clean(cell).split()), text.removesuffix(".0")):
            if self._revision.knows(name):
                return name
        return "" if _NO_VALUE.fullmatch(text) else text

    # Labels

    def _given(self, line: _Line) -> Claim:
        table, place, mine = self._table, line.row.place, self._now[line.item].label
        former = {table.cell(heading, place).strip() for heading in table.former}
        claim = Claim("label", line.item, place, line.given, TYPED, mine.value in former)
        if table.is_ours:
            return self._typed(line, line.given)._replace(informed=claim.informed, confirms=True)
        if line.given in former:
            return claim._replace(by=EDIT, informed=False)
        return claim._replace(confirms=mine.by == MODEL and not self._is_copy)

    def _typed(self, line: _Line, name: str) -> Claim:
        """A class that has been renamed since the export is still meant by its old name."""
        informed = bool(line.seal and line.seal.holds("label", self._now[line.item].label.value))
        name = self._revision.became(name) if name in self._exported else name
        return Claim("label", line.item, line.row.place, name, TYPED, informed)

    def _shown(self, line: _Line) -> Claim | None:
        """Of the label that we wrote, or that a person has written over it."""
        table, place, item = self._table, line.row.place, line.item
        whose = table.cell("labelled_by", place).strip().casefold()
        by = self._author(line, whose)
        if by == TYPED or (whose == "user" and by in (FOUND, MODEL) and line.shown):
            return self._typed(line, line.shown)._replace(confirms=True)
        if is_yes(table.cell("accepted", place)) and by == FOUND and line.shown:
            by = MODEL
        confirms = whose == "user" and item not in self._revision.vouched
        return None if by == FOUND else Claim("label", item, place, line.shown, by, False, confirms)

    def _author(self, line: _Line, whose: str) -> str:
        """Whose the shown label is. Without a seal, the labels that the item has had tell."""
        mine, name = self._now[line.item].label, line.shown
        if line.seal:
            return line.seal.by("label") if line.is_sealed else TYPED
        if not name:
            return TYPED if whose and mine.value else FOUND
        if self._table.cell("confidence", line.row.place).strip():
            return self._author_of_prediction(line)
        if name == mine.value or (line.item, name) in self._revision.had:
            return {"source": FOUND, "model": MODEL}.get(whose, EDIT)
        return MODEL if whose == "model" and mine.by != MODEL else TYPED

    def _author_of_prediction(self, line: _Line) -> str:
        """A person's, if the classifier that wrote the table gives its row another label."""
        place = line.row.place
        if line.shown == self._table.cell("runner_up", place):
            return TYPED
        for choice in dict.fromkeys((self._project.choice, FLAT)):
            label, is_same = self._answer(line, choice)
            if label in (line.shown, self._revision.became(line.shown)):
                return FOUND
            if is_same and choice in self._writers and line.shown not in self._other_names:
                return TYPED
        if not self._table.cell("accepted", place):
            self._table.set_aside(place, _MAY_BE_THE_MODELS)
        return FOUND

    def _hidden_writers(self) -> list[Choice]:
        """Cut down to `label` and `confidence`, our predictions look like anyone's table."""
        cells = () if self._table.is_ours else self._table.sheet.columns.get("confidence", ())
        return self._writers if any(map(_EXACT_SHARE.match, cells)) else []

    def _answer(self, line: _Line, choice: Choice) -> tuple[str, bool]:
        """The classifier's label, and whether the rest of its answer is the row's."""
        project, quiet = self._project, self._progress.quiet()
        if len(project.classes) < 2 or project.collection.describe(np.array([line.item]), quiet):
            return "", False
        answer = project.answering.predictor(choice, quiet).predict("", project.vector(line.item))
        rival, *numbers = (self._table.cell(heading, line.row.place) for heading in _ANSWER)
        with suppress(ValueError, IndexError):
            other, theirs = answer.runners_up[0], [float(n.replace(",", ".")) for n in numbers if n]
            own = answer.confidence, other.probability
            is_close = bool(theirs) and np.allclose(own[: len(theirs)], theirs, _SAME_ANSWER, 0)
            is_tie = np.isclose(*own, 10 * _SAME_ANSWER, 0)
            return answer.label, rival in (other.label, "") and is_close and not is_tie
        return answer.label, False

    @cached_property
    def _writers(self) -> list[Choice]:
        """The operating points that give nearly all of some rows. One row can agree by chance."""
        some = [line for line in self._lines if self._table.cell("confidence", line.row.place)]
        some = some[:: len(some) // _TRIED + 1]
        return [
            choice
            for choice in {self._project.choice, FLAT}
            if some and np.mean([self._answer(line, choice)[1] for line in some]) >= _NEARLY_ALL
        ]

    @cached_property
    def _other_names(self) -> set[str]:
        """Those by which the same classifier may have known its classes, here or elsewhere."""
        revision, rivals = self._revision, self._table.sheet.columns.get("runner_up", ())
        names = {*map(as_written, rivals), *(name for _, name in revision.had)}
        return names - set(self._project.classes) | {
            edit.target for edit in revision.edits if edit.action in ("merge", "rename")
        }

    # Parts and groups

    def _by(self, line: _Line, what: str, value: str) -> str:
        if line.seal:
            return line.seal.by(what) if line.seal.holds(what, value) else TYPED
        return EDIT if self._table.sheet.is_ours else TYPED

    def _is_unlabelled(self, line: _Line) -> bool:
        """Whether its part has been set to `unlabelled`."""
        cell = self._table.cell(self._table.columns.split, line.row.place)
        is_new = not (line.seal and line.seal.holds("split", PARTS[UNLABELLED]))
        return key_of(cell) in ("unlabelled", "unlabeled") and is_new

    def _split(self, line: _Line, label: Claim | None) -> Claim | None:
        """To label an image that is left out brings it back, unless the table has a part for it."""
        cell = self._table.cell(self._table.columns.split, line.row.place)
        mine, place, part = self._now[line.item].split.value, line.row.place, line.row.part
        if part not in PARTS[: LEFT_OUT + 1]:
            is_echo = self._is_copy and label and label.value == self._now[line.item].label.value
            is_labelled = label and label.by == TYPED and not is_echo
            is_wanted = key_of(cell).startswith("unlabel") or is_labelled
            if not (is_wanted and self._revision.is_set_aside(line.item)):
                return None
            part = IN_USE
        by = self._by(line, "split", PARTS[UNLABELLED] if part == IN_USE and cell else part)
        informed = bool(line.seal and line.seal.holds("split", mine) and cell)
        by = by if cell else TYPED
        return None if by == FOUND else Claim("split", line.item, place, part, by, informed)

    def _groups(self, line: _Line, label: Claim | None) -> Claim | None:
        """A row that moves to a class which is there already does not bring its groups along."""
        mine, cell = self._now[line.item], groups_cell(line.row.groups)
        name = label.value if label and label.by == TYPED else line.given or line.shown
        name = name if self._table.shown or name else mine.label.value
        if not (self._table.columns.groups and name and (cell or line.seal)):
            return None
        if line.seal and line.seal.holds("groups", "") and _NO_VALUE.fullmatch(cell):
            return None
        by = self._by(line, "groups", cell)
        is_changed = by == TYPED if line.seal else cell != mine.groups.value
        if not self._revision.knows(name):
            by = by if is_changed else EDIT
        elif not is_changed and (by != EDIT or not line.is_sealed or name != line.shown):
            return None
        informed = bool(line.seal and line.seal.holds("groups", mine.groups.value))
        groups = name, line.row.groups
        return Claim("groups", line.item, line.row.place, cell, by, informed, groups=groups)
