"""Which column of a table is which: by their names, and by which of them names files."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from core.dataset.names import loosely, meant, words_of
from core.dataset.readers.lookup import Lookup
from core.dataset.readers.parts import are_parts
from core.dataset.readers.sheets import IMAGE_WORDS, OWN_BOX, OWN_COLUMNS, Sheet, key_of
from core.dataset.readers.table_boxes import box_columns
from core.runtime.errors import Question, Refusal

_NOUN = "(labels?|class(es)?|category|target|tags?|breed|species|dx|diagnosis)"
_LABEL = re.compile(f"({_NOUN}|y)(name|id|idx|index)?")
_LESSER_LABEL = re.compile(
    f"(object|annotation|image|gt|groundtruth|human|manual|expert)+{_NOUN}(name|id)?"
    "|(scientific|common|vernacular|taxon)name|taxon|categories|choices?|classification"
    "|annotation|groundtruth|(rectangle|polygon)labels"
)
_ANEW = "(new|correct(ed)?|fixed|final|true|revised|updated|verified|reviewed)"
_MENDED = "correct(ed|ion)|relabel(l?ed)?"
_CORRECTION = re.compile(f"{_ANEW}{_NOUN}(name)?|{_NOUN}(name)?{_ANEW}|({_MENDED})(as|to)?")
_FORMER = re.compile(f"(old|original|previous|current){_NOUN}|{_NOUN}old")
RANKS = ("kingdom", "phylum", "class", "order", "family", "genus")
_SPLITS = (
    "split", "set", "subset", "partition", "usage", "dataset", "phase", "stage", "isvalid",
    "istrain", "istraining", "istest",
)  # fmt: skip
_NEVER_LABELS = ("fold", "kfold", "filesize", "regioncount", "regionid")
_FOLDER = re.compile("(sub)?(folder|dir|directory)(name)?|relativepath|video|clip|sequence")
_YES_OR_NO = re.compile(r"\s*([01]([.,]0*)?|true|false|)\s*", re.IGNORECASE)
_SAMPLE = 3_000


class Columns(NamedTuple):
    image: str
    labels: tuple[str, ...]
    """One column of labels; several of ones and zeros, each named as its class; or none."""
    split: str | None
    groups: str | None
    box: tuple[str, ...]
    ranks: tuple[str, ...] = ()
    """Those that hold the groups above the label, from the highest."""
    former: str | None = None
    """Where the labels are corrections: the column that counts where there is none."""

    def without(self, headings: Collection[str | None]) -> "Columns":
        """These give no groups and no split after all."""
        groups, split = (None if own in headings else own for own in (self.groups, self.split))
        ranks = tuple(rank for rank in self.ranks if rank not in headings)
        return self._replace(groups=groups, split=split, ranks=ranks * (groups == self.groups))


def image_column(sheet: Sheet, given: str | None, lookup: Lookup) -> str | None:
    """The one that names most images. None if the table is not about these images."""
    if given:
        return _named(sheet, given, "--image-column")

    def merit(name: str) -> tuple[bool, int]:
        """A column of row numbers names files too, if those are numbered."""
        endings = any("." in cell and cell[-1:].isalpha() for cell in sheet.columns[name][:50])
        ranks = (IMAGE_WORDS.index(word) for word in words_of(name) if word in IMAGE_WORDS)
        return endings, -min((max(rank, IMAGE_WORDS.index("photo")) for rank in ranks), default=99)

    counts: dict[str, int] = {}
    tiers = [[*own] for _, own in groupby(sorted(sheet.columns, key=merit, reverse=True), merit)]
    for step in dict.fromkeys((sheet.length // _SAMPLE + 1, 1)):
        for tier in () if any(counts.values()) else tiers:
            cells = {name: [*set(sheet.columns[name][::step])] for name in tier}
            counts |= {name: sum(map(bool, lookup.namesakes(cells[name]))) for name in tier}
            if max(counts.values()) >= 0.8 * (sheet.length // step):
                break
    if not (most := max(counts.values(), default=0)):
        return None
    rivals = next(own for tier in tiers if (own := [n for n in tier if counts[n] >= 0.8 * most]))
    found = {name: lookup.find(sheet.columns[name]) for name in rivals if len(rivals) > 1}
    rivals.sort(key=lambda name: -len(set(found.get(name, ()))))
    for name in rivals[1:]:
        if any(a and b and a != b for a, b in zip(found[name], found[rivals[0]], strict=True)):
            raise _which(sheet, rivals, "names the images", "image_column")
    return rivals[0]


def with_folders(sheet: Sheet, image: str, lookup: Lookup) -> Sheet:
    """A column of folders helps to name the image, if its heading says so or the names repeat."""
    names = sheet.columns[image]
    is_ambiguous = any(map(lookup.is_ambiguous, names[:: len(names) // 50 + 1]))
    told = {name for name in sheet.columns if _FOLDER.fullmatch(key_of(name))}
    if not (is_ambiguous or told) and len(set(names)) == len(names):
        return sheet
    # A label may be a correction, which says where an image belongs and not where it is.
    is_listing = is_ambiguous and len(names) > lookup.size / 2
    taken = image, split_column(sheet)
    others = [name for name in sheet.columns if name not in taken]
    others = [name for name in others if is_listing or not says_label(name)]
    levels = {name: lookup.folders.level_of(set(sheet.columns[name][:_SAMPLE])) for name in others}
    nearest = {level: name for name in reversed(others) if (level := levels[name]) is not None}
    above = [sheet.columns[nearest[level]] for level in sorted(nearest, reverse=True)]
    may_do_without = above and told.isdisjoint(nearest.values())
    best, most = sheet, len(set(lookup.find(names)) - {None}) if may_do_without else 1
    for start in range(len(above)):
        paths = ["/".join(row).removeprefix("/") for row in zip(*above[start:], names, strict=True)]
        if (count := len(set(lookup.find(paths)) - {None})) > most - (best is sheet):
            best, most = sheet._replace(columns=sheet.columns | {image: paths}), count
    return best


def columns_of(sheet: Sheet, image: str, label: str | None, known: Collection[str] = ()) -> Columns:
    """`known` are classes that the folders gave: a column of those needs no telling name."""
    given = _named(sheet, label, "--label-column") if label else None
    if sheet.is_ours:  # Its other columns are metadata, whatever they are called.
        kept = [h for h in sheet.columns if h in (*OWN_COLUMNS, *OWN_BOX) or correction_of([h])]
        sheet = sheet._replace(columns={heading: sheet.columns[heading] for heading in kept})
    keys = {key_of(name): name for name in reversed(sheet.columns) if name not in (image, given)}
    box, split = box_columns(sheet), split_column(sheet, (image, given))
    groups = keys.get("groups") or keys.get("objectannotationhierarchy")
    ranks = [keys[rank] for rank in RANKS if rank in keys]
    if len(ranks) < 3 and not ("class" in keys and len(ranks) + ("scientificname" in keys) > 2):
        ranks = [
            name for name in ranks if {"family", "genus"} & keys.keys() and key_of(name) != "order"
        ]
    others = [name for name in sheet.columns if name not in (image, split, groups, *box)]
    if given:
        if key_of(given) in RANKS:
            ranks = [n for n in ranks if RANKS.index(key_of(n)) < RANKS.index(key_of(given))]
        return Columns(image, (given,), split, groups, box, tuple(ranks))
    others = [name for name in others if not is_tick(sheet, name)]
    if correction := correction_of(others):
        former = [n for n in others if _LABEL.fullmatch(key_of(n)) or _FORMER.fullmatch(key_of(n))]
        return Columns(image, (correction,), split, groups, box, (), next(iter(former), None))
    finer = [name for name in others if name not in ranks]
    if len(ranks) > 1 and not any(map(says_label, finer)):
        return Columns(image, (ranks[-1],), split, groups, box, tuple(ranks[:-1]))
    labels = _label_columns(sheet, finer if len(ranks) > 1 else others, known)
    above = ranks * (len(labels) == 1 and says_label(labels[0]) and labels[0] not in ranks)
    return Columns(image, labels, split, groups, box, tuple(above))


def split_column(sheet: Sheet, taken: Collection[str | None] = ()) -> str | None:
    keys = {key_of(name): name for name in reversed(sheet.columns) if name not in taken}
    unnamed = (name for key, name in keys.items() if key == "tags" or not says_label(name))
    by_cells = (name for name in unnamed if are_parts(sheet.columns[name]))
    return next(chain((keys[key] for key in _SPLITS if key in keys), by_cells), None)


def _label_columns(sheet: Sheet, others: Sequence[str], known: Collection[str]) -> tuple[str, ...]:
    step = sheet.length // _SAMPLE + 1
    others = [name for name in others if key_of(name) not in _NEVER_LABELS]
    values = {
        name: {cell.strip() for cell in sheet.columns[name][::step]} - {""} for name in others
    }
    if known:
        loose = set(map(loosely, known))
        fitting = (n for n in others if values[n] and set(map(loosely, values[n])) <= loose)
        return tuple(
            sorted(fitting, key=lambda name: (not says_label(name), -len(values[name])))[:1]
        )
    named = [name for name in label_headings(sheet) if name in others]
    named = [name for name in named if values[name]] or named
    named = [name for name in named if key_of(name) != "tags"] or named
    told = [name for name in named if _LABEL.fullmatch(key_of(name))] or named
    flags = [
        name for name in others if values[name] and all(map(_YES_OR_NO.fullmatch, values[name]))
    ]
    if not told and len(flags) > 1 and share_with_one(sheet, flags) >= 0.5:
        return tuple(flags)
    rows = len(range(0, sheet.length, step))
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


def is_tick(sheet: Sheet, heading: str) -> bool:
    """Whether, like `corrected` with `yes` in it, it only says that a label was changed."""
    cells = set(sheet.columns[heading]) if re.fullmatch(_MENDED, key_of(heading)) else set()
    words = {cell.strip().casefold() for cell in cells} - {""}
    return bool(words) and words <= {"yes", "no", "true", "false", "y", "n", "x"}


def label_headings(sheet: Sheet) -> list[str]:
    """Those that say so, or else VIA's attributes. Beside an `x`, `y` is a place."""
    ends = {name: key_of(name.rpartition(".")[2]) for name in sheet.columns}
    named = [n for n in ends if says_label(n) and not (ends[n] == "y" and "x" in ends.values())]
    return named or [name for name in sheet.columns if "region_attributes." in name]


def says_label(heading: str) -> bool:
    """Of a heading from nested JSON, the last name counts too."""
    keys = {key_of(heading), key_of(heading.rpartition(".")[2])}
    patterns = (_LABEL, _LESSER_LABEL, _CORRECTION)
    return "predict" not in heading and any(p.fullmatch(key) for p in patterns for key in keys)


def share_with_one(sheet: Sheet, flags: Iterable[str]) -> float:
    """Of the rows, that in which just one of these columns says yes."""
    columns = (sheet.columns[name][:: sheet.length // _SAMPLE + 1] for name in flags)
    counts = [sum(map(is_yes, cells)) for cells in zip(*columns, strict=True)]
    return counts.count(1) / len(counts)


def is_yes(cell: str) -> bool:
    return cell.strip().casefold().startswith(("1", "true", "yes"))


def _same_classes(first: Sequence[str], second: Sequence[str]) -> bool:
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def _named(sheet: Sheet, wanted: str, flag: str) -> str:
    if (name := meant(wanted, sheet.columns)) is None:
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
