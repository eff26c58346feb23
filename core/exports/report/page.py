"""What the report says, and writing it."""

import base64
from collections import Counter
from collections.abc import Callable, Sequence
from importlib.resources import files
from os import PathLike
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from core.curation.counting import counted, needs_suggestions
from core.curation.counts import Counts
from core.dataset.items import LEFT_OUT, MISSING, PARTS
from core.dataset.metadata import SUBFOLDER
from core.dataset.names import as_text, is_outside
from core.evaluation.confusion import Confusion
from core.evaluation.tradeoff import Point, frontier, price
from core.exports.graphs import printable
from core.exports.report import figures
from core.findings.catalogue import finding
from core.findings.cautions import cautions
from core.findings.confused import trusted_confusion
from core.findings.edits import comparison
from core.findings.finding import FindingTarget
from core.hierarchy import folding
from core.hierarchy.graph import Hierarchy
from core.project.project import Project
from core.project.summary import (
    averaging,
    by_reason,
    duration,
    interval,
    left_out_accuracy,
    missing_note,
    split_sentence,
    title_of,
)
from core.project.training import up_to_date
from core.runtime.atomic import replacing
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import FLAT, Choice

_CARDS = 12
_PICTURES_A_CARD = 4
_MOST_ROWS = 300
_MOST_PAIRS = 20
_MOST_COVERS = 600
_MOST_BATCHES, _MOST_COUNTS = 50, 6_000
_CAPTIONS = {
    "confused": "{class} taken for {taken_for}: {images}; the other way: {other_way}",
    "labels": "Labelled {label}, but looks like {suggested}",
    "duplicates": "{kind}",
    "odd": "{reason}",
}


class Card(NamedTuple):
    caption: str
    pictures: list[int | None]
    files: list[str]


class Shown(NamedTuple):
    """What the report's pictures show."""

    project: Project
    whole: Hierarchy
    picture: Hierarchy
    choice: Choice
    """The operating point of the hierarchy and its opening picture."""
    confusion: Confusion
    points: Sequence[Point]
    counts: Counts | None = None


class Drawn(NamedTuple):
    """The views as the window exports them. That takes Qt, so they come from a front end."""

    png: bytes
    """The taxonomy."""
    width: int
    height: int
    heatmap: bytes
    """As an SVG file, like the curve."""
    curve: bytes
    counts: bytes | None = None


Draw = Callable[[Shown], Drawn]


class Pictures:
    """Each is in the page once, under a number, however often it shows."""

    def __init__(self, project: Project) -> None:
        self._project, self._numbers = project, dict[bytes, int]()
        self._covered: set[int] = set()

    def of_item(self, row: int) -> int | None:
        return self._number(self._project.thumbnail(row))

    def of_class(self, label: int) -> int | None:
        if len(self._covered) < _MOST_COVERS:
            self._covered.add(label)
        return self._number(self._project.cover(label)) if label in self._covered else None

    def _number(self, jpeg: bytes) -> int | None:
        return self._numbers.setdefault(jpeg, len(self._numbers) + 1) if jpeg else None

    def encoded(self) -> list[tuple[int, str]]:
        return [(number, base64.b64encode(jpeg).decode()) for jpeg, number in self._numbers.items()]


