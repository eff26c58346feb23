"""Accounts of a dataset and a project, the same for the window and the command line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from core.cascade.leave_one_out import ENOUGH_ANSWERS
from core.dataset.dataset import Dataset
from core.dataset.names import some_names
from core.dataset.walk import Skipped
from core.evaluation.tradeoff import Point
from core.project.project import Project
from core.settings import Settings


def name_of(project: Project) -> str:
    root = project.dataset.root
    return f"{root.parent.name}/{root.name}" if root.name.casefold() == "train" else root.name


def title_of(project: Project) -> str:
    return f"{name_of(project)}, {project.settings.features}"


def split_sentence(dataset: Dataset, settings: Settings) -> str:
    parts = (dataset.train, "training"), (dataset.val, "validation"), (dataset.test, "test")
    used = ", ".join(f"{len(rows):,} {name}" for rows, name in parts if len(rows))
    chosen = "each class's first images train" if settings.first_images else "split at random"
    chosen = f"split by {dataset.split_by}" if dataset.split_by else chosen
    whose = "your own split" if dataset.given_split else chosen
    whose = "a spot check tests" if dataset.tested_by_check else whose
    noun = (
        "vectors"
        if dataset.of_vectors
        else "boxes"
        if any(item.box for item in dataset.items)
        else "images"
    )
    files = some_names([PurePath(path).name for path in dataset.label_files], 1)
    source = f" Labels from {files}." if files else ""
    classes = "1 class" if len(dataset.classes) == 1 else f"{len(dataset.classes):,} classes"
    return f"{classes}: {used or 0} {noun} ({whose}).{source}"


def dataset_summary(dataset: Dataset, settings: Settings) -> list[str]:
    """What was used, capped and skipped, a sentence each."""
    lines = [split_sentence(dataset, settings)]
    if columns := list(dataset.metadata):
        lines[0] += f" Metadata: {some_names(columns, 5)}."
    if dataset.capped:
        total = sum(dataset.capped.values())
        some = some_names([f"{name} ({count:,})" for name, count in dataset.capped.items()])
        lines.append(f"{total:,} more were past the cap for their class: {some}.")
    return [
        *lines,
        *dataset.notes,
        *_unlabelled_summary(dataset),
        *skipped_summary(dataset.skipped),
    ]


def _unlabelled_summary(dataset: Dataset) -> list[str]:
    """Why images that still have no label got none."""
    paths = {dataset.items[row].path for row in dataset.unlabelled.tolist()}
    return [
        f"Kept {len(own):,} with no label ({why.removeprefix('unlabelled: ')}): {some_names(own)}."
        for why, own in by_reason(tuple(r for r in dataset.remarks if r.path in paths)).items()
    ]


def missing_note(project: Project) -> list[str]:
    """A sentence, if there are missing images. Those that have only been saved anew are none."""
    found, revision = project.found, project.revision()
    taken = {item.path for item in found.items if not item.missing}
    decided = revision.reviewed | revision.accepted
    rows = [r for r in found.missing.tolist() if r in decided or found.items[r].path not in taken]
    items = map(found.items.__getitem__, rows)
    names = (item.id if item.box and item.path in taken else item.path for item in items)
    return gone_note(list(dict.fromkeys(names)))


def gone_note(paths: Sequence[str]) -> list[str]:
    """A sentence that lists them, unless there are none."""
    what = "1 image is" if len(paths) == 1 else f"{len(paths):,} images are"
    return [f"{what} missing or replaced, and left out: {some_names(paths, 50)}."] * bool(paths)


def by_reason(skipped: tuple[Skipped, ...]) -> dict[str, list[str]]:
    reasons: dict[str, list[str]] = defaultdict(list)
    for item in skipped:
        reasons["damaged" if item.reason.startswith("damaged") else item.reason].append(item.path)
    return reasons


def skipped_summary(skipped: tuple[Skipped, ...]) -> list[str]:
    reasons = by_reason(skipped).items()
    return [f"Skipped {len(paths):,} ({why}): {some_names(paths)}." for why, paths in reasons]


def resolved_settings(project: Project) -> dict[str, Any]:
    """The settings with every default, and all that was chosen from the data, filled in."""
    resolved = asdict(project.settings) | asdict(project.choice)
    resolved["closer"] = project.fit.stated_closer(project.choice)
    resolved["weights"] = {c.name: round(c.weight, 6) for c in project.fit.samples.kernel.channels}
    resolved["linear"] = project.fit.samples.linear
    for encoder in reversed(project.collection.encoders):
        if hasattr(encoder, "vocabulary"):
            resolved["words"] = len(encoder.vocabulary)
    # That of `model` where it is used; else those of the published models, joined as features are.
    revisions = {e.name: e.revision for e in project.collection.encoders if hasattr(e, "revision")}
    own = revisions.get("pretrained", "")
    resolved["model_revision"] = own or "+".join(dict.fromkeys(revisions.values())) or None
    return resolved


def interval(point: Point) -> str:
    """Where the accuracy lies, with 95% confidence."""
    return f"{100 * point.accuracy_low:.1f}–{point.accuracy_high:.1%}"


def per_image(point: Point) -> str:
    """The share of images that are right, if that is not about the mean over the classes."""
    differs = abs(point.accuracy_per_image - point.accuracy) >= 0.005
    return f"{point.accuracy_per_image:.1%} of the images" * differs


def averaging(point: Point, by: str = "") -> str:
    other = f"; {words} are right{by}" if (words := per_image(point)) else ""
    return f"Accuracy is a mean over the classes{other}."


def left_out_accuracy(project: Project) -> float | None:
    """None if only a handful of the training images count, as among the model's own labels."""
    confusion, needed = project.confusion(), min(ENOUGH_ANSWERS, len(project.dataset.train) / 2)
    return confusion.accuracy if len(confusion.rows) >= needed else None


def margin(error: float) -> str:
    """An accuracy's spread in points, with a second decimal where one would show none."""
    points = 100 * error
    return f"± {points:.{2 if 0 < points < 0.095 else 1}f}"


def percentage(probability: float) -> str:
    """Of a node on a descent, in the picture and in the account alike."""
    return f"{probability:.0%}" if probability >= 0.01 else "<1%"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    value, unit = (1e3 * seconds, "ms") if seconds >= 1e-3 else (1e6 * seconds, "µs")
    return f"{value:.{int(value < 10)}f} {unit}"
