"""What a table would change, to look over before the project takes it in."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from core.curation.importing.changes import LabelChanges
from core.dataset.carrying import Conflict
from core.dataset.names import as_text
from core.runtime.table import Table
from explorer.dialogs.questions import ok_and_cancel
from explorer.dialogs.update import Conflicts
from explorer.drawing.theme import GAP, MARGIN
from explorer.widgets.layout import button, column, row
from explorer.widgets.table import TableView
from explorer.widgets.text import label


class ImportDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        table: Path,
        found: LabelChanges,
        take: Callable[[LabelChanges], None],
        open_instead: Callable[[], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {as_text(table.name)}")
        found = found.settled("mine")
        disputes = {Conflict(c.row, c.title, *reversed(c.sides)): c for c in found.conflicts}
        counts = (len(disputes), "in conflict with your edits"), (len(found.unused), "not used")
        more = [f"{count:,} {words}" for count, words in counts if count]
        news = ", ".join([found.summary()] * bool(found.changes) + more)
        summary = f"In the table: {news}." if news else "The table changes nothing."
        self.summary = label(" ".join([summary, *found.notes]), wrap=True)
        self.conflicts, self.table = Conflicts(found.project, "In the table"), TableView("Changes")
        self.conflicts.present(list(disputes))
        disputed = self.conflicts.with_buttons("Which is right?", "All as in the Table")
        buttons = ok_and_cancel(self, "Import")
        (self.go,) = (one for one in buttons.buttons() if one.text() == "Import")
        self.go.setEnabled(bool(found))
        self.other = button("Open Its Folder Instead", self.reject)
        self.other.setAutoDefault(False)
        self.other.clicked.connect(open_instead)
        undo = label("Undo takes it all back.", muted=True)
        parts = self.summary, (disputed, 1), (self.table, 1), row(self.other, None, undo, buttons)
        self.setLayout(column(*parts, margin=MARGIN, spacing=GAP))
        self.resize(780, 620 if disputes else 460)
        rows = found.rows()
        self.table.present(Table("Changes", ("Change", "Image", "Details"), rows))
        for part, is_filled in ((disputed, disputes), (self.table, rows)):
            part.setVisible(bool(is_filled))
        if not (disputes or rows):
            self.resize(780, 0)
        self.accepted.connect(
            lambda: take(replace(found, taken=[disputes[c] for c in self.conflicts.for_disk()]))
        )
