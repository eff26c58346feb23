"""Whether a label file or the class folders beside it give the labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from core.dataset.names import some_names, words_of
from core.dataset.readers import extras
from core.dataset.readers.doubts import NOT_PLAIN
from core.dataset.readers.parts import holds_pictures, is_no_class
from core.dataset.readers.reading import SCORED, Folder, Reading

AGREES = "it agrees with the class folders"
_CHOICE = "Settings, or --labels, chooses it"
_NUMBERED = re.compile(r"\d|[a-z][A-Z]$|[ _-][a-zA-Z]$")
_MOVED = 0.15  # The share of images that someone may have moved since the file was written.


def why_folders_win(folder: Folder, reading: Reading, own: Reading) -> str:
    """`own` is what the folders give. Empty if `reading` wins."""
    classes = _labels(own)
    pairs = Counter(
        (classes[i.path], i.label) for i in reading.items if i.label and i.path in classes
    )
    if pairs and (_agree(pairs) or _are_attributes(pairs, set(classes.values()))):
        return AGREES
    labels = Counter(item.label for item in reading.items if item.label)
    all_differ = reading.source == "table" and len(labels) == labels.total() > 2
    if reading.doubt == NOT_PLAIN or all_differ:
        return f"{NOT_PLAIN}; Settings, or --label-column, names one"
    moves = set(labels) <= set(classes.values())
    says_more = not moves and _are_serial(set(classes.values()))
    if reading.doubt and not (says_more and reading.doubt == SCORED):
        return f"{reading.doubt}; {_CHOICE}"
    if (
        reading.source != "table"
        and labels
        and all(holds_pictures(own.rpartition("/")[2]) for own in folder.parts)
    ):
        return ""  # `day1/images` is no class, however few of its images have boxes.
    # Rows with no label do not count where the others only move images among the same classes.
    named = {item.path for item in reading.items if item.label} if moves else reading.images()
    wanted = classes.keys() - extras.previews_of(folder, reading)
    if not moves and (begun := _labelled_batches(pairs, set(classes.values()))):
        wanted = {path for path in wanted if classes[path] in begun}
    if 2 * len(named & wanted) <= len(wanted):
        count = f"{len(named & wanted):,} of {len(wanted):,}"
        return f"it names only {count} images; {_CHOICE}"
    if len(labels) < 2:
        return "it has only one class"
    return "" if moves or says_more or reading.is_ours else _why_it_adds_nothing(pairs)


def _labels(reading: Reading) -> dict[str, str]:
    return {item.path: item.label for item in reading.items if item.label}


def _are_attributes(pairs: Iterable[tuple[str, str]], classes: set[str]) -> bool:
    """Whether each label lists its folder's class, and perhaps some others, as DTD's do."""
    return all(name in label.split() and classes.issuperset(label.split()) for name, label in pairs)


def _are_serial(names: Collection[str]) -> bool:
    """Whether little but numbers tells them apart, as with cameras, hauls and days."""
    words = {tuple(word for word in words_of(name) if len(word) > 3) for name in names}
    return 2 * len(words) <= len(names) and all(map(_NUMBERED.search, names))


def _labelled_batches(pairs: Iterable[tuple[str, str]], classes: Collection[str]) -> set[str]:
    """The folders that a file has labels in, if they are batches and the rest wait for theirs.

    Batches are named as hauls or cameras are, or just `images`, and most hold several labels.
    """
    telling = [name for name in classes if not is_no_class(name.rpartition("/")[2])]
    labels = Counter(name for name, _ in pairs)
    are_mixed = 2 * sum(count > 1 for count in labels.values()) > len(labels)
    return set(labels) if are_mixed and (len(telling) < 2 or _are_serial(telling)) else set()


def _why_it_adds_nothing(pairs: Counter[tuple[str, str]]) -> str:
    """If nearly all of each folder has one label, so that the folders say as much."""
    usual = dict(pair for pair, _ in reversed(pairs.most_common()))
    others = pairs.total() - sum(pairs[pair] for pair in usual.items())
    if others > _MOVED * pairs.total():
        return ""
    if len(set(usual.values())) < len(usual):
        is_merging = set(usual.values()) & usual.keys()
        return "" if is_merging else f"it only groups the class folders; {_CHOICE}"
    if not others:
        return f"it only gives the class folders other names; {_CHOICE}"
    if all(label.isdigit() for label in usual.values()):
        return f"its numbers stand for the class folders, but for {others:,} of its labels"
    return ""


def _agree(pairs: Iterable[tuple[str, str]]) -> bool:
    """Whether each folder has one label of its own, which is a number or much like its name."""
    by_folder, by_label = defaultdict(set), defaultdict(set)
    for name, label in pairs:
        by_folder[name].add(_letters(label))
        by_label[_letters(label)].add(name)
    if any(len(own) > 1 for own in by_folder.values()):
        return False
    return all(
        label in (_letters(name), _letters(name.rpartition("/")[2]))
        or (len(names) == 1 and _is_like(label, _letters(name)))
        for label, names in by_label.items()
        for name in names
    )


def _is_like(label: str, name: str) -> bool:
    return label.isdigit() or label in name or (len(name) > 2 and label.startswith(name))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def in_folders_words(own: Reading, agreeing: Reading) -> Reading:
    """Its items under the names of the folders that their labels stand for."""
    classes = _labels(own)
    names = {item.label: classes[item.path] for item in agreeing.items if item.path in classes}
    items = [
        i._replace(label=names[i.label]) for i in agreeing.items if i.label and i.label in names
    ]
    return replace(agreeing, items=items, mentioned=set())


def moved_among(own: Reading, reading: Reading) -> str:
    """For a note, where a file has the folders' classes: the images that it puts in another."""
    classes = _labels(own)
    others = [i for i in reading.items if i.label in own.parents and i.path in classes]
    paths = [*dict.fromkeys(i.path for i in others if i.label != classes[i.path])]
    return f", which differ for {some_names(paths, 1)}" * bool(paths)


def named_by(own: Reading, manifest: Reading) -> Reading:
    """An export's folders cannot spell every class or group. Its manifest has them exactly."""
    exact = _labels(manifest)
    names = {item.label: exact[item.path] for item in own.items if item.path in exact}
    names.pop(None, None)
    items = [item._replace(label=names.get(item.label, item.label)) for item in own.items]
    parents = {names.get(name, name): groups for name, groups in own.parents.items()}
    groups = {name: above for name, above in manifest.parents.items() if name in parents}
    return replace(own, items=items, parents=parents | groups)
