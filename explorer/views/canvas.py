"""A widget that is all one figure."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from explorer.figures import pen
from explorer.figures.page import smooth
from explorer.state import ExplorerState


class Canvas(QWidget):
    def __init__(self, state: ExplorerState, name: str) -> None:
        super().__init__()
        self.state = state
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(260, 150)
        state.theme_changed.connect(self.update)

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(2, 2, -2, -2)

    def draw(self, painter: QPainter) -> bool:
        """Paint the figure, and say whether there was one."""
        raise NotImplementedError

    def sizeHint(self) -> QSize:
        return QSize(380, 300)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme, middle = self.state.theme, self.area.center()
            painter.fillRect(self.rect(), QColor(theme.ground))
            smooth(painter)
            if not self.draw(painter):
                text = "pending…" if self.state.project else "Shown after training"
                pen.write(painter, middle.x(), middle.y(), text, 12, theme.muted, pen.CENTRE)
