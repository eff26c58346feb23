"""The Counts page: a bar for each batch, and one batch's counts on the taxonomy."""

from functools import partial

from PySide6.QtCore import QEvent, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHeaderView,
    QScrollArea,
    QToolTip,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from core.curation.counting import batch_columns, counted, needs_suggestions
from core.curation.counts import Counts
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from explorer.drawing.page import smooth
from explorer.drawing.painting import font
from explorer.drawing.theme import BODY, GAP, MARGIN
from explorer.plots.stacks import Stacks
from explorer.state import ExplorerState
from explorer.state.curation import Scope
from explorer.state.shown import counted_by
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, focus_on, panel, row
from explorer.widgets.line import Line
from explorer.widgets.text import label, tip

_HEADINGS = {
    "Class or group": "Double-click one to see its images.",
    "People": "The images that a person has labelled so.",
    "Model": "Of the others, those that the model takes for it.",
    "Estimate": "People's labels, and the model's corrected for its mistakes.",
    "95% interval": "Where the true count lies.",
}
_NODE = Qt.ItemDataRole.UserRole


class StackChart(QWidget):
    picked = Signal(int)

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.figure: Stacks | None = None
        self.setAccessibleName("Counts of each batch")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect())

    def present(self, figure: Stacks | None) -> None:
        self.figure = figure
        self.setMinimumHeight(round(figure.height(self.width())) if figure else 0)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.present(self.figure)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.figure:
            with QPainter(self) as painter:
                smooth(painter)
                self.figure.paint(painter, self.area, self._state.theme, QRectF(event.rect()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.figure and (hit := self.figure.at(self.area, event.position())):
            self.picked.emit(hit[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if self.figure and step:
            self.picked.emit(((self.figure.chosen or 0) + step) % len(self.figure.counts.batches))
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and self.figure):
            return super().event(event)
        counts, text = self.figure.counts, ""
        if hit := self.figure.at(self.area, event.pos().toPointF()):
            node = None if hit[1] is None else self.figure.parts[hit[1]].node
            own = "" if node is None else f"{counts.nodes[node].name}: {counts.of(hit[0], node)}"
            text = tip(counts.title(hit[0]), own)
        QToolTip.showText(event.globalPos(), text, self)
        return True


class CountsPage(QWidget):
    """A group that is unfolded in the table is parted in the chart."""

    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state, self._runner = state, state.runners["counting"]
        self.counts: Counts | None = None
        self.batch, self._opened = 0, set[int]()
        self._asked: object = None
        self._entries: dict[int | None, QTreeWidgetItem] = {}
        self.by, self.note, self.title = (
            QComboBox(),
            Line(kind="muted", lines=2),
            Line(kind="heading"),
        )
        self.by.setAccessibleName("Count by")
        self.by.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.by.setMaximumWidth(260)
        self.chart, self.tree = StackChart(state), QTreeWidget()
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(self.chart)
        self._lay_out_tree()
        focus_on(self, self.tree)
        self.check = actions.button("spot check")
        tools = self.check, actions.button("export counts"), actions.button("all images", "link")
        top = row(label("Counts by", kind="title"), self.by, None, *tools)
        beside = column(self.title, (self.tree, 1))
        self._body = panel(row((self._scroll, 1), (beside, 1), spacing=MARGIN))
        parts = top, self.note, (self._body, 1)
        self.setLayout(column(*parts, spacing=GAP, margin=(MARGIN, MARGIN, MARGIN, 0)))
        self.layout().setAlignment(Qt.AlignmentFlag.AlignTop)  # type: ignore[union-attr]
        self.by.activated.connect(lambda: state.set_display(by=self.by.currentData()))
        self.chart.picked.connect(self.choose)
        state.opened.connect(partial(self._show, ""))
        state.theme_changed.connect(self._list)
        for signal in (state.items_changed, state.annotations_changed, state.display_changed):
            signal.connect(self._count)

    def _lay_out_tree(self) -> None:
        tree, header = self.tree, self.tree.header()
        tree.setAccessibleName("Counts of the chosen batch")
        tree.setHeaderLabels(list(_HEADINGS))
        tree.setUniformRowHeights(True)
        tree.setExpandsOnDoubleClick(False)
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tree.setIndentation(14)
        header.setStretchLastSection(False)
        for place, about in enumerate(_HEADINGS.values()):
            tree.headerItem().setToolTip(place, tip(about))
            if place:
                tree.headerItem().setTextAlignment(place, Qt.AlignmentFlag.AlignRight)
            modes = QHeaderView.ResizeMode
            header.setSectionResizeMode(place, modes.ResizeToContents if place else modes.Stretch)
        tree.itemExpanded.connect(self._fold)
        tree.itemCollapsed.connect(self._fold)
        tree.itemActivated.connect(self._browse)

    def showEvent(self, event: QShowEvent) -> None:
        self._count()

    def choose(self, batch: int) -> None:
        self.batch = batch
        self._list()
        if self.chart.figure:
            self._scroll.ensureVisible(
                0, round(self.chart.figure.row(self.chart.area, batch).center().y())
            )

    def _count(self) -> None:
        if not (self.isVisible() and (project := self._state.project)):
            return
        by = counted_by(self._state)
        if self._asked == (asked := (project.trained, project.annotations, by)) and (
            self.counts or self._runner.busy
        ):
            return

        def work(progress: Progress) -> tuple[Counts | str, list[str]]:
            try:
                return counted(project, by, progress), batch_columns(project)
            except Refusal as refusal:
                return str(refusal), batch_columns(project)

        self._asked = asked
        self.note.say("Counting…")
        self.check.setVisible(needs_suggestions(project))
        self._runner.run(work, lambda result: self._show(*result, by))

    def _show(
        self, result: Counts | str, columns: list[str] | None = None, by: str | None = None
    ) -> None:
        """A text says why there are no counts."""
        before, counts = self.counts, None if isinstance(result, str) else result
        self.counts = counts
        self.note.say(result if isinstance(result, str) else result.note)
        self.by.clear()
        for name in columns or ():
            self.by.addItem(name, name)
        self.by.setCurrentIndex(max(self.by.findData(by), 0))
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
                entry.setFont(0, font(BODY, bold=node.kind == "group"))
                entry.setFont(3, font(BODY, bold=True))
                for number in range(1, len(cells)):
                    entry.setTextAlignment(
                        number, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                    )
                entry.setExpanded(place in self._opened)
        self._entries = entries
        self._draw()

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
        self.chart.present(figure)

    def _fold(self, entry: QTreeWidgetItem) -> None:
        node = entry.data(0, _NODE)
        self._opened = self._opened | {node} if entry.isExpanded() else self._opened - {node}
        self._draw()

    def _browse(self, entry: QTreeWidgetItem) -> None:
        if counts := self.counts:
            rows = counts.images(self.batch, entry.data(0, _NODE)).tolist()
            self._state.curation.browse(Scope(f"{entry.text(0)}, {counts.title(self.batch)}", rows))
