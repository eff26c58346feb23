"""Images that come with a set and are none of it: masks, previews, and a copy of the whole."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from core.dataset.items import LEFT_OUT, PARTS, Item
from core.dataset.names import parent_of, words_of
from core.dataset.readers.parts import holds_pictures, is_no_class, parsed
from core.dataset.readers.reading import Folder, Reading, stem_of

MASK = "a mask of another image"
PREVIEW = "a preview of another image"

_MASK_WORDS = frozenset({
    "mask", "masks", "label", "labels", "annotation", "annotations", "segmentation",
    "segmentations", "seg", "gt", "groundtruth", "truth", "trimaps",
})  # fmt: skip
_MASK_ENDING = re.compile(
    rf"[ _.-](?:{'|'.join(sorted(_MASK_WORDS))})(?:[ _-]?\d+)?$", re.IGNORECASE
)
_PREVIEW = re.compile(
    "visuali[sz]|preview|thumb|overlay|annotated|render|debug|^vi[sz]", re.IGNORECASE
)
_NEARLY_ALL = 0.9


def masks_among(images: Sequence[str]) -> set[str]:
    """Those that are named after another image: `a_mask.png` beside it, or `masks/a.png`.

    A folder of masks must mirror one that is called `images` or the like, or lie among the images
    itself: `mask` and `no_mask` are classes, whose files may well be numbered alike.
    """
    stems = {stem_of(path) for path in images}
    masks = {
        path
        for path in images
        if (bare := _MASK_ENDING.sub("", stem_of(path))) != stem_of(path) and bare in stems
    }
    trees = _trees(images)
    for folder, inside in trees.items():
        parent, _, name = folder.rpartition("/")
        if _MASK_WORDS.isdisjoint(words_of(name)):
            continue
        is_inner = not _MASK_WORDS.isdisjoint(words_of(parent))  # As `annotations/trimaps` is.
        twins = [parent] + [
            other
            for other in trees
            if parent_of(other) in (parent, parent_of(parent) if is_inner else parent)
            and other != folder
            and _mirrors(other.rpartition("/")[2], name)
        ]
        bare_names = [_MASK_ENDING.sub("", stem_of(path[len(folder) + 1 :])) for path in inside]
        paired = sum(any(_joined(twin, bare) in stems for twin in twins) for bare in bare_names)
        if paired >= _NEARLY_ALL * len(inside):
            masks.update(inside)
    return masks


def _mirrors(name: str, masks: str) -> bool:
    return is_no_class(name) and parsed(masks)[0] in (None, parsed(name)[0])


def previews_of(folder: Folder, reading: Reading) -> set[str]:
    """Images that a label file passes over, in folders that repeat the names of those it labels.

    Two cameras number their photos alike too, so one of the two folders' names must tell.
    """
    named = reading.images()
    homes = {parent_of(path) for path in named}
    others = [path for path in folder.images if parent_of(path) not in homes]
    stems = {stem_of(path.rpartition("/")[2]) for path in named} if others else set()
    previews = set()
    for own, paths in _trees(others).items():
        name = own.rpartition("/")[2]
        mirrors = not parsed(name)[0] and all(holds_pictures(h.rpartition("/")[2]) for h in homes)
        twins = sum(stem_of(path.rpartition("/")[2]) in stems for path in paths)
        beside = (
            mirrors and not is_no_class(name) and any(parent_of(h) == parent_of(own) for h in homes)
        )
        if (_PREVIEW.search(name) or beside) and twins >= _NEARLY_ALL * len(paths):
            previews.update(paths)
    return previews


def without_previews(folder: Folder, reading: Reading) -> Reading:
    for path in sorted(previews_of(folder, reading)):
        reading.items.append(Item(path, "", None, PARTS[LEFT_OUT]))
        reading.report(path, PREVIEW)
    return reading


def copies_within(root: Path, images: Sequence[str]) -> dict[str, list[str]]:
    """Each folder that repeats what lies around it, with its images. Unpacking twice does it."""
    trees, known = _trees(images) | {"": list(images)}, set(images)
    copies: dict[str, list[str]] = {}
    for folder in sorted(trees.keys() - {""}, key=len):
        inside, outer = trees[folder], folder
        while outer and not any(f"{folder}/".startswith(f"{copy}/") for copy in copies):
            outer = parent_of(outer)
            if (
                not _NEARLY_ALL
                <= (len(trees[outer]) - len(inside)) / len(inside)
                <= 1 / _NEARLY_ALL
            ):
                continue
            pairs = [(path, _joined(outer, path[len(folder) + 1 :])) for path in inside]
            pairs = [(path, twin) for path, twin in pairs if twin in known]
            if len(pairs) >= max(_NEARLY_ALL * len(inside), 2) and _same(root, pairs):
                copies[folder] = inside
    return copies


def _same(root: Path, pairs: Sequence[tuple[str, str]]) -> bool:
    with suppress(OSError):
        some = pairs[:: len(pairs) // 20 + 1]
        return all(filecmp.cmp(root / one, root / other, shallow=False) for one, other in some)
    return False


def _trees(images: Sequence[str]) -> dict[str, list[str]]:
    """For every folder, all the images under it."""
    own: dict[str, list[str]] = defaultdict(list)
    for path in images:
        own[parent_of(path)].append(path)
    trees: dict[str, list[str]] = defaultdict(list)
    for folder, paths in own.items():
        while folder:
            trees[folder] += paths
            folder = parent_of(folder)
    return dict(trees)


def _joined(folder: str, path: str) -> str:
    return f"{folder}/{path}" if folder else path
