"""What a YOLO set says of itself: `data.yaml` and the lists of its classes and of its split."""

import posixpath
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

import yaml

from core.dataset.names import is_outside, parent_of, shared_parents
from core.dataset.readers.box_files import BoxFiles, label_of
from core.dataset.readers.parts import PLAIN_NAMES, holds_pictures, part_in
from core.dataset.readers.reading import by_depth
from core.runtime.errors import Refusal, reason

LARGEST = 5_000_000
YAML = (".yaml", ".yml")
MARK = r"\b(names|nc)\W?\s*:"
NAME_LISTS = (".names", "classes.txt", "darknet.labels")

Configs = dict[str, dict[str, Any]]


def configs_in(found: BoxFiles, paths: Sequence[str]) -> Configs:
    """Every value stays text, so that a class called `no` or `007` keeps its name."""
    configs, paths = {}, [path for path in paths if path.lower().endswith(YAML)]
    usual = {path for path in paths if PurePath(path).stem in ("data", "dataset")} | {found.given}
    marked = found.marked(YAML, MARK, paths)
    for path in by_depth(sorted({*marked, *usual} & {*paths}, key=lambda p: (p not in usual, p))):
        try:
            config = yaml.load(found.folder.text(path, LARGEST), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            if path in usual:
                line = getattr(getattr(error, "problem_mark", None), "line", None)
                where = reason(error) if line is None else f"see line {line + 1}"
                raise Refusal(f"{found.folder.root / path} is not valid YAML: {where}.") from error
        else:
            keys = config.keys() if isinstance(config, dict) else set[str]()
            if "names" in keys or keys >= {"nc", "train"}:
                configs[path] = config
    return configs


def class_lists(found: BoxFiles, configs: Configs) -> dict[str, dict[int, str]]:
    """By the files that give them, the YAML first."""
    given = {
        path: c["names"] for path, c in configs.items() if not isinstance(c.get("names", ""), str)
    }
    for path in by_depth(found.folder.ending_in(*NAME_LISTS)):
        given[path] = found.folder.text(path, LARGEST).strip().splitlines()
    return {
        path: {
            int(number): label
            for number, name in (names.items() if isinstance(names, dict) else enumerate(names))
            if isinstance(name, str) and str(number).isdecimal() and len(str(number)) < 99
            if (label := label_of(name))
        }
        for path, names in given.items()
    }


def is_above(path: str, home: str) -> bool:
    """Whether the file lies in that folder or above it. A YAML from outside counts as above all."""
    outer = is_outside(path) and path.lower().endswith(YAML)
    return outer or f"{home}/".startswith(path[: path.rfind("/") + 1])


def nearest(paths: Iterable[str], home: str) -> str:
    """The file in that folder or the nearest above it, or else in the nearest folder beside it."""

    def closeness(path: str) -> tuple[bool, int]:
        folders = (tuple(filter(None, own.split("/"))) for own in (parent_of(path), home))
        return is_above(path, home), len(shared_parents(folders))

    return max(paths, key=closeness, default="")


def split_of(found: BoxFiles, configs: Configs) -> dict[str, str]:
    """By image."""
    parts: dict[str, str] = {}
    for path, config in configs.items():
        for key, part in PLAIN_NAMES.items():
            for place in filter(None, (located(found, path, e) for e in entries_of(config, key))):
                for image in _images_at(found, place):
                    parts.setdefault(image, part)  # Many give their training images as val too.
    for path in () if parts else found.folder.ending_in(".txt"):  # Darknet has only the lists.
        if (stem := PurePath(path).stem) in PLAIN_NAMES:
            for image in _images_at(found, path):
                if image not in parts or PLAIN_NAMES[stem] == "train":
                    parts[image] = PLAIN_NAMES[stem]
    return parts


def entries_of(config: dict[str, Any], key: str) -> list[str]:
    entries = config.get(key) or []
    entries = entries if isinstance(entries, list) else [entries]
    return [entry for entry in entries if isinstance(entry, str) and entry not in ("null", "~")]


def located(found: BoxFiles, path: str, entry: str) -> str | None:
    """The folder of images or the list that the file at `path` means. The whole set is `.`.

    The paths are often those of another machine, so only their ends are believed.
    """
    names = [name for name in entry.replace("\\", "/").split("/") if name not in ("", ".", "..")]
    home, documents = parent_of(found.inside(path)), found.folder.documents
    places = {found.inside(document): document for document in documents}
    for up in {up for own in found.folder.parts for up in PurePath(own, "_").parents}:
        places[up.as_posix()] = up.as_posix()
    if not names:
        return home or "."
    for start in range(len(names)):
        end = "/".join(names[start:])
        if start and holds_pictures(end) and part_in(names[start - 1]):
            break  # `test/images` is absent, and is not `train/images`.
        own = found.inside(posixpath.normpath(posixpath.join(parent_of(path), end)))
        ending = [own] if own in places else [p for p in places if f"/{p}".endswith(f"/{end}")]
        if len(ending) == 1:
            return places[ending[0]]
        if ending:
            break
    return None


def listed_in(found: BoxFiles, path: str, lines: list[str]) -> list[str | None]:
    """The images that the lines of a list name."""
    near, names = parent_of(path), [line.strip().replace("\\", "/") for line in lines]
    own = (found.inside(posixpath.normpath(posixpath.join(near, name))) for name in names)
    pairs = zip(own, found.folder.lookup.find(names, near), strict=True)
    return [exact if exact in found.images else other for exact, other in pairs]


def _images_at(found: BoxFiles, place: str) -> list[str]:
    if place not in found.folder.documents:
        return [image for image in found.folder.images if image.startswith(f"{place}/")]
    images = list(filter(None, listed_in(found, place, found.folder.text(place).splitlines())))
    found.reading.files += [place] * bool(images and place not in found.reading.files)
    return images
