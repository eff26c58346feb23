"""What a drop or a paste means."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QIODevice, QMimeData
from PySide6.QtGui import QImage

from core.dataset.vectors import has_labels, holds_vectors
from core.dataset.walk import has_subfolders
from core.errors import Refusal
from explorer.state.trials import Arrival

_READ_AT_ONCE = 8
_LARGEST = 30_000_000


class Dropped(NamedTuple):
    to_open: Path | None = None
    to_classify: tuple[Arrival, ...] = ()


def acceptable(data: QMimeData) -> bool:
    return data.hasUrls() or data.hasImage() or data.hasText() or bool(_image_formats(data))


def interpret(data: QMimeData, has_project: bool) -> Dropped:
    """A folder of folders, labelled vectors or a project is opened; all else is classified."""
    paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    if len(paths) == 1 and _opens(paths[0], has_project):
        return Dropped(to_open=paths[0])
    picture = None if paths and all(path.exists() for path in paths) else _picture(data)
    if not picture and not paths:
        if data.hasUrls() or data.text().strip().startswith(("http://", "https://")):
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
    if picture:
        return Dropped(to_classify=(Arrival("pasted image", picture),))
    return Dropped(to_classify=tuple(_arrival(path, len(paths) <= _READ_AT_ONCE) for path in paths))


def _opens(path: Path, has_project: bool) -> bool:
    if path.is_dir():
        return not has_project or has_subfolders(path)
    return path.suffix.lower() == ".taxo" or (
        holds_vectors(path) and (not has_project or has_labels(path))
    )


def _arrival(path: Path, at_once: bool) -> Arrival:
    """A browser deletes its file when the drop ends, so a few files are read before that."""
    with suppress(OSError):
        if (
            at_once
            and path.is_file()
            and not holds_vectors(path)
            and path.stat().st_size < _LARGEST
        ):
            return Arrival(str(path), path.read_bytes())
    return Arrival(str(path), path)


def _image_formats(data: QMimeData) -> list[str]:
    return [kind for kind in data.formats() if kind.startswith("image/") and "svg" not in kind]


def _picture(data: QMimeData) -> bytes | None:
    """The bytes as they were sent if there are any, so that our own decoder reads them."""
    for kind in sorted(_image_formats(data), key=lambda kind: kind != "image/png"):
        if content := bytes(data.data(kind).data()):
            return content
    image = data.imageData()
    if not isinstance(image, QImage) or image.isNull():
        return None
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG", 90)  # type: ignore[call-overload]
    return bytes(buffer.data().data())
