"""Pictures as people have them: untidy, wide in gamut, scientific, or in formats we don't read."""

import io
import struct
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw, PngImagePlugin

import core
from core import Refusal, Settings
from core.dataset.decode import Unreadable, size_of
from core.project.gathering import scan
from tests.core.test_decode import decode, gap, stored
from tests.making import touch

NOISE = np.random.default_rng(0).integers(30, 226, (30, 40, 3), np.uint8)
PHOTO = Image.fromarray(NOISE).resize((240, 180), Image.Resampling.BICUBIC)
GREY = np.asarray(PHOTO.convert("L"))
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def directory(entries, start=8):
    """A TIFF header and one directory of (tag, type, count, four bytes)."""
    fields = b"".join(struct.pack("<HHI4s", *entry) for entry in sorted(entries))
    return b"II*\0" + struct.pack("<IH", start, len(entries)) + fields + bytes(4)


def tiff(values, photometric, more=()):
    height, width, bands = np.atleast_3d(values).shape
    tags = {256: width, 257: height, 258: 8 * values.itemsize, 259: 1, 262: photometric, 273: 512}
    tags |= {277: bands, 278: height, 279: values.nbytes, 339: " uif".index(values.dtype.kind)}
    entries = [(tag, 4, 1, struct.pack("<I", value)) for tag, value in (tags | dict(more)).items()]
    return directory(entries).ljust(512, b"\0") + values.tobytes()


def png_with(kind, data, checksum=None):
    png, checksum = stored(PHOTO, "PNG"), checksum or zlib.crc32(kind + data)
    return png[:33] + struct.pack(">I", len(data)) + kind + data + checksum.to_bytes(4) + png[33:]


@pytest.mark.parametrize(
    "entry", [(282, 2, 3, b"72"), (296, 2, 4, b"in"), (306, 4, 1, b"\7"), (34853, 2, 2, b"N")]
)
def test_untidy_exif_still_turns_the_photo(entry):
    exif = b"Exif\0\0" + directory([(274, 3, 1, b"\6"), entry])
    lying = PHOTO.transpose(Image.Transpose.ROTATE_90)
    assert gap(decode(stored(lying, "JPEG", exif=exif, quality=98, subsampling=0)), PHOTO) < 2


UNTIDY_PNGS = {
    "long comment": (b"zTXt", b"Comment\0\0" + zlib.compress(bytes(3_000_000))),
    "huge profile": (b"iCCP", b"p\0\0" + zlib.compress(bytes(2 * PngImagePlugin.MAX_TEXT_CHUNK))),
    "profile's checksum": (b"iCCP", b"p\0\0" + zlib.compress(SRGB), 1),
    "text's checksum": (b"tEXt", b"Title\0x", 1),
    "no profile": (b"iCCP", b"p\0\0" + zlib.compress(b"nonsense")),
    "short resolution": (b"pHYs", b"\0"),
    "no exif": (b"eXIf", b"nonsense"),
}


@pytest.mark.parametrize("name", UNTIDY_PNGS)
def test_a_pngs_metadata_never_damages_it(name, tmp_path):
    (file := tmp_path / "a.png").write_bytes(png_with(*UNTIDY_PNGS[name]))
    assert gap(decode(file), PHOTO) == 0
    assert size_of(file) == PHOTO.size
    with pytest.raises(Unreadable, match="damaged"):
        decode(file.read_bytes()[:-20_000])


def test_a_jpegs_bad_profile_is_ignored():
    for picture in (PHOTO, PHOTO.convert("CMYK")):
        clean = stored(picture, "JPEG")
        assert gap(decode(stored(picture, "JPEG", icc_profile=b"nonsense")), decode(clean)) == 0
        assert (
            gap(decode(clean[:2] + b"\xff\xe2\0\x0eICC_PROFILE\0" + clean[2:]), decode(clean)) == 0
        )


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_but_not_much_of_its_picture(progressive):
    whole = stored(PHOTO, "JPEG", progressive=progressive, quality=90)
    for missing in (1, 2, 40):
        assert gap(decode(whole[:-missing]), decode(whole)) < 0.5
    for share in (0.02, 0.2, 0.5, 0.65):
        with pytest.raises(Unreadable, match="damaged"):
            decode(whole[: int(share * len(whole))], 128)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "JPEG"])
def test_a_profile_is_applied_and_srgb_changes_nothing(kind):
    def saved(picture, **options):
        return stored(picture, kind, lossless=True, **options)

    # Red and blue change places in this profile, though it is still called sRGB.
    swapped = SRGB.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    plain = decode(saved(PHOTO))
    expected = Image.merge("RGB", plain.split()[::-1])
    assert gap(decode(saved(PHOTO, icc_profile=swapped)), expected) < 1 < gap(plain, expected)
    assert gap(decode(saved(PHOTO, icc_profile=SRGB)), plain) == 0
    assert gap(plain, Image.open(io.BytesIO(saved(PHOTO)))) == 0


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "GIF")])
@pytest.mark.parametrize(("ink", "ground"), [(255, 0), (235, 0), (180, 255)])
def test_an_icon_gets_a_ground_that_shows_it(mode, kind, ink, ground):
    icon = Image.new("RGBA", (300, 300), (255, 255, 255, 0))
    ImageDraw.Draw(icon).ellipse((50, 50, 250, 250), (ink, ink, ink, 255))
    picture = decode(stored(icon.convert(mode), kind))
    assert (picture.getpixel((1, 1)), picture.getpixel((150, 150))) == ((ground,) * 3, (ink,) * 3)


