"""From a folder to its items: what is set aside, and what all readings then need."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from core.dataset.formats import is_about_format
from core.dataset.items import LEFT_OUT, PARTS, UNLABELLED, Item, identified
from core.dataset.names import loosely, some_names
from core.dataset.readers import extras
from core.dataset.readers.reading import NO_IMAGE, Folder, Reading
from core.dataset.readers.side_tables import with_metadata
from core.dataset.readers.sources import read_labels
from core.dataset.scan import Scan
from core.dataset.stamps import fingerprint, stamps_under
from core.dataset.thumbnails import read_items
from core.dataset.walk import EMPTY, Skipped, is_label_file, list_files, unread_file
from core.runtime.errors import Question, Refusal
from core.runtime.limits import MAX_CLASSES, MAX_FILES
from core.runtime.progress import Progress
from core.settings import Settings

NO_LABEL = "unlabelled: no label is given for it"
_SPLIT = PARTS[:LEFT_OUT]


def scan_folder(
    root: Path,
    settings: Settings,
    progress: Progress,
    listed: Callable[[int], None] | None = None,
    known: Sequence[Item] = (),
    source: str | None = None,
) -> Scan:
    """Before any image is read, `listed` is told how many would be used, and may refuse.

    For a folder that was scanned before: `known` are its items, and `source` that of its labels.
    """
    found = listed_items(root, settings, progress, source)
    if listed:
        if found.question:
            raise found.question
        sizes = Counter((item.label, item.part) for item in found.labelled).values()
        cap = MAX_FILES if settings.train_per_class else 2 * settings.max_per_class
        listed(sum(min(size, cap) for size in sizes))
    return read_items(found, progress, known)


def listed_items(
    root: Path, settings: Settings, progress: Progress, source: str | None = None
) -> Scan:
    """With their labels. No image is read."""
    if is_label_file(root):
        raise Refusal(f"{root} is a label file. Give its images' folder, and this as --labels.")
    if why := unread_file(root):
        raise Refusal(f"{root} is {why}.")
    if not root.is_dir():
        what = "is not a folder" if root.exists() else "does not exist"
        raise Refusal(f"{root} {what}. Choose a folder that has one folder of images a class.")
    stamps = stamps_under(root, progress)
    images, skipped, documents = list_files(root, progress)
    inboxes = tuple(f"{name}/" for name in settings.unlabelled)
    waiting = [path for path in images if path.startswith(inboxes)]
    images = [path for path in images if not path.startswith(inboxes)]
    copies = extras.copies_within(root, images)
    aside = {path: f"in {copy}, a copy" for copy, paths in copies.items() for path in paths}
    aside |= dict.fromkeys(extras.masks_among([p for p in images if p not in aside]), extras.MASK)
    inside_copies = tuple(f"{copy}/" for copy in copies)
    documents = [path for path in documents if not path.startswith(inside_copies)]
    labelling = [path for path in documents if not path.startswith(inboxes)]
    folder = Folder(root, [p for p in images if p not in aside], labelling, settings, progress)
    try:
        # Where no file can be read, that is the cause to give, and not that labels name no image.
        unread = not images and any(is_about_format(one.reason) for one in skipped)
        reading, question = Reading("folders") if unread else read_labels(folder, source), None
    except Question as asked:
        reading, question = Reading("folders"), asked
    items = _completed(folder, reading)
    items += (Item(path, "", None, PARTS[LEFT_OUT]) for path in sorted(aside))
    items += (Item(path, "", None, PARTS[UNLABELLED]) for path in waiting)
    if waiting:
        folder = replace(folder, images=[*folder.images, *waiting], documents=documents)
        named = (one for one in reading.skipped if one.reason == NO_IMAGE)
        there = {one for one in named if folder.find(one.path)}
        reading.skipped = [one for one in reading.skipped if one not in there]
        reading.problems[NO_IMAGE] *= not there
    items, tables = with_metadata(folder, reading, items, bool(waiting))
    if len(reading.parents) > MAX_CLASSES:
        remedy = "--class-depth to take higher folders" if reading.source == "folders" else "fewer"
        raise Refusal(
            f"{root} has {len(reading.parents):,} classes and the limit is {MAX_CLASSES:,}. "
            f"Use {remedy} as the classes."
        )
    homes = {path[:end] for path in reading.files for end in range(len(path)) if path[end] == "/"}
    skipped = [one for one in skipped if one.reason != EMPTY or one.path not in homes]
    found = Scan(
        root.absolute(),
        identified(items),
        reading.parents,
        (*skipped, *reading.skipped, *(Skipped(path, why) for path, why in aside.items())),
        source=reading.source,
        label_files=tuple(reading.files),
        metadata_files=tuple(tables),
        unused_label_files=tuple(Skipped(*pair) for pair in reading.unused.items()),
        notes=(
            *(f"{copy} is a copy of the set around it, and is left out." for copy in copies),
            *reading.all_notes(),
        ),
        question=question,
        unlabelled=settings.unlabelled,
        fingerprint=fingerprint(stamps, (root / path for path in reading.files)),
    )
    return found if question else found.narrowed(settings)


def _completed(folder: Folder, reading: Reading) -> list[Item]:
    """In the order of the files, with one spelling for each class, and every image among them."""
    trained = {item.label for item in reading.items if item.part == "train"}
    spellings = Counter(loosely(label) for label in trained if label)
    usual = {loosely(label): label for label in trained if label and spellings[loosely(label)] == 1}

    def settled(item: Item) -> Item:
        if item.part not in _SPLIT:
            return item
        if not item.label:
            return item._replace(part=PARTS[UNLABELLED])
        if item.label in trained:
            return item
        if not trained:  # Labels for just one part are all there is to learn from.
            return item._replace(part="train")
        return item._replace(label=usual.get(loosely(item.label), item.label))

    items = list(map(settled, reading.items))
    known, reported = {item.path for item in items}, {one.path for one in reading.skipped}
    for path in folder.images:
        if path not in known:
            items.append(Item(path, "", None, PARTS[UNLABELLED]))
            asked = folder.settings.labels == "none"
            reading.skipped += [Skipped(path, NO_LABEL)] * (path not in reported and not asked)
    if reading.source != "folders":
        classes = {item.label for item in items if item.label}
        reading.parents = {name: reading.parents.get(name, ()) for name in classes}
        reading.notes += _spelled_twice(classes)
    places = {path: place for place, path in enumerate(folder.images)}
    return sorted(items, key=lambda item: places.get(item.path, len(places)))


def _spelled_twice(classes: Iterable[str | None]) -> list[str]:
    """They stay apart, since `a` and `A` may well be two letters."""
    alike = defaultdict(list)
    for name in sorted(filter(None, classes)):
        alike[loosely(unicodedata.normalize("NFKC", name)).rstrip(".")].append(name)
    if not (pairs := [" and ".join(names) for names in alike.values() if len(names) > 1]):
        return []
    return [f"Some classes differ only in spelling, and may need merging: {some_names(pairs)}."]
