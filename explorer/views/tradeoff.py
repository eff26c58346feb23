"""Accuracy against cost, with the operating point marked, and the two sliders that move it."""

from dataclasses import replace
from itertools import chain

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QBoxLayout, QToolTip, QWidget

from core.evaluation.tradeoff import Point
from core.exports.costs import COST_TITLES, cost_of
from core.project.summary import interval
from core.settings import FLAT, Choice, depth_stops
from explorer.drawing.theme import GAP, MARGIN, TIGHT
from explorer.plots.chart import Chart, Mark, ring
from explorer.plots.figure_plot import FigurePlot
from explorer.plots.of_project import mark_of, tradeoff_chart, usable_measure
from explorer.plots.plot import Box
from explorer.state import ExplorerState
from explorer.state.layout import TRADEOFF
from explorer.views import explanations
from explorer.views.methods import Choices
from explorer.views.readouts import Costs, Headline
from explorer.widgets.actions import Actions
from explorer.widgets.dial import Dial
from explorer.widgets.heading import Heading
from explorer.widgets.layout import column, focus_on, row
from explorer.widgets.text import tip

_REACH = 14


class ChartView(FigurePlot[Chart]):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(Box())
        self._state = state
        self._before_click: Choice | None = None
        self.current: Mark | None = None
        """The point in use; or, while that is pending, the one before."""
        self.is_stale = False
        self.setAccessibleName("Accuracy against cost")
        self.setAccessibleDescription("Plus and minus zoom; Home fits.")
        self.set_theme(state.theme)
        state.theme_changed.connect(lambda: self.set_theme(state.theme))
        self.clicked.connect(self._choose_at)

    def position(self, mark: Mark) -> QPointF:
        assert self.figure
        x, y, _ = self.figure.places([mark])
        return self.on_screen(x[0], y[0])

    def point_at(self, position: QPointF) -> Point | None:
        """The nearest that is drawn, if it is within reach."""
        frame = self.box.geometry()
        if not ((chart := self.figure) and chart.marks and frame.contains(position)):
            return None
        some = (one.marks for one in chart.series if chart.detailed or one.style != "dots")
        marks = [*chain(*some), *chart.marks[-1:]]
        places = chart.points(marks, chart.placing(frame, self.box.viewRect()))
        gaps = [(at - position).manhattanLength() for at in places]
        return marks[gaps.index(min(gaps))].meaning if min(gaps) <= _REACH else None

    def paint_markers(self, painter: QPainter, chart: Chart) -> None:
        if self.current and self.box.geometry().contains(at := self.position(self.current)):
            ring(painter, at, self.theme.muted if self.is_stale else self.theme.accent, self.theme)

    def _choose_at(self, position: QPointF) -> None:
        if (point := self.point_at(position)) and self._state.trained:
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
        point, text = None if event.buttons() else self.point_at(event.position()), ""
        if point:
            costs = (f"{title}: {cost_of(point, one)}" for one, title in COST_TITLES.items())
            text = tip(str(point.choice), f"{point.accuracy:.1%} ({interval(point)})", *costs)
        self.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), text, self)


def _off_the_sliders(choice: Choice) -> Choice:
    return replace(choice, alpha=None, depth=None)


def _levels(depth: int | None) -> str:
    return "all" if depth is None else str(depth)


class TradeoffPanel(QWidget):
    """A slider moves the ring and the figures, and nothing else. A point that is soon measured is
    never shown as pending, and one that takes longer leaves the last figures in grey."""

    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state, self._measure, self._charted = state, state.display.measure, FLAT
        self.heading = Heading("Speed and accuracy", actions, "fill tradeoff")
        self.headline, self.view = Headline(state), ChartView(state)
        focus_on(self, self.view)
        self.alpha = Dial(*explanations.ALPHA, "{:.2f}".format, lambda a: state.adjust(alpha=a))
        self.levels = Dial(*explanations.DEPTH, _levels, lambda depth: state.adjust(depth=depth))
        self.costs, self.choices = Costs(state), Choices(state, actions)
        self._dials = column(self.alpha, self.levels, margin=(0, TIGHT, GAP, 0))
        left = column(self.headline, (self.view, 1), self._dials, self.costs)
        body = row((left, 1), self.choices, spacing=2 * MARGIN)
        self.setLayout(column(self.heading, (body, 1), spacing=0, margin=(MARGIN, TIGHT, GAP, GAP)))
        self._soon = QTimer(self, singleShot=True, interval=100)  # A sweep gives points in floods.
        self._soon.timeout.connect(self._rebuild)
        self._patience = QTimer(self, singleShot=True, interval=250)
        self._patience.timeout.connect(lambda: self._show_stale(True))
        state.project_changed.connect(self._begin)
        state.choice_changed.connect(self._follow_choice)
        state.display_changed.connect(self._rebuild)
        state.points.measured.connect(self._take_point)
        state.layout.changed.connect(self._arrange)
        self._arrange()

    def _arrange(self) -> None:
        large, ways = self._state.layout.filled == TRADEOFF, QBoxLayout.Direction
        self.heading.set_large(large)
        for part in (self.costs, self.choices):
            part.setVisible(large)
        self._dials.setDirection(ways.LeftToRight if large else ways.TopToBottom)
        self._dials.setSpacing(2 * MARGIN if large else TIGHT)
        self.view.box.setMouseEnabled(large, large)
        self._rebuild()

    def _begin(self) -> None:
        self.view.current = None
        self.view.present(None)
        self.headline.show_point(None, None, self._measure)
        self._rebuild()

    def _rebuild(self) -> None:
        if project := (state := self._state).trained:
            points, large = project.measured_points(), state.layout.filled == TRADEOFF
            self._charted = _off_the_sliders(project.choice)
            self._measure = usable_measure(points, state.display.measure)
            compared = state.points.overlays
            chart = tradeoff_chart(points, project.choice, compared, self._measure, large)
            self.view.present(replace(chart, current=None))
            self._show_point()

    def _take_point(self) -> None:
        """One that is awaited shows at once."""
        if self.view.is_stale or self._patience.isActive():
            self._rebuild()
        elif not self._soon.isActive():
            self._soon.start()

    def _follow_choice(self) -> None:
        if project := self._state.trained:
            choice, method = project.choice, project.method(project.choice.method)
            self.alpha.offer(method.alphas(), choice.alpha, method.no_alpha)
            self.levels.offer(depth_stops(len(project.classes)), choice.depth, method.no_depth)
            if _off_the_sliders(choice) == self._charted:
                self._show_point()
            else:
                self._rebuild()

    def _show_point(self) -> None:
        if not (project := self._state.trained):
            return
        now, flat = project.measured(project.choice), project.measured(FLAT)
        if now and flat:
            self._patience.stop()
            self.view.current = mark_of(now.point, self._measure)
            self.headline.show_point(now.point, flat.point, self._measure)
            self._show_stale(False)
        elif not (self._patience.isActive() or self.view.is_stale):
            self._patience.start()

    def _show_stale(self, stale: bool) -> None:
        if stale != self.view.is_stale:
            self.view.is_stale = self.headline.is_stale = stale
            self.heading.remark.say("pending…" * stale)
        self.headline.update()
        self.view.restyle()
