"""Taking the answers that are sure enough, and naming a group for each of the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.curation.suggestions import Suggestions, suggestions_of
from core.dataset.edits import Edit, Revision
from core.evaluation.accept_threshold import check_sure
from core.evaluation.prediction import Group, Prediction
from core.evaluation.ranking import ranked
from core.features.inputs import Described, Failure, Paths
from core.features.kernels import Vectors
from core.hierarchy.graph import ClassSet
from core.project.project import Project
from core.project.training import up_to_date
from core.runtime.arrays import Ints
from core.runtime.progress import Progress
from core.settings import FLAT

EVERYTHING = "anything"
_HOW_TO_CHECK = "Do a spot check: `add` them, and `label` those of `findings --kind spot-check`."


class Judged(NamedTuple):
    answers: list[Prediction | Failure]
    remark: str
    """Why none has been accepted so far, or why a spot check is wanted."""


def accept_sure(project: Project, sure: float, *, progress: Progress | None = None) -> list[Edit]:
    """The edits that give unlabelled images their suggested labels, where those are that sure."""
    check_sure(sure)
    if not (suggestions := suggestions_of(project, progress or Progress())):
        return []
    return accepting(project.revision(), suggestions, np.flatnonzero(suggestions.sure_ones(sure)))


def accepting(revision: Revision, suggestions: Suggestions, rows: Iterable[int]) -> list[Edit]:
    """For those of the rows that have no label and are not left out."""
    return [
        Edit("accept", revision.source.items[row].id, label)
        for row in rows
        if revision.labels[row] is None
        and not revision.is_left_out(row)
        and (label := suggestions.label(row))
    ]


def classify_surely(
    project: Project, paths: Paths, sure: float, *, progress: Progress | None = None
) -> list[Prediction | Failure]:
    """The flat classifier's answers, each with `accepted` and the `group` that is that sure."""
    batches = judged(project, paths, sure, progress or Progress())
    return [answer for batch in batches for answer in batch.answers]


def judged(project: Project, paths: Paths, sure: float, progress: Progress) -> Iterator[Judged]:
    """A part at a time, each judged with all before it as one batch. Edits are trained first."""
    check_sure(sure)
    project = up_to_date(project.refreshed(progress), progress)
    classifier, standings, any_taken = project.answering, np.empty(0, np.float32), False
    predictor = classifier.predictor(FLAT, progress)
    sureness = classifier.accept_threshold(progress)
    for batch, _ in project.inputs.in_batches(paths, progress, predictor.staged.rounds):
        if not (read := [one for one in batch if isinstance(one, Described)]):
            yield Judged([one for one in batch if isinstance(one, Failure)], "")
            continue
        made = [predictor.predict(*one) for one in read]
        images = Vectors(*map(np.concatenate, zip(*(one.vectors for one in read), strict=True)))
        ranking = ranked(classifier.fit, images, progress.quiet())
        standings = np.append(standings, sureness.standing(ranking))
        said = Suggestions(
            project.classes,
            ranking.labels,
            np.array([one.confidence for one in made]),
            np.array([one.unfamiliar for one in made]),
            ranking,
            sureness,
            sureness.shift(standings),
        )
        taken = said.sure_ones(sure).tolist()
        groups = sure_groups(project, said, np.arange(len(made)), sure, progress)
        verdicts = iter(
            replace(one, accepted=accepted, group=group)
            for one, accepted, group in zip(made, taken, groups, strict=True)
        )
        any_taken |= any(taken)
        why = said.why_check if any_taken else f"Nothing is accepted. {said.why_none(sure)}"
        yield Judged(
            [one if isinstance(one, Failure) else next(verdicts) for one in batch],
            f"{why} {_HOW_TO_CHECK}" if said.why_check else why,
        )


def sure_groups(
    project: Project, said: Suggestions, rows: Ints, sure: float, progress: Progress
) -> list[Group]:
    """For each row, the smallest node of the project's taxonomy that is sure enough."""
    nodes, chosen = _nodes(project, said.classes, progress), np.full(len(rows), -1)
    if said.sureness and said.ranking and said.can_vouch:
        chosen = said.sureness.groups(said.ranking.take(rows), list(nodes), sure)
    chosen[said.unfamiliar[rows]] = -1
    groups = [Group(name, tuple(said.classes[n] for n in node)) for node, name in nodes.items()]
    groups.append(Group(EVERYTHING, said.classes))
    answers = zip(said.labels[rows], said.sure_ones(sure)[rows], chosen, strict=True)
    return [
        Group(said.classes[label], (said.classes[label],)) if accepted else groups[node]
        for label, accepted, node in answers
    ]


def _nodes(project: Project, classes: Sequence[str], progress: Progress) -> dict[ClassSet, str]:
    """The inner nodes of the taxonomy, in the numbers of `classes`, each with a title."""
    if not project.has_classifier:
        return {}
    numbers = {name: label for label, name in enumerate(classes)}
    hierarchy = project.hierarchy(project.clearest(progress), progress)
    names, nodes = project.names_in(hierarchy), {}
    for node in hierarchy.sets[1:]:
        kept = tuple(label for label in node if project.classes[label] in numbers)
        if len(kept) > 1:
            own = tuple(sorted(numbers[project.classes[label]] for label in kept))
            nodes[own] = project.title_of(node if node in names else kept, hierarchy)
    return nodes


def sure_nodes(
    project: Project, predictions: Suggestions, sure: float, progress: Progress
) -> dict[int, str]:
    """For the unlabelled rows whose class is in doubt, the node that is not."""
    rows = project.revision().inbox()
    rows = rows[rows < len(predictions.labels)]
    rows = rows[(predictions.labels[rows] >= 0) & ~predictions.sure_ones(sure)[rows]]
    groups = sure_groups(project, predictions, rows, sure, progress) if len(rows) else []
    pairs = zip(rows.tolist(), groups, strict=True)
    return {one: group.name for one, group in pairs if group.name != EVERYTHING}
