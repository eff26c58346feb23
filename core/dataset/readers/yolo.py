"""YOLO: a text file of boxes for each image, and `data.yaml` for the classes and the split."""

from contextlib import suppress
from pathlib import PurePath
from typing import Any

import yaml

from core.dataset.names import clean
from core.dataset.readers.boxes import MALFORMED, Drawn, add_boxes
from core.dataset.readers.parts import PLAIN_NAMES, part_in
from core.dataset.readers.reading import NO_IMAGE, Folder, Reading, by_depth, parent_of, stem_of
from core.runtime.errors import Refusal, reason

_LARGEST = 5_000_000


def read_yolo(folder: Folder, given: str | None = None) -> Reading | None:
    reading, drawn = Reading("yolo"), dict[str, list[Drawn]]()
    texts = {}
    for path in folder.ending_in(".txt"):
        with suppress(Refusal):
            texts[path] = folder.text(path, _LARGEST).splitlines()
    files = [path for path, lines in texts.items() if any(map(_is_box, lines))]
    if not any(image_of(folder, path) for path in files):
        return None
    config = config_in(folder, given, reading)
    names, listed = class_names(folder, config, reading), _split(folder, config)
    for path in files:
        reading.files.append(path)
        if not (image := image_of(folder, path)):
            reading.report(path, NO_IMAGE)
            continue
        part = listed.get(image) or folder.parts[parent_of(image)] or "train"
        drawn[image] = []
        for number, line in enumerate(texts[path], 1):
            if one := drawn_in(line, names, part, "kpt_shape" in config):
                drawn[image].append(one)
            elif line.strip():
                reading.report(f"{path}, line {number}", MALFORMED)
    if not names:
        reading.notes.append("No data.yaml names the classes, so they are called by their numbers.")
    add_boxes(folder, reading, drawn)
    return reading


def image_of(folder: Folder, path: str) -> str | None:
    mirrored = "/".join("images" if name == "labels" else name for name in stem_of(path).split("/"))
    return folder.find(mirrored, parent_of(parent_of(path)), part_in(parent_of(path)))


def _is_box(line: str) -> bool:
    one = drawn_in(line, {}, "")
    return bool(one and all(-0.5 <= value <= 1.5 for value in one.box))


def drawn_in(line: str, names: dict[int, str], part: str, posed: bool = False) -> Drawn | None:
    """A class, then a centre and a size; or an outline, which gives the box around it."""
    try:
        label, *values = map(float, line.split())
    except ValueError:
        return None
    if len(values) < 4 or not label.is_integer() or label < 0:
        return None
    if len(values) < 6 or posed:
        x, y, width, height = values[:4]
        box = x - width / 2, y - height / 2, width, height
    else:
        xs, ys = values[: len(values) // 2 * 2 : 2], values[1::2]
        box = min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
    return Drawn(names.get(int(label), str(int(label))), box, part, (1, 1))


def config_in(folder: Folder, given: str | None, reading: Reading) -> dict[str, Any]:
    """Every value stays text, so that a class called `no` or `007` keeps its name."""
    for path in [given] if given else by_depth(folder.ending_in(".yaml", ".yml"))[:20]:
        try:
            config = yaml.load(folder.text(path, _LARGEST), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            if given or PurePath(path).stem in ("data", "dataset"):
                line = getattr(getattr(error, "problem_mark", None), "line", None)
                where = reason(error) if line is None else f"see line {line + 1}"
                raise Refusal(f"{folder.root / path} is not valid YAML: {where}.") from error
        else:
            if isinstance(config, dict) and "names" in config:
                reading.files.append(path)
                return config
    return {}


def class_names(folder: Folder, config: dict[str, Any], reading: Reading) -> dict[int, str]:
    names = config.get("names")
    if not isinstance(names, list | dict):
        lists = by_depth(folder.ending_in(".names", "classes.txt"))
        reading.files += lists[:1]
        names = folder.text(lists[0], _LARGEST).strip().splitlines() if lists else []
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {
        int(number): clean(name).strip()
        for number, name in pairs
        if isinstance(name, str) and name.strip() and str(number).isdecimal()
    }


def _split(folder: Folder, config: dict[str, Any]) -> dict[str, str]:
    """The paths are often those of another machine, so only their ends are believed."""
    parts: dict[str, str] = {}
    for key, part in PLAIN_NAMES.items():
        entries = config.get(key) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            for image in _images_at(folder, entry) if isinstance(entry, str) else ():
                parts.setdefault(image, part)  # Many a file gives its training images as val too.
    return parts


def _images_at(folder: Folder, entry: str) -> list[str]:
    names = [name for name in entry.replace("\\", "/").split("/") if name not in ("", ".", "..")]
    for start in range(len(names)):
        end = "/" + "/".join(names[start:])
        if lists := [path for path in folder.documents if f"/{path}".endswith(end)]:
            return list(filter(None, map(folder.find, folder.text(lists[0]).splitlines())))
        if found := {own for own in folder.parts if f"{end}/" in f"/{own}/"}:
            one_place = len({f"/{own}/".partition(f"{end}/")[0] for own in found}) == 1
            return [path for path in folder.images if one_place and parent_of(path) in found]
    return []
