"""Accounts of a dataset and a project, the same for the window and the command line."""

from collections import defaultdict
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from core.dataset.split import Dataset
from core.dataset.walk import Skipped

if TYPE_CHECKING:
    from core.project import Project


def dataset_summary(dataset: Dataset) -> list[str]:
    """What was used, capped and skipped, a sentence each."""
    parts = (dataset.train, "training"), (dataset.val, "validation"), (dataset.test, "test")
    used = ", ".join(f"{len(rows):,} {name}" for rows, name in parts if len(rows))
    whose = "your own split" if dataset.given_split else "split at random"
    noun = "vectors" if dataset.of_vectors else "images"
    lines = [f"{len(dataset.classes):,} classes: {used} {noun} ({whose})."]
    if dataset.capped:
        total = sum(count for _, count in dataset.capped)
        some = _some([f"{name} ({count:,})" for name, count in dataset.capped])
        lines.append(f"{total:,} more were past the cap for their class: {some}.")
    return lines + list(dataset.notes) + skipped_summary(dataset.skipped)


def skipped_summary(skipped: tuple[Skipped, ...]) -> list[str]:
    reasons: dict[str, list[str]] = defaultdict(list)
    for item in skipped:
        reasons["damaged" if item.reason.startswith("damaged") else item.reason].append(item.path)
    return [f"Skipped {len(paths):,} ({why}): {_some(paths)}." for why, paths in reasons.items()]


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def resolved_settings(project: "Project") -> dict[str, Any]:
    """The settings with every default, and all that was chosen from the data, filled in."""
    resolved = asdict(project.settings) | asdict(project.choice)
    resolved["weights"] = {c.name: round(c.weight, 6) for c in project.fit.samples.kernel.channels}
    resolved["linear"] = project.fit.samples.linear
    resolved["model_revision"] = None
    for encoder in reversed(project.corpus.encoders):
        if hasattr(encoder, "vocabulary"):
            resolved["words"] = len(encoder.vocabulary)
        if hasattr(encoder, "revision"):
            resolved["model_revision"] = encoder.revision
    return resolved


def margin(error: float) -> str:
    """An accuracy's error in points, with a second decimal where one would show none."""
    points = 100 * error
    return f"± {points:.{2 if 0 < points < 0.095 else 1}f}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    value, unit = (1e3 * seconds, "ms") if seconds >= 1e-3 else (1e6 * seconds, "µs")
    return f"{value:.{int(value < 10)}f} {unit}"