def export_report(
    project: Project,
    path: str | PathLike[str],
    by: str | None = None,
    *,
    draw: Draw | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write one `.html` file that needs no network, and return its cautions. Edits are trained.

    Without `draw`, the taxonomy is a list, and the confusion and the curve are tables. `by` is the
    column to count by.
    """
    path, progress = Path(path), progress or Progress()
    if path.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"{path} should end in .html for the report.")
    project.require_exportable(path)
    project = up_to_date(project, progress)
    pictures = Pictures(project)
    counts = counted(project, by, progress) if is_worth_counting(project, by) else None
    facts = _contents(project) | _edits(project) | _counts(counts)
    if project.has_classifier:
        facts |= _classifier(project, draw, counts, progress)
    facts["findings"] = _findings(project, pictures, progress)
    import jinja2  # Here, so that the window opens without it.

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "count": "{:,}".format,
        "percent": "{:.1%}".format,
        "interval": interval,
        "duration": duration,
        "inline": _inline,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    progress.report("Writing the report")
    page = template.render(facts, trained=project.has_classifier, pictures=pictures)
    with replacing(path) as file:
        file.write(printable(as_text(page)).encode())
    return [*facts.get("cautions", []), *missing_note(project)]


def is_worth_counting(project: Project, by: str | None) -> bool:
    """With one batch and only people's labels, the table of classes has the counts."""
    is_varied = SUBFOLDER in project.found.metadata or needs_suggestions(project)
    return bool(by or (is_varied and project.revision().classes))


def _counts(counts: Counts | None) -> dict[str, Any]:
    """The tables of the first batches, each with as many of its rows as there is room for."""
    if not counts:
        return {"counts": None}
    listed = [*map(counts.present_in, range(len(counts.batches))[:_MOST_BATCHES])]
    return {"counts": counts, "listed": listed, "most_listed": _MOST_COUNTS // len(listed)}


def _inline(svg: bytes) -> str:
    """An SVG file as an element of the page. Its writer has escaped the text in it."""
    return svg[svg.index(b"<svg") :].decode()


def _contents(project: Project) -> dict[str, Any]:
    dataset, parts = project.dataset, Counter(project.dataset.parts.tolist())
    places = [dataset.root, *(Path(f).parent for f in dataset.label_files if is_outside(f))]

    def without_places(text: str) -> str:
        for place in sorted(map(str, places), key=len, reverse=True):
            text = text.replace(place, Path(place).name)
        return text

    return {
        "title": title_of(project),
        "classes": project.classes,
        "total": len(dataset.items),
        "split": split_sentence(dataset, project.settings),
        "parts": {name: parts[part] for part, name in enumerate(PARTS) if parts[part]},
        "notes": [without_places(note) for note in dataset.notes],
        "unused": {
            without_places(why): len(own) for why, own in by_reason(dataset.skipped).items()
        },
    }


def _edits(project: Project) -> dict[str, Any]:
    edits, items = project.annotations.edits, project.dataset.targets
    return {
        "actions": Counter(edit.action for edit in edits),
        "edits": [
            (edit.action, _local(edit.target) if edit.target in items else edit.target, edit.into)
            for edit in sorted(edits, key=lambda edit: edit.target in items)[:_MOST_ROWS]
        ],
    }


def _classifier(
    project: Project, draw: Draw | None, counts: Counts | None, progress: Progress
) -> dict[str, Any]:
    choice = project.pictured(progress)
    own = choice if project.choice.method == FLAT.method else project.choice
    whole = project.hierarchy(choice, progress)
    picture = folding.top(whole.to_depth(own.depth or None))
    points, confusion = figures.curve(project, own, progress), trusted_confusion(project, progress)
    flat, point = (project.point(one, progress=progress) for one in (FLAT, project.choice))
    measure = project.usual_cost(own)
    listed = dict.fromkeys([*frontier(points, measure), point, flat])
    project.on_original_labels(FLAT, progress)
    tested = project.confusion(project.outcome(FLAT, progress))
    sizes = Counter(
        project.dataset.labels[~np.isin(project.dataset.parts, (LEFT_OUT, MISSING))].tolist()
    )
    accuracies = (tested.class_accuracies, tested.sizes)
    by_class = [
        (project.classes[label], sizes[label], size, accuracy)
        for label, (accuracy, size) in enumerate(
            zip(*(a.tolist() for a in accuracies), strict=True)
        )
    ]
    by_class.sort(key=lambda row: row[3] if row[2] else 2)
    return {
        "flat": flat,
        "point": point,
        "price": price(point, flat, project.usual_cost(project.choice)),
        "n_test": len(project.dataset.test),
        "left_out": left_out_accuracy(project),
        "averaging": averaging(flat),
        "cautions": [caution.text for caution in cautions(project)],
        "comparison": comparison(project),
        "by_class": by_class[:_MOST_ROWS],
        "root": figures.taxonomy(project, whole, picture, own.alpha or 0),
        "drawing": draw and draw(Shown(project, whole, picture, own, confusion, points, counts)),
        "held_out": confusion.held_out,
        "pairs": list(zip(*(one[:_MOST_PAIRS].tolist() for one in confusion.pairs), strict=True)),
        "frontier": sorted(listed, key=lambda one: one.cost(measure)),
    }


def _findings(
    project: Project, pictures: Pictures, progress: Progress
) -> list[tuple[str, int, list[Card]]]:
    """Each heading with its count and its first cards. Similar pairs count apart from copies."""
    found = []
    for kind, caption in _CAPTIONS.items():
        if project.has_classifier or kind in ("duplicates", "odd"):
            table = finding(project, kind, progress=progress)
            sections: dict[str, list[tuple[str, FindingTarget]]] = {table.title: []}
            for record, lead in zip(table.records(), table.leads, strict=True):
                title = "Very similar pairs" if record.get("kind") == "similar" else table.title
                across = f", across {record['across']}" if record.get("across") else ""
                sections.setdefault(title, []).append((caption.format_map(record) + across, lead))
            for title, own in sections.items():
                found.append((title, len(own), _cards(project, pictures, own)))
    return found


def _cards(
    project: Project, pictures: Pictures, found: Sequence[tuple[str, FindingTarget]]
) -> list[Card]:
    cards: dict[Sequence[int], Card] = {}
    for text, lead in found:
        if len(cards) < _CARDS and (rows := tuple(lead.images[:_PICTURES_A_CARD])) not in cards:
            names = [_local(project.dataset.items[row].id) for row in rows]
            cards[rows] = Card(text, list(map(pictures.of_item, rows)), names)
    return list(cards.values())


def _local(path: str) -> str:
    """Of a file outside the project's folder, only the name: the rest tells of this computer."""
    foreign = PureWindowsPath(path)
    if foreign.drive:
        return foreign.name
    return PurePosixPath(path).name if is_outside(path) else path
