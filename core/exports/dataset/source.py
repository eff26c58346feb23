"""A set that came as COCO, VOC or YOLO, going back in that form."""

import os
from collections.abc import Sequence
from pathlib import Path

from core.dataset.dataset import Dataset
from core.dataset.items import LEFT_OUT, PARTS
from core.dataset.names import is_outside
from core.dataset.readers.reading import Folder
from core.dataset.walk import list_files
from core.exports.dataset.changes import Changes
from core.exports.dataset.copying import bring
from core.exports.dataset.entries import MANIFEST, Entry, table_of
from core.exports.dataset.rewriting import WRITERS
from core.project.project import Project
from core.runtime.atomic import replacing
from core.runtime.errors import Refusal
from core.runtime.parallel import each
from core.runtime.progress import Progress
from core.runtime.table import save_csv


def has_own_form(project: Project) -> bool:
    return project.dataset.source in WRITERS


def require_unmoved(known: Dataset, now: Dataset) -> None:
    """Label files name images by their paths, so edits can follow a file only in an update."""
    for row, (old, new) in enumerate(zip(known.items, now.items, strict=True)):
        if not old.missing and (old.path != new.path or (new.missing and now.file(row).exists())):
            raise Refusal(
                f"{old.path} has been renamed or replaced since its labels were read. Update the "
                "project from its folder first. Nothing was written."
            )


def write_coco_file(project: Project, path: Path, progress: Progress) -> list[str]:
    """Just the labels, for the images where they are."""
    dataset = project.dataset
    if dataset.source != "coco" or len(dataset.label_files) != 1:
        raise Refusal(
            f"{path} can only take the place of one COCO file, and this set did not come as just "
            "one. Export to a .csv or to a folder."
        )
    files, notes = _rewritten(Changes(project, set()), project, progress)
    with replacing(path) as file:
        file.write(files[dataset.label_files[0]])
    return notes


def write_own_form(
    project: Project, entries: Sequence[Entry], folder: Path, link: bool, progress: Progress
) -> list[str]:
    """The whole source folder again. Label files are always copies, so that they can be edited."""
    root, label_files = project.dataset.root, project.dataset.label_files
    found = project.found
    gone = {found.items[row].path for row in found.missing} - {entry.item.path for entry in entries}
    changes = Changes(project, gone)
    files, notes = _rewritten(changes, project, progress)
    listing = list_files(root, progress)
    base, outer = _places(root, label_files)

    def place(path: str) -> Path:
        return outer[path] if path in outer else base / path

    labels = {*listing.documents, *(path for path in label_files if (root / path).is_file())}
    inside = [entry for entry in entries if not is_outside(entry.item.path)]
    images = dict.fromkeys([*listing.images, *(entry.item.path for entry in inside)], link)
    copies = images | dict.fromkeys(labels - files.keys() - changes.needless, False)
    each(
        lambda path: bring(root / path, folder / place(path), copies[path]),
        list(copies),
        progress,
        "Writing images",
    )
    for path, content in files.items():
        (folder / place(path)).parent.mkdir(parents=True, exist_ok=True)
        (folder / place(path)).write_bytes(content)
    paths = [place(entry.item.path).as_posix() for entry in inside]
    save_csv(folder / MANIFEST, table_of(inside, paths))
    if added := len(entries) - len(inside):
        notes.append(f"{added:,} added images have no boxes, and are not in it.")
    if any(path.lower().endswith((".yaml", ".yml")) for path in label_files):
        notes.append("The paths in its YAML are as they were. Change any that are absolute.")
    return notes


def _rewritten(
    changes: Changes, project: Project, progress: Progress
) -> tuple[dict[str, bytes], list[str]]:
    if not has_own_form(project):
        raise Refusal(
            "Only a set that came as COCO, VOC or YOLO has a form of its own to go back in."
        )
    dataset = project.dataset
    # Masks and copies were never read, and no label file was matched against them.
    read = (item.path for item in dataset.items if item.part != PARTS[LEFT_OUT] or item.label)
    images = [path for path in dict.fromkeys(read) if not is_outside(path)]
    # A missing image's own label file may well have gone with it.
    label_files = [path for path in dataset.label_files if (dataset.root / path).exists()]
    label_files = label_files if len(dataset.missing) and label_files else list(dataset.label_files)
    documents = dict.fromkeys([*label_files, *list_files(dataset.root, progress).documents])
    folder = Folder(dataset.root, images, list(documents), project.settings, progress)
    files = dict(WRITERS[dataset.source](folder, label_files, changes))
    changes.require_all_made()
    notes = []
    if changes.dropped:
        notes.append(f"{changes.dropped:,} left-out boxes are gone; their images are still there.")
    if changes.loose:
        notes.append(
            f"{changes.loose:,} edits are of images with no box, which this form cannot say."
        )
    return files, notes


def _places(root: Path, label_files: Sequence[str]) -> tuple[Path, dict[str, Path]]:
    """Where the root goes within the export, and where each label file from outside it."""
    outside = {path: (root / path).resolve() for path in label_files if is_outside(path)}
    if not outside:
        return Path(), {}
    root, top = root.resolve(), Path(os.path.commonpath([f.parent for f in outside.values()]))
    if root.is_relative_to(top):
        return root.relative_to(top), {p: file.relative_to(top) for p, file in outside.items()}
    home = Path(top.name if top.name != root.name else "labels")
    return Path(root.name), {path: home / file.relative_to(top) for path, file in outside.items()}
