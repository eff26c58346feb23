"""The findings, as sortable tables whose rows lead to their images."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QContextMenuEvent, QShowEvent, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QWidget

from core.findings.catalogue import FINDINGS
from core.findings.duplicates import all_but_best, certain
from core.findings.finding import Finding, FindingTarget
from core.runtime.table import Table, display
from explorer.state import ExplorerState, Selection
from explorer.state.curation import Scope
from explorer.views.context_menus import browse_classes, classes_menu, images_menu
from explorer.widgets.layout import button, column, row
from explorer.widgets.table import TableView
from explorer.widgets.text import label


class FindingsPanel(QWidget):
    def __init__(self, state: ExplorerState, export: Callable[[Table], object]) -> None:
        super().__init__()
        self._state = state
        self.finding: Finding | None = None
        self._found: Finding | None = None
        self._asked: object = None
        self.kind = QComboBox()
        self.kind.setAccessibleName("Kind of finding")
        for name, kind in FINDINGS.items():
            self.kind.addItem(kind.title, name)
        self.note = label(wrap=True, muted=True)
        self.table = TableView("Findings")
        self.export = button("Export CSV…", lambda: self.finding and export(self.finding))
        self.browse = button("Grid", self._browse)
        self.browse.setToolTip("Review the images of all these rows in the grid")
        self.keep = button("Keep the Best One", self._keep_best)
        self.keep.setToolTip(
            "Leave out the others: of the selected row, or else of all near copies"
        )
        self.keep.hide()
        top = row(self.kind, None, self.keep, self.browse, self.export)
        self.setLayout(column(top, self.note, (self.table, 1), margin=4))
        state.project_changed.connect(self._offer_kinds)
        state.curation.relabelled.connect(self._hide_settled)
        self.table.selectionModel().currentRowChanged.connect(self._follow)
        for signal in (
            self.kind.currentIndexChanged,
            state.choice_changed,
            state.annotations_changed,
        ):
            signal.connect(self._ask)

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()
        self._hide_settled()

    def show_kind(self, name: str) -> None:
        self.kind.setCurrentIndex(self.kind.findData(name))

    def _is_possible(self, name: str) -> bool:
        return bool(self._state.trained) or not FINDINGS[name].needs_classifier

    def _offer_kinds(self) -> None:
        model = self.kind.model()
        assert isinstance(model, QStandardItemModel)
        for index, name in enumerate(FINDINGS):
            model.item(index).setEnabled(self._is_possible(name))
        if not self._is_possible(self.kind.currentData()):
            self.show_kind("duplicates")

    def _ask(self) -> None:
        project, name = self._state.project, self.kind.currentData()
        kind, runner = FINDINGS[name], self._state.runners["findings"]
        if not project or not self.isVisible() or not self._is_possible(name):
            return
        asked = (
            project.trained,
            name,
            kind.follows_choice and project.choice,
            name in ("edits", "branches", "spot-check") and project.annotations,
        )
        if asked != self._asked or not (self.finding or runner.busy):
            self._asked = asked
            self._show(None)
            runner.run(partial(kind.find, project, project.choice), self._show)

    def _show(self, finding: Finding | None) -> None:
        self._found = finding
        self._present(finding and self._unsettled(finding))

    def _unsettled(self, finding: Finding) -> Finding:
        """Without the suspects that were reviewed, and the duplicates of which one is left."""
        revision, name = self._state.curation.revision, self.kind.currentData()
        if not revision or name not in ("labels", "odd", "duplicates"):
            return finding

        def is_open(lead: FindingTarget) -> bool:
            if name == "duplicates":
                return sum(not revision.is_left_out(one) for one in lead.images) > 1
            return not revision.reviewed.issuperset(lead.images)

        places = [place for place, lead in enumerate(finding.leads) if is_open(lead)]
        rows, leads = [finding.rows[p] for p in places], [finding.leads[p] for p in places]
        return replace(finding, rows=rows, leads=leads)

    def _hide_settled(self) -> None:
        if self._found and self.finding and self.isVisible():
            finding = self._unsettled(self._found)
            if len(finding.rows) != len(self.finding.rows):
                self._present(finding)

    def _leads(self) -> list[FindingTarget]:
        return [self.finding.leads[p] for p in self.table.rows.order] if self.finding else []

    def _browse(self) -> None:
        if self.kind.currentData() == "spot-check":
            self._state.curation.spot_check()
        elif rows := [one for lead in self._leads() for one in lead.images]:
            self._state.curation.browse(Scope(self.kind.currentText(), rows))
        elif classes := tuple(label for lead in self._leads() for label in lead.classes):
            lead = self._lead()
            browse_classes(self._state, lead.classes if lead else classes, self.kind.currentText())

    def _keep_best(self) -> None:
        lead = self._lead() if self.table.selectionModel().hasSelection() else None
        if (project := self._state.project) and self.finding:
            edits = all_but_best(project, [lead.images] if lead else certain(self.finding))
            self._state.editor.edit(*edits)
            self._state.told.emit(f"Left out {len(edits):,}. Undo brings them back.")

    def _present(self, finding: Finding | None) -> None:
        self.finding = finding
        leads = finding.leads if finding else ()
        self.browse.setEnabled(any(len(lead.images) or lead.classes for lead in leads))
        self.keep.setVisible(self.kind.currentData() == "duplicates" and bool(leads))
        empty = "None found. " if finding and not finding.rows else ""
        self.note.setText(empty + finding.note if finding else "Looking…")
        self.export.setEnabled(finding is not None)
        self.table.present(finding or Table("", (), []))

    def _lead(self) -> FindingTarget | None:
        index = self.table.currentIndex()
        return (
            self.finding.leads[self.table.rows.order[index.row()]]
            if self.finding and index.isValid()
            else None
        )

    def _follow(self) -> None:
        if self.finding and (lead := self._lead()):
            cells = self.finding.rows[self.table.rows.order[self.table.currentIndex().row()]]
            title = ", ".join(
                f"{name}: {display(cell)}"
                for name, cell in zip(self.finding.columns[:2], cells, strict=False)
            )
            if lead.held_out is not None:
                self._state.set_display(held_out=lead.held_out)
            classes = lead.classes if self._state.trained else ()
            self._state.select(Selection(classes, lead.taken_for, lead.images, title))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if lead := self._lead():
            if 0 < len(lead.images) <= 2 and self.kind.currentData() in ("labels", "duplicates"):
                suggested = lead.taken_for[0] if lead.taken_for else None
                images_menu(self, self._state, lead.images[-1:], suggested).popup(event.globalPos())
            elif lead.classes:
                classes_menu(self, self._state, lead.classes).popup(event.globalPos())
