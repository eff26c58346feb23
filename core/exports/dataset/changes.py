"""The edits to a set of boxes, as the writer of a label file asks for them."""

from collections import Counter, defaultdict
from collections.abc import Set
from functools import cache

from core.dataset.decode import Unreadable, size_of
from core.dataset.items import LEFT_OUT, PARTS, Box
from core.dataset.readers.boxes import Drawn, placed_in
from core.exports.dataset.copying import unreadable
from core.project.project import Project
from core.runtime.errors import Refusal

_Key = tuple[str, Box | str | None, str | None]


class Changes:
    """A box is known by its picture, its place and its first label; equal ones by their order."""

    def __init__(self, project: Project, gone: Set[str]) -> None:
        """`gone` are the pictures that the label files are to say nothing of."""
        self.gone = gone
        self.needless: set[str] = set()
        """The label files that are about nothing else, as the writer finds them."""
        self._revision = revision = project.revision()
        self._dataset = dataset = revision.source
        self._rows: dict[_Key, list[int]] = defaultdict(list)
        self._now: dict[int, str | None] = {}
        there = {item.path for item in dataset.items if not item.missing}
        for row, item in enumerate(dataset.items):
            if item.missing and (item.path in there or item.path in gone):
                continue
            self._rows[item.path, item.box, item.label].append(row)
            if revision.is_set_aside(row) and item.part != PARTS[LEFT_OUT]:
                self._now[row] = None
            elif revision.labels[row] != item.label:
                self._now[row] = revision.labels[row]
        self._files = {dataset.items[row].path for row in self._now}
        self._unmet = {r for r in self._now if dataset.items[r].box or dataset.items[r].label}
        self.loose = len(self._now) - len(self._unmet)
        """How many edits are of whole images for which no label file has a place."""
        self.dropped = sum(self._now[row] is None for row in self._unmet)
        self.labels = sorted({label for row in self._unmet if (label := self._now[row])})
        """Those that some box now has in place of its first."""
        self._closed = set(dataset.names) - set(revision.classes) - revision.successors.keys()
        self._seen: Counter[_Key] = Counter()
        self._size = cache(lambda path: size_of(dataset.root / path))
        self._there = there

    def begin_file(self) -> None:
        """Two label files may list the same boxes."""
        self._seen.clear()

    def of_box(self, path: str, drawn: Drawn) -> str | None:
        """Its label now, which may be empty; None if it is left out."""
        if path in self._files:
            try:
                told = (
                    drawn.on if path not in self._there and drawn.on and min(drawn.on) > 1 else None
                )
                size = (round(told[0]), round(told[1])) if told else self._size(path)
                key = path, placed_in(drawn, size) if drawn.box else None, drawn.label
            except Unreadable as error:
                raise unreadable(self._dataset.root / path, error) from error
            self._seen[key] += 1
            for row in self._rows.get(key, [])[self._seen[key] - 1 :][:1]:
                self._unmet.discard(row)
                return self._now.get(row, drawn.label or "")
        return self.of_class(drawn.label or "")

    def of_class(self, name: str) -> str | None:
        """What it has become; None if it is left out. Boxes that are no items follow it."""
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

    def require_all_made(self) -> None:
        if self._unmet:
            item = self._dataset.items[min(self._unmet)]
            raise Refusal(
                f"{item.id} was edited, but the label files do not hold that box any more, or give "
                "it another label. Update the project from its folder. Nothing was written."
            )
