"""From a folder to its items: which reader has the labels, and what all readings then need."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from core.dataset.formats import is_about_format
from core.dataset.items import LEFT_OUT, PARTS, UNLABELLED, Item, identified
from core.dataset.names import loosely
from core.dataset.readers import extras, file_names, folders, tables, yolo
from core.dataset.readers.box_formats import FINDERS, given_boxes
from core.dataset.readers.parts import holds_pictures
from core.dataset.readers.reading import Folder, Reading, parent_of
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
_FINDERS: dict[str, Callable[[Folder], Reading | None]] = {
    **FINDERS,
    "table": tables.find_tables,
}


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
    documents = [path for path in documents if not path.startswith(inside_copies + inboxes)]
    folder = Folder(root, [p for p in images if p not in aside], documents, settings, progress)
    try:
        # Where no file can be read, that is the cause to give, and not that labels name no image.
        unread = not images and any(is_about_format(one.reason) for one in skipped)
        reading, question = Reading("folders") if unread else _read(folder, source), None
    except Question as asked:
        reading, question = Reading("folders"), asked
    items = _completed(folder, reading)
    items += (Item(path, "", None, PARTS[LEFT_OUT]) for path in sorted(aside))
    items += (Item(path, "", None, PARTS[UNLABELLED]) for path in waiting)
    if len(reading.parents) > MAX_CLASSES:
        remedy = "--class-depth to take higher folders" if reading.source == "folders" else "fewer"
        raise Refusal(
            f"{root} has {len(reading.parents):,} classes and the limit is {MAX_CLASSES:,}. "
            f"Use {remedy} as the classes."
        )
    labelling = {
        path[:end] for path in reading.files for end in range(len(path)) if path[end] == "/"
    }
    skipped = [one for one in skipped if one.reason != EMPTY or one.path not in labelling]
    found = Scan(
        root.absolute(),
        identified(items),
        reading.parents,
        (*skipped, *reading.skipped, *(Skipped(path, why) for path, why in aside.items())),
        source=reading.source,
        label_files=tuple(reading.files),
        notes=(
            *(f"{copy} is a copy of the set around it, and is left out." for copy in copies),
            *reading.all_notes(),
        ),
        question=question,
        unlabelled=settings.unlabelled,
        fingerprint=fingerprint(stamps, (root / path for path in reading.files)),
    )
    return found if question else found.narrowed(settings)


def label_file(root: Path, text: str) -> Path:
    """As typed, else within the folder; or there by its name alone, if the folder has moved."""
    given = Path(text).expanduser()
    places = (given, root / given, root / given.name)
    with suppress(OSError, ValueError):
        if found := next((place for place in places if place.exists()), None):
            return found.absolute()
    raise Refusal(f"The label file {text} does not exist. --labels takes a file, or names.")


def _read(folder: Folder, source: str | None) -> Reading:
    """Class folders win. A label file is used unasked only where they give no classes.

    A set whose labels came from files keeps to those, whatever folders it has gained.
    """
    settings = folder.settings
    if settings.labels == "names":
        return file_names.read_file_names(folder)
    if settings.labels == "none":
        return Reading("folders")
    if settings.labels == "folders":
        return folders.read_folders(folder)
    if settings.labels:
        return _given(folder, label_file(folder.root, settings.labels))
    if settings.label_column or settings.image_column:
        if reading := tables.find_tables(folder):
            return reading
        raise Refusal(f"No table in {folder.root} names its images. Give one with --labels.")
    if source in _FINDERS:
        if reading := _FINDERS[source](folder):
            return reading
        raise Refusal(
            f"The labels came from {source} files, and {folder.root} has none now. Put them back, "
            "or train again with --labels folders."
        )
    if folders.has_classes(folder):
        # `day1/images` is no class where a data.yaml names others.
        bare = all(holds_pictures(own.rpartition("/")[2]) for own in folder.parts)
        if bare and folder.ending_in(".yaml", ".yml") and (reading := yolo.read_yolo(folder)):
            return reading
        return _with_held_out_tables(folder, folders.read_folders(folder))
    reading = next(filter(None, (find(folder) for find in _FINDERS.values())), None)
    if not reading and (classes := file_names.likely_classes(folder)):
        some = ", ".join(classes[:4]) + "…" * (len(classes) > 4)
        raise Question(
            f"{folder.root} has no class folders, but the names of its files look like labels "
            f"({some}). To use them, give --labels names.",
            "Are the names of these files their labels?",
            "labels",
            {"Use the names": "names", "Discover groups instead": "none"},
        )
    return reading or folders.read_folders(folder)


def _given(folder: Folder, file: Path) -> Reading:
    return given_boxes(folder, file) or tables.read_table(folder, folder.named(file))


def _with_held_out_tables(folder: Folder, reading: Reading) -> Reading:
    """Where only the training images are in class folders, a table may label val or test."""
    loose = [
        item.path
        for item in reading.items
        if item.part == PARTS[UNLABELLED] and folder.parts[parent_of(item.path)] in ("val", "test")
    ]
    more = None
    with suppress(Refusal):  # The classes are known, so a table that is of no use is not needed.
        more = (
            loose and tables.find_tables(replace(folder, images=loose), reading.parents)
        ) or None
    if more:
        labelled = {item.path: item for item in more.items if not item.box}
        reading.items = [labelled.get(item.path, item) for item in reading.items]
        reading.skipped = [one for one in reading.skipped if one.path not in labelled]
        reading.files = more.files
    return reading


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
    places = {path: place for place, path in enumerate(folder.images)}
    return sorted(items, key=lambda item: places.get(item.path, len(places)))
