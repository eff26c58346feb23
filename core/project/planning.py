"""What other settings would make of a folder, worked out before anything is trained."""

from dataclasses import replace
from pathlib import Path

from core.dataset.dataset import Dataset
from core.dataset.scan import Scan, chosen_classes
from core.dataset.split import split
from core.features.estimates import OFFERED, download_phrase
from core.features.networks.through_torch import available
from core.features.pretrained import MISSING_EXTRA
from core.project.gathering import scan
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import REPRESENTATIONS, Settings


def every_class(
    path: Path, settings: Settings, before: Settings, known: Dataset | None, progress: Progress
) -> tuple[Scan, set[str]]:
    """A scan that leaves no class out, and those of its classes that the settings `before` keep.

    `known` is what came of those settings, if anything has.
    """
    whole = replace(settings, exclude=(), first_classes=None)
    source = known.source if known and settings.labels == before.labels else None
    items = known.items if known else ()
    found = scan(path, whole, progress=progress, to_train=False, known=items, source=source)
    names = {*found.parents, *(name for above in found.parents.values() for name in above)}
    same = before.class_depth == settings.class_depth
    exclude = tuple(name for name in before.exclude if same and name in names)
    return found, chosen_classes(found.parents, replace(before, exclude=exclude))


def planned_split(found: Scan, settings: Settings, is_new: bool, progress: Progress) -> Dataset:
    """An open project may have its labels from edits, or none yet, and so may a heap of images."""
    dataset = split(found.narrowed(settings), settings)
    needs_classes = is_new and found.counts
    if (why := dataset.why_unavailable()) and (needs_classes or not dataset.items):
        raise Refusal(why)
    return dataset


def features_account(settings: Settings) -> str:
    """What the features are good for, and what they need that this computer lacks."""
    names = settings.representations
    lines = [f"{name}: {REPRESENTATIONS[name]}." for name in names if name in REPRESENTATIONS]
    if settings.features in OFFERED:
        lines = [OFFERED[settings.features][1]]
    if download := download_phrase(settings):
        lines.append(f"New images need a download of {download}, once.")
    if "pretrained" in names and not available():
        lines.append(MISSING_EXTRA)
    return " ".join(lines)
