"""Counting a project's batches: people's labels as they are, and the rest by estimate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from core.cascade.leave_one_out import ENOUGH_ANSWERS
from core.curation.count_tree import nodes_of
from core.curation.counts import COLUMNS, Counts, title_of
from core.curation.suggestions import Suggester, Suggestions
from core.dataset.dataset import Dataset
from core.dataset.items import UNLABELLED
from core.dataset.metadata import SUBFOLDER, Column
from core.dataset.names import some_names
from core.dataset.scenes import same_picture
from core.dataset.tabling import metadata_of
from core.evaluation.chances import Likelihood
from core.evaluation.quantifying import Batch, estimates
from core.project.project import Project
from core.runtime.arrays import Floats, Ints, members
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.runtime.table import Table

_MOST_CELLS = 2_000_000
_MANY_VALUES = 200  # Past this, a measurement is counted in ranges.
_UNLIKE = 0.05  # A shift. Other shares of the classes alone can give a smaller one.
_NO_EVIDENCE = (
    "Too few of a person's labels are held out to correct the model's, so the intervals allow for "
    "anything. A spot check would narrow them."
)


def counts(project: Project, by: str | None = None, *, progress: Progress | None = None) -> Table:
    """A row for each batch and each class or named group. A batch is a value of the column `by`."""
    return counted(project, by, progress or Progress()).table()


def batch_columns(project: Project) -> list[str]:
    """Those that are worth counting by: not a measurement, nor one that hardly ever repeats."""
    columns = project.found.metadata.values()
    return [*dict.fromkeys([SUBFOLDER, *(one.name for one in columns if one.coarse is one)])]


def needs_suggestions(project: Project) -> bool:
    revision = project.revision()
    return bool(revision.accepted or revision.count_waiting())


def counted(
    project: Project, by: str | None, progress: Progress, suggester: Suggester | None = None
) -> Counts:
    """With all its edits, trained or not. A `suggester` may have its suggestions already."""
    revision, found = project.revision(), project.found
    column = found.metadata.named(by or SUBFOLDER, "--by")
    there = np.flatnonzero([not revision.is_left_out(row) for row in range(len(found.items))])
    suggest = (suggester if suggester and suggester.serves(project) else Suggester(project)).suggest
    said = suggest(project.annotations.edits, progress) if needs_suggestions(project) else None
    given = {revision.labels[row] for row in there.tolist()}
    others = (name for name in revision.classes if name in given)
    classes = [*dict.fromkeys([*(said.classes if said else ()), *others])]
    if not classes:
        raise Refusal("There is nothing to count yet. Label some images first.")
    nodes = nodes_of(project, classes, progress)
    column = column.coarse if by and len(column.values) > _MANY_VALUES else column
    names, batches = _divided(column, there, len(nodes))
    numbers: dict[str | None, int] = {name: label for label, name in enumerate(classes)}
    labels = np.array([numbers.get(name, -1) for name in revision.labels], np.int64)
    truth = labels.copy()
    truth[list(revision.accepted)] = -1
    labels = np.where(labels < 0, said.labels, labels) if said else labels
    pairs = np.array([(label, n) for n, node in enumerate(nodes) for label in node.classes]).T
    sets = csr_array((np.ones(pairs.shape[1]), tuple(pairs)), (len(classes), len(nodes)))

    def tally(own: Ints) -> Floats:
        sums = [np.bincount(own[rows] + 1, minlength=len(classes) + 1)[1:] for rows in batches]
        return np.asarray(np.array(sums) @ sets)

    labelled, predicted = tally(truth), tally(np.where(truth < 0, labels, -1))
    sizes = np.array([[np.sum(truth[rows] < 0)] for rows in batches])
    unsure = np.flatnonzero(sizes)
    rest = np.array([predicted, 0 * predicted, 0 * predicted + sizes])  # With no evidence.
    basis, cautions = "Every label is a person's, so the counts are exact.", list[str]()
    if len(unsure) and said and said.sureness and len(said.sureness.known) >= ENOUGH_ANSWERS:
        asked = _batches(project, [batches[one] for one in unsure], truth, said, progress)
        evidence = max(said.sureness.held_out.answers, said.sureness.checked, key=len)
        likelihood = Likelihood.fitted(evidence, len(classes))
        rest[:, unsure] = estimates(asked, likelihood, sets, progress)
        basis, cautions = _account([title_of(names[one], column.name) for one in unsure], asked)
    elif len(unsure):
        basis, cautions = "", [_NO_EVIDENCE]
    if any(node.suggested for node in nodes):
        basis += " The groups are suggested ones, and may hold strays."
    figures = np.array([labelled, predicted, *_rounded(*(labelled + rest))])
    facts = _facts(found, column, batches)
    return Counts(column.name, names, nodes, figures, batches, labels, facts, basis, cautions)


def _divided(column: Column, rows: Ints, n_nodes: int) -> tuple[list[str], list[Ints]]:
    """The batches' names and rows. Those that have no value come last."""
    names = [*column.values, ""]
    codes, places = np.unique(column.codes[rows] % len(names), return_inverse=True)
    if len(codes) * n_nodes > _MOST_CELLS:
        raise Refusal(
            f"{column.name} has {len(codes):,} values, too many to count so many classes by. "
            "Choose a column that whole batches share."
        )
    return [names[code] for code in codes], [rows[own] for own in members(places, len(codes))]


