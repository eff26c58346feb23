"""Drawing unseen, in idle moments, the pictures that the sliders can reach.

A picture's first drawing costs twice as much as any later one: its rows are ranked, its nodes
named and its tiles painted. All of that is kept.
"""

from dataclasses import replace

from PySide6.QtCore import QObject, QRectF, QSizeF, QTimer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from core.model.fit import shape_of
from core.settings import Choice
from explorer.drawing.taxonomy import Marks
from explorer.state import ExplorerState

_REST, _PACE = 300, 30  # Milliseconds without a move, and then between pictures.
_MOST_CLASSES = 1_000  # Past this, one picture would be felt as a stall.


class Prefetch(QObject):
    def __init__(self, stage: QWidget, state: ExplorerState) -> None:
        super().__init__(stage)
        self._stage, self._state = stage, state
        self.done: set[Choice] = set()
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._next)
        for signal in (state.project_changed, state.theme_changed):
            signal.connect(self._forget)
        for signal in (state.choice_changed, state.queries.answered):
            signal.connect(self._wait)
        state.points.measured.connect(self._wake)

    def _forget(self) -> None:
        self.done = set()
        self._wait()

    def _wait(self) -> None:
        self._idle.start(_REST)

    def _wake(self) -> None:
        if not self._idle.isActive():
            self._wait()

    def _next(self) -> None:
        state, project = self._state, self._state.trained
        if not project or len(project.classes) > _MOST_CLASSES:
            return
        now = project.choice
        points = (point for point in state.points.all() if point.method == now.method)
        stops = {replace(shape_of(point.choice), depth=point.depth) for point in points}
        waiting = sorted(stops - self.done, key=lambda stop: stop.depth != now.depth)
        if choice := next(filter(project.built, waiting), None):
            self.done.add(choice)
            if taxonomy := state.taxonomy_at(choice):
                drawing = taxonomy.laid_out(QSizeF(self._stage.size()))
                nowhere = QImage(1, 1, QImage.Format.Format_RGB32)
                nowhere.setDevicePixelRatio(self._stage.devicePixelRatioF())
                with QPainter(nowhere) as painter:
                    drawing.paint(painter, QRectF(self._stage.rect()), state.theme, Marks(), True)
            self._idle.start(_PACE)
