"""The things that leave a project whole, under the names that `export --view` gives them."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from core.dataset.metadata import SUBFOLDER
from core.dataset.names import Folders, natural, some_names
from core.dataset.readers.sheets import MANIFEST
from core.exports.counts import export_counts
from core.exports.dataset.entries import ASIDE, Entry, entries_of, table_of
from core.exports.dataset.file_names import legal
from core.exports.dataset.forms import export_dataset
from core.exports.predictions import write_predictions
from core.exports.report.page import Draw, export_report, is_worth_counting
from core.features.inputs import Failure
from core.project.project import Project
from core.project.summary import interval, split_sentence
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.runtime.table import Cell, Table
from core.settings import FLAT

PREVIEWED = 50
"""The rows of a table that its preview shows."""
_BRANCHES = 4
_legal = lru_cache(maxsize=1_024)(legal)


@dataclass(frozen=True)
class Takeaway:
    view: str
    """`dataset`, `model`, `predictions`, `counts` or `report`."""
    layout: str = "classes"
    link: bool = False
    all_images: bool = False
    asked: tuple[Path | Failure, ...] = ()
    """The files that were dropped on the window, for the predictions."""
    draw: Draw | None = None
    """For the report."""
    by: str | None = None
    """The column to count by, there and for `counts`."""

    def save(self, project: Project, path: Path, progress: Progress) -> list[str]:
        """It returns what the user should know of the result."""
        if self.view == "dataset":
            return export_dataset(
                project, path, layout=self.layout, link=self.link, progress=progress
            )
        if self.view == "model":
            from core.exports.model import export_model  # It brings protobuf.

            return export_model(project, path, all_images=self.all_images, progress=progress)
        if self.view == "predictions":
            return write_predictions(project, path, self.asked, progress)
        if self.view == "counts":
            return export_counts(project, path, self.by, progress=progress)
        return export_report(project, path, draw=self.draw, by=self.by, progress=progress)

    def preview(self, project: Project, ending: str, progress: Progress) -> Table:
        """Some of what `save` would write, as a file with this `ending` or else as a folder."""
        if self.view == "model":
            return _model_facts(project, self.all_images, progress)
        if self.view == "predictions":
            with TemporaryDirectory() as folder:
                notes = self.save(project, file := Path(folder, "predictions.csv"), progress)
                with file.open(encoding="utf-8-sig", newline="") as text:
                    columns, *rows = islice(csv.reader(text), PREVIEWED + 1)
            if not rows:
                raise Refusal("Every image came with a label. Add new images first.")
            cells = [[_shortened(cell) for cell in row] for row in rows]
            return Table("Predictions", tuple(columns), cells, " ".join(notes[:1]))
        if self.view == "report":
            return _report_contents(project, self.by, progress)
        entries = entries_of(project)
        if ending:
            some = entries[:PREVIEWED]
            paths = [one.item.id if project.found.of_vectors else one.item.path for one in some]
            heading, *lines = table_of(some, paths)
            return Table("Data set", tuple(map(str, heading)), lines, f"{len(entries):,} rows.")
        there = [entry for entry in entries if not entry.item.missing]
        tree = _tree([self._folders_of(entry) for entry in there])
        own = project.found.label_files[:_BRANCHES] if self.layout == "source" else ()
        files = [(name, None) for name in (*own, MANIFEST)]
        return Table("Data set", ("Folder", "Images"), [*tree, *files])

    def _folders_of(self, entry: Entry) -> Folders:
        if self.layout == "source":
            return PurePosixPath(entry.item.path).parts[:-1]
        if entry.split in ASIDE or not entry.label:
            return (entry.split.replace(" ", "_"),)
        groups = entry.groups * (self.layout == "groups")
        name = entry.label.rpartition("/")[2] if groups else entry.label
        return entry.split, *map(_legal, (*groups, name))


def _shortened(cell: str) -> Cell:
    """A probability, as the number that it is."""
    return float(cell) if re.fullmatch(r"[01]\.\d{4,}(e-\d+)?", cell) else cell


def _tree(places: Sequence[Folders], depth: int = 0) -> Iterator[tuple[str, int]]:
    """The first few folders of each level, indented, each with the count of all below it."""
    inside, indent = defaultdict[str, list[Folders]](list), "      " * depth
    for place in places:
        if len(place) > depth:
            inside[place[depth]].append(place)
    names = sorted(inside, key=natural) if depth else sorted(inside, key=lambda n: -len(inside[n]))
    shown = names if len(names) <= _BRANCHES + 2 else names[:_BRANCHES]
    for name in shown:
        yield f"{indent}{name}/", len(inside[name])
        yield from _tree(inside[name], depth + 1)
    if rest := names[len(shown) :]:
        yield f"{indent}{len(rest):,} more", sum(len(inside[name]) for name in rest)


def _model_facts(project: Project, all_images: bool, progress: Progress) -> Table:
    from core.exports.model import why_no_model

    if why := why_no_model(project):
        raise Refusal(why)
    point, dataset = project.point(FLAT, progress=progress), project.dataset
    facts = {
        "Input": "features: a vector" if dataset.of_vectors else "image: RGB, of any size",
        "Output": f"probabilities: one for each of {len(project.classes):,} classes",
        "Classes": some_names(project.classes),
        "Features": project.settings.features,
        "Learns from": "every labelled image" if all_images else f"{len(dataset.train):,} images",
        "Held-out accuracy": f"{point.accuracy:.1%} ({interval(point)})",
    }
    note = "" if project.is_trained else "Your edits are trained first, which may change these."
    return Table("Model", ("", ""), list(facts.items()), note)


def _report_contents(project: Project, by: str | None, progress: Progress) -> Table:
    sections = {"What the set holds": split_sentence(project.dataset, project.settings)}
    if project.has_classifier:
        point = project.point(FLAT, progress=progress)
        sections |= {
            "Accuracy": f"{point.accuracy:.1%} ({interval(point)}), and class by class",
            "Taxonomy": "The picture, and every group with its classes",
            "Confusion": "The heatmap, and the most confused pairs",
            "Accuracy against cost": f"The curve through {project.choice}",
        }
    if is_worth_counting(project, by):
        sections["Counts"] = f"Each class and group, by {by or SUBFOLDER}"
    sections["Findings"] = "The strongest of each kind, with their pictures"
    sections["Edits"] = f"{len(project.annotations.edits):,}"
    return Table("Report", ("Section", "Holds"), list(sections.items()))
