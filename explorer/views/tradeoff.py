"""Accuracy against cost, with the operating point marked."""

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QComboBox, QMenu, QToolTip, QWidget

from core.evaluation.tradeoff import Point
from core.model.methods import METHODS, method_named
from core.project.summary import duration, interval
from core.settings import FLAT, Choice
from explorer.plots.chart_plot import ChartPlot
from explorer.state import ExplorerState, shown
from explorer.views.controls import Controls
from explorer.views.explanations import COST_TITLES, COSTS
from explorer.views.methods import title_of
from explorer.views.readouts import Readouts
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, menu_button, row
from explorer.widgets.text import tip


class ChartView(ChartPlot):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self._before_click: Choice | None = None
        self.placeholder = "Shown after training"
        self.setAccessibleName("Accuracy against cost")
        self.setAccessibleDescription("Plus and minus zoom; Home fits.")
        self._soon = QTimer(self, singleShot=True, interval=60)  # A sweep gives points in floods.
        self._soon.timeout.connect(self._rebuild)
        state.project_changed.connect(self.fit)
        state.choice_changed.connect(self._rebuild)
        state.display_changed.connect(self._rebuild)
        state.points.measured.connect(self._rebuild_soon)
        state.theme_changed.connect(self._follow_theme)
        self.clicked.connect(self._choose_at)

    def _rebuild(self) -> None:
        self.set_chart(shown.chart(self._state))

    def _rebuild_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _follow_theme(self) -> None:
        self.set_theme(self._state.theme)

    def _point(self, position: QPointF) -> Point | None:
        mark = self.mark_at(position)
        return mark.meaning if mark else None

    def _choose_at(self, position: QPointF) -> None:
        if (point := self._point(position)) and self._state.trained:
            self._before_click = self._state.trained.choice
            self._state.choose(point.choice)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.zoomed and self._before_click:  # Its first click was not meant to choose.
            self._state.choose(self._before_click)
        self._before_click = None
        super().mouseDoubleClickEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._before_click = None
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point, text = None if event.buttons() else self._point(event.position()), ""
        if point:
            text = tip(
                str(point.choice),
                f"{point.accuracy:.1%} ({interval(point)})",
                f"{point.classifiers:,.1f} classifiers, {point.kernel_evaluations:,.0f} kernel "
                f"evaluations, {duration(point.seconds)}",
                f"{duration(point.total_seconds)} from file to label",
            )
        self.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), text, self)


class TradeoffPanel(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self.view = ChartView(state)
        self.readouts = Readouts(self, state)
        self.controls = Controls(state, self.readouts)
        self.alpha, self.levels = self.controls.alpha, self.controls.levels
        self.measure = QComboBox()
        self.measure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.measure.setAccessibleName("Measure of cost")
        for index, (measure, explanation) in enumerate(COSTS.items()):
            self.measure.addItem(COST_TITLES[measure], measure)
            self.measure.setItemData(index, tip(explanation), Qt.ItemDataRole.ToolTipRole)
        self.measure.setToolTip(tip(*COSTS.values()))
        self.measure.currentIndexChanged.connect(
            lambda: state.set_display(measure=self.measure.currentData())
        )
        state.display_changed.connect(self._show_measure)
        self.overlays = QMenu(self)
        self.overlays.setToolTipsVisible(True)
        for method in METHODS:
            if method != FLAT.method:
                action = self.overlays.addAction(title_of(method))
                action.setCheckable(True)
                action.setData(method)
        self.overlays.triggered.connect(self._overlay)
        state.groups_changed.connect(self._offer_methods)
        self.setLayout(
            column(
                row(self.measure, None, menu_button("Compare", self.overlays)),
                (self.view, 1),
                self.alpha,
                self.levels,
                margin=4,
            )
        )

    def _show_measure(self) -> None:
        self.measure.setCurrentIndex(self.measure.findData(self._state.display.measure))

    def _offer_methods(self) -> None:
        for action in self.overlays.actions():
            why_not = (
                self._state.trained.why_unavailable(action.data()) if self._state.trained else ""
            )
            action.setEnabled(not why_not)
            action.setChecked(action.data() in self._state.points.overlays)
            action.setToolTip(tip(why_not or method_named(action.data()).summary))

    def _overlay(self) -> None:
        self._state.points.overlay(
            frozenset(a.data() for a in self.overlays.actions() if a.isChecked())
        )
