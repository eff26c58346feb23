"""Which column of a table is which: by their names, and by which of them names files."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from core.dataset.names import loosely, words_of
from core.dataset.readers.sheets import IMAGE_WORDS, Sheet
from core.runtime.errors import Question, Refusal

_LABELS = {
    "label",
    "labels",
    "class",
    "classes",
    "category",
    "target",
    "tag",
    "tags",
    "y",
    "breed",
    "species",
    "dx",
    "diagnosis",
}
_SPLITS = (
    "split",
    "set",
    "subset",
    "partition",
    "usage",
    "dataset",
    "phase",
    "stage",
    "isvalid",
    "istrain",
)
_BOXES = (("x", "y", "width", "height"), ("x", "y", "w", "h"), ("xmin", "ymin", "xmax", "ymax"))
_ANEW = "(new|correct(ed)?|fixed|final|true|revised|updated|verified|reviewed)"
_NOUN = f"({'|'.join(sorted(_LABELS - {'y'}))})(name)?"
_CORRECTION = re.compile(f"{_ANEW}{_NOUN}|{_NOUN}{_ANEW}|correct(ed|ion)|relabel(l?ed)?(as|to)?")
_YES_OR_NO = re.compile(r"\s*([01]([.,]0*)?|true|false|)\s*", re.IGNORECASE)
_SAMPLE = 3_000


class Columns(NamedTuple):
    image: str
    labels: tuple[str, ...]
    """One column of labels; several of ones and zeros, each named as its class; or none."""
    split: str | None
    groups: str | None
    box: tuple[str, ...]


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def image_column(sheet: Sheet, given: str | None, find: Callable[[str], str | None]) -> str | None:
    """The one that names most images. None if the table is not about these images."""
    if given:
        return _named(sheet, given, "--image-column")
    found: dict[str, list[str | None]] = {}
    for step in dict.fromkeys((_length(sheet) // _SAMPLE + 1, 1)):
        if not any(map(any, found.values())):
            found = {name: list(map(find, cells[::step])) for name, cells in sheet.columns.items()}
    counts = {name: len(set(paths) - {None}) for name, paths in found.items()}
    if not (most := max(counts.values(), default=0)):
        return None

    def merit(name: str) -> tuple[bool, int]:
        """A column of row numbers names files too, if those are numbered."""
        endings = any("." in cell and cell[-1:].isalpha() for cell in sheet.columns[name][:50])
        ranks = (IMAGE_WORDS.index(word) for word in words_of(name) if word in IMAGE_WORDS)
        return endings, -min((max(rank, IMAGE_WORDS.index("photo")) for rank in ranks), default=99)

    rivals = sorted(
        (name for name in counts if counts[name] >= 0.8 * most), key=merit, reverse=True
    )
    equals = [name for name in rivals if merit(name) == merit(rivals[0])]
    if any(found[name] != found[equals[0]] for name in equals):
        raise _which(sheet, equals, "names the images", "image_column")
    return rivals[0]


def columns_of(sheet: Sheet, image: str, label: str | None, known: Collection[str] = ()) -> Columns:
    """`known` are classes that the folders gave: a column of those needs no telling name."""
    keys = {key_of(name): name for name in reversed(sheet.columns) if name != image}
    box = next((tuple(keys[k] for k in box) for box in _BOXES if keys.keys() >= set(box)), ())
    given = _named(sheet, label, "--label-column") if label else None
    split = next((keys[key] for key in _SPLITS if key in keys and keys[key] != given), None)
    groups = keys.get("groups") if keys.get("groups") != given else None
    others = [name for name in sheet.columns if name not in (image, split, groups, *box)]
    labels = (given,) if given else _label_columns(sheet, others, known)
    return Columns(image, labels, split, groups, box)


def _label_columns(sheet: Sheet, others: Sequence[str], known: Collection[str]) -> tuple[str, ...]:
    step = _length(sheet) // _SAMPLE + 1
    values = {
        name: {cell.strip() for cell in sheet.columns[name][::step]} - {""} for name in others
    }
    if known:
        loose = set(map(loosely, known))
        fitting = (n for n in others if values[n] and set(map(loosely, values[n])) <= loose)
        return tuple(
            sorted(fitting, key=lambda name: (not _says_label(name), -len(values[name])))[:1]
        )
    told = [name for name in others if _says_label(name)]
    flags = [
        name for name in others if values[name] and all(map(_YES_OR_NO.fullmatch, values[name]))
    ]
    if not told and len(flags) > 1 and _mostly_one(sheet.columns[name][::step] for name in flags):
        return tuple(flags)
    rows = len(range(0, _length(sheet), step))
    repeating = [name for name in others if 1 < len(values[name]) < rows]
    candidates = told or repeating or (list(others) if len(others) == 1 else [])
    # A class's number and its name say the same, and the name says it better.
    candidates.sort(key=lambda name: all(value.isdigit() for value in values[name]))
    if not all(
        _same_classes(sheet.columns[candidates[0]], sheet.columns[n]) for n in candidates[1:]
    ):
        offered = dict.fromkeys([*candidates, *repeating])
        raise _which(sheet, list(offered), "holds the labels", "label_column")
    return tuple(candidates[:1])


def correction_of(headings: Iterable[str]) -> str | None:
    """The one that by its name corrects a label, such as `new_label`, if there is just one."""
    found = [heading for heading in headings if _CORRECTION.fullmatch(key_of(heading))]
    return found[0] if len(found) == 1 else None


def _says_label(heading: str) -> bool:
    key = key_of(heading)
    return any(key.removesuffix(end) in _LABELS for end in ("", "name", "id", "idx", "index"))


def _mostly_one(columns: Iterable[Sequence[str]]) -> bool:
    counts = [sum(map(is_yes, cells)) for cells in zip(*columns, strict=True)]
    return 2 * counts.count(1) >= len(counts)


def is_yes(cell: str) -> bool:
    return cell.strip().casefold().startswith(("1", "true", "yes"))


def _same_classes(first: Sequence[str], second: Sequence[str]) -> bool:
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def _length(sheet: Sheet) -> int:
    return max(map(len, sheet.columns.values()), default=0)


def _named(sheet: Sheet, wanted: str, flag: str) -> str:
    same = (name for name in sheet.columns if loosely(name) == loosely(wanted))
    if (name := wanted if wanted in sheet.columns else next(same, None)) is None:
        raise Refusal(
            f"{sheet.path} has no column {wanted!r}. Give {flag} one of: {_listed(sheet.columns)}."
        )
    return name


def _which(sheet: Sheet, names: Sequence[str], job: str, setting: str) -> Question:
    flag = "--" + setting.replace("_", "-")
    return Question(
        f"It is not clear which column of {sheet.path} {job}: {_listed(names)}. "
        f"Choose one with {flag}.",
        f"Which column of {sheet.path} {job}?",
        setting,
        {name: name for name in names},
    )


def _listed(names: Collection[str], most: int = 30) -> str:
    return ", ".join(list(names)[:most]) + "…" * (len(names) > most)
