"""The many names of a split's parts, and of folders that are only there to hold images."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from core.dataset.names import Folders, words_of

PLAIN_NAMES = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
TO_PREDICT = "\0to predict"
"""Stands in a path for a folder, beside the parts, whose images have no labels."""

_WORDS = PLAIN_NAMES | {
    "trainval": "train",
    "dev": "val",
    "development": "val",
    "eval": "test",
    "evaluation": "test",
    "holdout": "test",
    **dict.fromkeys(("pred", "predict", "prediction", "unlabeled", "unlabelled"), TO_PREDICT),
}
_ANY_WORD = re.compile("|".join(_WORDS))
_PICTURES = frozenset({"image", "images", "img", "imgs", "jpegimages"})
_FILLERS = _PICTURES | {
    "set", "data", "dataset", "split", "files", "photos", "pictures", "pics", "jpg", "jpeg", "png",
    "v", "part", "batch", "public", "private", "final", "obj", "all", "raw",
}  # fmt: skip


def parsed(name: str) -> tuple[str | None, Folders]:
    """The part that a name speaks of, if just one, and those of its other words that matter."""
    words = [
        next((word.removesuffix(end) for end in _FILLERS if word.removesuffix(end) in _WORDS), word)
        for word in words_of(name)
    ]
    parts = {_WORDS[word] for word in words if word in _WORDS}
    stem = tuple(word for word in words if word not in _WORDS and word not in _FILLERS)
    return parts.pop() if len(parts) == 1 else None, stem


def part_in(path: str) -> str | None:
    """The part named by a label file's path, or by that of a folder whose classes mean nothing."""
    if not _ANY_WORD.search(path.casefold()):
        return None
    parts = (parsed(name)[0] for name in reversed(path.split("/")))
    return next((part for part in parts if part and part != TO_PREDICT), None)


def is_held_out(path: str) -> bool:
    """Whether one of its folders is called just that, as `val2017` is and `test_tube` is not."""
    return any(parsed(name) in (("val", ()), ("test", ())) for name in path.split("/"))


def are_parts(cells: Sequence[str]) -> bool:
    """Whether they name several parts of a split, and nothing else."""
    if next(filter(str.strip, cells), "").strip().casefold() not in _WORDS:
        return False
    names = {cell.strip().casefold() for cell in set(cells)} - {""}
    return len(names) > 1 and names <= _WORDS.keys()


def holds_pictures(name: str) -> bool:
    return name.casefold().strip() in _PICTURES


def is_no_class(name: str) -> bool:
    """Whether a folder's name says only that it holds images, or which part they are."""
    words = words_of(name)
    stem = parsed(name)[1]
    return bool(words) and (not stem or ("part" in words and not _PICTURES.isdisjoint(words)))


def plainly_named(paths: Collection[Folders]) -> dict[Folders, Folders]:
    """The paths with each folder that is a part of the split called train, val or test."""
    children: dict[Folders, set[str]] = defaultdict(set)
    for path in paths:
        for level, name in enumerate(path):
            children[path[:level]].add(name)
    names = {
        (*parent, name): part
        for parent, own in children.items()
        for name, part in _family(own, {n for n in own if (*parent, n) in children}).items()
    }

    def renamed(path: Folders) -> Folders:
        """An unpacked archive often has such a folder inside another of the same name."""
        return tuple(
            names.get(path[: level + 1], name)
            for level, name in enumerate(path)
            if not (path[:level] in names and name == path[level - 1])
        )

    return {path: renamed(path) for path in paths}


def _family(siblings: set[str], nested: set[str]) -> dict[str, str]:
    """The part of each sibling whose name is not plain, if together they make a split.

    `train_station` and `test_tube` are classes, and so are `train` and `dev` beside `bus`.
    """
    named = {name: found for name in siblings if (found := parsed(name))[0]}
    plain = {PLAIN_NAMES[name.casefold()] for name in siblings if name.casefold() in PLAIN_NAMES}
    training = sorted(
        (name for name in named if named[name][0] == "train"), key=lambda n: (len(n), n)
    )
    if not training or not (training[0] in nested or len(named) == len(siblings) or all(
        is_no_class(name) for name in siblings - named.keys()
    )):  # fmt: skip
        return {}
    stem, free = named[training[0]][1], "train" in plain and training[0] in nested
    family = {}
    for name, (part, own) in named.items():
        if part == "test" and "test" in plain and words_of(name)[0].startswith("eval"):
            part = "val"
        akin = own in (stem, ()) or (free and name in nested)
        if part and akin and part not in plain and name.casefold() not in PLAIN_NAMES:
            family[name] = part
    return family if len({*plain, *family.values()}) > 1 else {}