def _rounded(estimate: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """The ends are whole numbers, and the estimate stays between them as it is written."""
    written = estimate.round(1)
    low = np.minimum(low.round(), np.floor(written))
    return estimate, low, np.maximum(high.round(), np.ceil(written))


def _batches(
    project: Project, batches: Sequence[Ints], truth: Ints, said: Suggestions, progress: Progress
) -> list[Batch]:
    """Images that came with a label are passed over: they may be any choice from their batch."""
    assert said.ranking and said.sureness
    found, sureness = project.found, said.sureness.unchecked()
    is_new = ((found.parts == UNLABELLED) | (truth < 0)) & (said.labels >= 0)
    waiting = np.intersect1d(found.unlabelled, project.collection.described(progress))
    items = project.collection.with_bursts(found, waiting, progress)
    scenes, ranking = same_picture(items, said.labels.tolist()), replace(said.ranking, truth=truth)
    checked = np.isin(np.arange(len(truth)), project.revision().marked(found).checked)

    def batch(rows: Ints) -> Batch:
        _, scene, sizes = np.unique(scenes[rows], return_inverse=True, return_counts=True)
        shift = sureness.shift(sureness.standing(answers := ranking.take(rows)))
        return Batch(answers, checked[rows] & (truth[rows] >= 0), sizes[scene], shift)

    return [batch(rows[is_new[rows]]) for rows in batches]


def _account(names: Sequence[str], batches: Sequence[Batch]) -> tuple[str, list[str]]:
    """What the estimates rest on, and any caution."""
    checked = sum(int(batch.checked.sum()) for batch in batches)
    check = f" and in a spot check of {checked:,}" * bool(checked)
    pairs = zip(names, batches, strict=True)
    unlike = [name for name, batch in pairs if batch.shift >= _UNLIKE and not batch.checked.any()]
    caution = (
        f"Unlike the images that the classifier was tried on: {some_names(unlike)}. Only a spot "
        "check can count kinds that it does not know."
    )
    basis = f"Estimates correct the model for the mistakes that it made on held-out images{check}."
    return basis, [caution] * bool(unlike)


def _facts(found: Dataset, by: Column, batches: Sequence[Ints]) -> dict[str, Sequence[str]]:
    """The other columns that are the same throughout each batch."""
    columns = zip(found.metadata.values(), metadata_of(found, COLUMNS).items(), strict=True)
    return {
        heading: [cells[rows[0]] for rows in batches]
        for column, (heading, cells) in columns
        if column.name != by.name and not any(np.ptp(column.codes[rows]) for rows in batches)
    }
