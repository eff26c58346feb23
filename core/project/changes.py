"""What has changed in a project's folder. Finding out changes nothing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any

from core.dataset.carrying import Conflict, carried, conflicts
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit
from core.dataset.items import Item
from core.dataset.matching import joined
from core.dataset.metadata import CAPTURE_TIME
from core.dataset.names import as_text, is_outside, natural
from core.dataset.readers.vectors import holds_vectors
from core.dataset.scan import Scan
from core.dataset.split import split
from core.dataset.stamps import fingerprint, stamp_of, stamps_under
from core.dataset.walk import Skipped
from core.project.gathering import scan, settled, subfolders
from core.project.project import Project
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import Settings

KINDS = ("added", "missing", "moved", "changed", "relabelled", "conflicts", "returned")


class OtherSet(Refusal):
    """A folder does not hold a project's images."""


@dataclass(frozen=True)
class Changes:
    """Images are named by their ids, and a file that is `changed` or `moved` by its path."""

    known: Dataset = field(repr=False)
    """The project's items, from which these are the changes."""
    root: Path
    settings: Settings
    scan: Scan | None = field(default=None, repr=False)
    """Joined to the project's items. None if no file has been touched."""
    added: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """Those that have gone since the last update."""
    moved: list[dict[str, str]] = field(default_factory=list)
    """Each with `from` and `to`."""
    changed: list[str] = field(default_factory=list)
    """Files with other content, or other boxes. That is a new item, and the old one is missing."""
    relabelled: list[dict[str, str | None]] = field(default_factory=list)
    """Each with `path`, and with `from` and `to`, its labels on disk."""
    conflicts: list[Conflict] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    rearranged: bool = False
    """Whether label files give some images other parts, groups or metadata."""
    new_folders: dict[str, int] = field(default_factory=dict)
    """The subfolders that hold no image which was there before, with their numbers of images."""

    def __bool__(self) -> bool:
        return self.rearranged or any(getattr(self, kind) for kind in KINDS)

    def to_json(self) -> dict[str, list[Any]]:
        lists = {f.name: getattr(self, f.name) for f in fields(self) if f.name in KINDS}
        named = [{"path": one.path, "disk": one.disk, "edit": one.edit} for one in self.conflicts]
        return lists | {"conflicts": named}

    def summary(self) -> str:
        """Such as "12 added, 1 missing"."""
        words = {"relabelled": "relabelled on disk", "conflicts": "in conflict with your edits"}
        counts = [f"{n:,} {words.get(k, k)}" for k in KINDS if (n := len(getattr(self, k)))]
        return ", ".join(counts) or ("changes to its tables" if self.rearranged else "nothing")

    def rows(self) -> list[tuple[str, str, str]]:
        """For people to read: what happened, to which image, and more about it."""
        labels = {item.id: item.label for item in self.scan.items} if self.scan else {}
        boxed = any(item.box for item in self.known.items)
        anew = "a box that differs counts as a new one" if boxed else "it counts as a new image"
        rows = [
            *(
                ("conflict", c.path, f"{c.disk} on disk, {c.edit} by your edit")
                for c in self.conflicts
            ),
            *(("missing", path, "its record is kept") for path in self.missing),
            *(("changed", path, anew) for path in self.changed),
            *(
                ("relabelled", str(one["path"]), _from_and_to(one["from"], one["to"]))
                for one in self.relabelled
            ),
            *(("skipped", *one) for one in self._newly_skipped()),
            *(("moved", one["to"], f"from {one['from']}") for one in self.moved),
            *(("returned", path, "") for path in self.returned),
            *(("added", path, _as(labels[path])) for path in self.added),
        ]
        return [(kind, as_text(path), as_text(more)) for kind, path, more in rows]

    def _newly_skipped(self) -> list[Skipped]:
        """Files that give no item, such as a damaged image or label file."""
        if not self.scan:
            return []
        told = {one.path for one in self.known.remarks}
        told.update(item.path for item in self.scan.items if not item.missing)
        return [one for one in self.scan.skipped if not (one.path in told or is_outside(one.path))]


def changes(
    project: Project,
    folder: str | PathLike[str] | None = None,
    unlabelled: Iterable[str | PathLike[str]] = (),
    *,
    progress: Progress | None = None,
) -> Changes:
    """What `update` would do. Files that have not been touched are not read."""
    root = Path(folder).absolute() if folder else project.found.root
    names = [unlabelled] if isinstance(unlabelled, str | PathLike) else unlabelled
    inboxes = (*project.settings.unlabelled, *subfolders(root, names))
    settings = replace(project.settings, unlabelled=inboxes)
    return survey(project, root, settings, progress or Progress())


