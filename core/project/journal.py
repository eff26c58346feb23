"""What has been decided and added since the last save, kept where a crash cannot take it.

A journal is a file of JSON lines: whose work it is, and then a step for each decision. Its window
holds a lock on it. The system frees that when the window dies, and only then may another take over.
"""

import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from core.dataset.carrying import playable
from core.dataset.edits import Edit
from core.dataset.items import digest_of
from core.project.adding import add
from core.project.project import Project
from core.project.steps import Step, step_to
from core.runtime.atomic import patiently, replacing
from core.runtime.data import data_folder
from core.runtime.errors import Refusal, reason
from core.runtime.progress import Progress
from core.storage.reader import read_project

_WITNESSES = 64


class Journal:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or _folder() / f"{secrets.token_hex(16)}.work"
        self._lock = FileLock(self.path.with_suffix(".lock"), timeout=0, thread_local=False)

    @classmethod
    def left_behind(cls, project: Project, file: Path | None) -> list["Journal"]:
        """Those of this project that no open window holds, the oldest first. They come locked."""
        _migrate(project, file)
        found = []
        for path, heading in _headings():
            with suppress(OSError, ValueError, LookupError, TypeError):
                if _is_of(heading, project, file):
                    (journal := cls(path))._lock.acquire()
                    found.append((path.stat().st_mtime_ns, journal))
        return [journal for _, journal in sorted(found, key=lambda pair: pair[0])]

    @staticmethod
    def any_on(file: Path, identity: str) -> bool:
        """Whether a window, open or dead, has unsaved work on the project in this file."""
        own = str(file.resolve()), identity
        return any((one.get("source"), one.get("identity")) == own for _, one in _headings())

    def steps(self) -> list[Step]:
        """Up to the last whole line."""
        steps: list[Step] = []
        with suppress(OSError, ValueError):
            for line in self.path.read_bytes().splitlines()[1:]:
                steps.append(json.loads(line))
        return steps

    def begin(self, project: Project, file: Path | None, step: Step) -> None:
        """Put one step in place of all that it held."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire()
        except OSError as error:
            raise self._unwritten(error) from error
        with replacing(self.path) as log:
            log.write(_lines([_heading(project, file), step]))

    def append(self, step: Step) -> None:
        try:
            with self.path.open("r+b") as log:
                log.seek(0, os.SEEK_END)
                log.write(_lines([step]))
        except OSError as error:
            raise self._unwritten(error) from error

    def clear(self) -> None:
        with suppress(OSError):
            patiently(self.path.unlink)
        self.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()

    def release(self) -> None:
        """Leave what it holds to whoever opens the project next."""
        self._lock.release(force=True)

    def _unwritten(self, error: OSError) -> Refusal:
        return Refusal(f"{self.path} could not be written: {reason(error)}.")


def _folder() -> Path:
    return data_folder() / "journals"


def _headings() -> Iterator[tuple[Path, dict[str, Any]]]:
    for path in _folder().glob("*.work"):
        with suppress(OSError, ValueError, TypeError), path.open("rb") as log:
            yield path, dict(json.loads(log.readline()))


def _identity_at(file: Path) -> str:
    with suppress(Refusal):
        return read_project(file, Progress()).identity
    return ""


def _heading(project: Project, file: Path | None) -> dict[str, Any]:
    """A saved project is known by its identity, and a folder by some of its images."""
    source = str((file or project.found.root).resolve())
    if file:
        return {"source": source, "identity": project.collection.identity}
    digests = {item.digest for item in project.found.items if not item.added}
    return {"source": source, "digests": sorted(digests)[:_WITNESSES]}


def _is_of(heading: dict[str, Any], project: Project, file: Path | None) -> bool:
    """Work follows a project that has been moved, but not one that has been copied."""
    here = heading["source"] == str((file or project.found.root).resolve())
    if file:
        own = project.collection.identity
        return heading["identity"] == own and (here or _identity_at(Path(heading["source"])) != own)
    if not here and Path(heading["source"]).exists():
        return False
    shared = {item.digest for item in project.found.items}.intersection(heading["digests"])
    return bool(shared) and (here or 2 * len(shared) > len(heading["digests"]))


def _lines(records: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _migrate(project: Project, file: Path | None) -> None:
    """The journal that came with format 2 was named after a path, and named images by theirs.

    It is believed only if neither the project file nor those images have changed since.
    """
    source, found, saved = file or project.found.root, project.found, project.annotations.edits
    old = _folder() / f"{digest_of(bytes(source.resolve()))}.jsonl"
    with suppress(OSError, ValueError, LookupError, TypeError, Refusal):
        written, edits, added = old.stat().st_mtime, list(saved), list[str]()
        with suppress(ValueError):
            for step in map(json.loads, old.read_bytes().splitlines()[1:]):
                edits[step["keep"] :] = [Edit(*edit) for edit in step["edits"]]
                added += step["added"]
        if file and file.stat().st_mtime > written:
            return
        more = add(project, added)[0] if added else project

        def is_as_then(target: str) -> bool:
            paths = map(more.found.file, more.found.targets.get(target, ()))
            return target in more.found.targets and (
                bool(file) or all(path.stat().st_ctime <= written for path in paths)
            )

        edits = [edit for edit in edits if not edit.is_of_image or is_as_then(edit.target)]
        work = replace(more.annotations, edits=playable(more.found, edits))
        step = step_to(
            more.annotated(work, checked=False), more.annotations, len(found.items), True
        )
        (journal := Journal()).begin(project, file, step)
        journal.release()
        old.unlink()
