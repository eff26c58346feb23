"""What a curator wants to know about a dataset, each as a table whose rows lead to images."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.arrays import Ints, members
from core.dataset.split import PARTS
from core.errors import Refusal
from core.evaluation.candour import diverges
from core.evaluation.confusion import Confusion
from core.evaluation.duplicates import find_duplicates
from core.hierarchy.graph import ClassSet
from core.progress import Progress
from core.project import Project
from core.settings import FLAT, Choice
from core.table import Cell, Table

MOST_ROWS = 2_000
_NEIGHBOURS = 5


class Lead(NamedTuple):
    """What a row is about."""

    classes: ClassSet
    images: Sequence[int] = ()
    """As rows of the dataset."""
    taken_for: ClassSet = ()
    held_out: bool | None = None
    """For a cell of a confusion matrix: which of the two matrices."""


@dataclass(frozen=True)
class Finding(Table):
    leads: Sequence[Lead] = ()


_Row = tuple[Sequence[Cell], Lead]


def _finding(columns: str, rows: Sequence[_Row], note: str) -> Finding:
    if len(rows) > MOST_ROWS:
        rows, note = rows[:MOST_ROWS], f"{note} The first {MOST_ROWS:,} of {len(rows):,}."
    return Finding("", tuple(columns.split("|")), [r[0] for r in rows], note, [r[1] for r in rows])


def trusted_confusion(project: Project, progress: Progress) -> Confusion:
    """The flat classifier's: leave-one-out, unless held-out images have shown that it flatters."""
    flat = project.tradeoff.outcome(FLAT, progress)
    return Confusion.tested(project, flat) if diverges(project) else Confusion.left_out(project)


def _source(confusion: Confusion) -> str:
    return (
        "From held-out images."
        if confusion.held_out
        else "From leave-one-out on the training images."
    )


def confused_pairs(project: Project, choice: Choice, progress: Progress) -> Finding:
    confusion, names = trusted_confusion(project, progress), project.classes
    images: dict[tuple[int, int], list[int]] = defaultdict(list)
    wrong = confusion.truth != confusion.predicted
    for row, truth, said in zip(
        *(a[wrong].tolist() for a in (confusion.rows, confusion.truth, confusion.predicted)),
        strict=True,
    ):
        images[truth, said].append(row)
    rows: list[_Row] = []
    for (a, b), there in images.items():
        back = images.get((b, a), [])
        if (len(there), b) > (len(back), a):
            rate = (len(there) + len(back)) / int(confusion.sizes[a] + confusion.sizes[b])
            lead = Lead((a,), there + back, (b,), confusion.held_out)
            rows.append(((names[a], names[b], len(there), len(back), rate), lead))
    rows.sort(key=lambda row: (-float(row[0][4] or 0), row[1].classes))
    note = f"{_source(confusion)} The rate is the share of both classes' images that were swapped."
    return _finding("Class|Taken for|Images|Other way|Rate", rows, note)


def class_accuracies(project: Project, choice: Choice, progress: Progress) -> Finding:
    tested = Confusion.tested(project, project.tradeoff.outcome(choice, progress))
    left_out = Confusion.left_out(project)
    held = tested.class_accuracies
    rows: list[_Row] = [
        (
            (
                project.classes[label],
                None if np.isnan(held[label]) else float(held[label]),
                float(left_out.class_accuracies[label]),
                int(left_out.sizes[label]),
                int(tested.sizes[label]),
            ),
            Lead((label,)),
        )
        for label in np.argsort(held, kind="stable").tolist()
    ]
    note = (
        f"Hardest first. Held-out accuracy is that of {choice}; leave-one-out is the flat "
        "classifier's."
    )
    return _finding("Class|Held-out|Leave-one-out|Training|Test", rows, note)


def postponed_classes(project: Project, choice: Choice, progress: Progress) -> Finding:
    hierarchy = project.fit.hierarchy(choice, progress).to_depth(choice.depth)
    postponed: Counter[int] = Counter()
    met: Counter[int] = Counter()
    homes: Counter[int] = Counter()
    for node, classes in enumerate(hierarchy.sets):
        (met if hierarchy.below(node) else homes).update(classes)
        postponed.update(hierarchy.postponed(node))
    rows: list[_Row] = [
        ((project.classes[label], times, met[label], homes[label]), Lead((label,)))
        for label, times in postponed.most_common()
    ]
    note = "Postponed classes straddle a split; that is not the same as being often wrong."
    if not rows:
        note = f"Nothing is postponed by {choice}. Try relaxed with a lower α."
    return _finding("Class|Postponed|Splits met|Terminal nodes", rows, note)


