"""Matrices, curves and predictions as tables."""

from collections.abc import Sequence
from dataclasses import astuple, fields

import numpy as np

from core.evaluation.confusion import Confusion
from core.evaluation.prediction import Prediction
from core.evaluation.tradeoff import Point
from core.features.inputs import Failure
from core.runtime.limits import MAX_PAIRED_CLASSES
from core.runtime.table import Cell, Table

PREDICTION_COLUMNS = (
    "path", "label", "confidence", "runner_up", "runner_up_probability", "unfamiliar", "error",
)  # fmt: skip


def confusion_table(confusion: Confusion, classes: Sequence[str]) -> Table:
    """Counts, a row for each true class. Past the size of a spreadsheet, a row for each cell."""
    if len(classes) > MAX_PAIRED_CLASSES:
        cells = zip(*(column.tolist() for column in confusion.cells), strict=True)
        rows = [(classes[truth], classes[predicted], count) for truth, predicted, count in cells]
        return Table("Confusion", ("class", "taken for", "images"), rows)
    counts = confusion.counts(np.arange(len(classes))).tolist()
    return Table(
        "Confusion",
        ("class", *classes),
        [(n, *row) for n, row in zip(classes, counts, strict=True)],
    )


def points_table(points: Sequence[Point]) -> Table:
    return Table(
        "Trade-off", tuple(field.name for field in fields(Point)), [astuple(p) for p in points]
    )


def predictions_table(answers: Sequence[Prediction | Failure], surely: bool = False) -> Table:
    sure = ("accepted", "group") * surely

    def row(answer: Prediction | Failure) -> Sequence[Cell]:
        if isinstance(answer, Failure):
            return answer.path, *[None] * 5, answer.error, *[None] * len(sure)
        other = answer.runners_up[0] if answer.runners_up else (None, None)
        unfamiliar = "yes" if answer.unfamiliar else "no"
        verdict = ("yes" if answer.accepted else "no", answer.group.name) if answer.group else ()
        return answer.path, answer.label, answer.confidence, *other, unfamiliar, None, *verdict

    return Table("Predictions", (*PREDICTION_COLUMNS, *sure), [row(answer) for answer in answers])
