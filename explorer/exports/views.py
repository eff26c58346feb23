"""Taking a view away, in any of its formats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QSizeF

from core.evaluation.tradeoff import Point
from core.exports.graphs import GRAPH_FORMATS, save_taxonomy
from core.exports.report.page import Drawn
from core.exports.tables import confusion_table, points_table
from core.findings.cautions import divergence, prefers_test_images
from core.hierarchy import folding
from core.hierarchy.graph import Hierarchy
from core.project.project import Project
from core.project.summary import title_of
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import FLAT, Choice
from explorer.drawing.page import FORMATS, MARGIN, SLIDE, Page
from explorer.drawing.taxonomy import Marks, Taxonomy, TaxonomyFigure
from explorer.drawing.theme import LIGHT
from explorer.exports.plotted import Plotted
from explorer.plots.chart import Chart
from explorer.plots.heatmap import Heatmap
from explorer.plots.of_project import heatmap_of, settings_line, tradeoff_chart

ENDINGS = {
    "taxonomy": (*FORMATS, *GRAPH_FORMATS),
    "confusion": (*FORMATS, ".csv"),
    "tradeoff": (*FORMATS, ".csv"),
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
    chart: Chart

    def page(self, view: str, shape: Shape, progress: Progress) -> Page:
        zoom = (
            math.sqrt(shape.width * shape.height / (SLIDE.width() * SLIDE.height()))
            if view == "taxonomy"
            else min(shape.width, shape.height) / 600
        )
        size = QSizeF(shape.width / zoom, shape.height / zoom)
        title, subtitle = title_of(self.project), settings_line(self.project, self.choice)
        if view == "tradeoff":
            subtitle += " Bars and band: one standard error."
            return Page(title, subtitle, Plotted(self.chart, progress), size, zoom)
        if view == "confusion":
            confusion = self.heatmap.confusion
            source = (
                f"Held-out confusion of {self.choice}"
                if confusion.held_out
                else "Leave-one-out confusion of the flat classifier"
            )
            subtitle = f"{source}, in taxonomy order: {confusion.accuracy:.1%} right."
            subtitle += f" {caution}" if (caution := divergence(self.project)) else ""
            subtitle += "" if self.heatmap.diagonal else " The diagonal is hidden."
            matrix = Plotted(self.heatmap, progress)
            if shape.extent == "folded":
                return Page(title, subtitle, matrix, size, zoom)
            side = max(11.5 * len(self.heatmap.groups), 400) + 250
            zoom = min(zoom, max(_FINEST_SIDE / side, 1))
            return replace(Page.around(title, subtitle, matrix, QSizeF(side, side - 40)), zoom=zoom)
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

    def save(self, view: str, path: Path, shape: Shape, progress: Progress) -> None:
        check_format(view, path)
        progress.report("Exporting")
        if path.suffix.lower() in FORMATS:
            self.page(view, shape, progress).save(path)
        elif view == "taxonomy":
            save_taxonomy(self.project, self.choice, path, progress)
        elif view == "confusion":
            confusion_table(self.heatmap.confusion, self.project.classes).save(path)
        else:
            marks = [mark for series in self.chart.series for mark in series.marks]
            points: list[Point] = [mark.meaning for mark in (self.chart.reference, *marks) if mark]
            points_table(list(dict.fromkeys(points))).save(path)


def check_format(view: str, path: Path) -> None:
    if view not in ENDINGS:
        raise Refusal(f"The view is one of {', '.join(ENDINGS)}, not {view!r}.")
    if path.suffix.lower() not in ENDINGS[view]:
        raise Refusal(
            f"{path} should end in one of {', '.join(ENDINGS[view])} for the {view} view."
        )


def for_report(project: Project, whole: Hierarchy, picture: Hierarchy, choice: Choice) -> Drawn:
    taxonomy = Taxonomy(project, whole, picture, choice.depth, barred=())
    figure = TaxonomyFigure(taxonomy, Marks(alpha=choice.alpha or 0))
    page = Page("", "", figure, _IN_REPORT, 2)
    return Drawn(page.content(".png"), *_IN_REPORT.toSize().toTuple())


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
        picture = folding.top(whole.to_depth(choice.depth or None))
        taxonomy = Taxonomy(project, whole, picture, choice.depth, barred=())
    project.point(FLAT, progress=progress)
    project.on_original_labels(choice, progress)
    outcome = project.outcome(choice, progress)
    held_out = prefers_test_images(project) if held_out is None else held_out
    confusion = project.confusion(outcome if held_out else None)
    heatmap = replace(heatmap_of(project, confusion, whole, taxonomy.picture), diagonal=diagonal)
    points = project.measured_points()
    chart = tradeoff_chart(
        points, choice, {point.method for point in points}, measure or project.usual_cost(choice)
    )
    return Views(project, choice, taxonomy, Marks(alpha=choice.alpha or 0), heatmap, chart)
