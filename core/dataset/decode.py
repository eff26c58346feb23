"""From a file to the picture that a viewer would show. All decoding goes through here."""

import io
import logging
import math
import re
import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeVar

import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from core.dataset import formats, tiffs, tones
from core.dataset.deep import Deep, is_deep
from core.dataset.items import Box
from core.dataset.mending import JPEG_MARK, PNG_MARK, mended
from core.dataset.scales import Scale, Span
from core.runtime.errors import Refusal, reason
from core.runtime.limits import MAX_PIXELS

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns at this size and refuses at twice it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # Untidy metadata.
logging.getLogger("PIL").addHandler(logging.NullHandler())  # It would print what it also raises.

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "TIFF", "PPM", "JPEG2000")
WORKING_SIDE = 640
THUMBNAIL_SIDE = 128
_MARGIN = 0.05  # Of a box, on each side: people draw them tight, and an outline needs its ground.
_HUGE = 30_000_000  # Pixels.
_turn = threading.Lock()
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

Source = Path | bytes
T = TypeVar("T")


class Unreadable(Refusal):
    """A file gives no picture. The message is the reason, without the file's name."""


def begins_as_image(path: Path, head: bytes) -> bool:
    """Whether it is of a format that we read, whatever its name says. It may yet be damaged."""
    if head.startswith((JPEG_MARK, PNG_MARK, *formats.TIFF_MARKS)):
        return not formats.is_raw(path.name, head)
    if b"\0" not in head and not head.startswith(b"P"):  # Text, and not PNM: spare Pillow's time.
        return False
    try:
        Image.open(path, formats=FORMATS).close()
    except Exception as error:  # If it is an image that cannot be read, `decode` will say why.
        return not isinstance(error, UnidentifiedImageError)
    return True


def size_of(path: Path) -> tuple[int, int]:
    """The width and height of the upright picture, as `decode` has it before reducing it."""
    return _read(path, _upright_size)


def has_deep_samples(source: Source) -> bool:
    """Whether its picture depends on a `Scale`. A file that cannot be read has none."""
    with suppress(OSError, ValueError), _file(source) as file:
        return is_deep(file)
    return False


def capture_time(source: Source) -> str:
    """As the camera's clock had it, such as `2024-05-01 09:30:00`; empty if it is not told."""
    with suppress(Exception), _file(source) as file:
        stored = Image.open(file, formats=FORMATS)
        # A PNG's own `getexif` would decode all its pixels first.
        tags = Image.Image.getexif(stored).get_ifd(ExifTags.IFD.Exif)
        told = tags[ExifTags.Base.DateTimeOriginal][:19]
        return str(datetime.fromisoformat(f"{re.sub('[:/]', '-', told[:10])} {told[11:]}"))
    return ""


def span_in(source: Source) -> Span | None:
    """The levels that a scale must hold for this file, if any."""

    def measured(stored: Image.Image) -> Span | None:
        with _room_for(stored):
            return stored.span() if isinstance(stored, Deep) else None

    return _read(source, measured)


def decode(
    source: Source, scale: Scale | None, side: int = WORKING_SIDE, box: Box | None = None
) -> Image.Image:
    """The first frame as upright, opaque 8-bit sRGB, reduced to at most `side` pixels a side.

    `scale` is that of its set, `Dataset.scale`. With None, deep samples get one of their own.
    A `box` is cut out, with a little margin, before anything is reduced.
    """

    def reduced(stored: Image.Image) -> Image.Image:
        stored.draft(None, None if box else (side, side))
        with _room_for(stored):
            shrink = max(stored.size) // (4 * side) if _is_huge(stored) and not box else 1
            picture = _shown(stored, scale, max(shrink, 1))
            picture = _reduced(_cut_out(picture, box) if box else picture, side, stored.info)
            picture = picture.copy() if picture is stored else picture  # Free of its file.
            if _is_huge(stored):
                Image.Image.close(stored)  # Its pixels go before the next one's turn.
        return picture

    return _read(source, reduced)


class Photo:
    """A file from which any number of boxes are cut, for the price of decoding it once."""

    def __init__(self, source: Source, scale: Scale | None) -> None:
        self._source, self._scale = source, scale

    def decode(self, side: int = WORKING_SIDE, box: Box | None = None) -> Image.Image:
        """The same pixels as `decode` gives."""
        if not box:
            return decode(self._source, self._scale, side)
        picture, info = self._whole
        return _reduced(_cut_out(picture, box), side, info)

    def crop(self, box: Box | None = None) -> Image.Image:
        """Just the box, or else the whole picture, at its full size."""
        picture, info = self._whole
        part = _cut_out(picture, box, margin=0) if box else picture.copy()
        return tones.in_srgb(part, info.get("icc_profile"))

    @cached_property
    def _whole(self) -> tuple[Image.Image, dict[Any, Any]]:
        def shown(stored: Image.Image) -> tuple[Image.Image, dict[Any, Any]]:
            with _room_for(stored):
                return _shown(stored, self._scale), stored.info

        return _read(self._source, shown)


