import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import core
from core.dataset.decode import WORKING_SIDE, Photo, Unreadable
from tests.making import drawing

CLEAN = drawing("triangle", 1)
GREY = CLEAN.convert("L")
DEEP = np.asarray(GREY).astype(np.uint16)


def decode(source, side=WORKING_SIDE):
    """A picture that belongs to no set."""
    return Photo(source, None).decode(side)


def stored(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return stored(CLEAN.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=95)


def colour_png_of(bits):
    import cv2

    return cv2.imencode(".png", np.asarray(CLEAN)[..., ::-1].astype(np.uint16) << bits - 8)[
        1
    ].tobytes()


def frames(kind):
    return stored(CLEAN, kind, save_all=True, append_images=[drawing("bars", 1)], quality=95)


BLACK_AND_WHITE = GREY.point(lambda value: 255 * (value > 128))
VARIANTS = {
    "rotated": (rotated, CLEAN),
    "cmyk": (lambda: stored(CLEAN.convert("CMYK"), "JPEG", quality=95), CLEAN),
    "grey": (lambda: stored(GREY, "JPEG", quality=95), GREY),
    "palette": (lambda: stored(CLEAN.quantize(16), "PNG"), CLEAN),
    "one bit": (lambda: stored(BLACK_AND_WHITE.convert("1"), "PNG"), BLACK_AND_WHITE),
    "progressive": (lambda: stored(CLEAN, "JPEG", progressive=True, quality=95), CLEAN),
    "interlaced": (lambda: stored(CLEAN, "GIF", interlace=True), CLEAN),
    "16-bit png": (lambda: stored(Image.fromarray(DEEP * 257), "PNG"), GREY),
    "16-bit tiff": (lambda: stored(Image.fromarray(DEEP * 257), "TIFF"), GREY),
    "12 bits in 16": (lambda: stored(Image.fromarray(DEEP * 16), "PNG"), GREY),
    "16-bit colour": (lambda: colour_png_of(16), CLEAN),
    "12 bits of colour in 16": (lambda: colour_png_of(12), CLEAN),
    "float to 1": (lambda: stored(Image.fromarray(DEEP.astype("f") / 255), "TIFF"), GREY),
    "float to 255": (lambda: stored(Image.fromarray(DEEP.astype("f")), "TIFF"), GREY),
    "webp": (lambda: stored(CLEAN, "WEBP", quality=95), CLEAN),
    "avif": (lambda: stored(CLEAN, "AVIF", quality=95), CLEAN),
    "heic": ((Path(__file__).parent / "files" / "triangle.heic").read_bytes, CLEAN),
    "bmp": (lambda: stored(CLEAN, "BMP"), CLEAN),
    **{
        f"frames of {kind}": (lambda kind=kind: frames(kind), CLEAN)
        for kind in ("GIF", "TIFF", "PNG", "WEBP", "MPO")
    },
}


def gap(first, second):
    return np.abs(
        np.asarray(first.convert("RGB"), float) - np.asarray(second.convert("RGB"))
    ).mean()


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_viewers_picture_and_the_clean_label(name, project, tmp_path):
    make, expected = VARIANTS[name]
    assert gap(decode(make()), expected) < 3
    (tmp_path / "image.jpg").write_bytes(make())
    assert [answer.label for answer in project.classify(tmp_path / "image.jpg")] == ["triangle"]


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "WEBP"), ("RGBA", "GIF"), ("RGBA", "TIFF")],
)
def test_a_black_drawing_on_a_clear_ground_lies_on_white(mode, kind):
    image = Image.new("RGBA", (40, 40), (0, 0, 0, 0))
    ImageDraw.Draw(image).rectangle((10, 10, 30, 30), (0, 0, 0, 255))
    picture = decode(stored(image.convert(mode), kind, lossless=True))
    assert (picture.getpixel((1, 1)), picture.getpixel((20, 20))) == ((255, 255, 255), (0, 0, 0))


def test_floats_of_any_range_are_scaled_and_nan_is_black():
    values = np.array([[-512, 0, 1536, np.nan]], np.float32)
    shown = np.asarray(decode(stored(Image.fromarray(values), "TIFF")))
    assert shown[0, :, 0].tolist() == [0, 64, 255, 0]


def test_a_large_jpeg_is_never_decoded_at_full_size(monkeypatch):
    content, sizes = stored(Image.new("L", (8_000, 6_300), 99), "JPEG"), []
    thumbnail = Image.Image.thumbnail
    monkeypatch.setattr(
        Image.Image,
        "thumbnail",
        lambda self, *rest: sizes.append(self.size) or thumbnail(self, *rest),
    )
    assert decode(content).size == (640, 504)
    assert sizes == [(1_000, 788)]


@pytest.mark.parametrize("features", ["pyramid+colour", "bag"])
@pytest.mark.heavy
def test_extreme_images_get_an_answer(features, few_shapes, tmp_path):
    for size in ((1, 1), (10, 4_000), (4_000, 1), (64, 64), (8_000, 6_300)):
        Image.new("RGB", size, "teal").save(tmp_path / f"{size}.jpg")
    answers = core.train(few_shapes, core.Settings(features=features)).classify(tmp_path)
    assert len(answers) == 5
    for answer in answers:
        assert 0 <= answer.confidence <= 1
        assert np.isfinite([answer.familiarity, *(step.margin for step in answer.steps)]).all()


def test_too_many_pixels_are_refused_from_the_header():
    with pytest.raises(Unreadable, match="250 megapixels"):
        decode(b"P5 20000 20000 255 ")


@pytest.mark.heavy
def test_all_eight_orientations_come_out_upright(data):
    first, *others = (decode(file) for file in sorted((data / "formats" / "exif").glob("*.jpg")))
    assert len(others) == 7
    assert max(gap(first, other) for other in others) < 4 < gap(first, first.rotate(180))


@pytest.mark.heavy
def test_every_kind_of_png_is_read_and_interlacing_changes_nothing(data, project):
    suite = data / "formats" / "pngsuite"
    pictures = {file.name: decode(file) for file in suite.glob("*.png")}
    twins = [(name, name[1:]) for name in pictures if name[0] == "i" and name[1:] in pictures]
    assert len(twins) > 15
    assert all(gap(pictures[first], pictures[second]) == 0 for first, second in twins)
    opaque = [picture for name, picture in pictures.items() if "basn" in name]
    assert all(np.ptp(np.asarray(picture)) > 100 for picture in opaque)
    for name in ("ftbbn0g04.png", "ftbrn2c08.png", "ftbwn0g16.png", "ftbbn3p08.png"):
        assert pictures[name].getpixel((0, 0)) == (255, 255, 255)
    assert all(isinstance(answer, core.Prediction) for answer in project.classify(data / "formats"))
