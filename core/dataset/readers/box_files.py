"""The label files of one format of boxes: which they are, which images they mean, and which win."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from core.dataset.items import Box
from core.dataset.names import clean, is_outside, parent_of
from core.dataset.readers.boxes import Drawn, add_boxes
from core.dataset.readers.parts import part_in
from core.dataset.readers.reading import NO_IMAGE, Folder, Reading, stem_of
from core.runtime.errors import Refusal

DETECTIONS = "a model's detections, not labels"
BAD_VALUE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What a value of the wrong type or shape raises, as a label file is taken apart."""

_HEAD = 65_536
_KIND = re.compile(r"(jpe?g|png|im(a?ge?)|photo|picture|label|annotation|xml|json|txt)s?|[ _.-]")
_MIRRORS = {"labels": "images", "Annotations": "JPEGImages"}
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")


class BoxFiles:
    """A reader hands it what each file says. An export asks it where each box came from."""

    def __init__(self, source: str, folder: Folder, paths: Sequence[str], given: str = "") -> None:
        """`paths` may hold boxes. `given` is what the user named, unless they were found."""
        self.folder, self.paths, self.given = folder, paths, given
        self.reading = Reading(source)
        self.said: dict[str, Mapping[str, Sequence[Drawn]]] = {}
        """By label file, and then by image."""
        self.places: dict[tuple[str, tuple[float, ...]], Box] = {}
        """See `add_boxes`."""
        self._drawn: dict[str, Sequence[Drawn]] = {}
        self._origin: dict[str, str] = {}

    def marked(
        self, ending: str | tuple[str, ...], mark: str, among: Sequence[str] | None = None
    ) -> list[str]:
        """Those whose beginning has the mark of a format. No more is read of the others."""
        search, found = re.compile(mark).search, []
        for path in (
            p for p in (self.paths if among is None else among) if p.lower().endswith(ending)
        ):
            self.folder.progress.check()
            with suppress(OSError), (self.folder.root / path).open("rb", 0) as file:
                head = file.read(_HEAD)  # The listing has reported any file that cannot be read.
                found += [path] * bool(search(head.decode(json.detect_encoding(head), "ignore")))
        return found

    def beside(self, ending: str, marked: Iterable[str]) -> list[str]:
        """With the others in their folders, which may be empty or damaged files of the format."""
        homes = set(map(parent_of, marked))
        return [p for p in self.paths if p.lower().endswith(ending) and parent_of(p) in homes]

    def set_aside(self, path: str, why: str) -> None:
        self.reading.unused[path] = why
        self.reading.report(path, why)

    def part_of(self, image: str) -> str:
        return self.folder.parts[parent_of(image)] or "train"

    def images_of(self, names: Mapping[str, str]) -> dict[str, str]:
        """For label files of one image each, given the name inside each: the surest matches first.

        The file's own name comes before the one inside, which is often left from a renaming. A
        folder with label files of its own takes none from a folder of another name.
        """
        near = {path: found for path, name in names.items() if (found := self._near(path, name))}
        images = {path: near[path][1] for path in sorted(near, key=lambda path: near[path][0])}
        served = set(map(parent_of, images.values()))
        for path in (path for path in names if path not in near):
            home, own = posixpath.split(self.inside(path))
            tries = (stem_of(own), names[path].replace("\\", "/").rpartition("/")[2])
            found_by = (self.folder.find(name, parent_of(home), part_in(home)) for name in tries)
            image = next(filter(None, found_by), "")
            ours, theirs = set(_bare(home)), set(_bare(parent_of(image)))
            if image and (parent_of(image) not in served or ours <= theirs or theirs <= ours):
                images[path] = image
            else:
                self.reading.report(path, NO_IMAGE)
                self.take(path, {})
        return images

    def inside(self, path: str) -> str:
        """As a path from the folder, for one that is absolute."""
        absolute = is_outside(path) and not path.startswith("..")
        return posixpath.relpath(path, self.folder.root.absolute().as_posix()) if absolute else path

    def _near(self, path: str, name: str) -> tuple[int, str] | None:
        """The image beside it, at the path that it gives, or in the folder that mirrors its own."""
        home, own = posixpath.split(stem_of(self.inside(path)))
        there, named = posixpath.split(
            posixpath.normpath(posixpath.join(home, name.replace("\\", "/")))
        )
        mirror, bare = "/".join(_MIRRORS.get(one, one) for one in home.split("/")), _bare(home)
        keys = (mirror, own), (home, own), (there, named), (bare, own), (bare, named)
        for rank, (place, wanted) in enumerate(keys):
            found = self._by_place.get((place, wanted.casefold()), [])
            if len(found) > 1:
                found = [image for image in found if image.rpartition("/")[2] == named]
            if len(found) == 1:
                return (
                    rank if stem_of(wanted) in (own, stem_of(own)) else rank + len(keys)
                ), found[0]
        return None

    @cached_property
    def images(self) -> frozenset[str]:
        return frozenset(self.folder.images)

    @cached_property
    def _by_place(self) -> dict[tuple[object, str], list[str]]:
        found: dict[tuple[object, str], list[str]] = defaultdict(list)
        for image in self.folder.images:
            home, _, name = image.rpartition("/")
            for own in {name.casefold(), stem_of(name).casefold()}:
                found[home, own].append(image)
                found[_bare(home), own].append(image)
        return found

    def take(
        self, path: str, drawn: Mapping[str, Sequence[Drawn]], must_agree: bool = False
    ) -> None:
        """The first file to give an image boxes wins. One that mostly disagrees is not used."""
        known = {image for image in drawn if self._drawn.get(image)}
        differing = [i for i in drawn if i in known and _differ(drawn[i], self._drawn[i])]
        new = sum(bool(drawn[image]) for image in drawn.keys() - known)
        if len(differing) > (0 if must_agree else new):
            other = self._origin[differing[0]]
            other = other if len(self.said[other]) > 1 else f"a file in {parent_of(other) or '.'}/"
            self.reading.unused[path] = f"it disagrees with {other}"
            return
        self.said[path] = drawn
        for image in differing:
            self.reading.report(f"{image}, in {path}", "another label file gives it other boxes")
        for image in sorted(drawn.keys() - set(differing)):
            # A file of all the images may lie beside one of those that are held out.
            if image not in known or any(one.part != "train" for one in drawn[image]):
                self._drawn[image], self._origin[image] = drawn[image], path

    def finish(self) -> "BoxFiles":
        reading = self.reading
        self.places = add_boxes(self.folder, reading, self._drawn)
        if not reading.items:
            why = "it names no image of this folder" if not self._drawn else "it gives no label"
            why += "".join(f" ({one.path}: {one.reason})" for one in reading.skipped[:1])
            reading.unused = dict.fromkeys(self.said, why) | reading.unused
            if not reading.mentioned:  # They are about other images, and none of this set.
                reading.skipped, reading.problems = [], Counter()
        files = dict.fromkeys([*self.said, *reading.files])
        reading.files = [path for path in files if path not in reading.unused]
        return self

    def xml(self, path: str, limit: int) -> Element:
        """In the encoding that it declares. The refusal gives the reason without the path."""
        content = self.folder.content(path, limit)
        encoding = declared[1].decode() if (declared := _DECLARED.match(content)) else None
        try:  # The parser itself knows only UTF-8, UTF-16 and encodings of single bytes.
            root: Element = ElementTree.fromstring(
                content.decode(encoding) if encoding else content
            )
        except (ParseError, ValueError, LookupError) as error:
            raise Refusal(
                f"not a whole XML file in {encoding or 'UTF-8'}, or one that declares entities"
            ) from error
        return root


def label_of(name: object) -> str | None:
    return clean("" if name is None else str(name)).strip() or None


def _differ(one: Sequence[Drawn], other: Sequence[Drawn]) -> bool:
    first, second = (Counter((d.label, tuple(d.box)) for d in own) for own in (one, other))
    return bool(one) and first != second


@lru_cache(1_024)
def _bare(folder: str) -> tuple[str, ...]:
    """Without the words for a kind of file: `labels/train` and `train_images` are both `train`."""
    return tuple(filter(None, (_KIND.sub("", name) for name in folder.casefold().split("/"))))
