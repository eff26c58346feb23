"""Accuracy against cost, with the operating point marked."""

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QComboBox, QMenu, QToolTip, QWidget

from core.evaluation.tradeoff import Point
from core.methods import METHODS
from core.report import duration, margin
from explorer.figures.chart import Chart
from explorer.state import ExplorerState, shown
from explorer.views.canvas import Canvas
from explorer.views.explanations import COSTS
from explorer.views.layout import column, menu_button, row
from explorer.views.text import tip


class ChartView(Canvas):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state, "Accuracy against cost")
        self.chart: Chart | None = None
        self._soon = QTimer(self, singleShot=True, interval=60)  # A sweep gives points in floods.
        self._soon.timeout.connect(self._rebuild)
        state.choice_changed.connect(self._rebuild)
        state.display_changed.connect(self._rebuild)
        state.points.measured.connect(self._rebuild_soon)

    def _rebuild(self) -> None:
        self.chart = shown.chart(self.state)
        self.update()

    def _rebuild_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def draw(self, painter: QPainter) -> bool:
        if self.chart:
            self.chart.paint(painter, self.area, self.state.theme)
        return self.chart is not None

    def _point(self, position: QPointF) -> Point | None:
        mark = self.chart and self.chart.nearest(
            self.chart.frame(self.area, self.state.theme), position
        )
        return mark.meaning if mark else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, text = self._point(event.position()), ""
        if point:
            text = tip(
                str(point.choice),
                f"{point.accuracy:.1%} {margin(point.accuracy_error)}",
                f"{point.classifiers:,.1f} classifiers, {point.kernel_evaluations:,.0f} kernel "
                f"evaluations, {duration(point.seconds)}",
            )
        self.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if point := self._point(event.position()):
            self.state.choose(point.choice)


class TradeoffPanel(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.view = ChartView(state)
        self.measure = QComboBox()
        self.measure.setAccessibleName("Measure of cost")
        for index, (measure, explanation) in enumerate(COSTS.items()):
            self.measure.addItem(measure.replace("_", " ").capitalize(), measure)
            self.measure.setItemData(index, tip(explanation), Qt.ItemDataRole.ToolTipRole)
        self.measure.setToolTip(tip(*COSTS.values()))
        self.measure.currentIndexChanged.connect(
            lambda: state.set_display(measure=self.measure.currentData())
        )
        self.overlays = QMenu(self)
        self.overlays.setToolTipsVisible(True)
        for method in METHODS:
            if method != "flat":
                self.overlays.addAction(method).setCheckable(True)
        self.overlays.triggered.connect(self._overlay)
        state.project_changed.connect(self._offer_methods)
        self.setLayout(
            column(
                row(self.measure, None, menu_button("Compare with", self.overlays)),
                (self.view, 1),
                margin=4,
            )
        )

    def _offer_methods(self) -> None:
        for action in self.overlays.actions():
            obstacle = (
                self._state.project.fit.obstacle(action.text()) if self._state.project else ""
            )
            action.setEnabled(not obstacle)
            action.setChecked(action.text() in self._state.points.overlays)
            action.setToolTip(tip(obstacle or METHODS[action.text()].summary))

    def _overlay(self) -> None:
        self._state.points.overlay(
            frozenset(a.text() for a in self.overlays.actions() if a.isChecked())
        )
