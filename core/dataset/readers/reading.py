"""What every reader is given, and what it gives back."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from core.dataset.items import Item
from core.dataset.names import Folders, as_text, clean, is_outside
from core.dataset.readers.layout import Layout, interpret
from core.dataset.readers.parts import part_in
from core.dataset.walk import Skipped
from core.runtime.errors import Refusal, reason
from core.runtime.limits import MAX_LABEL_BYTES, require_memory
from core.runtime.progress import Progress
from core.settings import Settings

NO_IMAGE = "named in the label file, but there is no such image"
_MOST_LISTED = 10_000
_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0+)?")


@dataclass
class Reading:
    """Items with their labels. An image that none of them is about has no label."""

    source: str
    items: list[Item] = field(default_factory=list)
    parents: dict[str, Folders] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)
    """Files of its format that gave no labels, each with the reason."""
    notes: list[str] = field(default_factory=list)
    problems: Counter[str] = field(default_factory=Counter)

    def report(self, what: str, problem: str) -> None:
        """Count it, and list it unless there are very many of its kind."""
        self.problems[problem] += 1
        if self.problems[problem] <= _MOST_LISTED:
            self.skipped.append(Skipped(what, problem))

    def all_notes(self) -> list[str]:
        return self.notes + [
            f"{count:,} in all are {problem}; the first {_MOST_LISTED:,} are listed."
            for problem, count in self.problems.items()
            if count > _MOST_LISTED
        ]


@dataclass(frozen=True)
class Folder:
    """A folder's images, and the files that may hold their labels."""

    root: Path
    images: Sequence[str]
    documents: Sequence[str]
    settings: Settings
    progress: Progress

    @cached_property
    def layout(self) -> Layout:
        return interpret({parent_of(path) for path in self.images}, self.settings.class_depth)

    @cached_property
    def parts(self) -> dict[str, str | None]:
        """By the folders that hold images: the part that their names speak of."""
        return {folder: part_in(folder) for folder in self.layout.places}

    def named(self, file: Path) -> str:
        """Its path within the folder, or else its whole path."""
        root = self.root.absolute()
        return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()

    def ending_in(self, *endings: str) -> list[str]:
        return [path for path in self.documents if path.lower().endswith(endings)]

    def content(self, path: str, limit: int = MAX_LABEL_BYTES) -> bytes:
        self.progress.report("Reading labels")
        file = self.root / path
        try:
            if (size := file.stat().st_size) > limit:
                raise Refusal(
                    f"{file} has {size / 1e6:,.0f} MB, and the limit for such a file is "
                    f"{limit / 1e6:,.0f} MB. Split it, or drop what is not about labels."
                )
            if size > 10**7:
                require_memory(15 * size, f"Reading {file}", "Split it into smaller files.")
            return file.read_bytes()
        except OSError as error:
            raise Refusal(f"{file} cannot be read: {reason(error)}.") from error

    def text(self, path: str, limit: int = MAX_LABEL_BYTES) -> str:
        content = self.content(path, limit)
        try:
            return content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise Refusal(
                f"{self.root / path} is not UTF-8 text: see line {line}. Save it again as UTF-8 "
                "(in a spreadsheet, as CSV UTF-8)."
            ) from error

    def exactly(self, path: str) -> str | None:
        """The image of just this path: one of the folder's, or one that was added from outside."""
        if found := self._by_path.get(path):
            return found
        return path if is_outside(path) and os.path.isfile(self.root / path) else None  # noqa: PTH113

    @cached_property
    def _by_path(self) -> dict[str, str]:
        return {as_text(path): path for path in self.images}

    def find(self, name: str, near: str = "", part: str | None = None) -> str | None:
        """The one image that a label file in the folder `near` means by `name`, if there is one.

        The name may lack its folder or its ending, have another case or another ending, use
        backslashes, or begin with the folders of the machine that it was written on.
        """
        *folders, own = name.replace("\\", "/").split("/")
        key, names = _key(own), self._by_name
        found = names.get(key) or names.get(_plain_number(key))
        found = found or (names.get(stem_of(key)) if "." in key else None)
        if not found:
            return None
        folders = [_key(folder) for folder in folders if folder not in ("", ".", "..")]
        if folders and folders[-1] in self._folder_names:
            found = [path for path in found if _shared_end(folders, path)]
        elif part and part in self._parts_present:
            found = [path for path in found if self.parts[parent_of(path)] in (part, None)]
        if len(found) < 2:
            return found[0] if found else None

        def fit(path: str) -> tuple[int, bool, bool, bool]:
            folder = parent_of(path)
            inside = f"{folder}/".startswith(f"{near}/")
            same_case = path.rpartition("/")[2].startswith(own.strip())
            return (
                _shared_end(folders, path),
                inside,
                self.parts[folder] == (part or "train"),
                same_case,
            )

        first, second = sorted(found, key=fit, reverse=True)[:2]
        return first if fit(first) > fit(second) else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """By whole name; where that is free, by the name without its ending, or as a number."""
        levels: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(3)]
        for path in self.images:
            name = _key(path.rpartition("/")[2])
            levels[2][name].append(path)
            levels[1][stem := stem_of(name)].append(path)
            if stem[:1] == "0":
                levels[0][_plain_number(stem)].append(path)
        return {**levels[0], **levels[1], **levels[2]}

    @cached_property
    def _folder_names(self) -> set[str]:
        return {_key(folder.rpartition("/")[2]) for folder in self.parts}

    @cached_property
    def _parts_present(self) -> set[str | None]:
        return set(self.parts.values())


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def stem_of(path: str) -> str:
    """Without its ending."""
    stem, _, ending = path.rpartition(".")
    return stem if stem and "/" not in ending else path


def by_depth(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: path.count("/"))


def _key(name: str) -> str:
    return (name if name.isascii() else clean(name)).strip().casefold()


def _plain_number(text: str) -> str:
    """A spreadsheet turns 007 into 7, and pandas 7 into 7.0."""
    return number[1] if text[:1].isdigit() and (number := _NUMBER.fullmatch(text)) else text


def _shared_end(folders: Sequence[str], path: str) -> int:
    pairs = zip(reversed(folders), reversed(path.split("/")[:-1]), strict=False)
    return [*(given == _key(own) for given, own in pairs), False].index(False)
