"""Accuracy and cost, beside those of the most accurate classifier."""

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from core.evaluation.tradeoff import Point
from core.project.summary import duration, interval, left_out_accuracy, per_image
from core.settings import FLAT
from explorer.state import ExplorerState
from explorer.views import explanations
from explorer.widgets.text import tip

PENDING = "pending…"


class Readout(QWidget):
    """A figure, its name and a remark. Labels would lay the whole bar out at each new value."""

    def __init__(self, name: str, explanation: str) -> None:
        super().__init__()
        self.name, self.value, self.remark = name, "–", ""
        self._large = QFont(self.font())
        self._large.setBold(True)
        self._large.setPointSizeF(1.25 * self._large.pointSizeF())
        self.setAccessibleName(name)
        self.setToolTip(tip(explanation))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set(self, value: str, remark: str, name: str = "") -> None:
        if (value, remark) != (self.value, self.remark):
            self.value, self.remark, self.name = value, remark, name or self.name
            self.setAccessibleName(self.name)
            self.setAccessibleDescription(f"{value}; {remark}")
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(240, QFontMetrics(self._large).height() + self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        large, small = QFontMetrics(self._large), self.fontMetrics()
        with QPainter(self) as painter:
            painter.drawText(large.horizontalAdvance(self.value) + 6, large.ascent(), self.name)
            painter.setFont(self._large)
            painter.drawText(0, large.ascent(), self.value)
            painter.setFont(self.font())
            painter.setPen(self.palette().placeholderText().color())
            remark = small.elidedText(self.remark, Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(0, large.height() + small.ascent(), remark)


class Readouts(QObject):
    def __init__(self, parent: QObject, state: ExplorerState) -> None:
        super().__init__(parent)
        self._state = state
        self.accuracy = Readout("right, as a mean of classes", explanations.HELD_OUT)
        self.flat = Readout(
            "with no questions (flat)",
            f"{explanations.HELD_OUT} Leave-one-out: {explanations.LEFT_OUT}",
        )
        self.cost = Readout("an image", explanations.COSTS["total_seconds"])
        self.classifiers = Readout("classifiers", explanations.COSTS["classifiers"])
        self.evaluations = Readout("kernel evaluations", explanations.COSTS["kernel_evaluations"])
        self.main = self.accuracy, self.flat, self.cost
        self.counts = self.classifiers, self.evaluations
        state.choice_changed.connect(self._show)
        state.points.measured.connect(self._show)

    def _show(self) -> None:
        if not (project := self._state.trained):
            return
        now, base = (project.measured(choice) for choice in (project.choice, FLAT))
        left_out = left_out_accuracy(project)
        remarks = base and per_image(base.point), left_out and f"leave-one-out {left_out:.1%}"
        value = f"{base.point.accuracy:.1%}" if base else PENDING
        self.flat.set(value, "; ".join(str(remark) for remark in remarks if remark))
        if not now or not base:
            for readout in (self.accuracy, self.cost, *self.counts):
                readout.set(PENDING, "")
            return
        point, flat = now.point, base.point
        gap = 100 * (point.accuracy - flat.accuracy)
        remark = f"{abs(gap):.1f} points {'gained' if gap >= 0.05 else 'lost'}"
        if original := project.measured_on_original_labels(project.choice):
            remark = f"{original.accuracy:.1%} on the original labels"
        self.accuracy.set(f"{point.accuracy:.1%}", f"{interval(point)}; {remark}")
        for readout, measure in zip(
            self.counts, ("classifiers", "kernel_evaluations"), strict=True
        ):
            own, whole = point.cost(measure), flat.cost(measure)
            saving = f"; {whole / own:.1f}× fewer" if 0 < own < whole / 1.05 else ""
            readout.set(f"{own:,.{int(own < 100)}f}", f"flat {whole:,.0f}{saving}")
        self._show_cost(project.usual_cost(project.choice), point, flat)

    def _show_cost(self, measure: str, point: Point, flat: Point) -> None:
        """The one that the sliders move."""
        self.cost.setToolTip(tip(explanations.COSTS[measure]))
        if measure == "classifiers":
            remark = f"{self.classifiers.remark}; {duration(point.total_seconds)} in all"
            self.cost.set(self.classifiers.value, remark, "classifiers an image")
        else:
            ratio = flat.total_seconds / point.total_seconds
            saving = f"; {ratio:.1f}× faster" if ratio >= 1.05 else ""
            remark = f"flat {duration(flat.total_seconds)}{saving}"
            self.cost.set(duration(point.total_seconds), remark, "from file to label")
