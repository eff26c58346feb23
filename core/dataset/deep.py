"""Files with more than 8 bits a sample, read whole. Of colour, Pillow would keep 8 bits."""

import logging
import re
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image, ImageFile
from PIL.ExifTags import Base as Tag

from core.dataset import formats, tiffs
from core.dataset.mending import PNG_MARK
from core.dataset.scales import Scale, Span, scale_for, span_of
from core.runtime.arrays import Array
from core.runtime.limits import MAX_PIXELS

logging.getLogger("imagecodecs").addHandler(logging.NullHandler())  # Untidy metadata.

_PNM = re.compile(rb"P[2356](?:(?:\s|#[^\r\n]*+)++(\d++)){3}")  # The last number is its white.
_JPEG_2000 = (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")
_JPEG_2000_DEPTH = re.compile(rb"(?:jp2h.{4}ihdr.{10}|\A\xff\x4f\xff\x51.{38})(.)", re.DOTALL)


def is_deep(file: IO[bytes]) -> bool:
    """By its header alone, and at next to no cost for the usual formats."""
    file.seek(0)
    head = file.read(formats.HEAD)
    if head.startswith(PNG_MARK):
        return head[24:25] == b"\x10"
    if head.startswith(formats.TIFF_MARKS):
        with suppress(Exception):  # Whatever is wrong with it is told when it is opened.
            return tiffs.is_deep(tiffs.first_tags(file))
    if head.startswith(_JPEG_2000) and (depth := _JPEG_2000_DEPTH.search(head)):
        return ord(depth[1]) & 0x7F >= 8
    return head.startswith(b"Pf") or bool((pnm := _PNM.match(head)) and int(pnm[1]) > 255)


class Deep(ImageFile.ImageFile):
    """It has the size and the metadata of an opened file. Its pixels come from `shown`."""

    def _open(self) -> None:
        assert self.fp
        self._file, self._mode = self.fp, "RGB"
        self._file.seek(0)
        if self._file.read(4) in formats.TIFF_MARKS:
            self.format, self.tag_v2 = "TIFF", tiffs.first_tags(self._file)
            self._size = self.tag_v2[Tag.ImageWidth], self.tag_v2[Tag.ImageLength]
            self.info = {"icc_profile": self.tag_v2.get(Tag.InterColorProfile)}
            if self.width * self.height > MAX_PIXELS:
                raise Image.DecompressionBombError
        else:
            self._header = header = Image.open(self._file, formats=("PNG", "PPM", "JPEG2000"))
            self.format, self._size, self.info = header.format, header.size, header.info

    def getexif(self) -> Image.Exif:
        if self.format != "TIFF":
            return self._header.getexif()
        exif = Image.Exif()
        exif[Tag.Orientation] = self.tag_v2.get(Tag.Orientation, 1)
        return exif

    def span(self) -> Span | None:
        return span_of(self._levels()[0])

    def shown(self, scale: Scale | None) -> Image.Image:
        """In 8 bits, as it is stored: not yet upright or opaque."""
        levels, alpha = self._levels()
        bands = (scale or scale_for([span] if (span := span_of(levels)) else [])).shown(levels)
        if alpha.size:  # It may hold fewer bits than it has room for, as the colours may.
            bands = np.dstack([bands, scale_for([(0, float(np.nanmax(alpha)))]).shown(alpha)])
        image = Image.fromarray(bands[..., 0] if bands.shape[2] == 1 else bands)
        if self.format != "TIFF":
            return image
        if image.mode == "RGBA" and self.tag_v2.get(Tag.ExtraSamples) == (1,):  # Premultiplied.
            return Image.frombytes("RGBa", image.size, image.tobytes()).convert("RGBA")
        return tiffs.without_extra_band(image, self.tag_v2)

    def _levels(self) -> tuple[Array, Array]:
        """Grey or RGB, the brighter the higher; and alpha. Each is (height, width, channels)."""
        import cv2
        import imagecodecs

        self._file.seek(0)
        content = self._file.read()
        if self.format == "TIFF":
            return tiffs.levels_of(imagecodecs.tiff_decode(content), self.tag_v2)
        if self.format == "PPM":
            # Or it would print what is damaged.
            cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
            read = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
            if read is None:
                raise ValueError("its samples cannot be read")
            samples = np.atleast_3d(read)[..., ::-1]
        else:
            codec = imagecodecs.png_decode if self.format == "PNG" else imagecodecs.jpeg2k_decode
            samples = np.atleast_3d(codec(content))
        colours = 1 if samples.shape[2] < 3 else 3
        return samples[..., :colours], samples[..., colours : colours + 1]
