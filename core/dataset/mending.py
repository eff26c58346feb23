"""Files that viewers show and Pillow refuses, put right in memory.

Pillow's own switch for this, `LOAD_TRUNCATED_IMAGES`, holds for all threads and would pass half a
photo as whole.
"""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from PIL import Image, PngImagePlugin

PNG_MARK, JPEG_MARK = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"

_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_EXIF_AND_ADOBE = (0xE1, 0xEE)  # JPEG's segments for the orientation and the colour model.
_MOST_MISSING = 0.1  # Of a JPEG's rows.


def mended(content: bytes) -> bytes | None:
    """The same picture in a file that is in order, if there is a way to make one."""
    with suppress(Exception):  # Pillow's plugins raise almost any type on damaged data.
        if content.startswith(PNG_MARK):
            return PNG_MARK + b"".join(_needed_chunks(content))
        if content.startswith(JPEG_MARK):
            return _ended_jpeg(content)
    return None


def _needed_chunks(png: bytes) -> Iterator[bytes]:
    """The picture, with its orientation and colour profile where those are sound."""
    start = len(PNG_MARK)
    while start < len(png):
        chunk = png[start : start + 12 + int.from_bytes(png[start : start + 4])]
        kind, start = chunk[4:8], start + len(chunk)
        if kind in _PICTURE_CHUNKS or (kind in (b"eXIf", b"iCCP") and _is_sound(chunk)):
            yield chunk


def _is_sound(chunk: bytes) -> bool:
    with suppress(Exception):
        PngImagePlugin.PngStream(io.BytesIO(chunk[8:])).call(chunk[4:8], 0, len(chunk) - 12)
        return zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
    return False


def _ended_jpeg(jpeg: bytes) -> bytes | None:
    """With an end marker, unless much of the picture is missing too."""
    jpeg += b"\xff\xd9"
    try:
        stored = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    except OSError:
        jpeg = without_notes(jpeg, _EXIF_AND_ADOBE)
        stored = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    if stored.info.get("progressive"):
        # It is blurred until the scan with the last bit of the first channel's finest detail.
        first = re.escape(bytes([stored.layer[0][0]]))  # type: ignore[attr-defined]
        if not re.search(rb"\xff\xda\0\x08\x01%b..\x3f[\0\x10]" % first, jpeg, re.DOTALL):
            return None
    stored.draft(None, (256, 256))
    rows = np.asarray(stored).reshape(stored.height, -1)
    last = rows[-1 - int(_MOST_MISSING * len(rows)) :]
    return None if np.isin(last, (127, 128)).all() else jpeg  # libjpeg fills in with mid-grey.


def without_notes(jpeg: bytes, wanted: tuple[int, ...] = (0xE0,)) -> bytes:
    """Without comments and application segments, but for those `wanted`: by default JFIF's own."""
    kept, start = [jpeg[:2]], 2
    while start + 4 < len(jpeg) and jpeg[start] == 0xFF and (marker := jpeg[start + 1]) != 0xDA:
        end = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        if marker < 0xE0 or marker in wanted:
            kept.append(jpeg[start:end])
        start = end
    return b"".join([*kept, jpeg[start:]])
