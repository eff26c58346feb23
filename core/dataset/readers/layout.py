"""What the folders mean: which are classes, which are their parents, and which are a split."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from core.dataset.names import Folders, clean, loosely, shared_parents
from core.dataset.readers.parts import (
    PLAIN_NAMES,
    TO_PREDICT,
    holds_pictures,
    is_no_class,
    plainly_named,
)

UNLABELLED = "unlabelled: not inside a class's folder"


@dataclass(frozen=True)
class Place:
    """What the images of one folder are: a class and a part of the split, or why they have none."""

    label: str = ""
    part: str = "train"
    problem: str = ""


@dataclass(frozen=True)
class Layout:
    places: dict[str, Place]
    """For every folder that holds images."""
    parents: dict[str, Folders]
    """For every class, the folders above it: the user's own taxonomy."""


def interpret(folders: Collection[str], class_depth: int | None = None) -> Layout:
    """Read the classes and the split from the relative paths of the folders that hold images."""
    paths = {folder: tuple(clean(name) for name in folder.split("/") if name) for folder in folders}
    bare = _without_image_folders(set(paths.values()))
    plain = plainly_named(set(bare.values()))
    paths = {folder: plain[bare[path]] for folder, path in paths.items()}
    held_out = {
        level
        for path in paths.values()
        for level, name in enumerate(path)
        if PLAIN_NAMES.get(name.casefold()) in ("val", "test")
    }
    parts = {folder: _part(path, held_out) for folder, path in paths.items()}
    has_train = any(part == "train" for part, _ in parts.values())

    places: dict[str, Place] = {}
    found: dict[str, dict[str, Folders]] = defaultdict(dict)
    for folder, (part, path) in parts.items():
        if TO_PREDICT in path:
            places[folder] = Place(part="test", problem=UNLABELLED)
        elif part is None and has_train:
            places[folder] = Place(problem="beside the train, val and test folders")
        else:
            found[part or "train"][folder] = path

    wrapper = _wrapper(found["train"].values())
    for part, own in found.items():
        for folder, path in list(own.items()):
            below = path[len(shared_parents([wrapper, path])) :]
            if below:
                own[folder] = below[:class_depth]
            else:
                places[folder] = Place(part=part, problem=UNLABELLED)
                del own[folder]

    names = distinct_names(set(found["train"].values()))
    for part, own in found.items():
        matches = _match(set(own.values()), names, _loosely) | _match(
            set(own.values()), names, tuple
        )
        for folder, path in own.items():
            if path in matches:
                places[folder] = Place(matches[path], part)
            elif is_no_class(path[-1]) or path[-1].casefold() in (
                "unknown",
                "unlabeled",
                "unlabelled",
            ):
                places[folder] = Place(part=part, problem=UNLABELLED)
            else:
                places[folder] = Place(
                    path[-1], part, f"the class {path[-1]} has no training images"
                )
    return Layout(places, {name: path[:-1] for path, name in names.items()})


def _without_image_folders(paths: set[Folders]) -> dict[Folders, Folders]:
    """`cat/images` is `cat`, if that holds nothing else."""
    below = Counter(path[:level] for path in paths for level in range(len(path) + 1))
    return {
        path: path[:-1] if path and holds_pictures(path[-1]) and below[path[:-1]] == 1 else path
        for path in paths
    }


def _part(path: Folders, held_out: set[int]) -> tuple[str | None, Folders]:
    """The part of the split that `path` lies in, and the path without that folder.

    `held_out` are the levels that have a val or a test. A folder called train that holds images
    itself, at any other level, is a class: image sets do have trains in them.
    """
    for level, name in enumerate(path):
        part = PLAIN_NAMES.get(name.casefold())
        if part and (level < len(path) - 1 or level in held_out):
            return part, path[:level] + path[level + 1 :]
    return None, path


def _wrapper(paths: Iterable[Folders]) -> Folders:
    """The folders that all classes lie in. Images loose in one of them belong to no class."""
    distinct = set(paths)
    inner = {path[:level] for path in distinct for level in range(len(path))}
    leaves = sorted(distinct - inner)
    if len(leaves) == 1:
        return leaves[0][:-1]
    return shared_parents(leaves)


def distinct_names(paths: Collection[Folders]) -> dict[Folders, str]:
    """Name each path by its last folder; those that collide all take one more parent."""
    length = dict.fromkeys(paths, 1)
    while True:
        names = {path: "/".join(path[-length[path] :]) for path in paths}
        uses = Counter(names.values())
        colliding = [path for path in paths if uses[names[path]] > 1]
        if not colliding:
            return names
        for path in colliding:
            length[path] += 1


def _match(
    paths: set[Folders], names: dict[Folders, str], spelling: Callable[[Folders], Folders]
) -> dict[Folders, str]:
    """The training class of each path: the one whose path ends most like it, if only one does."""
    endings: dict[Folders, list[Folders]] = defaultdict(list)
    for known in names:
        for start in range(len(known)):
            endings[spelling(known[start:])].append(known)
    uses = Counter(spelling(path[start:]) for path in paths for start in range(len(path)))
    matches = {path: names[path] for path in paths if path in names}
    for path in paths - matches.keys():
        for ending in (spelling(path[start:]) for start in range(len(path))):
            if len(endings[ending]) == 1 and uses[ending] == 1:
                matches[path] = names[endings[ending][0]]
                break
    return matches


def _loosely(path: Folders) -> Folders:
    return tuple(map(loosely, path))
