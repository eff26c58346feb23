"""From a file to the picture that a viewer would show. All decoding goes through here."""

import io
import warnings
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from core.errors import Refusal, reason
from core.limits import MAX_PIXELS

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns at this size and refuses at twice it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # Untidy metadata.

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "TIFF", "PPM", "JPEG2000")
WORKING_SIDE = 640
THUMBNAIL_SIDE = 128

Source = Path | bytes


class Unreadable(Refusal):
    """A file gives no picture. The message is the reason, without the file's name."""


def begins_as_image(path: Path) -> bool:
    """Whether Pillow knows the file's header, whatever its name says."""
    try:
        Image.open(path, formats=FORMATS).close()
    except Exception as error:  # If it is an image that cannot be read, `decode` will say why.
        return not isinstance(error, UnidentifiedImageError)
    return True


def decode(source: Source, side: int = WORKING_SIDE) -> Image.Image:
    """The first frame as upright 8-bit RGB on white, reduced to at most `side` pixels a side."""
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else source
        with Image.open(file, formats=FORMATS) as stored:
            stored.draft(None, (side, side))
            picture = _on_white(_eight_bits(stored))
    except UnidentifiedImageError:
        raise Unreadable("not an image in a format that can be read") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # Pillow's plugins raise almost any type on damaged data.
        from_system = (isinstance(error, OSError) and error.errno) or isinstance(error, MemoryError)
        raise Unreadable(reason(error) if from_system else f"damaged: {reason(error)}") from error
    picture.thumbnail((side, side), Image.Resampling.BICUBIC)
    return picture


def thumbnail(picture: Image.Image, side: int = THUMBNAIL_SIDE) -> bytes:
    """A small JPEG of a decoded picture."""
    small = picture.copy()
    small.thumbnail((side, side), Image.Resampling.BILINEAR)
    buffer = io.BytesIO()
    small.save(buffer, "JPEG", quality=82)
    return buffer.getvalue()


def _eight_bits(stored: Image.Image) -> Image.Image:
    """Turn upright, and bring deep samples to 8 bits. Pillow's own conversion would clip them."""
    deep_colour = stored.mode == "RGB" and ";16" in str(getattr(stored, "tile", "")[:1])
    deep_colour = deep_colour and stored.format in ("PNG", "TIFF")
    image = ImageOps.exif_transpose(stored)
    if deep_colour:  # Pillow has already kept only the high byte of each sample.
        gain = 2**16 // (_full_scale(int(np.asarray(image).max()) << 8, least=10) + 1)
        return image.point(lambda value: value * gain + gain // 2)
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.array(image, np.float32)
    known = np.isfinite(values)
    values[~known] = values[known].min(initial=0)
    low, high = min(float(values.min()), 0.0), float(values.max())
    if image.mode == "F" and high <= 1.5:
        high = max(high, 1.0)
    elif low == 0 and high < 2**16:
        high = _full_scale(high)
    grey = np.rint((values - low) * (255 / ((high - low) or 1))).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _full_scale(peak: float, least: int = 8) -> int:
    """The white level of the narrowest usual bit depth that holds `peak`."""
    return next((1 << bits) - 1 for bits in range(least, 17, 2) if peak < 1 << bits)


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        inks, screen = io.BytesIO(profile), ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    if image.has_transparency_data:
        ground = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(ground, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
