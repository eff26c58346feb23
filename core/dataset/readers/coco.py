"""COCO's JSON: lists of images, of categories, and of boxes that join the two."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import PurePath
from typing import Any, NamedTuple

from core.dataset.items import Box
from core.dataset.names import Folders, is_outside, parent_of, some_names
from core.dataset.readers.box_files import BAD_VALUE, DETECTIONS, BoxFiles, label_of
from core.dataset.readers.boxes import MALFORMED, Drawn, around, rotated
from core.dataset.readers.parts import part_in
from core.dataset.readers.reading import NO_IMAGE, SCORED, Folder, Reading, by_depth
from core.runtime.errors import Refusal, reason

CROWD = "a box around a crowd, not one thing"
MARK = r'"(images|annotations|categories|licenses)"\s*:\s*\[|"image_id"'
_RESULTS = re.compile(rb'\W*\[\s*\{(?=.{0,9999}"category_id")(?=.{0,9999}"score")', re.DOTALL)
_OTHER_KIND = "COCO's captions, key points, regions or bare list of images, not its objects"


class _File(NamedTuple):
    rank: tuple[float, ...]
    """Least for the likeliest to hold the set's labels."""
    path: str
    part: str | None
    drawn: dict[str, list[Drawn]]
    remarks: Reading


def read_coco(found: BoxFiles) -> None:
    """A set may have one file, one for each part, or one for each image."""
    paths, files, reading = by_depth(found.marked(".json", MARK)), [], found.reading
    has_instances = any("instances" in PurePath(path).name for path in paths)
    for path in paths:
        if has_instances and re.match("captions|person_keypoints|stuff", PurePath(path).name):
            reading.unused[path] = _OTHER_KIND  # They are as large as the instances.
            continue
        try:
            with whole_file(found.folder, path):
                files += _read(found, path)
        except Refusal as refusal:
            if len(paths) == 1 or not found.folder.find(PurePath(path).stem):
                raise
            found.set_aside(path, str(refusal))  # It is about one image, and need not stop all.
    split = len({file.part for file in files}) > 1
    for _, path, part, drawn, remarks in sorted(files, key=lambda file: file.rank):
        if split and part:
            drawn = {i: [one._replace(part=part) for one in own] for i, own in drawn.items()}
        found.take(path, drawn, must_agree=_has_no_folder(found.folder, part))
        if path in found.said:
            reading.doubt = remarks.doubt if len(found.said) == 1 else reading.doubt
            reading.parents |= remarks.parents
            reading.unused |= remarks.unused
            reading.notes += [note for note in remarks.notes if note not in reading.notes]
            reading.skipped += remarks.skipped
            reading.problems += remarks.problems
            reading.mentioned |= remarks.mentioned
    if len(set(reading.parents.values()) - {()}) < 2:  # Exporters name one for the whole set.
        reading.parents = {}


@contextmanager
def whole_file(folder: Folder, path: str) -> Iterator[None]:
    """Whatever is amiss in the file's structure becomes a refusal that names it."""
    try:
        yield
    except BAD_VALUE as error:
        what = f"it lacks {error}" if isinstance(error, KeyError) else reason(error)
        raise Refusal(f"{folder.root / path} is not a whole COCO file: {what}.") from error


def load(folder: Folder, path: str) -> Any:
    """None for JSON that names no images as COCO's does, if it is whole or not."""
    content = folder.content(path)
    text = content.decode(json.detect_encoding(content), "ignore")
    if not all(re.search(key, text) for key in (r'"images"\s*:\s*\[', '"(file_name|coco_url)"')):
        return None
    del text
    coco = json.loads(content)
    return coco if isinstance(coco, dict) and coco.keys() & {"categories", "annotations"} else None


def _read(found: BoxFiles, path: str) -> list[_File]:
    folder, remarks = found.folder, Reading("coco")
    if not (coco := load(folder, path)):
        if _RESULTS.match(folder.content(path)):
            found.reading.unused[path] = DETECTIONS
        return []
    entries = coco.get("annotations")
    keys = {key for entry in entries or () if isinstance(entry, dict) for key in entry}
    if entries is None or (entries and "category_id" not in keys):
        found.reading.unused[path] = _OTHER_KIND
        return []
    if "score" in keys:
        remarks.doubt = SCORED
        remarks.notes.append("The COCO boxes have scores, so they may be a model's detections.")
    classes, images = classes_in(coco), _images(folder, path, coco, remarks)
    remarks.parents = _parents(coco)
    drawn: dict[str, list[Drawn]] = {file: [] for file, _ in images.values() if file}
    for number, entry in enumerate(entries):
        try:
            file, image = images[str(entry["image_id"])]
            if not file:
                continue
            if entry.get("iscrowd") not in (None, 0, "0"):
                remarks.report(f"{file}, annotation {number + 1}", CROWD)
                continue
            size = float(image.get("width") or 0), float(image.get("height") or 0)
            label, part = classes[str(entry["category_id"])] or None, found.part_of(file)
            drawn[file].append(Drawn(label, _box(entry), part, size, entries=(number,)))
        except BAD_VALUE:
            remarks.report(f"{path}, annotation {number + 1}", MALFORMED)
    own_part = _own_part(path, coco["images"])
    away = _has_no_folder(folder, own_part)
    rank = "score" in keys, "instances" not in path, not own_part, away, -len(entries)
    return [_File(rank, path, own_part, drawn, remarks)]