def _is_huge(stored: Image.Image) -> bool:
    return stored.width * stored.height > _HUGE


def _room_for(stored: Image.Image) -> AbstractContextManager[object]:
    """Huge pictures take turns, or every thread could be holding one."""
    return _turn if _is_huge(stored) else nullcontext()


def _reduced(picture: Image.Image, side: int, info: dict[Any, Any]) -> Image.Image:
    picture.thumbnail((side, side), Image.Resampling.BICUBIC)
    return tones.in_srgb(picture, info.get("icc_profile"))  # It costs far less once reduced.


def _file(source: Source) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def _read(source: Source, use: Callable[[Image.Image], T]) -> T:
    """Pillow never gets a path: it would map the file to memory, and scramble a turned TIFF."""
    name = "" if isinstance(source, bytes) else source.name
    try:
        with _file(source) as file:
            try:
                return use(_opened(name, file))
            except (Unreadable, MemoryError, Image.DecompressionBombError):
                raise
            except Exception:
                file.seek(0)
                if not (content := mended(file.read())):
                    raise
                return use(_opened(name, io.BytesIO(content)))
    except Unreadable:
        raise
    except UnidentifiedImageError:
        raise Unreadable("damaged: its header cannot be read") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # Pillow's plugins raise almost any type on damaged data.
        from_system = (isinstance(error, OSError) and error.errno) or isinstance(error, MemoryError)
        raise Unreadable(reason(error) if from_system else f"damaged: {reason(error)}") from error


def _opened(name: str, file: IO[bytes]) -> Image.Image:
    head = file.read(formats.HEAD)
    if formats.is_raw(name, head):
        raise Unreadable(formats.RAW)
    try:
        stored = Deep(file) if is_deep(file) else Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if head.startswith((JPEG_MARK, PNG_MARK)):
            raise
        why = formats.unread_format(name, head)
        if not why and head.startswith(formats.TIFF_MARKS):
            why = tiffs.why_unavailable(tiffs.first_tags(file), opened=False)
        raise Unreadable(why or "not an image in a format that can be read") from None
    if (tags := getattr(stored, "tag_v2", None)) and (
        why := tiffs.why_unavailable(tags, opened=True)
    ):
        raise Unreadable(why)
    return stored


def _orientation(stored: Image.Image) -> int:
    """EXIF's number for it. Pillow's `exif_transpose` also rewrites the tags, and fails on many."""
    with suppress(Exception):
        return int(stored.getexif()[ExifTags.Base.Orientation])
    return 1


def _upright_size(stored: Image.Image) -> tuple[int, int]:
    if isinstance(stored, TiffImageFile) and ExifTags.Base.Orientation in stored.tag_v2:
        return stored.size  # Pillow has allowed for it.
    if stored.format == "PNG" and not isinstance(stored, Deep):
        with _room_for(stored):
            stored.load()  # Its EXIF may follow the pixels.
    return (stored.height, stored.width) if 5 <= _orientation(stored) <= 8 else stored.size


def _shown(stored: Image.Image, scale: Scale | None, shrink: int = 1) -> Image.Image:
    """Upright, opaque 8-bit RGB. It may be `shrink` times smaller, if that saves a copy."""
    image = stored.shown(scale) if isinstance(stored, Deep) else stored
    image.load()
    if isinstance(stored, TiffImageFile):  # Pillow turns it as it loads it.
        image = tiffs.without_extra_band(image, stored.tag_v2)
    elif (turn := _TURNS.get(_orientation(stored))) is not None:
        image = image.transpose(turn)
    if image.mode == "CMYK":
        image = tones.in_srgb(image, stored.info.get("icc_profile"))
    return tones.opaque(image, shrink)


def _cut_out(picture: Image.Image, box: Box, margin: float = _MARGIN) -> Image.Image:
    across, down = margin * box.width, margin * box.height
    left, top = max(math.floor(box.x - across), 0), max(math.floor(box.y - down), 0)
    right = min(math.ceil(box.x + box.width + across), picture.width)
    bottom = min(math.ceil(box.y + box.height + down), picture.height)
    if right <= left or bottom <= top:
        raise Unreadable("its box lies outside the picture")
    return picture.crop((left, top, right, bottom))


def thumbnail(picture: Image.Image, side: int = THUMBNAIL_SIDE) -> bytes:
    """A small JPEG of a decoded picture."""
    small = picture.copy()
    small.info = {}  # Or Pillow would pass on the file's comment.
    small.thumbnail((side, side), Image.Resampling.BILINEAR)
    buffer = io.BytesIO()
    small.save(buffer, "JPEG", quality=82)
    return buffer.getvalue()
