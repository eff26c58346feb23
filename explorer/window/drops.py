"""What a drop or a paste means."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QMimeData

from core.dataset.readers.taxonomies import is_tree_file
from core.dataset.readers.vectors import holds_vectors
from core.dataset.walk import TABLE_ENDINGS, is_label_file
from core.project.training import is_to_open
from core.runtime.errors import Refusal
from explorer.state.queries import Arrival
from explorer.window import mime_images

_READ_AT_ONCE = 8
_LARGEST = 30_000_000
_WEB = ("http://", "https://", "www.")


class Dropped(NamedTuple):
    to_open: Path | None = None
    to_classify: tuple[Arrival, ...] = ()
    to_import: Path | None = None


def acceptable(data: QMimeData) -> bool:
    return data.hasUrls() or data.hasText() or mime_images.may_hold_pictures(data)


def interpret(data: QMimeData, has_project: bool) -> Dropped:
    """A table or a taxonomy goes into the open project. Other labels, and projects, are opened.

    All else is classified, and kept.
    """
    paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    if len(paths) == 1 and paths[0].is_file() and is_tree_file(paths[0]):
        if not has_project:
            raise Refusal(f"{paths[0].name} is a taxonomy. Open the images that it is for first.")
        return Dropped(to_import=paths[0])
    if len(paths) == 1 and is_to_open(paths[0], has_project):
        if has_project and is_label_file(paths[0]) and paths[0].suffix.lower() in TABLE_ENDINGS:
            return Dropped(to_import=paths[0])
        return Dropped(to_open=paths[0])
    pictures = [] if paths and all(path.exists() for path in paths) else mime_images.pictures(data)
    if not pictures and not paths:
        if data.hasUrls() or any(
            one.lower().startswith(_WEB) for one in mime_images.addresses(data)
        ):
            raise Refusal(
                "That is a web address, and nothing is fetched from the web. Save the image and "
                "drop the file, or copy the image itself and paste it."
            )
        raise Refusal("That holds no image. Drop or paste an image, image files or a folder.")
    if not has_project:
        raise Refusal(
            "There is nothing to classify with yet. Open a folder of labelled images, or wait "
            "for training to end."
        )
    if pictures:
        return Dropped(to_classify=tuple(Arrival(*picture) for picture in pictures))
    return Dropped(to_classify=tuple(_arrival(path, len(paths) <= _READ_AT_ONCE) for path in paths))


def _arrival(path: Path, at_once: bool) -> Arrival:
    """A browser deletes its file when the drop ends, so a few files are read before that."""
    with suppress(OSError):
        if (
            at_once
            and path.is_file()
            and not holds_vectors(path)
            and path.stat().st_size < _LARGEST
        ):
            return Arrival(str(path), path.read_bytes(), path)
    return Arrival(str(path), path)
