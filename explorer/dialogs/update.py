"""What has changed in the folder, to look over before the project takes it in."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QListWidget,
    QListWidgetItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from core.dataset.carrying import Conflict
from core.dataset.names import as_text
from core.dataset.short_names import ShortNames
from core.project.changes import Changes, survey
from core.project.project import Project
from core.runtime.table import Table
from explorer.dialogs.questions import ok_and_cancel
from explorer.drawing.painting import framed
from explorer.drawing.theme import GAP, MARGIN
from explorer.state.jobs import JobRunner
from explorer.widgets.layout import button, column, row
from explorer.widgets.table import TableView
from explorer.widgets.text import label, tip

EDIT, DISK = 1, 2
"""The columns of the two sides of a conflict."""
_IN_VIEW, _SIDE, _NAME = 25, 48, 160
_ON, _OFF = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class Conflicts(QTreeWidget):
    """A row for each image, in which one of its two labels is ticked."""

    def __init__(self, project: Project, other: str = "On disk") -> None:
        super().__init__()
        self._project = project
        self._rows: dict[Conflict, QTreeWidgetItem] = {}
        self.setAccessibleName(f"Your edits, and what is {other.lower()}")
        self.setHeaderLabels(["Image", "Your edit", other])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setSelectionBehavior(self.SelectionBehavior.SelectItems)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setColumnWidth(0, 300)
        self.setColumnWidth(EDIT, _NAME + 3 * MARGIN)
        self.itemChanged.connect(self._tick_the_other)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerItem)
        self.verticalScrollBar().valueChanged.connect(self._show_pictures)

    def present(self, conflicts: Sequence[Conflict]) -> None:
        chosen = set(self.for_disk())
        self._rows = {}  # Clearing deletes their items, and may scroll.
        self.clear()
        self._rows = {one: QTreeWidgetItem([as_text(one.path)]) for one in conflicts}
        names = (name for one in conflicts for name in (one.edit, one.disk))
        short, metrics = ShortNames([*names, *self._project.classes]), self.fontMetrics()
        shown = cache(lambda name: short.of(name, lambda t: metrics.horizontalAdvance(t) <= _NAME))
        for one, item in self._rows.items():
            for side, name in ((EDIT, one.edit), (DISK, one.disk)):
                item.setText(side, shown(name))
                item.setToolTip(side, tip(name))
            _tick(item, DISK if one in chosen else EDIT)
        self.addTopLevelItems(list(self._rows.values()))
        self._show_pictures(0)

    def _show_pictures(self, top: int) -> None:
        for one, item in islice(self._rows.items(), top, top + _IN_VIEW):
            if item.icon(0).isNull() and (jpeg := self._project.thumbnail(one.row)):
                with QSignalBlocker(self):
                    item.setIcon(0, QPixmap.fromImage(framed(jpeg, _SIDE)))

    def for_disk(self) -> list[Conflict]:
        return [one for one, item in self._rows.items() if item.checkState(DISK) == _ON]

    def choose_all(self, side: int) -> None:
        for item in self._rows.values():
            item.setCheckState(side, _ON)

    def with_buttons(self, question: str, all_theirs: str) -> QWidget:
        """Under a line with the buttons that settle all."""
        self.mine = button("All Mine", partial(self.choose_all, EDIT))
        self.theirs = button(all_theirs, partial(self.choose_all, DISK))
        whole = QWidget()
        whole.setLayout(column(row((label(question, wrap=True), 1), self.mine, self.theirs), self))
        return whole

    def _tick_the_other(self, item: QTreeWidgetItem, side: int) -> None:
        with QSignalBlocker(self):
            _tick(item, side if item.checkState(side) == _ON else EDIT + DISK - side)


def _tick(item: QTreeWidgetItem, side: int) -> None:
    for one in (EDIT, DISK):
        item.setCheckState(one, _ON if one == side else _OFF)


class UpdateDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        project: Project,
        found: Changes,
        update: Callable[[Changes, Sequence[Conflict]], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Update from {found.root.name}")
        self._project, self._first, self.found = project, found, found
        self.runner = JobRunner(self)
        self.summary, self.table = label(wrap=True), TableView("Changes")
        self.conflicts, self.folders = Conflicts(project), QListWidget()
        self._disputed = self.conflicts.with_buttons("Which label is right?", "All as on Disk")
        buttons = ok_and_cancel(self, "Update")
        (self.go,) = (one for one in buttons.buttons() if one.text() == "Update")
        kept = label("Your edits stay with their images. No file is touched.", muted=True)
        parts = self.summary, self._new_folders(), (self._disputed, 1), (self.table, 1)
        self.setLayout(column(*parts, row((kept, 1), buttons), margin=MARGIN, spacing=GAP))
        self.resize(780, 620 if found.conflicts else 460)
        self.runner.refused.connect(self.summary.setText)
        self.runner.crashed.connect(self.summary.setText)
        self.accepted.connect(lambda: update(self.found, self.conflicts.for_disk()))
        self.finished.connect(self.runner.close)
        self._show(found)

    def _new_folders(self) -> QWidget:
        new = {
            n: c
            for n, c in self.found.new_folders.items()
            if n not in self.found.settings.unlabelled
        }
        self.folders.setAccessibleName("New folders to take as unlabelled")
        for name, count in new.items():
            item = QListWidgetItem(f"{as_text(name)}  ({count:,})", self.folders)
            item.setData(Qt.ItemDataRole.UserRole, list(self.found.new_folders).index(name))
            item.setCheckState(_OFF)
        self.folders.setFixedHeight(
            min(len(new), 4) * self.folders.sizeHintForRow(0) + 8 * bool(new)
        )
        self.folders.itemChanged.connect(self._survey)
        question = label(
            "Tick a new folder if its images have no labels yet. They go to the inbox."
        )
        section = QWidget(self)
        section.setLayout(column(question, self.folders))
        section.setVisible(bool(new))
        return section

    def _survey(self) -> None:
        first, items = self._first, map(self.folders.item, range(self.folders.count()))
        places = (i.data(Qt.ItemDataRole.UserRole) for i in items if i.checkState() == _ON)
        ticked = (list(first.new_folders)[place] for place in places)
        settings = replace(first.settings, unlabelled=(*first.settings.unlabelled, *ticked))
        self.go.setEnabled(False)
        self.runner.run(
            partial(survey, self._project, first.root, settings, earlier=first), self._show
        )

    def _show(self, found: Changes) -> None:
        self.found = found
        self.summary.setText(f"In the folder: {found.summary()}.")
        self.conflicts.present(found.conflicts)
        self._disputed.setVisible(bool(found.conflicts))
        others = replace(found, conflicts=[]).rows()
        self.table.present(Table("Changes", ("Change", "Image", "Details"), others))
        self.go.setEnabled(True)