def survey(
    project: Project,
    root: Path,
    settings: Settings,
    progress: Progress,
    earlier: Changes | None = None,
) -> Changes:
    """How the folder, read with any settings, differs. What `earlier` read is not read again."""
    found, own = project.found, project.settings
    if not root.exists():
        raise Refusal(f"{root} is not there. Connect its drive, or say where the folder is now.")
    if root == found.root and settings == own and is_untouched(found, progress):
        return Changes(found, root, settings)
    if found.of_vectors != holds_vectors(root):
        kind = "an .npz of vectors" if found.of_vectors else "a folder of images"
        raise OtherSet(f"This project is of {kind}, and {root} is not one.")
    if settings.labels and Path(settings.labels).is_relative_to(found.folder):
        within = Path(settings.labels).relative_to(found.folder)
        settings = replace(
            settings, labels=str((root.parent if found.of_vectors else root) / within)
        )
    source = found.source if settings.labels == own.labels else None
    known = (*found.items, *(earlier.scan.items if earlier and earlier.scan else ()))
    now = scan(root, settings, progress=progress, known=known, source=source)
    if not now.items:
        raise OtherSet(f"{root} holds no images. Connect its drive, or say where they are now.")
    whole = joined(found, now)
    if root != found.root or found.of_vectors:
        require_same_set(found, whole)
    return _compared(project, whole, settled(settings, whole))


def is_untouched(found: Dataset, progress: Progress) -> bool:
    """Whether every file is as it was at the last scan, and every added one as it was added."""
    if found.of_vectors:
        stamps = {found.root.name: stamp_of(found.root)}
    else:
        stamps = stamps_under(found.root, progress)
    added = (row for row, item in enumerate(found.items) if item.added and not found.of_vectors)
    return found.fingerprint == fingerprint(
        stamps, (found.folder / path for path in found.label_files)
    ) and all(found.is_in_place(row) != found.items[row].missing for row in added)


def require_same_set(found: Dataset, whole: Scan) -> None:
    """Half the images of the project, or of the folder if that has fewer, must be in both."""
    there = [not (item.missing or item.added) for item in whole.items]
    before = sum(not (item.missing or item.added) for item in found.items)
    # The place must hold half of the project's images, or half of its own must be the project's.
    if 2 * sum(there[: len(found.items)]) < max(min(before, sum(there)), 1):
        gone = (item.id for item, is_there in zip(found.items, there, strict=False) if not is_there)
        raise OtherSet(f"{whole.root} does not hold this project's images, such as {next(gone)}.")


def taking_the_disk(project: Project, disagreements: Iterable[Conflict]) -> list[Edit]:
    """The edits that settle these conflicts for the disk. They are to be made before the update."""
    return [Edit("relabel", project.found.items[one.row].id, one.disk) for one in disagreements]


def _compared(project: Project, whole: Scan, settings: Settings) -> Changes:
    found, new = project.found, whole.items[len(project.found.items) :]
    pairs = list(zip(found.items, whole.items, strict=False))
    there = [(old, now) for old, now in pairs if not now.missing]
    lost = [old for old, now in pairs if now.missing and not old.missing]
    files = {(now.path, now.digest) for _, now in there}
    taken = {item.path for item in new}
    changed = {i.path for i in lost if i.path in taken or (i.path, i.digest) in files}
    moved = {
        (old.path, now.path): None
        for old, now in there
        if old.path != now.path and not (now.added and whole.root != found.root)
    }
    dataset = split(whole, settings)
    edits = carried(project.annotations, found, dataset).edits
    return Changes(
        found,
        whole.root,
        settings,
        whole,
        added=[item.id for item in new if item.path not in changed],
        missing=[item.id for item in lost if item.path not in changed],
        moved=[{"from": old, "to": now} for old, now in moved],
        changed=sorted(changed, key=natural),
        relabelled=[
            {"path": now.id, "from": old.label, "to": now.label}
            for old, now in there
            if old.label != now.label
        ],
        conflicts=conflicts(edits, found, dataset),
        returned=[now.id for old, now in there if old.missing],
        rearranged=any(_details(old) != _details(now) for old, now in there)
        or any(found.groups.get(name, above) != above for name, above in whole.parents.items()),
        new_folders={} if found.of_vectors else _new_folders(found, whole),
    )


def _details(item: Item) -> object:
    return item.part, [cell for cell in item.metadata if cell[0] != CAPTURE_TIME]


def _new_folders(found: Dataset, whole: Scan) -> dict[str, int]:
    """The topmost of them."""

    def folders_above(path: str) -> list[str]:
        return [above.as_posix() for above in reversed(PurePosixPath(path).parents)][1:]

    homes = {item.path.rpartition("/")[0] for item in found.items if not item.added}
    known = {above for home in homes for above in folders_above(f"{home}/name")}
    counts: Counter[str] = Counter()
    for path in {item.path for item in whole.items if not (item.missing or item.added)}:
        is_new = path.rpartition("/")[0] not in homes and not is_outside(path)
        if is_new and (top := next((one for one in folders_above(path) if one not in known), None)):
            counts[top] += 1
    return {name: counts[name] for name in sorted(counts, key=natural)}


def _as(label: str | None) -> str:
    return f"as {label}" if label else "with no label"


def _from_and_to(old: str | None, new: str | None) -> str:
    return f"from {old or 'no label'} to {new or 'no label'}"
