"""Pictures of the user's choice to stand for classes."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from core.dataset.decode import THUMBNAIL_SIDE, Unreadable, decode, thumbnail
from core.dataset.names import clean
from core.dataset.scales import Scale
from core.dataset.walk import list_images
from core.runtime.errors import Refusal
from core.runtime.progress import Progress


def cover_from(file: Path, scale: Scale | None) -> bytes:
    try:
        return thumbnail(decode(file, scale, THUMBNAIL_SIDE))
    except Unreadable as error:
        raise Refusal(f"{file} cannot be a cover: {error}.") from error


def covers_from(
    folder: Path, classes: tuple[str, ...], scale: Scale | None, progress: Progress
) -> dict[str, bytes]:
    """For each class, the first image that is named as it is, or lies in a folder that is."""
    named: dict[str, list[str]] = defaultdict(list)
    for path in list_images(folder, progress)[0]:
        *above, own = clean(path).casefold().split("/")
        for parts in (above, [*above, Path(own).stem]):
            for start in range(len(parts)):
                named["/".join(parts[start:])].append(path)
    covers = {}
    for done, name in enumerate(classes):
        progress.report("Reading covers", done, len(classes))
        for path in named[name.casefold()]:
            with suppress(Refusal):
                covers[name] = cover_from(folder / path, scale)
                break
    if not covers:
        raise Refusal(
            f"No image or folder in {folder} is named as a class is, such as {classes[0]}."
        )
    return covers
