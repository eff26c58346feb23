"""An experiment's result as a page."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPainter

from core.evaluation.tradeoff import MEASURES
from core.experiments.design import Curves, Exhibit, Result, Tree
from core.runtime.table import Table, display
from explorer.drawing import painting
from explorer.drawing.names import fitted
from explorer.drawing.page import Page
from explorer.drawing.taxonomy import Taxonomy, TaxonomyFigure
from explorer.drawing.theme import LIGHT, Theme
from explorer.drawing.wheel import Wheel
from explorer.plots.chart import Chart, Mark, Series
from explorer.plots.of_project import ACCURACY, cost_axis
from explorer.plots.ticks import Axis

_LINE = 30
_PICTURE = 100


def page_of(result: Result, subtitle: str) -> Page:
    figure: painting.Figure
    match result.figure:
        case Curves(x, y, series, flat):
            marks = {name: [Mark(*spot) for spot in spots] for name, spots in series.items()}
            lines = [Series(name, own, n) for n, (name, own) in enumerate(marks.items())]
            across = cost_axis(x) if x in MEASURES else Axis(x)
            axes = across, ACCURACY if y == "accuracy" else Axis(y)
            chart = Chart(*axes, lines, Mark(*flat) if flat else None, logarithmic=x in MEASURES)
            figure, size = chart, QSizeF(760, 440)
        case Tree(project, tree, round=True):
            figure = wheel = Wheel(project, tree)
            size = QSizeF(wheel.side, wheel.side)
        case Tree(project, tree):
            whole = Taxonomy(project, tree, tree, None, frozenset(tree.sets))
            figure, size = TaxonomyFigure(whole).grown(900, LIGHT)
        case Exhibit() as exhibit:
            figure, size = _Exhibit(exhibit), QSizeF(3 * (3 * _PICTURE + 32), 2 * _PICTURE + 140)
        case Table() as table:
            figure, size = _Table(table), QSizeF(760, _LINE * (len(table.rows) + 1) + 10)
    return Page.around(result.table.title, subtitle, figure, size)


@dataclass(frozen=True)
class _Table:
    table: Table

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        width = area.width() / len(self.table.columns)
        for index, cells in enumerate((self.table.columns, *self.table.rows)):
            y = area.top() + _LINE * (index + 1)
            rule = painting.stroke(theme.line if index else theme.ink)
            painting.line(painter, area.left(), y, area.right(), y, rule)
            for place, cell in enumerate(cells):
                text = painting.shortened(display(cell), width - 6, 12)
                x = area.left() + place * width
                painting.write(painter, x, y - _LINE / 2, text, 12, theme.ink, bold=not index)


@dataclass(frozen=True)
class _Exhibit:
    exhibit: Exhibit

    def paint(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        width = area.width() / len(self.exhibit.groups)
        names = [name for classes in self.exhibit.groups.values() for name, _, _ in classes]
        for column, (heading, classes) in enumerate(self.exhibit.groups.items()):
            x = area.left() + column * width
            painting.write(painter, x, area.top() + 18, heading, 15, theme.ink, bold=True)
            for index, (name, caption, pictures) in enumerate(classes):
                y = area.top() + 36 + index * (_PICTURE + 52)
                for place, jpeg in enumerate(pictures):
                    frame = QRectF(x + place * (_PICTURE + 4), y, _PICTURE, _PICTURE)
                    painting.picture(painter, frame, jpeg)
                    painting.box(painter, frame, None, painting.stroke(theme.line))
                (short,) = fitted(name, names, width - 20, 13)
                painting.write(painter, x, y + _PICTURE + 13, short, 13, theme.ink)
                painting.write(painter, x, y + _PICTURE + 30, caption, 12, theme.muted)