def lossy_branches(project: Project, choice: Choice, progress: Progress) -> Finding:
    """A test image is lost at the last node from which its own class could still be reached."""
    tradeoff, cascade = project.tradeoff, project.fit.cascade(choice, progress)
    sets, queries = cascade.hierarchy.sets, tradeoff.queries(progress)
    lost: dict[int, list[int]] = defaultdict(list)
    for image in np.flatnonzero(
        tradeoff.outcome(choice, progress).predicted != tradeoff.truth
    ).tolist():
        progress.check()
        truth, descent = (
            tradeoff.truth[image],
            cascade.descend(project.fit.samples.basis, queries, image),
        )
        if truth not in descent.found[:, 0]:
            holding = (
                node for node in (0, *(step.child for step in descent.steps)) if truth in sets[node]
            )
            lost[min(holding, key=lambda node: len(sets[node]))].append(image)
    rows: list[_Row] = []
    for node, images in sorted(lost.items(), key=lambda item: -len(item[1])):
        worst = Counter(tradeoff.truth[images].tolist()).most_common(3)
        cells = (
            project.name_of(sets[node]) or f"node {node}",
            len(images),
            int(cascade.hierarchy.depths[node]),
            len(sets[node]),
            ", ".join(project.classes[label] for label, _ in worst),
        )
        rows.append((cells, Lead(sets[node], project.dataset.test[images].tolist())))
    note = f"Held-out images that {choice} sent away from their class, of {len(tradeoff.truth):,}."
    return _finding("Branch|Images lost|Depth|Classes|Mostly", rows, note)


def wrong_labels(project: Project, choice: Choice, progress: Progress) -> Finding:
    """Images that the flat classifier gets wrong unseen, and whose neighbours agree with it.

    The classifier's own lead ranks them less well: it has learned from the wrong labels too.
    """
    dataset, samples = project.dataset, project.fit.samples
    classes = members(samples.labels, samples.n_classes)

    def likeness(row: int, label: int) -> float:
        others = classes[label][dataset.train[classes[label]] != row]
        values = samples.kernel.tile(
            project.corpus.vectors.take(slice(row, row + 1)), samples.vectors.take(others)
        )
        return float(np.sort(values[0])[-_NEIGHBOURS:].mean())

    images = np.concatenate([dataset.train, dataset.test]).tolist()
    said = [project.fit.flat.left_out.labels, project.tradeoff.outcome(FLAT, progress).predicted]
    rows: list[_Row] = []
    for row, better in zip(images, np.concatenate(said).tolist(), strict=True):
        label = int(dataset.labels[row])
        if better != label and len(classes[label]) > 1:
            progress.check()
            suspicion = 1 - likeness(row, label) / max(likeness(row, better), 1e-9)
            names = project.classes[label], project.classes[better]
            cells = dataset.paths[row], *names, suspicion, PARTS[dataset.parts[row]]
            rows.append((cells, Lead((label,), [row], (better,))))
    rows.sort(key=lambda row: -float(row[0][3] or 0))
    note = (
        "Suspicion is how much less an image resembles its own class than the suggested one. Hard "
        "images rank here too: look before you edit."
    )
    return _finding("Image|Label|Suggested|Suspicion|Part", rows, note)


def duplicates(project: Project, choice: Choice, progress: Progress) -> Finding:
    dataset = project.dataset
    ranked = []
    for first, second, likeness in find_duplicates(project, progress):
        labels = int(dataset.labels[first]), int(dataset.labels[second])
        crossings = {
            "classes": labels[0] != labels[1],
            "split": dataset.parts[first] != dataset.parts[second],
        }
        across = " and ".join(name for name, crossed in crossings.items() if crossed)
        kind = "copy" if dataset.digests[first] == dataset.digests[second] else "near"
        cells = (dataset.paths[first], dataset.paths[second], kind, across, likeness)
        urgency = (not crossings["classes"], not crossings["split"], -likeness)
        ranked.append((urgency, (cells, Lead(tuple(sorted(set(labels))), [first, second]))))
    rows: list[_Row] = [row for _, row in sorted(ranked, key=lambda item: item[0])]
    note = (
        "Those across classes come first, since they contradict; then those across the split, "
        "which flatter."
    )
    return _finding("Image|Other|Kind|Across|Likeness", rows, note)


