"""From a file's samples to the colours on a screen: transparency and colour profiles."""

import io
import itertools
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_PALE = 220  # A colour with no channel below this hardly shows on white.
_MOSTLY = 0.95
_STRIP = 1 << 21  # Pixels.
# Makers' sRGB profiles move colours by under a level on average; Display P3 moves them by ten.
_SAME_COLOURS = 2


def opaque(image: Image.Image, shrink: int = 1) -> Image.Image:
    """RGB. What is clear becomes white, or black if the picture would not show on white.

    It goes a strip at a time, each made `shrink` times smaller, so a huge picture is never copied.
    """
    if image.mode == "RGB" and not image.has_transparency_data:
        return image
    ground = image.has_transparency_data and ("black" if _is_pale(image) else "white")
    result = Image.new("RGB", (-(-image.width // shrink), -(-image.height // shrink)))
    rows = shrink * max(_STRIP // (image.width * shrink), 1)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if ground:
            strip = Image.alpha_composite(
                Image.new("RGBA", strip.size, ground), strip.convert("RGBA")
            )
        result.paste(strip.convert("RGB").reduce(shrink), (0, top // shrink))
    return result


def _is_pale(image: Image.Image) -> bool:
    small = image.resize((min(image.width, 100), min(image.height, 100)), Image.Resampling.NEAREST)
    red, green, blue, alpha = map(np.asarray, small.convert("RGBA").split())
    solid = alpha > alpha.max() // 2
    pale = solid & (red >= _PALE) & (green >= _PALE) & (blue >= _PALE)
    return bool(np.count_nonzero(pale) > _MOSTLY * np.count_nonzero(solid))


def in_srgb(image: Image.Image, profile: object) -> Image.Image:
    """RGB or CMYK, converted. A profile that is damaged or of another mode is ignored."""
    transform = _to_srgb(profile, image.mode) if profile and isinstance(profile, bytes) else None
    return transform.apply(image) if transform else image


@lru_cache(maxsize=32)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, which is known by what it does, since a profile's name may lie."""
    try:
        screen = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(io.BytesIO(profile), screen, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        colours = np.array([list(itertools.product(range(32, 256, 48), repeat=3))], np.uint8)
        shown = np.asarray(transform.apply(Image.fromarray(colours)), int)
        if np.abs(shown - colours).mean() < _SAME_COLOURS:
            return None
    return transform
