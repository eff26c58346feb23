"""The edits to a set of boxes, as the writer of a label file asks for them."""

from collections import Counter, defaultdict
from collections.abc import Set

from core.dataset.edits import Revision
from core.dataset.items import LEFT_OUT, Box
from core.dataset.names import some_names
from core.dataset.readers.box_files import BoxFiles
from core.dataset.readers.boxes import same_place
from core.runtime.errors import Refusal


class Changes:
    """A box is known by its picture, its place and its first label; equal ones by their order.

    A photo that loses a box goes out whole, unless another box that stays is on the same object.
    Marking the box would not do: Ultralytics drops COCO's crowds and VOC's difficult objects, and
    so learns them as background.
    """

    def __init__(self, revision: Revision, files: BoxFiles, missing: Set[str]) -> None:
        """`files` are the label files, read anew. They are to say nothing of `missing` photos."""
        self.files, self._revision = files, revision
        items = revision.source.items
        self._closed = {*revision.source.names} - {*revision.classes, *revision.successors}
        there = {item.path for item in items if not item.missing}
        photos: dict[str, list[int]] = defaultdict(list)
        for row, item in enumerate(items):
            if not item.missing or (item.path not in there and item.path not in missing):
                photos[item.path].append(row)
        self._out = {row for rows in photos.values() for row in rows if self._is_out(row)}
        boxed = {revision.labels[row] for row, item in enumerate(items) if item.box} - {None}
        listed = {image for images in files.said.values() for image in images}
        left_out = sorted(
            path
            for path, rows in photos.items()
            if self._loses_an_object(rows)
            # To YOLO every image without a label file is background.
            or ((path in listed or files.reading.source == "yolo") and self._lacks_box(rows, boxed))
        )
        self.gone = {*missing, *left_out}
        self.needless = {path for path, on in files.said.items() if on and on.keys() <= self.gone}
        """The label files that are about no other photo."""
        if listed <= self.gone:
            raise Refusal(
                "Every labelled photo has lost a box or is missing, and such photos go out whole. "
                "Bring some boxes back, or export the crops by class. Nothing was written."
            )
        stay = [row for path, rows in photos.items() if path not in self.gone for row in rows]
        edited = {r for r in stay if r in self._out or revision.labels[r] != items[r].label}
        placed = {row for row in edited if items[row].box or items[row].label}
        self.notes: list[str] = []
        """For the user. A writer may add to them."""
        if left_out:
            some = "1 photo goes" if len(left_out) == 1 else f"{len(left_out):,} photos go"
            self.notes.append(
                f"{some} out whole, so that no object without its box is learned as background: "
                f"{some_names(left_out)}."
            )
        if loose := len(edited - placed):
            self.notes.append(
                f"{loose:,} edits are of images with no box, which this form cannot say."
            )
        if moved := sorted({items[row].path for row in revision.moved} - self.gone):
            self.notes.append(
                "The set keeps its own folders and lists, so only the manifest has the new part "
                f"of {some_names(moved)}."
            )
        self.labels = sorted({name for row in placed - self._out if (name := revision.labels[row])})
        """Those that some box now has in place of its first."""
        self._rows = self._rows_by_entry(stay)
        if unmet := placed - set(self._rows.values()):
            raise Refusal(
                f"{items[min(unmet)].id} was edited, but the label files do not hold that box any "
                "more, or give it another label. Update the project from its folder. Nothing was "
                "written."
            )

    def _is_out(self, row: int) -> bool:
        """By an edit. What `--exclude` or the split has set aside is still true of its photo."""
        revision = self._revision
        if revision.source.items[row].label and not revision.labels[row]:
            return True  # No format has a box without a class.
        return revision.is_set_aside(row) and (
            revision.source.parts[row] != LEFT_OUT
            or row in revision.reviewed
            or revision.labels[row] in self._closed
        )

    def _loses_an_object(self, rows: list[int]) -> bool:
        boxes = {row: self._revision.source.items[row].box for row in rows}
        kept = [box for row, box in boxes.items() if box and row not in self._out]
        lost = (box for row, box in boxes.items() if row in self._out)
        return not all(box and any(same_place(box, other) for other in kept) for box in lost)

    def _lacks_box(self, rows: list[int], boxed: Set[str | None]) -> bool:
        """Whether a person has said that a photo without boxes shows one of the boxes' classes."""
        revision, item = self._revision, self._revision.source.items[rows[0]]
        by_hand = revision.labelled_by(rows[0]) == "user" and not item.box and not item.label
        return by_hand and revision.labels[rows[0]] in boxed

    def _rows_by_entry(self, rows: list[int]) -> dict[tuple[str, int], int]:
        known: dict[tuple[str, Box | None, str | None], list[int]] = defaultdict(list)
        for row in rows:
            item = self._revision.source.items[row]
            known[item.path, item.box, item.label].append(row)
        result: dict[tuple[str, int], int] = {}
        for path, images in self.files.said.items():
            seen = Counter[object]()  # Two label files may list the same boxes.
            for image, one in ((name, one) for name in images for one in images[name]):
                box = self.files.places.get((image, tuple(one.box)))
                own = known.get(key := (image, box, one.label), [])
                if bool(box) == bool(one.box) and seen[key] < len(own):
                    result |= {(path, entry): own[seen[key]] for entry in one.entries}
                    seen[key] += bool(box)
        return result

    def of_entry(self, path: str, entry: int, label: str | None) -> str | None:
        """Its label now, which may be empty; None if it goes. What is no item follows its class."""
        if (row := self._rows.get((path, entry))) is None:
            return self._revision.became(label or "")
        return None if row in self._out else self._revision.labels[row] or ""

    def of_class(self, name: str) -> str | None:
        """What it has become; None if it is left out."""
        now = self._revision.became(name)
        return None if now in self._closed else now

    def renamed(self, names: dict[str, str]) -> dict[str, str]:
        """A file's classes by id, with each new name in the place of the class that it came of."""
        taken, result = set(names.values()), {}
        for key, name in names.items():
            now = self.of_class(name)
            result[key] = now if now and now not in taken else name
            taken.add(result[key])
        return result
