"""Fetching the papers' own data sets, on request."""

import shutil
import tarfile
import tempfile
import zipfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from core.runtime.atomic import patiently
from core.runtime.cache import cache_folder
from core.runtime.errors import Refusal, reason
from core.runtime.progress import Progress


@dataclass(frozen=True)
class Archive:
    title: str
    url: str
    md5: str
    megabytes: int
    clutter: str
    """The folder of images that belong to no class."""
    inner: str = ""
    """The tar inside, if the download is a zip."""


SETS = {
    "caltech101": Archive(
        "Caltech-101",
        "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip",
        "3138e1922a9193bfa496528edbbc45d0",
        140,
        "BACKGROUND_Google",
        "caltech-101/101_ObjectCategories.tar.gz",
    ),
    "caltech256": Archive(
        "Caltech-256",
        "https://data.caltech.edu/records/nyy15-4j048/files/256_ObjectCategories.tar",
        "67b4f42ca05d46448c6bb8ecd2220f6d",
        1_200,
        "257.clutter",
    ),
}


def fetch(name: str, progress: Progress) -> Path:
    """The set's folder of classes. It appears in the cache only once it is whole."""
    from core.runtime.connection import NotDownloaded
    from core.runtime.download import Source, download

    if name not in SETS:
        raise Refusal(f"There is no data set called {name!r}. Choose from {', '.join(SETS)}.")
    archive, folder = SETS[name], cache_folder() / "datasets" / name
    if folder.is_dir():
        return folder
    source = Source(archive.url, checksum=archive.md5, algorithm="md5")
    file = folder.with_suffix(".download")
    try:
        download(source, file, f"Downloading {archive.title}", progress)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
            unpacked = Path(scratch) / name
            with ExitStack() as opened:  # Windows deletes no file that is still open.
                tar: IO[bytes] = opened.enter_context(file.open("rb"))
                if archive.inner:
                    outer = opened.enter_context(zipfile.ZipFile(tar))
                    tar = opened.enter_context(outer.open(archive.inner))
                _unpack(tar, unpacked, archive, progress)
            if not folder.is_dir():  # Another process may have been quicker.
                patiently(lambda: unpacked.rename(folder))
    except NotDownloaded as error:
        raise Refusal(
            f"{archive.title} could not be fetched from {archive.url}: {error}."
        ) from error
    except OSError as error:
        raise Refusal(
            f"{archive.title} could not be stored in {folder.parent}: {reason(error)}. Make room, "
            "or set TAXONOMY_EXPLORER_CACHE to another folder."
        ) from error
    with suppress(OSError):  # Another process may be reading it.
        file.unlink()
    return folder


def _unpack(stream: IO[bytes], folder: Path, archive: Archive, progress: Progress) -> None:
    """Only plain files at top/class/image are taken, so nothing can land outside `folder`."""
    with tarfile.open(fileobj=stream, mode="r|*") as tar:
        for done, member in enumerate(tar):
            progress.report(f"Unpacking {archive.title}", done)
            parts = PurePosixPath(member.name).parts[1:]
            wanted = len(parts) == 2 and parts[0] != archive.clutter and ".." not in parts
            if wanted and member.isfile() and (content := tar.extractfile(member)):
                target = folder.joinpath(*parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
