"""A set that came as COCO, VOC, YOLO or LabelMe, going back in that form."""

import os
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path, PurePath

from core.dataset.dataset import Dataset
from core.dataset.items import LEFT_OUT, PARTS
from core.dataset.names import is_outside, some_names
from core.dataset.readers.box_formats import FINDERS, read_boxes
from core.dataset.readers.reading import Folder
from core.dataset.readers.sheets import MANIFEST
from core.dataset.readers.unused import speaks_of_labels
from core.dataset.walk import LABEL_ENDINGS, folders_under
from core.exports.dataset.changes import Changes
from core.exports.dataset.copying import bring
from core.exports.dataset.entries import Entry, table_of
from core.exports.dataset.pointing import Pointing
from core.exports.dataset.rewriting import WRITERS, other_coco_files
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
    own = [file for file in dataset.label_files if file.lower().endswith(".json")]
    if dataset.source != "coco" or len(own) != 1:
        raise Refusal(
            f"{path} can only take the place of one COCO file, and this set did not come as just "
            "one. Export to a .csv or to a folder."
        )
    changes = _changes(project, set(), progress)
    with replacing(path) as file:
        file.write(dict(WRITERS["coco"](changes))[own[0]])
    return changes.notes


def write_own_form(
    project: Project, entries: Sequence[Entry], folder: Path, link: bool, progress: Progress
) -> list[str]:
    """The whole source folder again. Only images are ever links, so that the rest can be edited."""
    root, found = project.dataset.root, project.found
    absent = {found.items[row].path for row in found.missing} - {one.item.path for one in entries}
    changes = _changes(project, absent, progress)
    label_files = [path for path in changes.files.paths if (root / path).is_file()]
    base, outer = _places(root, label_files)

    def place(path: str) -> Path:
        return outer[path] if path in outer else base / path

    inside = [e for e in entries if not is_outside(e.item.path) and e.item.path not in changes.gone]
    images, dropped = {entry.item.path for entry in inside}, changes.gone | changes.needless
    paths = sorted({*_files_under(root, progress), *label_files, *images} - dropped)
    files = dict(WRITERS[found.source](changes))
    if changes.labels:
        paths = _without_old_labels(changes, found.source, paths, files.keys())
    files |= other_coco_files(changes, [path for path in paths if path not in changes.files.said])
    files |= dict(Pointing(changes, paths, place).files(files))
    each(
        lambda path: bring(root / path, folder / place(path), link and path in images),
        [path for path in paths if path not in files],
        progress,
        "Writing images",
    )
    for path, content in files.items():
        (folder / place(path)).parent.mkdir(parents=True, exist_ok=True)
        (folder / place(path)).write_bytes(content)
    taken = {file.name.casefold() for file in folder.iterdir()}
    names = chain([MANIFEST], (MANIFEST.replace(".", f"-{number}.") for number in count(2)))
    if (manifest := next(name for name in names if name not in taken)) != MANIFEST:
        changes.notes.append(f"The set has a {MANIFEST} of its own, so ours is {manifest}.")
    save_csv(folder / manifest, table_of(inside, [place(e.item.path).as_posix() for e in inside]))
    if added := sum(is_outside(entry.item.path) for entry in entries):
        changes.notes.append(f"{added:,} added images have no boxes, and are not in it.")
    return list(dict.fromkeys(changes.notes))


def _without_old_labels(
    changes: Changes, source: str, paths: Sequence[str], rewritten: Set[str]
) -> list[str]:
    """Less the same boxes in other formats, whose old labels a trainer would learn."""
    others = {path for path in paths if path.lower().endswith(LABEL_ENDINGS)}
    others -= {*changes.files.paths, *rewritten}
    folder, stale = replace(changes.files.folder, documents=sorted(others)), set[str]()
    for other in FINDERS.keys() - {source}:
        with suppress(Refusal):
            found = read_boxes(other, folder, folder.documents)
            stale.update(found.said if found.reading.items else ())
    kept = [path for path in others - stale if speaks_of_labels(PurePath(path).stem)]
    for what, own in (("Left out", stale), ("Copied as they are", kept)):
        if own:
            changes.notes.append(f"{what}, since they take no edits: {some_names(sorted(own))}.")
    return [path for path in paths if path not in stale]


def _files_under(root: Path, progress: Progress) -> Iterator[str]:
    """Hidden files too, but not what is in hidden folders, such as `.git`."""
    for home, _, _ in folders_under(root, [], progress):
        yield from (home + file.name for file in (root / home).iterdir() if file.is_file())


def _changes(project: Project, missing: Set[str], progress: Progress) -> Changes:
    if not has_own_form(project):
        raise Refusal(
            "Only a set that came as COCO, VOC, YOLO or LabelMe has a form of its own to go back "
            "in. Export it by class, or as a .csv."
        )
    dataset = project.dataset
    # Masks, copies and inboxes were never read, and no label file was matched against them.
    inboxes = tuple(f"{name}/" for name in project.settings.unlabelled)
    read = (i.path for i in dataset.items if i.part != PARTS[LEFT_OUT] or i.label or i.box)
    images = [p for p in dict.fromkeys(read) if not is_outside(p) and not p.startswith(inboxes)]
    # A missing image's own label file may well have gone with it.
    paths = [path for path in dataset.label_files if (dataset.root / path).exists()]
    if (lost := set(dataset.label_files) - set(paths)) and not (len(dataset.missing) and paths):
        raise Refusal(f"{dataset.root / min(lost)} is not there any more. Nothing was written.")
    folder = Folder(dataset.root, images, paths, project.settings, progress)
    files = read_boxes(dataset.source, folder, paths, given=".")
    if not any(files.said.values()):
        raise Refusal(f"The label files of {dataset.root} hold no boxes now. Nothing was written.")
    return Changes(project.revision(), files, missing)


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
