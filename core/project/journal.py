"""What has been decided and added since the last save, kept where a crash cannot take it."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from core.dataset.edits import Edit
from core.dataset.items import digest_of
from core.runtime.atomic import replacing
from core.runtime.errors import Refusal, reason


def data_folder() -> Path:
    moved = os.environ.get("TAXONOMY_EXPLORER_DATA")
    return Path(moved) if moved else platformdirs.user_data_path("taxonomy-explorer", False)


def kept(name: str, content: bytes) -> Path:
    """A file for an image that came without one."""
    plain = re.sub(r"[^\w .-]", "_", name.rpartition("/")[2])[-60:].strip(". ") or "image"
    path = data_folder() / "images" / digest_of(content) / plain
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"{name} cannot be kept in {path.parent}: {reason(error)}.") from error
    with replacing(path) as file:
        file.write(content)
    return path


class Unsaved(NamedTuple):
    edits: tuple[Edit, ...]
    """All of them, the saved ones too."""
    added: tuple[Path, ...] = ()


class Journal:
    """A line of JSON for each step: how many edits it keeps, those that follow, and new files."""

    def __init__(self, source: Path, saved: tuple[Edit, ...]) -> None:
        """`source` is the project's file, or else its folder. `saved` are the edits in there."""
        self.path = data_folder() / "journals" / f"{digest_of(bytes(source.resolve()))}.jsonl"
        self._saved = saved
        self._written: Unsaved | None = None

    def read(self) -> Unsaved:
        """Up to the last whole line. If the file was saved again since, its edits all stay."""
        base, shared, edits, added = len(self._saved), len(self._saved), list[Edit](), list[Path]()
        with suppress(OSError, ValueError, LookupError, TypeError, Refusal):
            first, *steps = self.path.read_bytes().splitlines()
            base = shared = int(json.loads(first)["saved"])
            for step in map(json.loads, steps):
                new, keep = [Edit(*edit) for edit in step["edits"]], int(step["keep"])
                shared = min(shared, keep)
                edits[keep - shared :] = new
                added += map(Path, step["added"])
        before = self._saved[:shared] if base == len(self._saved) else self._saved
        return Unsaved((*before, *edits), tuple(added))

    def write(self, now: Unsaved) -> None:
        last = self._written or Unsaved(self._saved)
        if now == Unsaved(self._saved):
            self.clear()
        elif now != last:
            keep = _shared(last.edits, now.edits)
            step = {
                "keep": keep,
                "edits": [(edit.action, edit.target, edit.into) for edit in now.edits[keep:]],
                "added": [str(path) for path in now.added[len(last.added) :]],
            }
            self._put(step)
            self._written = now

    def clear(self) -> None:
        self._written = None
        with suppress(OSError):
            self.path.unlink()

    def _put(self, step: dict[str, Any]) -> None:
        try:
            if self._written:
                with self.path.open("ab") as log:
                    log.write(_lines([step]))
            else:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(self.path) as file:
                    file.write(_lines([{"saved": len(self._saved)}, step]))
        except OSError as error:
            self._written = None
            raise Refusal(f"{self.path} could not be written: {reason(error)}.") from error


def _lines(records: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _shared(old: Sequence[Edit], new: Sequence[Edit]) -> int:
    most = min(len(old), len(new))
    if old[:most] == new[:most]:
        return most
    return next(place for place in range(most) if old[place] != new[place])
