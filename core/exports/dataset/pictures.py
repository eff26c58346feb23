"""Image files in which torchvision, Keras and Hugging Face all see the picture that we show."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from core.dataset.decode import Photo, Unreadable, has_deep_samples, size_of
from core.dataset.formats import head_of
from core.dataset.items import Box
from core.dataset.mending import JPEG_MARK, PNG_MARK
from core.dataset.scales import Scale
from core.dataset.tones import in_srgb
from core.exports.dataset.copying import bring, unreadable

_MOST_PIXELS = 2**29 // 3  # Pillow and TensorFlow refuse more.
_LONGEST_SIDE = 65_500  # JPEG's limit.
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"  # TensorFlow needs all of it, and Pillow none.


class Written(NamedTuple):
    ending: str = ""
    converted: bool = False
    problem: str = ""
    """Why there is no picture, and nothing was written."""


def write_pictures(
    file: Path, scale: Scale | None, boxes: Mapping[Path, Box | None], link: bool
) -> dict[Path, Written]:
    """Write each box, or else the whole picture, to its target."""
    try:
        head = head_of(file)
    except OSError as error:
        raise unreadable(file, error) from error
    photo = Photo(file, scale)
    # Of JPEG, HEIC or AVIF, a PNG would be many times the size.
    is_lossy = head.startswith(JPEG_MARK) or head[4:8] == b"ftyp"

    def write(target: Path, box: Box | None) -> Written:
        ending = ".jpg" if is_lossy and not box else ".png"
        if not box and _is_plain(file, head):
            bring(file, target, link)
            return Written(ending)
        try:
            picture = photo.crop(box) if box else photo.decode(_side_for(file))
        except Unreadable as error:
            return Written(problem=str(error))
        picture.info = {}  # Or Pillow would pass on the file's colour profile and transparency.
        if ending == ".jpg":
            picture.save(target, "JPEG", quality=95, subsampling=0)
        else:
            picture.save(target, "PNG", compress_level=3)
        return Written(ending, converted=not box)

    return {target: write(target, box) for target, box in boxes.items()}


def _is_plain(file: Path, head: bytes) -> bool:
    """Whether it is a sound JPEG or PNG whose samples are the picture as they stand.

    No other format is read alike by all three. torchvision and Keras ignore orientation, none
    applies transparency or a colour profile, and Hugging Face gives a palette's indices.
    """
    with suppress(Exception):  # Pillow's plugins raise almost any type on damaged data.
        is_png = head.startswith(PNG_MARK)
        if is_png and (has_deep_samples(file) or not file.read_bytes().endswith(_PNG_END)):
            return False
        with Image.open(file, formats=("JPEG", "PNG")) as stored:
            if stored.mode not in ("1", "L", "RGB") or math.prod(stored.size) > _MOST_PIXELS:
                return False
            stored.verify()  # TensorFlow checks a PNG's sums, which loading it here does not.
        with Image.open(file) as stored:
            stored.draft(None, (1, 1))
            stored.load()
            dot = Image.new("RGB", (1, 1))
            return (
                stored.getexif().get(ExifTags.Base.Orientation, 1) in (0, 1)
                and not stored.has_transparency_data
                and in_srgb(dot, stored.info.get("icc_profile")) is dot
            )
    return False


def _side_for(file: Path) -> int:
    """A picture keeps its size, unless loaders would refuse that."""
    fits = math.prod(size_of(file)) <= _MOST_PIXELS
    return _LONGEST_SIDE if fits else math.isqrt(_MOST_PIXELS)
