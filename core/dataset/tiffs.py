"""TIFFs from instruments: which cannot be shown, and which of their samples are not picture."""

from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import COMPRESSION_INFO, ImageFileDirectory_v2

from core.dataset.formats import RAW, not_read
from core.runtime.arrays import Array

Tags = ImageFileDirectory_v2

_GDAL_NO_DATA = 42113
_SENSOR_DATA = (32803, 34892)  # As photometric interpretations: a colour filter array, linear raw.
_SAMPLE_TYPES = {2: "signed integers", 3: "floats", 5: "complex numbers", 6: "complex numbers"}


def first_tags(file: IO[bytes]) -> Tags:
    """Those of the first picture, whether or not Pillow can read it."""
    file.seek(0)
    header = file.read(8)
    is_big = 43 in header[2:4]  # Pillow knows a BigTIFF only by its little-endian mark.
    tags = Tags(b"II+\0" + header[4:] + file.read(8) if is_big else header, prefix=header[:2])
    file.seek(tags.next)
    tags.load(file)
    return tags


def is_deep(tags: Tags) -> bool:
    """Whether it is grey or RGB, perhaps with alpha, in samples other than bytes."""
    bands, bits = tags.get(Tag.SamplesPerPixel, 1), tags.get(Tag.BitsPerSample, (1,))[0]
    kind = tags.get(Tag.SampleFormat, (1,))[0]
    grey = (1, 2) if tags.get(Tag.ExtraSamples) in ((1,), (2,)) else (1,)
    readable = {0: grey, 1: grey, 2: (3, 4)}.get(tags.get(Tag.PhotometricInterpretation, 1), ())
    return bands in readable and kind in (1, 2, 3) and (bits > 8 or kind == 2)


def why_unavailable(tags: Tags, *, opened: bool) -> str:
    """Why the picture is not read. Pillow opens some that it would then get wrong."""
    preview = tags.get(Tag.NewSubfileType) == 1 and Tag.SubIFDs in tags
    if preview or Tag.DNGVersion in tags or tags.get(Tag.PhotometricInterpretation) in _SENSOR_DATA:
        return RAW
    if Tag.ImageWidth not in tags:
        return "damaged: the TIFF's directory is missing"
    bands, bits = tags.get(Tag.SamplesPerPixel, 1), tags.get(Tag.BitsPerSample, (1,))[0]
    compression = tags.get(Tag.Compression, 1)
    if compression not in COMPRESSION_INFO:
        return not_read(f"a TIFF with compression {compression}", "save it with LZW")
    planes = bands > 1 and tags.get(Tag.PlanarConfiguration) == 2
    if is_deep(tags) or (opened and not (planes and bits > 8 and compression == 1)):
        return ""
    samples = _SAMPLE_TYPES.get(tags.get(Tag.SampleFormat, (1,))[0], "integers")
    grey = bands > 1 and tags.get(Tag.PhotometricInterpretation) in (0, 1)
    return not_read(
        f"a TIFF with {bands} {'grey ' * grey}band{'s' * (bands > 1)} of {bits}-bit {samples}"
        f"{' in separate planes' * planes}",
        "export it as 8-bit RGB or grey",
    )


def without_extra_band(image: Image.Image, tags: Tags) -> Image.Image:
    """A fourth band with no tag is a measurement, such as infrared, unless it is a cut-out's mask.

    OpenCV writes alpha without the tag.
    """
    if image.mode != "RGBA" or Tag.ExtraSamples in tags:
        return image
    counts = image.getchannel("A").histogram()
    is_mask = counts[255] and counts[0] + counts[255] > 0.9 * sum(counts)
    return image if is_mask else image.convert("RGB")


def levels_of(samples: Array, tags: Tags) -> tuple[Array, Array]:
    """Grey or RGB, with NaN for no data and zero for black; and a band that may be alpha.

    Each has the shape (height, width, channels).
    """
    if samples.ndim == 3 and tags.get(Tag.PlanarConfiguration) == 2:
        samples = np.moveaxis(samples, 0, 2)
    samples = samples.reshape(tags[Tag.ImageLength], tags[Tag.ImageWidth], -1)
    stored, extra = np.split(samples, [1 if samples.shape[2] < 3 else 3], axis=2)
    levels = stored
    if tags.get(Tag.PhotometricInterpretation) == 0:
        full = {"u": 2 ** tags[Tag.BitsPerSample][0] - 1, "i": -1, "f": 1}[stored.dtype.kind]
        levels = full - stored
    with suppress(KeyError, TypeError, ValueError), np.errstate(over="ignore"):
        no_data = (stored == float(tags[_GDAL_NO_DATA].strip("\0 "))).all(axis=2, keepdims=True)
        levels = np.where(no_data, np.float32("nan"), levels)
    return levels, extra[..., :0] if tags.get(Tag.ExtraSamples) == (0,) else extra
