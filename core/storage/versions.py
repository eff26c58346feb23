"""Saving over a file only where that loses nobody's work."""

import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

from core.dataset.edits import item_by_item
from core.runtime.data import one_at_a_time
from core.runtime.errors import Refusal, WouldLoseWork
from core.runtime.progress import Progress
from core.storage.container import NewerFormat, version_at
from core.storage.reader import read_project
from core.storage.record import Record


class Versions:
    """The files that a project has read or written, each with what it held at the time.

    All the projects that come of one share it, so that a program may save over its own saves.
    """

    def __init__(self) -> None:
        self._seen: dict[Path, str] = {}

    @property
    def files(self) -> list[Path]:
        return list(self._seen)

    def note(self, path: Path, version: str) -> None:
        self._seen[Path(os.path.realpath(path))] = version

    def check(self, path: Path, record: Record, progress: Progress) -> str:
        """The version that is at `path`, if `record` may take its place."""
        there, seen = version_at(path), self._seen.get(Path(os.path.realpath(path)))
        if there and seen and there != seen:
            raise _changed(path)
        other = record_at(path, progress) if there and not seen else None
        if other and (lost := work_in(other) - work_in(record)):
            raise WouldLoseWork(
                f"{path} holds work that this project lacks ({len(lost):,} edits, names or added "
                "images). Save under another name, or discard that work with --replace."
            )
        return there

    @contextmanager
    def replacing(self, path: Path, expected: str | None) -> Iterator[None]:
        """Around the moment at which a new file takes the place of the `expected` version."""
        with one_at_a_time():
            if expected is not None and version_at(path) not in ("", expected):
                raise _changed(path)
            yield
            self.note(path, version_at(path))


def record_at(path: Path, progress: Progress) -> Record | None:
    """What saving there would replace. None, if it is no project that can be opened."""
    try:
        return read_project(path, progress.quiet())
    except NewerFormat as error:
        raise WouldLoseWork(f"{error} To discard what it holds, use --replace.") from error
    except Refusal:
        return None


def work_in(record: Record) -> set[Hashable]:
    """All that a person has put into it, in terms that do not depend on where files lie."""
    found, own = record.found, record.annotations
    contents = {item.id: item.content or item.id for item in found.items} if own.edits else {}
    edits = {
        (edit.action, contents[edit.target] if edit.is_of_image else edit.target, edit.into)
        for edit in item_by_item(found, own.edits)
    }
    added = {item.content for item in found.items if item.added}
    named = (*own.names.items(), *own.covers.items(), *own.groups.items())
    return {*edits, *added, *named, *record.settings.unlabelled}


def _changed(path: Path) -> WouldLoseWork:
    return WouldLoseWork(
        f"{path} has been changed by another window or program since it was opened. Nothing was "
        "overwritten: open it again, or save under another name."
    )
