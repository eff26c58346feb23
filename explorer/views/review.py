"""The Review page: the queue and its topics, with the image in hand enlarged beside it."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from core.curation import browsing
from core.findings.catalogue import FINDINGS
from core.findings.finding import Finding, FindingTarget
from core.findings.queue import ASKED, DUPLICATES, EVERYTHING, INBOX, QUEUED, TITLES
from core.runtime.table import Table
from explorer.drawing.painting import font
from explorer.drawing.theme import GAP, MARGIN, SMALL
from explorer.state import ExplorerState, Selection
from explorer.state.review import Review
from explorer.views.closeup import Closeup
from explorer.views.image_grid import ImageGrid
from explorer.views.sure_bar import SureBar
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, focus_on, panel, row
from explorer.widgets.line import Line
from explorer.widgets.table import TableView
from explorer.widgets.text import label

_IN_QUEUE = (EVERYTHING, INBOX, *QUEUED)
_TABLES = tuple(kind for kind in FINDINGS if kind not in (*QUEUED, *ASKED))
_TOPICS = {"To review": _IN_QUEUE, "To label": ASKED, "Tables": _TABLES}
_NOTES = {
    EVERYTHING: "New images, and those whose labels are in doubt. Each key decides and moves on.",
    INBOX: "Images with no label, under the class that is suggested for them.",
}
_EMPTY = {
    EVERYTHING: "Nothing is waiting for you.",
    INBOX: "The inbox is empty. Drop or paste images anywhere on the window.",
}


class Topics(QTreeWidget):
    def __init__(self, state: ExplorerState, review: Review) -> None:
        super().__init__()
        self._state, self._review = state, review
        self.entries: dict[str, QTreeWidgetItem] = {}
        self.setAccessibleName("What to review")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setFixedWidth(250)
        self.setColumnWidth(0, 186)
        self.header().setMinimumSectionSize(0)
        self.setColumnWidth(1, 40)
        for heading, topics in _TOPICS.items():
            title = QTreeWidgetItem(self, [heading.upper()])
            title.setFlags(Qt.ItemFlag.NoItemFlags)
            title.setFont(0, font(SMALL, bold=True))
            for topic in topics:
                self.entries[topic] = entry = QTreeWidgetItem(self, [TITLES[topic]])
                entry.setTextAlignment(1, Qt.AlignmentFlag.AlignRight)
                entry.setFirstColumnSpanned(topic not in _IN_QUEUE)
        self.currentItemChanged.connect(self._choose)

    def refresh(self) -> None:
        with QSignalBlocker(self):
            self.setCurrentItem(self.entries[self._state.curation.topic])
        for topic, entry in self.entries.items():
            entry.setHidden(not self._review.is_possible(topic))
            if topic in _IN_QUEUE:
                waiting = self._review.count(topic)
                unknown = "…" * self._review.is_pending(topic)
                entry.setText(1, f"{waiting:,}" if waiting else unknown)

    def _choose(self, chosen: QTreeWidgetItem) -> None:
        for topic in (topic for topic, entry in self.entries.items() if entry is chosen):
            self._state.curation.review(topic)


class ReviewPage(QWidget):
    """A tile keeps its place after a decision, until the user asks for the list again."""

    def __init__(self, state: ExplorerState, actions: Actions, review: Review) -> None:
        super().__init__()
        self._state, self._curation, self._review = state, state.curation, review
        self._undisturbed = self._afresh = True
        self._tabled: Finding | None = None
        self.wants_table = False
        self.topics, self.grid = Topics(state, review), ImageGrid(state, actions, "Queue", 94)
        self.title, self.note = Line(kind="title"), label(wrap=True, muted=True)
        self.sure, self.table = SureBar(self._curation, actions), TableView("Finding")
        self.closeup = Closeup(state, actions, self.grid)
        self._tools = {name: actions.button(name, "icon") for name in ("table", "export table")}
        self._keep = panel(row(actions.button("keep best"), actions.button("keep all best"), None))
        top = row((self.title, 1), *self._tools.values(), actions.button("refresh", "icon"))
        parts = top, self.note, self.sure, self._keep, (self.table, 1), (self.grid, 1)
        middle = column(*parts, spacing=GAP, margin=(MARGIN, MARGIN, GAP, 0))
        self._beside = panel(column(self.closeup), "right")
        topics = panel(column(self.topics, margin=GAP), "left")
        focus_on(self, self.grid)
        self.setLayout(row(topics, (middle, 1), (self._beside, 1), spacing=0))
        self.table.selectionModel().currentRowChanged.connect(self._follow_row)
        self.topics.clicked.connect(lambda: self.grid.setFocus())
        self.grid.selection_changed.connect(self._follow_grid)
        self._curation.turned.connect(self.sift)
        self._curation.relabelled.connect(self._follow_decision)
        state.opened.connect(self.sift)
        state.items_changed.connect(self._follow_items)
        for signal in (review.changed, self._curation.suggested):
            signal.connect(self._catch_up)
        state.runners["suggesting"].changed.connect(self._follow_suggesting)

    @property
    def finding(self) -> Finding | None:
        return self._review.found.get(self._curation.topic)

    @property
    def _is_suggesting(self) -> bool:
        return self._state.runners["suggesting"].busy

    def showEvent(self, event: QShowEvent) -> None:
        self._curation.want_suggestions()
        self._catch_up()

    def sift(self) -> None:
        self._undisturbed = self._afresh = True
        self._catch_up()

    def toggle_table(self) -> None:
        self.wants_table = not self.wants_table
        self.sift()

    def _follow_decision(self) -> None:
        self._undisturbed &= not self.isVisible()
        self._catch_up()

    def _follow_suggesting(self) -> None:
        if not (self._is_suggesting or self._curation.suggestions):  # It was cancelled.
            self._catch_up()

    def _follow_items(self) -> None:
        """New images join the list. A retraining moves nothing."""
        revision = self._curation.revision
        if revision and len(revision.labels) - 1 > self.grid.rows.max(initial=-1):
            self._undisturbed = self._undisturbed or revision.labels[-1] is None
        self._catch_up()

    def _catch_up(self) -> None:
        if not (self.isVisible() and self._state.project):
            return
        topic, finding = self._curation.topic, self.finding
        pending = self._review.is_pending(topic) or self._is_suggesting
        self.topics.refresh()
        self.title.say(TITLES[topic])
        self.note.setText(finding.note if finding else _NOTES.get(topic, ""))
        if self._curation.drawn:
            self.note.setText("Drawn at random, to measure how often the model's labels are right.")
        elif finding and not finding.rows and topic in _TABLES:
            self.note.setText(f"None found. {finding.note}")
        self.grid.empty_text = "Looking…" if pending else _EMPTY.get(topic, "None found.")
        self._keep.setVisible(topic == DUPLICATES)
        self._tools["table"].setVisible(topic in (*QUEUED, *ASKED))
        self._tools["export table"].setVisible(topic in FINDINGS)
        self.table.setVisible(topic in _TABLES or (self.wants_table and topic in FINDINGS))
        self.grid.setVisible(topic != "edits")  # Its rows lead to no images.
        if finding is not self._tabled:
            self._tabled = finding
            self.table.present(finding or Table("", (), []))
        if not self.table.isHidden():
            self.grid.empty_text = "Looking…" * pending
            self._list_lead()
        elif self._undisturbed:
            self.grid.show_sections(self._sections(topic), self._afresh)
            self._afresh = False
        self.sure.refresh()
        self._follow_grid()

    def _sections(self, topic: str) -> list[tuple[str, Sequence[int]]]:
        if self._curation.drawn:
            return [("", self._curation.drawn)]
        batches, said = self._review.batches(topic), self._curation.suggestions
        sections = [(batch.reason, batch.rows) for batch in batches]
        if batches and batches[0].topic == INBOX and not said and self._is_suggesting:
            return []  # Or the image in hand would change, just as a key is pressed.
        if batches and batches[0].topic == INBOX and said:
            rows, runs = browsing.by_suggestion(batches[0].rows, said)
            sections[:1] = [(title, rows[start:stop].tolist()) for title, start, stop in runs]
        return [("", sections[0][1])] if sections and sections[0][0] == TITLES[topic] else sections

    def _follow_grid(self) -> None:
        """The close-up always has an image."""
        has_images = len(self.grid.rows) > 0 and self.table.isHidden()
        self._beside.setVisible(has_images)
        if has_images and self.grid.row is None:
            self.grid.go_to(self.grid.current)

    def _lead(self) -> FindingTarget | None:
        """Of the table's chosen row, or else of its first."""
        if not (self._tabled and self._tabled.leads):
            return None
        return self._tabled.leads[self.table.rows.order[max(self.table.currentIndex().row(), 0)]]

    def _list_lead(self) -> None:
        lead, project = self._lead() or FindingTarget(()), self._state.project
        if project:
            revision, names = project.revision(), [project.classes[one] for one in lead.classes]
            classes = [(name, revision.rows_of(revision.became(name))) for name in names]
            self.grid.show_sections([("", lead.images)] if len(lead.images) else classes, False)

    def _follow_row(self) -> None:
        """A row of a table leads to its images: here, and on the other pages."""
        self._list_lead()
        if self._state.trained and self._tabled and (lead := self._lead()):
            if lead.held_out is not None:
                self._state.set_display(held_out=lead.held_out)
            title = self._tabled.title
            self._state.select(Selection(lead.classes, lead.taken_for, lead.images, title))