def _has_no_folder(folder: Folder, part: str | None) -> bool:
    """Where other parts have one. Its images may be among theirs, or be absent namesakes."""
    return bool(part) and any(folder.parts.values()) and part not in folder.parts.values()


def classes_in(coco: dict[str, Any]) -> dict[str, str]:
    """By their ids, as text. An id that stands for several classes names none."""
    names: dict[str, set[str]] = defaultdict(set)
    for entry in coco["categories"]:
        names[str(entry["id"])].add(label_of(entry["name"]) or "")
    return {key: own.pop() if len(own) == 1 else "" for key, own in names.items()}


def _parents(coco: dict[str, Any]) -> dict[str, Folders]:
    pairs = ((label_of(c["name"]), label_of(c.get("supercategory"))) for c in coco["categories"])
    return {name: (up,) if up and up not in ("none", name) else () for name, up in pairs if name}


def files_of(folder: Folder, path: str, images: list[dict[str, Any]]) -> list[str | None]:
    return folder.lookup.find(list(map(_name, images)), parent_of(path), _own_part(path, images))


def _name(image: dict[str, Any]) -> str:
    """LVIS has only the address."""
    return str(image.get("coco_url") if "file_name" not in image else image["file_name"])


def _own_part(path: str, images: list[dict[str, Any]]) -> str | None:
    """The name of a file that is called after its only image says nothing of its part."""
    if [PurePath(_name(image)).stem for image in images[:2]] == [PurePath(path).stem]:
        return None if is_outside(path) else part_in(parent_of(path))
    return part_in(PurePath(path).name if is_outside(path) else path)


def _images(
    folder: Folder, path: str, coco: dict[str, Any], remarks: Reading
) -> dict[str, tuple[str | None, dict[str, Any]]]:
    """By their ids, as text: each one's file and its entry. Files that were joined repeat ids."""
    images, names = {}, defaultdict[str, dict[str, str | None]](dict)
    for image, file in zip(coco["images"], files_of(folder, path, coco["images"]), strict=True):
        if not file:
            remarks.report(_name(image), NO_IMAGE)
        images[key := str(image["id"])] = file, image
        names[key][file or _name(image)] = file
    repeated = [key for key, own in names.items() if len(own) > 1]
    for key in repeated:
        images[key] = None, {}
        for file in filter(None, names[key].values()):
            remarks.report(file, f"unlabelled: its id is repeated in {path}, for another image")
    if repeated:
        what = f"repeats the image ids {some_names(repeated, 12)}, so their boxes are not used"
        remarks.notes.append(f"{path} {what}. Give each image an id of its own.")
        if not any(file for file, _ in images.values()):
            remarks.unused[path] = f"it {what}"
    classes = classes_in(coco)
    named = (str(entry["id"]) for entry in coco["categories"] if label_of(entry["name"]))
    if shared := list(dict.fromkeys(key for key in named if not classes[key])):
        remarks.notes.append(
            f"{path} repeats the category ids {some_names(shared, 12)}, so their boxes are "
            "unlabelled. Give each class an id of its own."
        )
    return images


def _box(entry: dict[str, Any]) -> Box | tuple[()]:
    """Nothing where it is about the whole image, as in the sets of camera traps."""
    bbox, outline = entry.get("bbox"), entry.get("segmentation")
    if not outline or (bbox and any(bbox)):
        if not bbox and not entry.get("keypoints"):
            return ()
        box, more = Box(*map(float, entry["bbox"])), entry.get("attributes")
        degrees = more.get("rotation") if isinstance(more, dict) else None  # As CVAT writes it.
        return rotated(box, degrees) if isinstance(degrees, int | float) and degrees else box
    if isinstance(outline, dict):
        return _around_mask(outline["counts"], int(outline["size"][0]))
    pieces = outline if isinstance(outline[0], list) else [outline]
    points = [value for piece in pieces for value in piece]
    if isinstance(points[0], list):
        points = [value for point in points for value in point]
    return around(points[::2], points[1::2])


def _around_mask(counts: str | list[int], height: int) -> Box:
    """The runs go down the columns, and the first is of the ground."""
    ends = list(accumulate(_unpacked(counts) if isinstance(counts, str) else counts))
    xs, ys = [], []
    for start, end in zip(ends[::2], ends[1::2], strict=False):
        if end > start and height > 0:
            (left, top), (right, bottom) = divmod(start, height), divmod(end - 1, height)
            xs += [left, right + 1]
            ys += [top, bottom + 1] if left == right else [0, height]
    return around(xs, ys)


def _unpacked(text: str) -> list[int]:
    """Five bits a letter, the lowest first. From the fourth on, a run is told by its change."""
    runs: list[int] = []
    for letters in re.findall("[P-o]{0,12}[0-O]", text):
        value = sum((ord(letter) - 48 & 31) << 5 * place for place, letter in enumerate(letters))
        value -= (ord(letters[-1]) - 48 & 16) << 5 * len(letters) - 4
        runs.append(value + runs[-2] if len(runs) > 2 else value)
    return runs