@pytest.mark.parametrize(
    ("kind", "mode"), [("TIFF", "L"), ("TIFF", "RGBA"), ("TIFF", "I;16"), ("PNG", "L")]
)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_path_bytes_and_size_agree_on_every_orientation(kind, mode, orientation, tmp_path):
    exif = Image.Exif()
    exif[274] = orientation
    mirror, turns = [(0, 0), (1, 0), (0, 2), (1, 2), (1, 1), (0, 3), (1, 3), (0, 1)][
        orientation - 1
    ]
    upright = Image.fromarray(np.rot90(GREY[:, ::-1] if mirror else GREY, turns))
    (file := tmp_path / "a").write_bytes(
        stored(Image.fromarray(GREY).convert(mode), kind, exif=exif)
    )
    assert gap(decode(file), upright) == gap(decode(file.read_bytes()), upright) == 0
    assert size_of(file) == upright.size


@pytest.mark.parametrize(
    ("dtype", "nothing", "tagged"),
    [
        ("f4", -9999, True),
        ("f4", -9999, False),
        ("f4", -3.4e38, False),
        ("f4", 9.97e36, False),
        ("u2", 65535, False),
        ("u2", 999, True),
        ("i4", -32768, True),
        ("i4", -99, True),
    ],
)
def test_no_data_does_not_blank_a_tiff(dtype, nothing, tagged):
    values = GREY.astype(dtype)
    values[:4, :4] = nothing
    tags = {42113: str(nothing)} if tagged else {}
    assert (
        gap(decode(stored(Image.fromarray(values), "TIFF", tiffinfo=tags)), PHOTO.convert("L")) < 1
    )


def test_a_fourth_band_is_alpha_only_if_it_is_tagged_or_a_mask():
    infrared = np.dstack([PHOTO, GREY // 2])
    assert (
        gap(decode(tiff(infrared, 2)), PHOTO)
        == gap(decode(tiff(infrared, 2, {338: 0})), PHOTO)
        == 0
    )
    assert gap(decode(tiff(infrared, 2, {338: 2})), PHOTO) > 50
    infrared[..., 3], infrared[:9, :9, 3] = 255, 0
    assert decode(tiff(infrared, 2)).getpixel((0, 0)) == (255, 255, 255)


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a/1.png", stored(PHOTO, "PNG"))
    return buffer.getvalue()


UNREAD = {
    "IM0001": (bytes(128) + b"DICM" + bytes(99), "DICOM"),
    "1.2.840.7": (bytes(128) + b"DICM" + bytes(99), "DICOM"),
    "scan.jpg": (bytes(128) + b"DICM" + bytes(99), "DICOM"),
    "bare.dcm": (bytes(300), "DICOM"),
    "photo.dng": (tiff(NOISE, 2, {50706: 1}), "RAW"),
    "renamed.tif": (tiff(NOISE, 2, {254: 1, 330: 8}), "RAW"),
    "photo.NEF": (tiff(NOISE, 2), "RAW"),
    "photo.cr3": (b"\0\0\0\x18ftypcrx " + bytes(99), "RAW"),
    "logo": (b'<?xml version="1.0"?>\n<!-- A logo -->\n<svg></svg>', "SVG"),
    "logo.svgz": (b"\x1f\x8b\x08" + bytes(20), "SVG"),
    "photo.png": (b"\xff\x0a" + bytes(20), "JPEG XL"),
    "large.jpg": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
    "photos.zip": (zipped(), "unpack"),
    "photos.tar.gz": (b"\x1f\x8b\x08" + bytes(20), "unpack"),
    "bands": (tiff(np.zeros((9, 9, 13), "u2"), 1), "13 grey bands"),
    "complex.tif": (tiff(np.zeros((9, 9), "f8"), 1, {339: 6}), "64-bit complex numbers"),
    "two.tif": (tiff(np.zeros((9, 9, 2), "f4"), 1), "2 grey bands of 32-bit floats"),
    "planes.tif": (tiff(np.zeros((9, 9, 4), "u2"), 5, {284: 2}), "separate planes"),
    "lerc.tif": (tiff(GREY, 1, {259: 34887}), "compression 34887"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_a_format_that_is_not_read_is_named_wherever_it_turns_up(name, project, tmp_path):
    content, named = UNREAD[name]
    (tmp_path / "a").mkdir()
    (file := tmp_path / "a" / name).write_bytes(content)
    for given in (file, tmp_path):
        (failure,) = project.classify(given)
        assert named in failure.error
        with pytest.raises(Refusal, match=named):
            core.train(given)
    with pytest.raises(Refusal, match=named):
        core.load(file)
    ((path, why),) = scan(touch(tmp_path, "a/1.png", "b/1.png")).skipped
    assert path == f"a/{name}" and named in why


def test_a_table_of_unread_files_is_refused_for_their_format(tmp_path):
    (tmp_path / "1.dcm").write_bytes(UNREAD["IM0001"][0])
    (tmp_path / "labels.csv").write_text("file,label\n1.dcm,a\n")
    with pytest.raises(Refusal, match="DICOM"):
        core.train(tmp_path, Settings(labels="labels.csv"))


def test_a_misnamed_image_is_read_and_documents_are_not_archives(tmp_path):
    touch(tmp_path, "a/1.png")
    (tmp_path / "a/2.dng").write_bytes(stored(PHOTO, "JPEG"))
    (tmp_path / "a/3.txt").write_bytes(stored(PHOTO, "WEBP"))
    for name in ("notes.xlsx", "earlier.taxo"):
        (tmp_path / name).write_bytes(zipped())
    found = scan(tmp_path)
    assert (found.counts, found.skipped) == ({"a": 3}, ())
