"""A data set as `split/class/` folders, which the usual loaders read."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from core.dataset.dataset import Dataset
from core.dataset.decode import Photo, Unreadable, ending_of
from core.dataset.names import Folders
from core.dataset.stamps import CHECKING, by_digest, holds
from core.exports.dataset.copying import bring, unreadable
from core.exports.dataset.entries import ASIDE, MANIFEST, Entry, manifest_of
from core.exports.dataset.file_names import Names
from core.project.summary import gone_note
from core.runtime.parallel import each
from core.runtime.progress import Progress
from core.runtime.table import save_csv

_READ_EVERYWHERE = (".jpg", ".jpeg", ".png", ".bmp")
_TELLING = (*_READ_EVERYWHERE, ".tif", ".tiff", ".webp", ".gif", ".avif", ".heic", ".pgm")


def write_folders(
    dataset: Dataset,
    entries: Sequence[Entry],
    folder: Path,
    nested: bool,
    link: bool,
    progress: Progress,
) -> list[str]:
    """Fill an empty folder, and say what a loader may stumble over."""
    root, lacking = dataset.folder, list[str]()
    if dataset.of_vectors:
        entries, lacking = _with_their_images(root, entries, progress)
    homes, names = _class_folders(entries, nested), defaultdict[str, Names](Names)
    paths, by_file = [], defaultdict[str, list[int]](list)
    for place, entry in enumerate(entries):
        progress.check()
        aside = entry.split in ASIDE
        home = entry.split.replace(" ", "_") if aside else f"{entry.split}/{homes[entry.label]}"
        paths.append(f"{home}/{names[home].take(*_name_of(entry, root))}")
        by_file[entry.item.path].append(place)

    def write(path: str) -> None:
        photo = Photo(root / path, dataset.scale)
        for place in by_file[path]:
            target, box = folder / paths[place], entries[place].item.box
            if not box:
                bring(root / path, target, link)
                continue
            try:
                crop = photo.crop(box)
            except Unreadable as error:
                raise unreadable(root / path, error) from error
            target.parent.mkdir(parents=True, exist_ok=True)
            crop.save(target, "PNG", compress_level=3)

    each(write, list(by_file), progress, "Writing images")
    save_csv(folder / MANIFEST, manifest_of(entries, paths))
    return gone_note(lacking) + _notes(entries, paths)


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


def _class_folders(entries: Sequence[Entry], nested: bool) -> dict[str | None, str]:
    """The same in every part of the split."""
    classes = {e.label: e.groups * nested for e in entries if e.label and e.split not in ASIDE}
    ways = {name: (*groups, _own_name(name, groups)) for name, groups in classes.items()}
    inside: dict[Folders, set[str]] = defaultdict(set)
    for way in ways.values():
        for level in range(len(way) - 1):
            inside[way[:level]].add(way[level])
    taken = defaultdict[Folders, Names](Names)
    groups = {above: taken[above].take_all(names) for above, names in inside.items()}
    homes: dict[str | None, str] = {}
    for name in Names().take_all(ways):  # In its order, so that legal names stay themselves.
        *above, own = way = ways[name]
        folders = [groups[way[:level]][group] for level, group in enumerate(above)]
        homes[name] = "/".join([*folders, taken[way[:-1]].take(own)])
    return homes


def _own_name(name: str, groups: Folders) -> str:
    """`Greek/alpha` is just `alpha` inside the folder of `Greek`."""
    *above, own = name.split("/")
    return own if above and tuple(above) == groups[-len(above) :] else name


def _name_of(entry: Entry, root: Path) -> tuple[str, str]:
    """Its stem and its ending. Loaders go by endings, so a file that has none is given one."""
    path = PurePosixPath(entry.item.path)
    if box := entry.item.box:
        return f"{path.stem}_{box.x:.0f}_{box.y:.0f}", ".png"
    if path.suffix.lower() in _TELLING:
        return path.stem, path.suffix
    with suppress(Unreadable):
        ending = ending_of(root / path)
        return path.stem if path.suffix.lower() == ending else path.name, ending
    return path.name, ""


def _notes(entries: Sequence[Entry], paths: Sequence[str]) -> list[str]:
    used = [(e, path) for e, path in zip(entries, paths, strict=True) if e.split not in ASIDE]
    classes: dict[str, set[str | None]] = defaultdict(set)
    for entry, _ in used:
        classes[entry.split].add(entry.label)
    notes = [
        f"{split} lacks {len(classes['train'] - own):,} of the classes, so a loader that numbers "
        "its folders must be given the classes of train."
        for split, own in classes.items()
        if classes.get("train", own) - own
    ]
    if rare := sorted({PurePosixPath(p).suffix.lower() for _, p in used} - set(_READ_EVERYWHERE)):
        notes.append(f"Files are as they were, and some loaders pass over {', '.join(rare)}.")
    return notes