def _ancestors(project: Project, level: int) -> Ints:
    """Each class's folder at a level, as a number. A class that lies higher is its own."""
    numbers: dict[tuple[str, ...], int] = {}
    lineages = zip(project.dataset.parents, project.classes, strict=True)
    return np.array(
        [numbers.setdefault((*above, name)[:level], len(numbers)) for above, name in lineages]
    )


def folder_levels(project: Project, choice: Choice, progress: Progress) -> Finding:
    tested = Confusion.tested(project, project.tradeoff.outcome(choice, progress))
    deepest = max(map(len, project.dataset.parents)) + 1
    rows: list[_Row] = []
    for level in range(1, deepest + 1):
        folder = _ancestors(project, level)
        accuracies = [
            Confusion(
                c.rows, folder[c.truth], folder[c.predicted], len(folder), c.held_out
            ).accuracy
            for c in (tested, Confusion.left_out(project))
        ]
        strays = tested.rows[folder[tested.truth] != folder[tested.predicted]].tolist()
        name = "classes" if level == deepest else f"folders at depth {level}"
        rows.append(((name, int(folder.max()) + 1, *accuracies), Lead((), strays)))
    note = "An answer counts as right at a level if it lies in the right folder there."
    return _finding("Level|Groups|Held-out|Leave-one-out", rows, note)


def unlike_siblings(project: Project, choice: Choice, progress: Progress) -> Finding:
    """Classes whose mean image is nearer to an outsider's than to any sibling's."""
    parents, names = project.dataset.parents, project.classes
    means = project.fit.trainer(progress).class_means()
    folders = {above: number for number, above in enumerate(dict.fromkeys(parents))}
    folder, lengths = np.array([folders[above] for above in parents]), (means**2).sum(axis=1)
    rows: list[_Row] = []
    for label, above in enumerate(parents):
        progress.check()
        inside = folder == folder[label]
        if not above or inside.sum() < 2 or inside.all():
            continue
        distances = np.sqrt(np.maximum(lengths + lengths[label] - 2 * means @ means[label], 1e-12))
        distances[label] = np.inf
        sibling, outsider = (
            int(np.where(side, distances, np.inf).argmin()) for side in (inside, ~inside)
        )
        if (ratio := float(distances[sibling] / distances[outsider])) > 1:
            cells = (names[label], "/".join(above), names[outsider], names[sibling], ratio)
            rows.append((cells, Lead(tuple(sorted((label, outsider, sibling))))))
    rows.sort(key=lambda row: -float(row[0][4] or 0))
    note = "The ratio is the distance to the nearest sibling over that to the class it looks like."
    if not any(parents):
        note = "The classes lie side by side, so none has siblings. Nest their folders to compare."
    return _finding("Class|Folder|Looks like|Nearest sibling|Ratio", rows, note)


def edits_made(project: Project, choice: Choice, progress: Progress) -> Finding:
    rows: list[_Row] = [
        (
            (
                edit.action,
                edit.target,
                edit.into,
                "yes" if project.applied[: i + 1] == project.annotations.edits[: i + 1] else "no",
            ),
            Lead(()),
        )
        for i, edit in enumerate(project.annotations.edits)
    ]
    note = "Right-click an image or a class to edit it. Your files are never touched."
    return _finding("Action|Target|Into|Trained", rows, note)


class Kind(NamedTuple):
    title: str
    rows: Callable[[Project, Choice, Progress], Finding]
    follows_choice: bool = False

    def find(self, project: Project, choice: Choice, progress: Progress) -> Finding:
        return replace(self.rows(project, choice, progress), title=self.title)


FINDINGS = {
    "confused": Kind("Most confused pairs", confused_pairs),
    "classes": Kind("Classes", class_accuracies, follows_choice=True),
    "labels": Kind("Likely wrong labels", wrong_labels),
    "duplicates": Kind("Duplicates", duplicates),
    "postponed": Kind("Most postponed classes", postponed_classes, follows_choice=True),
    "branches": Kind("Branches that lose most images", lossy_branches, follows_choice=True),
    "levels": Kind("Accuracy by folder level", folder_levels, follows_choice=True),
    "siblings": Kind("Unlike their siblings", unlike_siblings),
    "edits": Kind("Edits", edits_made),
}


def finding(project: Project, kind: str, *, progress: Progress | None = None) -> Finding:
    """One of the tables, at the project's operating point."""
    if kind not in FINDINGS:
        raise Refusal(f"There is no finding called {kind!r}. Choose from {', '.join(FINDINGS)}.")
    return FINDINGS[kind].find(project, project.choice, progress or Progress())
