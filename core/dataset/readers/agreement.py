"""Whether a label file or the class folders beside it give the labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from core.dataset.names import words_of
from core.dataset.readers import extras
from core.dataset.readers.doubts import NOT_PLAIN
from core.dataset.readers.parts import holds_pictures
from core.dataset.readers.reading import SCORED, Folder, Reading

AGREES = "it agrees with the class folders"
_CHOICE = "Settings, or --labels, chooses it"
_STRAYS = 0.15  # The share of images that someone may have moved since the file was written.


def why_folders_win(folder: Folder, reading: Reading, own: Reading) -> str:
    """`own` is what the folders give. Empty if `reading` wins."""
    classes = {item.path: item.label for item in own.items if item.label}
    pairs = Counter(
        (classes[i.path], i.label) for i in reading.items if i.label and i.path in classes
    )
    if pairs and _agree(pairs):
        return AGREES
    labels = Counter(item.label for item in reading.items if item.label)
    if reading.doubt == NOT_PLAIN or (
        reading.source == "table" and len(labels) == labels.total() > 2
    ):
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
    if 2 * len(named & wanted) <= len(wanted):
        count = f"{len(named & wanted):,} of {len(wanted):,}"
        return f"it names only {count} images; {_CHOICE}"
    if len(labels) < 2:
        return "it has only one class"
    return "" if moves or says_more else _why_it_adds_nothing(pairs)


def _are_serial(names: Collection[str]) -> bool:
    """Whether little but numbers tells them apart, as with cameras, hauls and days."""
    words = {tuple(word for word in words_of(name) if len(word) > 3) for name in names}
    return 2 * len(words) <= len(names) and all(any(map(str.isdigit, name)) for name in names)


def _why_it_adds_nothing(pairs: Counter[tuple[str, str]]) -> str:
    """If nearly all of each folder has one label, which is a mere number or not its alone."""
    usual = dict(pair for pair, _ in reversed(pairs.most_common()))
    others = pairs.total() - sum(pairs[pair] for pair in usual.items())
    if others > _STRAYS * pairs.total():
        return ""
    if len(set(usual.values())) < len(usual) and not set(usual.values()) & usual.keys():
        return f"it only groups the class folders; {_CHOICE}"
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


def named_by(own: Reading, manifest: Reading) -> Reading:
    """An export's folders cannot spell every class or group. Its manifest has them exactly."""
    exact = {item.path: item.label for item in manifest.items if item.label}
    names = {item.label: exact[item.path] for item in own.items if item.path in exact}
    names.pop(None, None)
    items = [item._replace(label=names.get(item.label, item.label)) for item in own.items]
    parents = {names.get(name, name): groups for name, groups in own.parents.items()}
    groups = {name: above for name, above in manifest.parents.items() if name in parents}
    return replace(own, items=items, parents=parents | groups)
