"""The models behind `quick` and `best`, each at one revision, and where their files are."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from core.features.networks import hub
from core.features.networks.hub import Part
from core.runtime.cache import Cache, cache_folder
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

FOLDER_VARIABLE = "TAXONOMY_EXPLORER_MODELS"
_CHUNK = 1 << 18


class Published(NamedTuple):
    title: str
    repository: str
    revision: str
    parts: tuple[Part, ...]
    features: str
    """The least of the representations that needs it."""

    @property
    def name(self) -> str:
        """That of its folder."""
        return self.repository.rpartition("/")[2]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


DINOV2 = Published(
    "DINOv2",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    (
        Part(
            "config.json", 547, "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"
        ),
        Part(
            "model.safetensors",
            88_249_960,
            "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        ),
    ),
    "quick",
)
SIGLIP = Published(
    "SigLIP",
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    (
        Part(
            "config.json", 432, "cd85b3d28829722820bcb89a2cfbb4160e55fd359249a3044da724166a8d9688"
        ),
        Part(
            "spiece.model",
            798_330,
            "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
        ),
        Part(
            "model.safetensors",
            812_672_320,
            "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        ),
    ),
    "best",
)


def models_folder() -> Path:
    """Where downloads go, a folder for each model."""
    moved = os.environ.get(FOLDER_VARIABLE)
    return Path(moved).expanduser().absolute() if moved else cache_folder() / "models"


def megabytes(size: int) -> str:
    return f"{max(round(size / 1e6), 1):,} MB"


def is_here(model: Published, given: Path | None = None) -> bool:
    """Whether there seems to be no need to download it. No file is read."""
    return any(_has_parts(model, folder) for folder in _places(model, given))


def find(model: Published, progress: Progress, given: Path | None = None) -> Path | None:
    """The first copy whose checksums are right: in `given`, ours, or the hub's own cache."""
    copies = (folder for folder in _places(model, given) if _has_parts(model, folder))
    return next((folder for folder in copies if _is_whole(model, folder, progress)), None)


def folder_of(model: Published, progress: Progress, given: Path | None = None) -> Path:
    """Where the model is on this machine. It never downloads."""
    if folder := find(model, progress, given):
        return folder
    state = "is damaged" if is_here(model, given) else "is not"
    raise Refusal(
        f"{model.title} {state} on this machine. Download it ({megabytes(model.size)}) with "
        f"`taxonomy-explorer fetch {model.features}`, or set {FOLDER_VARIABLE} to a folder that "
        f"holds {model.name}."
    )


def fetch(model: Published, progress: Progress, given: Path | None = None) -> Path:
    """Where the model is, after a download if there was no whole copy."""
    if folder := find(model, progress, given):
        return folder
    folder, title = models_folder() / model.name, f"{model.title} ({megabytes(model.size)})"
    otherwise = f"give --model a folder that holds {contents(model)}"
    with hub.downloading(title, folder.parent, FOLDER_VARIABLE, otherwise):
        stage = f"Downloading {title}"
        hub.fetch_parts(model.repository, model.revision, model.parts, folder, stage, progress)
    return folder


def contents(model: Published) -> str:
    """What a folder must hold, as a phrase."""
    names = ", ".join(part.name for part in model.parts)
    return f"{model.repository} at revision {model.revision[:7]} ({names})"


def _places(model: Published, given: Path | None) -> Iterator[Path]:
    for folder in filter(None, (given, models_folder())):
        yield from (folder / model.name, folder)
    yield hub.cached_in(model.repository) / "snapshots" / model.revision


def _has_parts(model: Published, folder: Path) -> bool:
    with suppress(OSError, ValueError):
        return all((folder / part.name).stat().st_size == part.size for part in model.parts)
    return False


def _is_whole(model: Published, folder: Path, progress: Progress) -> bool:
    """A file is read for its checksum once, and again only when it has been touched."""
    with Cache() as cache, suppress(OSError):
        for part in model.parts:
            path = folder / part.name
            status = path.stat()
            stamp = f"{part.sha256}-{status.st_ino}-{status.st_mtime_ns}-{status.st_ctime_ns}"
            if cache.get("checked", [stamp]):
                continue
            digest = hashlib.sha256()
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK):
                    digest.update(chunk)
                    progress.report(f"Checking {model.title}", file.tell() >> 10, part.size >> 10)
            if digest.hexdigest() != part.sha256:
                return False
            cache.put("checked", {stamp: b"whole"})
        return True
    return False
