"""Accuracy and cost: two large figures, and a table of all beside those of flat."""

from itertools import product

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from core.evaluation.tradeoff import MEASURES, Point
from core.exports.costs import cost_of, costs_table, saving
from core.settings import FLAT, Choice
from explorer.drawing import painting
from explorer.drawing.theme import FIGURE, GAP, MARGIN, SMALL, TIGHT
from explorer.state import ExplorerState
from explorer.views import explanations
from explorer.widgets.text import label, tip


class Headline(QWidget):
    """Painted, since labels would lay the panel out anew for each value."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state, self.is_stale = state, False
        self.accuracy = self.cost = self.remark = ""
        self.setFixedHeight(FIGURE + GAP)
        self.setAccessibleName("Accuracy and cost of the point in use")

    def show_point(self, point: Point | None, flat: Point | None, measure: str) -> None:
        self.accuracy = self.cost = self.remark = ""
        if point and flat:
            self.accuracy, self.cost = f"{point.accuracy:.1%}", cost_of(point, measure)
            saved, timed = saving(point, flat, measure), measure.endswith("seconds")
            words = [saved or "an image"] if timed else [MEASURES[measure].split()[-1], saved]
            self.remark = ", ".join(filter(None, words))
        self.setAccessibleDescription(f"{self.accuracy} right; {self.cost} {self.remark}")
        whose = self._state.trained.timing_note if self._state.trained else ""
        self.setToolTip(tip(explanations.HELD_OUT, explanations.COSTS[measure], whose))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, y = self._state.theme, self.height() / 2
        ink = theme.muted if self.is_stale else theme.ink
        with QPainter(self) as painter:
            for x, figure, words in ((0, self.accuracy, "right"), (128, self.cost, self.remark)):
                painting.write(painter, x, y, figure or "–", FIGURE, ink, bold=True)
                after = x + painting.width_of(figure or "–", FIGURE, True) + 6
                words = painting.shortened(words, self.width() - after, SMALL)
                painting.write(painter, after, y + TIGHT, words, SMALL, theme.muted)


class Costs(QWidget):
    """A row for the point in use and one for flat; and the user's groups beside the learned."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state, grid = state, QGridLayout(self)
        tips = "", explanations.HELD_OUT, *explanations.COSTS.values()
        self.cells = [[label(wrap=True, kind="" if n else "small") for _ in tips] for n in range(5)]
        for line, place in product(range(5), range(len(tips))):
            grid.addWidget(cell := self.cells[line][place], line, place)
            grid.setColumnStretch(place, 5 if place else 3)
            cell.setAlignment(Qt.AlignmentFlag.AlignTop)
            cell.setToolTip(tip(tips[place]) if place else "")
        self.note = label(kind="small", wrap=True)
        self.note.setToolTip(tip(explanations.LEFT_OUT))
        self.note.setFixedHeight(3 * MARGIN)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        grid.addWidget(self.note, 5, 0, 1, 6)
        grid.setContentsMargins(0, MARGIN, 0, 0)
        for signal in (state.choice_changed, state.points.measured):
            signal.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        if not (self.isVisible() and (project := self._state.trained)):
            return
        choices: dict[str, Choice | None] = {"In use": project.choice, "Flat": FLAT}
        if own := self._state.points.of_own_groups():
            choices |= {"My Groups": own, "Learned": self._state.learned_choice}
        table = costs_table(project, choices)
        lines = [table.columns, *table.rows]
        for line, cells in enumerate(self.cells):
            for place, cell in enumerate(cells):
                cell.setText(str(lines[line][place]) if line < len(lines) else "")
                cell.setVisible(line < len(lines))
        self.note.setText(table.note)
