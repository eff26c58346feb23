"""A plot as the figure of a page."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

import shiboken6
from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QPainter

from core.runtime.progress import Progress
from explorer.drawing.theme import Theme
from explorer.plots.chart import Chart
from explorer.plots.chart_plot import ChartPlot
from explorer.plots.heatmap import Heatmap
from explorer.plots.heatmap_plot import HeatmapPlot
from explorer.plots.recording import Step


class _GuiThread(QObject):
    """Runs a call at once if it is asked on its own thread, and otherwise from its event loop."""

    asked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.asked.connect(self._run)

    def _run(self, call: Callable[[], None]) -> None:
        call()


_GUI_THREAD = _GuiThread()


@dataclass(frozen=True)
class Plotted:
    """The window's own plot, fitted. Any thread may paint it.

    A scene lives on the GUI thread, so it is recorded there. Painting and encoding, which are
    slow, stay with the caller.
    """

    content: Chart | Heatmap
    progress: Progress = field(default_factory=Progress)

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        recording: Future[list[Step]] = Future()

        def record() -> None:
            try:
                self.progress.check()
                recording.set_result(self._record(area, theme))
            except Exception as error:
                recording.set_exception(error)

        _GUI_THREAD.asked.emit(record)
        # A closing window cancels its jobs and waits for them, without running its event loop.
        while not wait([recording], timeout=0.05).done:
            self.progress.check()
        steps = recording.result()
        painter.save()
        painter.translate(area.topLeft())
        for step in steps:
            step(painter)
        painter.restore()

    def _record(self, area: QRectF, theme: Theme) -> list[Step]:
        content = self.content
        plot = ChartPlot(content) if isinstance(content, Chart) else HeatmapPlot(content)
        try:
            return plot.record(area.size(), theme)
        finally:
            shiboken6.delete(plot)  # The collector might do it on another thread.
