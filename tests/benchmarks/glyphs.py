"""Rendered CJK characters as an image folder: a class a character, an image a font family."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from core.runtime.cache import cache_folder

FONTS = Path("/usr/share/fonts")
PACKAGES = (
    "fonts-noto-cjk fonts-arphic-ukai fonts-arphic-uming fonts-wqy-zenhei fonts-hanazono "
    "fonts-droid-fallback fonts-babelstone-han fonts-lxgw-wenkai fonts-cwtex-fs fonts-cwtex-yen"
)
FAMILIES = {
    "train": [
        "opentype/noto/NotoSansCJK-Regular.ttc",
        "opentype/noto/NotoSerifCJK-Regular.ttc",
        "truetype/arphic/ukai.ttc",
        "truetype/arphic/uming.ttc",
        "truetype/babelstone/BabelStoneHan.ttf",
        "truetype/cwtex/cwfs.ttf",
        "truetype/cwtex/cwyen.ttf",
        "truetype/droid/DroidSansFallbackFull.ttf",
        "truetype/hanazono/HanaMinA.ttf",
    ],
    "test": ["truetype/lxgw-wenkai/LXGWWenKai-Regular.ttf", "truetype/wqy/wqy-zenhei.ttc"],
}


def shared_characters(files):
    from fontTools.ttLib import TTFont

    maps = [set(TTFont(file, fontNumber=0, lazy=True).getBestCmap()) for file in files]
    return sorted(code for code in set.intersection(*maps) if 0x4E00 <= code <= 0x9FFF)


def rendered(font, character):
    """Centred by its ink, since families sit differently on the line. None if it is blank."""
    image = Image.new("L", (96, 96))
    ImageDraw.Draw(image).text((48, 48), character, 255, font, anchor="mm")
    if not (box := image.getbbox()):
        return None
    x, y = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2
    return image.crop((x - 32, y - 32, x + 32, y + 32)).point(lambda value: 255 - value)


def glyph_folder(n_classes=10_000):
    """Made once, in the cache. A character with a blank or repeated glyph is left out."""
    root = cache_folder() / "benchmarks" / f"glyphs-{n_classes}"
    if root.is_dir():
        return root
    files = [(part, FONTS / name) for part, names in FAMILIES.items() for name in names]
    if not all(file.exists() for _, file in files):
        raise SystemExit(f"The glyphs need these Debian packages: {PACKAGES}")
    fonts = [
        ImageFont.truetype(file, 56, layout_engine=ImageFont.Layout.BASIC) for _, file in files
    ]
    draft, seen, made = root.with_suffix(".partial"), set(), 0
    for code in np.random.default_rng(0).permutation(shared_characters([f for _, f in files])):
        images = [rendered(font, chr(code)) for font in fonts]
        prints = {hash(image.tobytes()) for image in images if image}
        if len(prints - seen) < len(fonts):
            continue
        seen |= prints
        for (part, file), image in zip(files, images, strict=True):
            (draft / part / chr(code)).mkdir(parents=True, exist_ok=True)
            image.save(draft / part / chr(code) / f"{file.stem}.png", compress_level=1)
        if (made := made + 1) == n_classes:
            break
    return draft.rename(root)
