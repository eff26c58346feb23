"""Rebuild the bundled sample from the pictures of Debian's openclipart-png package."""

import argparse
import json
import shutil
from pathlib import Path

from PIL import Image, ImageOps

HERE = Path(__file__).resolve().parent
DEBIAN_LIBRARY = Path("/usr/share/openclipart/png")
SIDE = 160
MARGIN = 6
QUALITY = 85


def render(source: Path) -> Image.Image:
    """Lay a drawing on white, trim the empty page around it and centre it in a square."""
    with Image.open(source) as opened:
        drawing = opened.convert("RGBA")
    page = Image.new("RGB", drawing.size, "white")
    page.paste(drawing, mask=drawing)
    ink = ImageOps.invert(page).point(lambda level: 255 if level > 8 else 0)
    inner = SIDE - 2 * MARGIN
    fitted = ImageOps.contain(page.crop(ink.getbbox()), (inner, inner), Image.Resampling.LANCZOS)
    square = Image.new("RGB", (SIDE, SIDE), "white")
    square.paste(fitted, ((SIDE - fitted.width) // 2, (SIDE - fitted.height) // 2))
    return square


def main() -> None:
    """Replace the sample folder with the pictures that sample_sources.json lists."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "library",
        nargs="?",
        type=Path,
        default=DEBIAN_LIBRARY,
        help="the package's png folder (default: %(default)s)",
    )
    library: Path = parser.parse_args().library
    classes: dict[str, list[str]] = json.loads((HERE / "sample_sources.json").read_bytes())
    sources = [library / name for names in classes.values() for name in names]
    missing = [source for source in sources if not source.is_file()]
    if missing:
        parser.error(f"{len(missing)} source pictures are missing; the first is {missing[0]}")

    sample = HERE / "sample"
    if sample.exists():
        shutil.rmtree(sample)
    for class_path, names in classes.items():
        folder = sample / class_path
        folder.mkdir(parents=True)
        for number, name in enumerate(names, start=1):
            target = folder / f"{folder.name}-{number:02}.webp"
            render(library / name).save(target, quality=QUALITY, method=6)
    print(f"Wrote {len(sources)} pictures in {len(classes)} classes to {sample}")


if __name__ == "__main__":
    main()
