"""A data set as `split/class/` folders, which torchvision, Keras and Hugging Face read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path, PurePosixPath

from PIL import Image

from core.dataset.dataset import Dataset
from core.dataset.items import Box, Item
from core.dataset.names import Folders, some_names
from core.dataset.readers.sheets import MANIFEST
from core.dataset.stamps import CHECKING, by_digest, holds
from core.exports.dataset.entries import ASIDE, Entry, manifest_of
from core.exports.dataset.file_names import LATE_MARKS, Names, class_folder
from core.exports.dataset.pictures import Written, write_pictures
from core.project.summary import gone_note
from core.runtime.atomic import patiently
from core.runtime.parallel import each
from core.runtime.progress import Progress
from core.runtime.table import save_csv

_Homes = dict[str | None, Folders]


def write_folders(
    dataset: Dataset,
    entries: Sequence[Entry],
    folder: Path,
    nested: bool,
    link: bool,
    progress: Progress,
) -> list[str]:
    """Fill an empty folder, and say what is not as it was in the project.

    The pictures are written first, under numbers: their places depend on which could be read.
    """
    root, lacking = dataset.folder, list[str]()
    if dataset.of_vectors:
        entries, lacking = _with_their_images(root, entries, progress)
    drafts = {folder / str(number): entry for number, entry in enumerate(entries)}
    boxes = defaultdict[str, dict[Path, Box | None]](dict)
    for draft, entry in drafts.items():
        boxes[entry.item.path][draft] = entry.item.box

    def write(path: str) -> dict[Path, Written]:
        return write_pictures(root / path, dataset.scale, boxes[path], link)

    results = each(write, list(boxes), progress, "Writing images")
    written = {draft: result for some in results for draft, result in some.items()}
    kept = {draft: entry for draft, entry in drafts.items() if not written[draft].problem}
    used = [entry for entry in kept.values() if entry.split not in ASIDE]
    homes = _numbered_alike(used, _class_folders(used, nested))
    paths, names = [], defaultdict[str, Names](Names)
    for draft, entry in kept.items():
        progress.check()
        below = () if entry.split in ASIDE else homes[entry.label]
        home = "/".join([entry.split.replace(" ", "_"), *below])
        if home not in names:
            (folder / home).mkdir(parents=True, exist_ok=True)
        paths.append(f"{home}/{names[home].take(*_name_of(entry.item, written[draft].ending))}")
        patiently(partial(draft.rename, folder / paths[-1]))
    save_csv(folder / MANIFEST, manifest_of(list(kept.values()), paths))
    return gone_note(lacking) + _notes(drafts, written, homes) + _fill_gaps(folder, used, homes)


def _with_their_images(
    root: Path, entries: Sequence[Entry], progress: Progress
) -> tuple[list[Entry], list[str]]:
    """Vectors' entries at the images that they stand for, and the paths of those that have none."""

    def is_in_place(entry: Entry) -> bool:
        file = root / entry.item.path
        return holds(file, entry.item.pictured, entry.item.stamp) and file.is_file()

    placed = each(is_in_place, entries, progress, CHECKING)
    others = [entry.item.path for entry, there in zip(entries, placed, strict=True) if not there]
    strays = {digest: paths[-1] for digest, paths in by_digest(root, others, progress).items()}
    kept, lacking = [], []
    for entry, there in zip(entries, placed, strict=True):
        if path := entry.item.path if there else strays.get(entry.item.pictured):
            kept.append(entry._replace(item=entry.item._replace(path=path)))
        else:
            lacking.append(entry.item.path)
    return kept, lacking


