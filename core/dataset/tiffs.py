"""TIFFs from instruments: which cannot be shown, and which of their samples are not picture."""

from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import COMPRESSION_INFO, ImageFileDirectory_v2

from core.dataset.formats import RAW, not_read
from core.runtime.arrays import Array, Mask

Tags = ImageFileDirectory_v2

_GDAL_NO_DATA = 42113
_SENSOR_DATA = (32803, 34892)  # As photometric interpretations: a colour filter array, linear raw.
_SAMPLE_TYPES = {2: "signed integers", 3: "floats", 5: "complex numbers", 6: "complex numbers"}
_FAR = 8  # A lone value this many ranges from the others would leave them under 30 grey levels.


def first_tags(file: IO[bytes]) -> Tags:
    """Those of the first picture, whether or not Pillow can read it."""
    file.seek(0)
    header = file.read(8)
    tags = Tags(header + file.read(8) if header[2] == 43 else header)
    file.seek(tags.next)
    tags.load(file)
    return tags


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
    if opened and not (planes and bits > 8 and compression == 1):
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


def measured(values: Array, tags: Tags) -> Mask:
    """False where a value stands for no data: by GDAL's tag, or as a lone one far from the rest."""
    known: Mask = np.isfinite(values)
    with suppress(KeyError, TypeError, ValueError), np.errstate(over="ignore"):
        known &= values != np.float32(tags[_GDAL_NO_DATA].strip("\0 "))
    rest = values[known]
    if not rest.size:
        return known
    low, high = float(rest.min()), float(rest.max())
    rest = rest[(rest > low) & (rest < high)]
    if rest.size and (span := float(rest.max()) - float(rest.min())):
        if low < 0 and float(rest.min()) - low > _FAR * span:
            known &= values != low
        if high >= 2**15 - 1 and high - float(rest.max()) > _FAR * span:
            known &= values != high
    return known
