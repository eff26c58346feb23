"""Deep samples: read whole, and shown on one scale in all of a set."""

import shutil

import imagecodecs
import numpy as np
import pytest
from PIL import Image

import core
from core import Settings
from core.dataset.decode import Photo, Unreadable, has_deep_samples, size_of, span_in
from core.dataset.items import Box
from core.dataset.scales import Scale, scale_for
from core.features.colour import histograms
from core.runtime.progress import Progress
from tests.core.test_decode import decode
from tests.core.test_pictures import GREY, PHOTO, tiff
from tests.core.test_project_file import members_of, npy, zipped

COLOUR = Settings(features="colour")
RAMP = np.arange(256).repeat(3)[None].repeat(4, axis=0)
RAMPS = np.dstack([RAMP, RAMP[:, ::-1], RAMP // 2])


def png(levels):
    return imagecodecs.png_encode(np.ascontiguousarray(levels, np.uint16))


def pnm(levels, white=65535):
    kind = 6 if levels.ndim == 3 else 5
    head = b"P%d\n# 255\n%d %d\n%d\n" % (kind, levels.shape[1], len(levels), white)
    return head + levels.astype(">u2").tobytes()


def compressed(levels, dtype="u2", **options):
    kind = "rgb" if levels.ndim == 3 else "minisblack"
    return imagecodecs.tiff_encode(np.ascontiguousarray(levels, dtype), photometric=kind, **options)


def in_planes(levels):
    if levels.ndim == 2:  # Grey has only one.
        return compressed(levels, compression="lzw")
    return compressed(np.moveaxis(levels, 2, 0), planarconfig="separate", compression="lzw")


FORMS = {
    "png": png,
    "pnm": pnm,
    "big-endian BigTIFF": lambda levels: compressed(levels, bigtiff=True, byteorder=">"),
    "pnm with its own white": lambda levels: pnm(levels, max(levels.max(), 256)),
    "jpeg 2000": lambda levels: imagecodecs.jpeg2k_encode(levels.astype("u2"), level=0),
    "zstandard": lambda levels: compressed(levels, compression="zstd"),
    "planes": in_planes,
    **{
        dtype: lambda levels, dtype=dtype: compressed(levels, dtype)
        for dtype in ("u2", "u4", "i4", "f4", "f8")
    },
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_every_level_comes_out(form, bits):
    for greys in (RAMP, RAMPS):
        content = FORMS[form](np.rint(greys * (2**bits - 1) / 255).astype(int))
        assert has_deep_samples(content)
        assert (np.asarray(Photo(content, None).crop()) == np.atleast_3d(greys)).all()


@pytest.mark.parametrize(
    ("dtype", "white", "black"), [("u2", 0, 65535), (">u2", 0, 65535), ("f4", 0, 1)]
)
def test_a_tiff_whose_zero_is_white_is_no_negative(dtype, white, black):
    levels = np.asarray(black + (white - black) * (GREY / 255) + 1e-4, dtype)
    order = ">" if dtype[0] == ">" else "<"
    content = imagecodecs.tiff_encode(
        levels.astype(dtype[-2:]), photometric="miniswhite", byteorder=order
    )
    assert (np.asarray(decode(content))[..., 0] == GREY).all()


@pytest.mark.parametrize("opaque", [255, 4095, 65535])
@pytest.mark.parametrize("bands", [2, 4])
def test_deep_ink_lies_on_white_however_many_bits_its_alpha_holds(bands, opaque):
    levels = np.zeros((20, 20, bands), "u2")
    levels[5:15, 5:15] = [1000] * (bands - 1) + [opaque]
    for content in (png(levels), tiff(levels, bands // 2, {338: 2})):
        picture = Photo(content, Scale(0, 4095)).crop()
        assert (picture.getpixel((0, 0)), picture.getpixel((9, 9))) == ((255,) * 3, (62,) * 3)


def test_deep_colour_is_turned_and_its_damage_is_named(tmp_path):
    (file := tmp_path / "a.tif").write_bytes(tiff(np.asarray(PHOTO, "u2") * 257, 2, {274: 6}))
    assert decode(file) == PHOTO.transpose(Image.Transpose.ROTATE_270)
    assert size_of(file) == PHOTO.size[::-1]
    for content in (file.read_bytes(), png(RAMPS), pnm(RAMPS)):
        with pytest.raises(Unreadable, match="damaged"):
            decode(content[: len(content) // 2])
    with pytest.raises(Unreadable, match="250 megapixels"):
        decode(tiff(np.zeros((9, 9), "u2"), 1, {256: 20_000, 257: 20_000}))


def test_hot_pixels_and_no_data_do_not_set_the_scale_but_small_things_and_lines_do():
    def white(levels):
        return scale_for([span_in(png(levels))]).white

    dim = np.random.default_rng(0).integers(0, 1000, (200, 200))
    hot, border, spot, lines = (dim.copy() for _ in range(4))
    hot[::40, ::40], hot[:, 7], border[:150] = 60_000, 40_000, 65535
    spot[50:52, 50:52] = lines[::20] = 9000
    assert [white(one) for one in (hot, border, spot, lines)] == [1023, 1023, 16383, 16383]
    assert white(np.where(dim < 100, 7000, 65535)) == 65535
    assert decode(png(border)).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("i2", -1024, 3071),
        ("i1", -128, 127),
        ("u2", 29_000, 30_000),
        ("u4", 0, 2**32 - 1),
        ("i4", -(2**31), 2**31 - 1),
        ("f4", -1, 1),
        ("f4", 280, 310),
        ("f4", 0, 1e-6),
        ("f4", 0, 1e12),
    ],
)
def test_any_range_keeps_its_order_and_most_greys(dtype, low, high):
    levels = np.linspace(low, high, 768)[None].repeat(4, axis=0).astype(dtype)
    greys = np.asarray(Photo(compressed(levels, dtype), None).crop(), int)[0, :, 0]
    assert (np.diff(greys) >= 0).all() and len(set(greys)) > 170


def patch(file, level, seed=0):
    """Its middle has the `level`, and its edge is dark noise."""
    levels = np.random.default_rng([seed, level]).integers(0, 200, (32, 32))
    levels[4:28, 4:28] = level
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(png(levels))
    return file


def deep_set(root, **levels):
    for name, level in levels.items():
        for seed in range(4):
            patch(root / name / f"{seed}.png", level, seed)
    return root


def plain_set(root):
    for path in ("red/0", "red/1", "red/2", "blue/0", "blue/1", "blue/2"):
        noise = np.random.default_rng(list(path.encode())).integers(0, 99, (32, 32, 3), np.uint8)
        noise[..., 0 if "red" in path else 2] += 150
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise).save(root / f"{path}.png")
    return root


def assert_on_scale(project, white):
    """Every thumbnail and vector is what the file gives on that scale."""
    assert project.found.scale == project.dataset.scale == (0, white)
    for row in project.collection.described(Progress()).tolist():
        picture = Photo(project.found.file(row), Scale(0, white)).decode()
        shown = decode(project.thumbnail(row)).convert("L").getpixel((16, 16))
        if project.found.items[row].deep is not False:  # The others are noise.
            assert abs(shown - picture.convert("L").getpixel((16, 16))) < 3
        assert np.allclose(project.vector(row).reals[0], histograms(picture))


def test_a_set_keeps_one_scale_through_saving_classifying_adding_and_updating(tmp_path):
    root = deep_set(tmp_path / "set", dim=1000, bright=3000)
    core.train(root, COLOUR).save(tmp_path / "p.taxo")
    project = core.load(tmp_path / "p.taxo")
    assert_on_scale(project, 4095)
    new = patch(tmp_path / "new.png", 1000, 9)
    assert [answer.label for answer in project.classify(new)] == ["dim"]
    pasted = project.inputs.of_content("pasted", new.read_bytes(), Progress())
    project, _ = core.add(project, new)
    assert (pasted.vectors.reals == project.vector(8).reals).all()
    project, _ = core.update(project, deep_set(root, glaring=60_000))
    assert_on_scale(project, 4095)
    assert any("from 0 to 4095" in note and "glaring/0.png" in note for note in project.found.notes)
    crop = Photo(new, project.found.scale).crop(Box(8, 8, 4, 4))
    assert crop.getextrema() == ((62, 62),) * 3


def test_the_cache_keeps_scales_apart_and_8_bit_files_keep_their_keys(tmp_path):
    for white, level in ((1023, 300), (16383, 9000)):
        root = deep_set(plain_set(tmp_path / str(white)), dim=1000, other=level)
        assert_on_scale(project := core.train(root, COLOUR), white)
        for row, item in enumerate(project.found.items):
            assert (project.found.key(row) == item.content) == (item.label in ("red", "blue"))


def test_an_image_that_the_scale_leaves_blank_is_named(tmp_path):
    (deep_set(tmp_path, a=300, b=900) / "a/shares.tif").write_bytes(compressed(GREY / 255, "f4"))
    assert any("detail of a/shares.tif." in one for one in core.train(tmp_path, COLOUR).found.notes)


def test_an_image_that_lies_wholly_beyond_the_scale_gets_no_answer(tmp_path):
    project = core.train(root := deep_set(tmp_path / "set", a=300, b=900), COLOUR)
    (new := tmp_path / "new.png").write_bytes(png(RAMP + 1100))
    assert "1100 to 1355" in project.classify(new)[0].error
    assert "beyond" in project.inputs.of_content("pasted", new.read_bytes(), Progress()).error
    shutil.copy(new, root / "b")
    assert "b/new.png" in core.export_dataset(core.update(project)[0], tmp_path / "out")[0]


def test_test_images_have_no_say(tmp_path):
    deep_set(tmp_path / "train", a=300, b=900)
    deep_set(tmp_path / "test", a=301, b=50_000)
    assert core.train(tmp_path, COLOUR).found.scale == (0, 1023)


def test_the_first_deep_images_give_the_scale_and_the_folders_own_come_before_added_ones(tmp_path):
    project = core.train(root := plain_set(tmp_path / "set"), COLOUR)
    assert project.found.scale is None
    assert_on_scale(
        core.update(project, deep_set(shutil.copytree(root, tmp_path / "2"), a=900))[0], 1023
    )
    project, _ = core.add(project, [patch(tmp_path / f"{n}.png", n) for n in (1000, 1100)])
    assert_on_scale(project, 4095)
    project.save(tmp_path / "p.taxo")
    project, _ = core.update(core.load(tmp_path / "p.taxo"), deep_set(root, glaring=60_000))
    assert_on_scale(project, 65535)


@pytest.fixture
def unscaled(tmp_path, monkeypatch):
    """The file of a project in which each deep image had its own scale."""
    with monkeypatch.context() as patched:
        patched.setattr("core.project.gathering.scale_from", lambda *_: None)
        project = core.train(deep_set(tmp_path / "set", dim=1000, bright=1100), COLOUR)
        project.save(tmp_path / "new.taxo")
    unknown = {"items/deep.npy": npy(np.zeros(8, np.int64))}  # As it comes from format 2.
    members = members_of(tmp_path / "new.taxo")
    assert unknown.keys() < members.keys()
    return zipped(tmp_path / "old.taxo", members | unknown)


def test_an_earlier_project_is_described_again_before_a_new_image_meets_it(unscaled, tmp_path):
    project = core.load(unscaled)
    assert decode(project.thumbnail(7)).getpixel((16, 16))[0] > 245
    assert_on_scale(core.add(project, patch(tmp_path / "new.png", 500))[0], 4095)
    assert_on_scale(core.update(project)[0], 4095)
    assert_on_scale(core.update(project, deep_set(tmp_path / "set", dark=500))[0], 4095)


def test_an_earlier_project_keeps_to_own_scales_while_its_folder_is_away(unscaled, tmp_path):
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    new = patch(tmp_path / "new.png", 1000, 9)
    project, _ = core.add(core.load(unscaled), new)
    assert project.found.scale is None
    assert [answer.label for answer in project.classify(new)] == ["dim"]
    assert_on_scale(core.update(project, moved)[0], 4095)
