"""What every reader is given, and what it gives back."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from core.dataset.items import Item
from core.dataset.names import Folders, parent_of
from core.dataset.readers.layout import Layout, interpret
from core.dataset.readers.lookup import Lookup
from core.dataset.readers.parts import part_in
from core.dataset.walk import Skipped
from core.runtime.errors import Refusal, reason
from core.runtime.limits import MAX_LABEL_BYTES, require_memory
from core.runtime.progress import Progress
from core.settings import Settings

NO_IMAGE = "named in the label file, but there is no such image"
SCORED = "it looks like a model's answers"
_MOST_LISTED = 10_000


@dataclass
class Reading:
    """Items with their labels. An image that none of them is about has no label."""

    source: str
    items: list[Item] = field(default_factory=list)
    parents: dict[str, Folders] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    doubt: str = ""
    """Why it would not be put before class folders."""
    is_ours: bool = False
    """Whether it is a project's exported table, whose names are those that the user chose."""
    unused: dict[str, str] = field(default_factory=dict)
    """Files of its format that gave no labels, each with the reason."""
    notes: list[str] = field(default_factory=list)
    problems: Counter[str] = field(default_factory=Counter)
    mentioned: set[str] = field(default_factory=set)
    """Images that its files speak of and that give no item, among all else that was reported."""
    metadata: dict[str, tuple[tuple[str, str], ...]] = field(default_factory=dict)
    """Of the images that its rows give no label."""

    def images(self) -> set[str]:
        return self.mentioned.union(item.path for item in self.items)

    def report(self, what: str, problem: str) -> None:
        """Count it, and list it unless there are very many of its kind."""
        if problem != NO_IMAGE:
            self.mentioned.add(what)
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
    may_leave: bool = False
    """Whether a table may bring images from outside: only one that the user has named."""
    opened: dict[str, Any] = field(default_factory=dict, init=False)
    """The tables that have been read, by their paths."""

    @cached_property
    def layout(self) -> Layout:
        return interpret(self.parts, self.settings.class_depth)

    @cached_property
    def parts(self) -> dict[str, str | None]:
        """By the folders that hold images: the part that their names speak of."""
        return {folder: part_in(folder) for folder in set(map(parent_of, self.images))}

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

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.root, self.images)

    def find(self, name: str, near: str = "", part: str | None = None) -> str | None:
        """For a file that is about one image. The names of a list are best sought together."""
        return self.lookup.find([name], near, part)[0]


def stem_of(path: str) -> str:
    """Without its ending."""
    stem, _, ending = path.rpartition(".")
    return stem if stem and "/" not in ending else path


def by_depth(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: path.count("/"))