def _class_folders(entries: Sequence[Entry], nested: bool) -> _Homes:
    """The same in every part of the split."""
    classes = {e.label: e.groups * nested for e in entries if e.label}
    ways = {name: (*groups, _own_name(name, groups)) for name, groups in classes.items()}
    inside: dict[Folders, set[str]] = defaultdict(set)
    for way in ways.values():
        for level in range(len(way) - 1):
            inside[way[:level]].add(way[level])
    taken = defaultdict[Folders, Names](lambda: Names(class_folder))
    groups = {above: taken[above].take_all(names) for above, names in inside.items()}
    homes: _Homes = {}
    # In its order, so that legal names stay themselves.
    for name in Names(class_folder).take_all(ways):
        *above, own = way = ways[name]
        folders = [groups[way[:level]][group] for level, group in enumerate(above)]
        homes[name] = (*folders, taken[way[:-1]].take(own))
    return homes


def _own_name(name: str, groups: Folders) -> str:
    """`Greek/alpha` is just `alpha` inside the folder of `Greek`."""
    *above, own = name.split("/")
    return own if above and tuple(above) == groups[-len(above) :] else name


def _numbered_alike(entries: Sequence[Entry], homes: _Homes) -> _Homes:
    """With marks that make the folders that a part lacks sort last.

    torchvision and Keras number each part's folders in their order, so that a missing one shifts
    those after it. An empty folder would hold its place, but `ImageFolder` refuses one.
    """
    parts = _folders_by_part(entries, homes)

    def absence(name: str) -> tuple[int, list[bool]]:
        lacks = [name not in parts.get(part, ()) for part in ("train", "test", "val")]
        return sum(lacks), lacks

    names = sorted({home[0] for home in homes.values()}, key=absence)
    mark = next(mark for mark in LATE_MARKS if all(name < mark for name in names))
    marked, last = {}, ""
    for _, alike in groupby(names, absence):
        for name in alike:
            marked[name] = name
            while marked[name] <= last:
                marked[name] = mark + marked[name]
        last = max(marked.values())
    return {label: (marked[first], *rest) for label, (first, *rest) in homes.items()}


def _fill_gaps(folder: Path, entries: Sequence[Entry], homes: _Homes) -> list[str]:
    """Where two parts each lack a class of the other, no order serves both."""
    names, notes = {home[0] for home in homes.values()}, []
    for part, own in _folders_by_part(entries, homes).items():
        last = max(own)
        if gaps := sorted(name for name in names - own if name < last):
            for name in gaps:
                (folder / part / name).mkdir()
            notes.append(
                f"{part} has no image of {some_names(gaps)}. Empty folders keep the classes' "
                "numbers, so give torchvision's ImageFolder allow_empty=True for it."
            )
    return notes


def _folders_by_part(entries: Sequence[Entry], homes: _Homes) -> dict[str, set[str]]:
    parts = defaultdict[str, set[str]](set)
    for entry in entries:
        parts[entry.split].add(homes[entry.label][0])
    return parts


def _name_of(item: Item, ending: str) -> tuple[str, str]:
    """Its stem, and an ending that is true of what was written: loaders go by endings."""
    path = PurePosixPath(item.path)
    if item.box:
        return f"{path.stem}_{item.box.x:.0f}_{item.box.y:.0f}", ending
    if path.suffix.lower().replace("jpeg", "jpg") == ending:
        return path.stem, path.suffix if path.suffix.isupper() else path.suffix.lower()
    return path.stem if path.suffix.lower() in Image.registered_extensions() else path.name, ending


def _notes(
    drafts: Mapping[Path, Entry], written: Mapping[Path, Written], homes: _Homes
) -> list[str]:
    notes = []
    if unread := [
        f"{drafts[draft].item.id} ({one.problem})" for draft, one in written.items() if one.problem
    ]:
        notes.append(f"Not written, since they give no picture: {some_names(unread, 50)}.")
    if converted := sum(one.converted for one in written.values()):
        notes.append(
            f"Converted {converted:,} of the images to plain JPEG or PNG, since a loader would "
            "skip or misread their files."
        )
    if renamed := sorted(
        f"{label} is {home[-1]}"
        for label, home in homes.items()
        if not f"/{'/'.join(home)}".endswith(f"/{label}")
    ):
        notes.append(
            f"So that loaders read the folders rightly, {some_names(renamed)}. {MANIFEST} has the "
            "exact names."
        )
    return notes
