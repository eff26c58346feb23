"""The Counts page: a bar for each batch, and one batch's counts on the taxonomy."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QColor, QPixmap, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHeaderView,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from core.curation.counting import batch_columns, counted, needs_suggestions
from core.curation.counts import Counts
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from explorer.drawing.painting import font
from explorer.drawing.theme import BODY, GAP, MARGIN
from explorer.plots.stacks import Stacks
from explorer.state import ExplorerState
from explorer.state.shown import counted_by
from explorer.views.image_grid import ImageGrid
from explorer.views.stack_chart import StackChart
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, focus_on, panel, refill, row
from explorer.widgets.line import Line
from explorer.widgets.text import label, tip

_HEADINGS = {
    "Class or group": "Choose one to see its images.",
    "People": "The images that a person has labelled so.",
    "Model": "Of the others, those that the model takes for it.",
    "Estimate": "People's labels, and the model's corrected for its mistakes.",
    "95% interval": "Where the true count lies.",
}
_ROOMY = 36  # Pixels for a bar, where there are few.
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NODE = Qt.ItemDataRole.UserRole


class CountsPage(QWidget):
    """A group that is unfolded in the table is parted in the chart, and its row leads to images."""

    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state, self._runner = state, state.runners["counting"]
        self.counts: Counts | None = None
        self.batch, self._opened = 0, set[int]()
        self._asked: object = None
        """What the counts on show, or on their way, are of."""
        self._waits = False
        self._chosen = ""
        self._entries: dict[int | None, QTreeWidgetItem] = {}
        self.note, self.title = Line(kind="muted", lines=2), Line(kind="heading")
        self.by = QComboBox()
        self.by.setAccessibleName("Count by")
        self.by.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.by.setMaximumWidth(260)
        self.chart, self.tree = StackChart(), QTreeWidget()
        self.grid = ImageGrid(state, actions, "Images of the chosen count", 94)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(self.chart)
        self._lay_out_tree()
        focus_on(self, self.tree)
        self.check = actions.button("spot check")
        tools = self.check, actions.button("export counts"), actions.button("all images", "link")
        top = row(label("Counts by", kind="title"), self.by, None, *tools)
        bars = column((self._scroll, 3), (self.grid, 2), spacing=GAP)
        self._body = panel(row((bars, 1), (column(self.title, (self.tree, 1)), 1), spacing=MARGIN))
        parts = top, self.note, (self._body, 1)
        self.setLayout(column(*parts, spacing=GAP, margin=(MARGIN, MARGIN, MARGIN, 0)))
        self.layout().setAlignment(Qt.AlignmentFlag.AlignTop)  # type: ignore[union-attr]
        self.by.activated.connect(lambda: state.set_display(by=self.by.currentData()))
        self.chart.picked.connect(self.choose)
        state.opened.connect(partial(self._show, ""))
        state.theme_changed.connect(self._list)
        self._runner.changed.connect(self._notice_stop, Qt.ConnectionType.QueuedConnection)
        for signal in (state.items_changed, state.annotations_changed, state.display_changed):
            signal.connect(self._count)

    def _lay_out_tree(self) -> None:
        tree, header = self.tree, self.tree.header()
        tree.setAccessibleName("Counts of the chosen batch")
        tree.setHeaderLabels(list(_HEADINGS))
        tree.setUniformRowHeights(True)
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tree.setIndentation(14)
        header.setStretchLastSection(False)
        for place, about in enumerate(_HEADINGS.values()):
            tree.headerItem().setToolTip(place, tip(about))
            if place:
                tree.headerItem().setTextAlignment(place, _RIGHT)
            modes = QHeaderView.ResizeMode
            header.setSectionResizeMode(place, modes.ResizeToContents if place else modes.Stretch)
        tree.itemExpanded.connect(self._fold)
        tree.itemCollapsed.connect(self._fold)
        tree.currentItemChanged.connect(self._show_images)

    def showEvent(self, event: QShowEvent) -> None:
        self._count()

    def choose(self, batch: int) -> None:
        self.batch = batch
        self._list()
        QTimer.singleShot(0, self, self._bring_into_view)  # Once the chart has its height.

    def _bring_into_view(self) -> None:
        if figure := self.chart.figure:
            middle = figure.row(self.chart.area, self.batch).center()
            self._scroll.ensureVisible(0, round(middle.y()))

    def _count(self) -> None:
        if not (self.isVisible() and (project := self._state.project)):
            return
        by = counted_by(self._state)
        if self._asked == (asked := (project.trained, project.annotations, by)):
            return

        def work(progress: Progress) -> tuple[Counts | str, list[str]]:
            try:
                return counted(project, by, progress, suggester), batch_columns(project)
            except Refusal as refusal:
                return str(refusal), batch_columns(project)

        self._asked, self._waits, suggester = asked, True, self._state.curation.suggester
        if is_estimated := needs_suggestions(project):
            self._state.curation.want_suggestions()
        self.note.say("Counting…")
        self.check.setVisible(is_estimated)
        self._runner.run(work, lambda result: self._show(*result, by))

    def _notice_stop(self) -> None:
        if self._waits and not self._runner.busy:
            self._show("Counting was stopped. It starts again when you come back to this page.")

    def _show(
        self, result: Counts | str, columns: list[str] | None = None, by: str | None = None
    ) -> None:
        """A text says why there are no counts."""
        before, counts = self.counts, None if isinstance(result, str) else result
        self.counts, self._waits = counts, False
        self._asked = self._asked if columns else None
        self.note.say(result if isinstance(result, str) else result.note)
        refill(self.by, columns or (), by)
        self._body.setVisible(bool(counts))
        if counts:
            if not (before and before.nodes == counts.nodes):
                self._opened = counts.opening()
            same = before and before.batches == counts.batches
            self.choose(self.batch if same else counts.latest)

    def _list(self) -> None:
        if not (counts := self.counts):
            return
        images = len(counts.rows[self.batch])
        self.title.say(f"{counts.title(self.batch)}: {images:,} image{'s' * (images != 1)}")
        entries: dict[int | None, QTreeWidgetItem] = {None: self.tree.invisibleRootItem()}
        with QSignalBlocker(self.tree):
            self.tree.clear()
            for place in counts.present_in(self.batch):
                node, count = counts.nodes[place], counts.of(self.batch, place)
                numbers = (f"{n:,.0f}" for n in (count.labelled, count.predicted, count.estimate))
                cells = [node.name, *numbers, count.interval]
                entries[place] = entry = QTreeWidgetItem(entries[node.parent], cells)
                entry.setData(0, _NODE, place)
                entry.setToolTip(0, tip(node.name))
                entry.setFont(0, font(BODY, node.kind == "group", node.suggested))
                entry.setFont(3, font(BODY, bold=True))
                for number in range(1, len(cells)):
                    entry.setTextAlignment(number, _RIGHT)
                entry.setExpanded(place in self._opened)
        del entries[None]
        self._entries = entries
        self._draw()
        same = (entry for entry in entries.values() if entry.text(0) == self._chosen)
        self.tree.setCurrentItem(next(same, self.tree.topLevelItem(0)))  # type: ignore[arg-type]

    def _draw(self) -> None:
        assert self.counts
        figure = Stacks(self.counts, self.counts.stacks(self._opened), self.batch)
        colours = {
            part.node: figure.colour(n, self._state.theme) for n, part in enumerate(figure.parts)
        }
        for node, entry in self._entries.items():
            swatch = QPixmap(10, 10)
            swatch.fill(QColor(colours.get(node, "transparent")))
            entry.setIcon(0, swatch)
        self.chart.present(figure, self._state.theme)
        self._scroll.setMaximumHeight(round(figure.height(self._scroll.width(), _ROOMY)) + GAP)

    def _fold(self, entry: QTreeWidgetItem) -> None:
        node = entry.data(0, _NODE)
        self._opened = self._opened | {node} if entry.isExpanded() else self._opened - {node}
        self._draw()

    def _show_images(self, entry: QTreeWidgetItem | None) -> None:
        if (counts := self.counts) and entry:
            self._chosen, rows = entry.text(0), counts.images(self.batch, entry.data(0, _NODE))
            self.grid.empty_text = f"The model takes no image for {self._chosen}."
            self.grid.show_sections([(self._chosen, rows.tolist())] * bool(len(rows)), False)
