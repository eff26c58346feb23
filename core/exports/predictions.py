"""A label for every image that came without one, as a table."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.special import softmax

from core.curation.importing.standing import FOUND, Fact, seal_of, standings
from core.curation.suggestions import Suggestions, suggestions_of
from core.dataset.names import as_text, path_from
from core.dataset.readers.sheets import SEAL
from core.dataset.tabling import with_metadata
from core.exports.tables import PREDICTION_COLUMNS
from core.features.inputs import Failure
from core.project.project import Project
from core.project.summary import missing_note
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.runtime.table import Cell, Table


def export_predictions(
    project: Project, path: str | PathLike[str], *, progress: Progress | None = None
) -> list[str]:
    """Write what the inbox shows, and return what the user should know of it.

    A label that an image has been given beats the classifier's.
    """
    return write_predictions(project, Path(path), (), progress or Progress())


def write_predictions(
    project: Project, path: Path, asked: Sequence[Path | Failure], progress: Progress
) -> list[str]:
    """The files that the user has `asked` about get a row too, even if they came with a label."""
    if path.suffix.lower() != ".csv":
        raise Refusal(f"{path} should end in .csv for the predictions.")
    project.require_exportable(path)
    revision, items = project.revision(), project.found.items
    failures = [one for one in asked if isinstance(one, Failure)]
    files = (path_from(project.found.folder, one) for one in asked if isinstance(one, Path))
    dropped = [row for file in files for row in project.found.targets.get(file, ())]
    new = (row for row, item in enumerate(items) if not (item.label and revision.labels[row]))
    wanted = [row for row in dict.fromkeys([*dropped, *new]) if not revision.is_left_out(row)]
    if not (said := suggestions_of(project, progress)):
        raise Refusal("There are no predictions yet. Label some images of at least two classes.")
    rows: list[Sequence[Cell]] = []
    now = standings(project)
    for row in wanted:
        name, own, by = as_text(items[row].id), revision.labels[row], revision.labelled_by(row)
        if own and (by != "model" or own != said.label(row)):
            rows.append((name, own, *[None] * 5, seal_of(items[row], now[row]), by))
        elif suggested := said.label(row):
            seal = seal_of(items[row], now[row]._replace(label=Fact(suggested, FOUND)))
            rows.append((name, *_answer(said, row), None, seal, "model"))
        else:
            rows.append((name, *[None] * 5, "it cannot be read", None, None))
    rows += [(failure.path, *[None] * 5, failure.error, None, None) for failure in failures]
    table = Table("Predictions", (*PREDICTION_COLUMNS, SEAL, "labelled_by"), rows)
    with_metadata(table, project.found, [*wanted, *[None] * len(failures)]).save(path)
    advice = f"{said.why_check} A spot check would tell how many of them are right."
    empty = "It has no rows, since every image came with a label. Add new images first."
    return [advice] * bool(said.why_check) + [empty] * (not rows) + missing_note(project)


def _answer(said: Suggestions, row: int) -> tuple[Cell, ...]:
    assert said.ranking
    assert said.sureness
    confidence = float(said.confidence[row])
    share = softmax(said.ranking.scores[row, 1:] / said.sureness.temperature)[0]
    second = float(np.minimum((1 - confidence) * share, confidence))
    runner_up = said.classes[said.ranking.classes[row, 1]]
    return said.label(row), confidence, runner_up, second, "yes" if said.unfamiliar[row] else "no"
