"""Where a folder's labels come from: its class folders, or files of boxes, or tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from core.dataset.items import PARTS, UNLABELLED, Item
from core.dataset.names import parent_of, some_names
from core.dataset.readers import extras, file_names, folders
from core.dataset.readers.agreement import (
    AGREES,
    in_folders_words,
    moved_among,
    named_by,
    why_folders_win,
)
from core.dataset.readers.box_formats import FINDERS, given_boxes
from core.dataset.readers.columns import says_label
from core.dataset.readers.reading import Folder, Reading, by_depth
from core.dataset.readers.table_search import Tables
from core.dataset.readers.tables import read_table
from core.dataset.readers.unused import notes_on, unused_files, why_refused
from core.runtime.errors import Question, Refusal


def read_labels(folder: Folder, source: str | None) -> Reading:
    """With the files that were not used. A set that had a `source` before keeps to it."""
    labels, search = folder.settings.labels, _Search(folder)
    if labels in _WITHOUT_FILES:
        reading = _WITHOUT_FILES[labels](folder)
    elif labels:
        file = label_file(folder.root, labels)
        reading = given_boxes(folder, file) or read_table(
            replace(folder, may_leave=True), folder.named(file)
        )
    else:
        reading = search.reading(source)
    reading.files = by_depth(reading.files)
    names = some_names([path.rpartition("/")[2] for path in reading.files], 1)
    otherwise = f"the labels come from {names}" * (reading.source != "folders" and bool(names))
    otherwise = "other labels were chosen" if labels else otherwise
    reasons = search.reasons | reading.unused
    reading.unused = dict(unused_files(folder, set(reading.files), reasons, otherwise))
    if not labels:
        reading.notes += notes_on([own for own in reading.unused.items() if own[1] != AGREES])
    return reading


def label_file(root: Path, text: str) -> Path:
    """As typed, else within the folder; or there by its name alone, if the folder has moved."""
    given = Path(text).expanduser()
    places = (given, root / given, root / given.name)
    with suppress(OSError, ValueError):
        if found := next((place for place in places if place.exists()), None):
            return found.absolute()
    raise Refusal(f"The label file {text} does not exist. --labels takes a file, or names.")


_WITHOUT_FILES: dict[str | None, Callable[[Folder], Reading]] = {
    "names": file_names.read_file_names,
    "folders": folders.read_folders,
    "none": lambda _: Reading("folders"),
}


class _Search:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.reasons: dict[str, str] = {}
        """For the files that were read and lost."""
        self._finders: dict[str, Callable[[], Reading | None]] = {
            name: partial(find, folder) for name, find in FINDERS.items()
        }
        self._finders["table"] = self._table

    def reading(self, source: str | None) -> Reading:
        folder, settings = self._folder, self._folder.settings
        if settings.label_column or settings.image_column:
            if not (reading := self._table()):
                raise Refusal(
                    f"No table in {folder.root} names its images. Give one with --labels."
                )
        elif source in self._finders:
            if not (reading := self._finders[source]()) or not reading.items:
                raise Refusal(
                    f"The labels came from {source} files, and {folder.root} has none now that "
                    "gives any. Put them back, or train again with --labels folders."
                )
        elif folders.has_classes(folder):
            reading = self._beside_classes(keep=source == "folders")
        else:
            reading = self._fullest()
        if reading.source == "folders":
            return self._with_split(reading)
        reading.parents = folder.layout.parents | {n: g for n, g in reading.parents.items() if g}
        reading = extras.without_previews(folder, reading)
        return self._with_split(reading) if reading.source == "table" else reading

    @cached_property
    def _tables(self) -> Tables:
        tables = Tables(self._folder)
        self.reasons = tables.unused | self.reasons
        return tables

    def _table(self) -> Reading | None:
        return self._tables.labels()

    def _fullest(self) -> Reading:
        """The first that names most of the images, or else the one that names more than others."""
        folder, found = self._folder, list[Reading]()
        for find in self._finders.values():
            try:
                reading = find()
            except Refusal:
                if not found:
                    raise
                continue
            if reading:
                self.reasons |= reading.unused
                if reading.doubt and any(own.items for own in found):
                    continue
                found += [reading] * bool(reading.items or reading.problems)
                if 2 * len(reading.images()) > len(folder.images):
                    break
        if found:
            return max(found, key=lambda own: len(own.images() & set(folder.images)))
        if classes := file_names.likely_classes(folder):
            some = ", ".join(classes[:4]) + "…" * (len(classes) > 4)
            raise Question(
                f"{folder.root} has no class folders, but the names of its files look like labels "
                f"({some}). To use them, give --labels names.",
                "Are the names of these files their labels?",
                "labels",
                {"Use the names": "names", "Discover groups instead": "none"},
            )
        return folders.read_folders(folder)

    def _beside_classes(self, keep: bool) -> Reading:
        """A label file wins over the folders if it names most images, and says otherwise."""
        own = folders.read_folders(self._folder)
        agreeing = None
        for reading in self._rivals(own, keep):
            why = why_folders_win(self._folder, reading, own)
            if not why and not keep:
                reading.notes.append(
                    f"The labels come from {some_names(by_depth(reading.files), 1)}, and not "
                    f"from the folders' names{moved_among(own, reading)}. Settings, or "
                    "--labels folders, chooses those."
                )
                return reading
            if why == AGREES and reading.source != "table":
                own = _split_by(own, {i.path: i.part for i in reading.items}, reading.files)
            elif why == AGREES and reading.is_ours:
                own = named_by(own, reading)
            why = why or "this project's labels come from its folders"
            self.reasons |= dict.fromkeys(reading.files, why) | reading.unused
            if why == AGREES:
                agreeing = reading
                break
        return self._with_held_out(own, agreeing)

    def _rivals(self, own: Reading, keep: bool) -> Iterator[Reading]:
        for find in self._finders.values():
            try:
                yield from filter(None, [find()])
            except Question as question:
                yield from self._answers(question, own, keep)
            except Refusal as refusal:
                for path in self._folder.documents:
                    if str(refusal).startswith(f"{self._folder.root / path} "):
                        self.reasons[path] = why_refused(self._folder, path, refusal)

    def _answers(self, question: Question, own: Reading, keep: bool) -> Iterator[Reading]:
        """Nobody is asked, unless the answer matters and no column of labels is the folders'."""
        if keep or question.setting == "image_column" or not self._tables.have_label_columns():
            return
        if question.setting != "label_column":
            question.answers["The folders' names"] = "folders"
            raise question
        readings: list[Reading] = []
        for column in filter(says_label, question.answers.values()):
            with suppress(Refusal):
                readings += filter(None, [self._tables.labels(column)])
        reasons = [why_folders_win(self._folder, reading, own) for reading in readings]
        if AGREES not in reasons and not all(reasons):
            raise question
        yield from [readings[reasons.index(AGREES)]] if AGREES in reasons else readings[:1]

    def _with_held_out(self, own: Reading, agreeing: Reading | None) -> Reading:
        """Where only the training images are in class folders, a file may label val or test."""
        loose = {
            item.path
            for item in own.items
            if item.part == PARTS[UNLABELLED]
            and self._folder.parts[parent_of(item.path)] in ("val", "test")
        }
        more = in_folders_words(own, agreeing) if agreeing and loose else None
        if loose and not (more and loose & more.images()):
            with suppress(Refusal):  # The classes are known, so a table of no use is not needed.
                more = self._tables.labels(known=own.parents)
        rows = (item for item in more.items if item.label and item.path in loose) if more else ()
        whole = {item._replace(box=None, metadata=()) if item.box else item for item in rows}
        said = Counter(item.path for item in whole)
        if more and (labelled := {item.path: item for item in whole if said[item.path] == 1}):
            own.items = [labelled.get(item.path, item) for item in own.items]
            own.skipped = [one for one in own.skipped if one.path not in labelled]
            own.files = more.files
        return own

    def _with_split(self, reading: Reading) -> Reading:
        with suppress(Refusal):
            return (
                reading if _has_split(reading.items) else _split_by(reading, *self._tables.split())
            )
        return reading


def _has_split(items: Iterable[Item]) -> bool:
    return any(item.label and item.part in ("val", "test") for item in items)


def _split_by(reading: Reading, parts: Mapping[str, str], files: list[str]) -> Reading:
    """Labels that came with no split take that of other files."""
    if not parts or _has_split(reading.items):
        return reading
    items = [
        item._replace(part=parts.get(item.path, "train")) if item.part == "train" else item
        for item in reading.items
    ]
    if _has_split(items) and any(item.label and item.part == "train" for item in items):
        return replace(reading, items=items, files=[*dict.fromkeys(reading.files + files)])
    return reading
