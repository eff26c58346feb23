"""Taking a view away, in any of its formats."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import wrap

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QImage

from core.curation.counting import counted
from core.curation.counts import Counts
from core.evaluation.confusion import Confusion
from core.exports.graphs import GRAPH_FORMATS, save_taxonomy
from core.exports.report.page import Drawn, Shown
from core.exports.tables import confusion_table, points_table
from core.exports.takeaways import PREVIEWED
from core.findings.cautions import divergence, prefers_test_images
from core.findings.confused import TopPairs
from core.hierarchy import folding
from core.model.methods import METHODS
from core.project.project import Project
from core.project.summary import title_of
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.runtime.table import Table
from core.settings import FLAT, Choice
from explorer.drawing.page import FORMATS, MARGIN, SLIDE, Page
from explorer.drawing.taxonomy import Marks, Taxonomy, TaxonomyFigure
from explorer.drawing.theme import LIGHT
from explorer.plots.chart import Chart
from explorer.plots.heatmap import Heatmap
from explorer.plots.of_project import heatmap_of, opening_picture, settings_line, tradeoff_chart
from explorer.plots.pairs import WithPairs
from explorer.plots.stacks import Stacks
from explorer.qt import start_qt

ENDINGS = {
    "taxonomy": (*FORMATS, *GRAPH_FORMATS),
    "confusion": (*FORMATS, ".csv"),
    "tradeoff": (*FORMATS, ".csv"),
    "counts": (*FORMATS, ".csv"),
}
_IN_REPORT = QSizeF(1000, 760)
_FINEST_SIDE = 4_000  # Pixels. Past it a whole heatmap is drawn no finer than on a screen.


@dataclass(frozen=True)
class Shape:
    """How large an exported picture is, and how much it shows."""

    width: int = 1920
    height: int = 1080
    extent: str = "folded"
    """`folded` fits the size; `whole` grows until every class shows; `unfolded`, every node too."""


@dataclass(frozen=True)
class Views:
    """The views as they are at one moment."""

    project: Project
    choice: Choice
    taxonomy: Taxonomy
    marks: Marks
    heatmap: Heatmap
    """Of leave-one-out. If `held_out`, the test images take its place, once they are measured."""
    held_out: bool
    measure: str
    compared: Collection[str]
    by: str | None = None
    """The column to count by."""

    def confusion(self, progress: Progress) -> Confusion:
        outcome = self.project.outcome(self.choice, progress) if self.held_out else None
        return self.project.confusion(outcome)

    def chart(self, progress: Progress) -> Chart:
        self.project.measure([FLAT, self.choice], progress.quiet())
        points = self.project.measured_points()
        return tradeoff_chart(points, self.choice, self.compared, self.measure)

    def table(self, view: str, progress: Progress) -> Table:
        if view == "counts":
            return counted(self.project, self.by, progress).table()
        if view == "confusion":
            return confusion_table(self.confusion(progress), self.project.classes)
        marks = (chart := self.chart(progress)).reference, *chart.marks
        return points_table(list(dict.fromkeys(mark.meaning for mark in marks if mark)))

    def page(self, view: str, shape: Shape, progress: Progress) -> Page:
        if view == "counts":
            return counts_page(self.project, self.by, shape, progress)
        zoom = (
            math.sqrt(shape.width * shape.height / (SLIDE.width() * SLIDE.height()))
            if view == "taxonomy"
            else min(shape.width, shape.height) / 600
        )
        size = QSizeF(shape.width / zoom, shape.height / zoom)
        chart = self.chart(progress) if view == "tradeoff" else None
        title, subtitle = title_of(self.project), settings_line(self.project, self.choice)
        if chart:
            return Page(title, f"{subtitle} Bars and band: one standard error.", chart, size, zoom)
        if view == "confusion":
            confusion = self.confusion(progress)
            source = (
                f"Held-out confusion of {self.choice}"
                if confusion.held_out
                else "Leave-one-out confusion of the flat classifier"
            )
            subtitle = f"{source}, in taxonomy order: {confusion.accuracy:.1%} right."
            subtitle += f" {caution}" if (caution := divergence(self.project)) else ""
            subtitle += "" if self.heatmap.diagonal else " The diagonal is hidden."
            matrix = replace(self.heatmap, confusion=confusion)
            if shape.extent == "folded":
                both = WithPairs(matrix, TopPairs(self.project, confusion))
                is_of_all = (matrix.line_of >= 0).all()
                return Page(title, subtitle, both if is_of_all else matrix, size, zoom)
            side = max(11.5 * len(self.heatmap.groups), 400) + 250
            zoom = min(zoom, max(_FINEST_SIDE / side, 1))
            return replace(Page.around(title, subtitle, matrix, QSizeF(side, side)), zoom=zoom)
        taxonomy = self.taxonomy
        if shape.extent == "unfolded":
            taxonomy = replace(taxonomy, picture=taxonomy.whole, barred=None)
        if (copies := folding.copies(taxonomy.picture)) > 1:
            rows = len(folding.rows_of(taxonomy.picture))
            subtitle += f" {rows:,} rows, each class in {copies:.2f} on average."
        if taxonomy.whole.budget_bound:
            subtitle += " The node budget stopped the hierarchy's growth."
        if shape.extent == "folded":
            return Page(title, subtitle, TaxonomyFigure(taxonomy, self.marks), size, zoom)
        figure = TaxonomyFigure(
            replace(taxonomy, expanded=frozenset(taxonomy.picture.sets)), self.marks
        )
        figure, inner = figure.grown(size.width() - 2 * MARGIN, LIGHT)
        return replace(Page.around(title, subtitle, figure, inner), zoom=zoom)

    def preview(
        self, view: str, ending: str, shape: Shape, room: QSizeF, progress: Progress
    ) -> QImage | Table:
        """The page within `room`, or the first lines of the file."""
        if ending in FORMATS:
            page = self.page(view, shape, progress)
            zoom = min(room.width() / page.size.width(), room.height() / page.size.height())
            return replace(page, zoom=zoom).image()
        if ending == ".csv":
            table = self.table(view, progress)
            rows = [cells[:PREVIEWED] for cells in table.rows[:PREVIEWED]]
            return replace(table, columns=table.columns[:PREVIEWED], rows=rows)
        with TemporaryDirectory() as folder:
            self.save(view, file := Path(folder, f"taxonomy{ending}"), shape, progress)
            lines = file.read_text(encoding="utf-8")[:5_000].splitlines()
        parts = (part for line in lines for part in wrap(line, 90))
        return Table("", ("",), [(part,) for part in parts][:PREVIEWED])

    def save(self, view: str, path: Path, shape: Shape, progress: Progress) -> None:
        check_format(view, path)
        progress.report("Exporting")
        if path.suffix.lower() in FORMATS:
            self.page(view, shape, progress).save(path)
        elif view == "taxonomy":
            save_taxonomy(self.project, self.choice, path, progress)
        else:
            self.table(view, progress).save(path)


def counts_page(project: Project, by: str | None, shape: Shape, progress: Progress) -> Page:
    """It needs no classifier."""
    counts, zoom = counted(project, by, progress), min(shape.width, shape.height) / 600
    subtitle = f"Counts by {counts.by}. Each bar is a whole batch. {counts.note}"
    page = _stacked(counts, title_of(project), subtitle, width := shape.width / zoom)
    return replace(
        page, zoom=zoom, size=QSizeF(width, max(shape.height / zoom, page.size.height()))
    )


def _stacked(counts: Counts, title: str, subtitle: str, width: float) -> Page:
    """As tall as its batches need."""
    figure, inner = Stacks(counts, counts.stacks(counts.opening())), width - 2 * MARGIN
    return Page.around(title, subtitle, figure, QSizeF(inner, figure.height(inner)))


def check_format(view: str, path: Path) -> None:
    if view not in ENDINGS:
        raise Refusal(f"The view is one of {', '.join(ENDINGS)}, not {view!r}.")
    if path.suffix.lower() not in ENDINGS[view]:
        raise Refusal(
            f"{path} should end in one of {', '.join(ENDINGS[view])} for the {view} view."
        )


def for_report(shown: Shown) -> Drawn:
    """The `draw` of `core.export_report`."""
    start_qt(window=False)
    project, whole, picture, choice, confusion, points, counts = shown
    taxonomy = Taxonomy(project, whole, picture, choice.depth, barred=())
    figure = TaxonomyFigure(taxonomy, Marks(alpha=choice.alpha or 0))
    matrix = WithPairs(heatmap_of(project, confusion, whole, picture), TopPairs(project, confusion))
    curve = tradeoff_chart(points, project.choice, METHODS, project.usual_cost(choice))
    bars = _stacked(counts, "", "", _IN_REPORT.width()) if counts else None
    return Drawn(
        Page("", "", figure, _IN_REPORT, 2).content(".png"),
        *_IN_REPORT.toSize().toTuple(),
        Page("", "", matrix, QSizeF(_IN_REPORT.width(), 620), 1).content(".svg"),
        Page("", "", curve, QSizeF(_IN_REPORT.width(), 440), 1).content(".svg"),
        replace(bars, zoom=1).content(".svg") if bars else None,
    )


def views_of(
    project: Project,
    progress: Progress,
    only: Sequence[str] = (),
    held_out: bool | None = None,
    diagonal: bool = True,
    measure: str | None = None,
) -> Views:
    """The views as the window would open them. `only` names the classes to show, if not all."""
    choice = project.choice
    if unknown := [name for name in only if name not in project.classes]:
        raise Refusal(f"The project has no class called {unknown[0]!r}.")
    whole = project.hierarchy(choice, progress)
    if only:
        whole = whole.restricted([project.classes.index(name) for name in only])
        taxonomy = Taxonomy(project, whole, whole, None, frozenset(whole.sets))
    else:
        picture = opening_picture(whole, choice.depth)
        taxonomy = Taxonomy(project, whole, picture, choice.depth, barred=())
    project.measure([FLAT, choice], progress.quiet())
    project.on_original_labels(choice, progress)
    held_out = prefers_test_images(project) if held_out is None else held_out
    heatmap = heatmap_of(project, project.confusion(), whole, taxonomy.picture)
    heatmap, marks = replace(heatmap, diagonal=diagonal), Marks(alpha=choice.alpha or 0)
    measure = measure or project.usual_cost(choice)
    return Views(project, choice, taxonomy, marks, heatmap, held_out, measure, METHODS)
