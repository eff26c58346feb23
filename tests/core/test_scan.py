import errno
import shutil
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core import Refusal, Settings
from core.dataset import walk
from core.dataset.readers import scanning
from core.project.gathering import gather, scan
from core.project.summary import dataset_summary
from core.runtime.progress import Progress
from tests.making import SHAPES, drawing, make_shapes, symlink, touch


def unlabelled(found):
    return [item.path for item in found.items if item.part == "unlabelled"]


def reasons(found):
    return {skipped.path: skipped.reason for skipped in found.skipped}


def places(found):
    return {entry.path: (entry.label, entry.part) for entry in found.labelled}


def test_any_name_of_an_image_is_read_once(tmp_path):
    (tmp_path / "a").mkdir()
    kinds = {
        "1.JPG": "JPEG",
        "2.Jpeg": "JPEG",
        "3.jfif": "JPEG",
        "4.jpg": "WEBP",
        "5": "JPEG",
        "6.dat": "PNG",
    }
    for seed, (name, kind) in enumerate(kinds.items()):
        drawing("disc", seed).save(tmp_path / "a" / name, kind)
    found = scan(tmp_path)
    assert [entry.path for entry in found.labelled] == [f"a/{name}" for name in kinds]
    assert not found.skipped


def test_broken_files_are_listed_and_the_rest_goes_on(tmp_path, monkeypatch):
    touch(tmp_path, "a/good.png", "a/locked.png", "b/good.png")
    drawing("disc", 0).save(tmp_path / "whole.jpg")
    (tmp_path / "a/half.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:900])
    (tmp_path / "whole.jpg").unlink()
    (tmp_path / "a/empty.jpg").touch()
    (tmp_path / "a/text.png").write_text("not a picture")
    (tmp_path / "nothing").mkdir()
    read = Path.read_bytes

    def guarded(path):  # The tests may run as root, whom no permission stops.
        if path.name == "locked.png":
            raise PermissionError(errno.EACCES, "Permission denied")
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", guarded)
    found = scan(tmp_path)
    assert found.counts == {"a": 1, "b": 1}
    said = reasons(found)
    assert said.pop("a/half.jpg").startswith("damaged")
    assert said == {
        "a/empty.jpg": "an empty file",
        "a/locked.png": "Permission denied",
        "a/text.png": "not an image in a format that can be read",
        "nothing": "a folder with no images",
    }


def test_a_file_that_vanishes_or_changes_after_the_scan_is_skipped(tmp_path, cold_cache):
    root = make_shapes(tmp_path / "set", SHAPES[:3], 6)
    found = scan(root)
    (root / "round/ring/2.png").unlink()
    drawing("bars", 0).save(root / "round/ring/3.png")
    dataset = gather(found, Settings(), Progress()).dataset
    assert reasons(dataset) == {
        "round/ring/2.png": "No such file or directory",
        "round/ring/3.png": "it changed after the scan",
    }
    assert len(dataset.train) + len(dataset.test) == 16


def test_clutter_is_neither_image_nor_class_nor_noise(tmp_path):
    touch(
        tmp_path,
        "a/1.png",
        "b/1.png",
        "a/._1.png",
        "__MACOSX/a/1.png",
        "a/.ipynb_checkpoints/1.png",
        "a/@eaDir/1.png/x.jpg",
    )
    for name in (
        "a/.DS_Store",
        "a/Thumbs.db",
        "a/notes.txt",
        "README.md",
        "labels.csv",
        "b/LICENSE",
    ):
        (tmp_path / name).write_text("BM words")
    found = scan(tmp_path)
    assert (found.counts, found.skipped) == ({"a": 1, "b": 1}, ())


def test_awkward_paths_work_and_accents_have_one_form(tmp_path):
    decomposed = unicodedata.normalize("NFD", "café")
    root = touch(
        tmp_path / "100% [set] #1",
        "train/café/a b.png",
        f"test/{decomposed}/é.png",
        "train/猫 (1)/#%.png",
    )
    assert scan(root).counts == {"café": 2, "猫 (1)": 1}


@pytest.mark.parametrize("names", [("train", "val", "test"), ("Train", "VALID", "Test")])
@pytest.mark.parametrize("wrapper", ["", "archive/data/"])
def test_the_users_split_is_never_taken_for_classes(names, wrapper, tmp_path):
    train, val, test = (wrapper + name for name in names)
    used = [
        f"{train}/pets/cat/1.png",
        f"{train}/dog/1.png",
        f"{val}/cat/1.png",
        f"{test}/other/dog/1.png",
    ]
    unused = [f"{test}/loose.png", f"{test}/fox/1.png", f"{wrapper}iconic/cat/1.png"]
    found = scan(touch(tmp_path, *used, *unused))
    assert places(found) == dict(
        zip(
            used, [("cat", "train"), ("dog", "train"), ("cat", "val"), ("dog", "test")], strict=True
        )
    )
    assert reasons(found) == {
        unused[1]: "the class fox has no training images",
        unused[2]: "beside the train, val and test folders",
    }
    assert unlabelled(found) == unused[:1]
    assert found.parents == {"cat": ("pets",), "dog": ()}


def test_a_split_may_lie_inside_the_classes(tmp_path):
    found = scan(touch(tmp_path, "cat/train/1.png", "cat/test/1.png", "dog/train/1.png"))
    assert sorted(places(found).values()) == [("cat", "test"), ("cat", "train"), ("dog", "train")]


def test_a_train_among_vehicles_is_a_class(tmp_path):
    assert scan(touch(tmp_path / "a", "bus/1.png", "train/1.png")).counts == {"bus": 1, "train": 1}
    found = scan(touch(tmp_path / "b", "train/bus/1.png", "train/train/1.png", "test/train/1.png"))
    assert found.counts == {"bus": 1, "train": 2}


def test_equal_names_match_across_the_split_by_their_parents(tmp_path):
    found = scan(
        touch(tmp_path, "train/x/a/1.png", "train/y/a/1.png", "test/y/a/1.png", "test/z/a/1.png")
    )
    assert places(found)["test/y/a/1.png"] == ("y/a", "test")
    assert list(reasons(found)) == ["test/z/a/1.png"]


def test_uneven_nesting_under_a_wrapper(tmp_path):
    paths = (
        "w/Greek/c1/1.png",
        "w/Latin/c1/1.png",
        "w/Latin/c2/1.png",
        "w/Latin/1.png",
        "w/top/1.png",
        "w/cover.png",
    )
    found = scan(touch(tmp_path, *paths))
    assert found.parents == {
        "Greek/c1": ("Greek",),
        "Latin/c1": ("Latin",),
        "c2": ("Latin",),
        "Latin": (),
        "top": (),
    }
    assert (unlabelled(found), found.skipped) == (["w/cover.png"], ())


def test_class_depth_gathers_what_lies_below(tmp_path):
    touch(tmp_path, "cat/day1/a.png", "cat/day2/a.png", "dog/day1/x/a.png", "fox/a.png")
    assert scan(tmp_path, Settings(class_depth=1)).counts == {"cat": 2, "dog": 1, "fox": 1}
    assert scan(tmp_path, Settings(class_depth=2)).counts == {
        "cat/day1": 1,
        "day2": 1,
        "dog/day1": 1,
        "fox": 1,
    }


def test_links_take_the_label_of_where_they_lie_and_loops_end(tmp_path):
    root = touch(tmp_path / "set", "a/1.png")
    touch(tmp_path / "store", "x/1.png", "x/2.png")
    symlink(root / "a/link.png", tmp_path / "store/x/1.png")
    symlink(root / "b", tmp_path / "store/x")
    symlink(root / "a/up", root)
    symlink(root / "a/above", tmp_path)
    symlink(root / "a/self.png", "self.png")
    symlink(root / "a/dead.jpg", "nowhere")
    found = scan(root)
    assert found.counts == {"a": 2, "b": 2}
    assert set(reasons(found)) == {"a/up", "a/above", "a/self.png", "a/dead.jpg"}
    assert reasons(found)["a/dead.jpg"] == "a link to something that is not there"


def test_classes_can_be_left_out_by_name_or_folder(shapes):
    found = scan(shapes, Settings(exclude=("round", "cross")))
    assert list(found.counts) == ["bars", "square", "triangle"]
    assert len(found.skipped) == 5 * 12
    assert found.labelled == scan(shapes).narrowed(Settings(exclude=("round", "cross"))).labelled
    with pytest.raises(Refusal, match="no class 'blob'"):
        scan(shapes, Settings(exclude=("blob",)))


@pytest.mark.parametrize(
    ("module", "limit", "words"),
    [
        (walk, "MAX_FILES", "Open a part"),
        (walk, "MAX_NESTING", "nearer"),
        (scanning, "MAX_CLASSES", "--class-depth"),
    ],
)
def test_a_limit_is_met_before_any_image_is_read(module, limit, words, shapes, monkeypatch):
    monkeypatch.setattr(module, limit, 1)
    stages = set()
    with pytest.raises(Refusal, match=words):
        scan(shapes, progress=Progress(lambda stage, *_: stages.add(stage)))
    assert stages == {"Listing files"}


def test_too_little_memory_is_refused_before_describing(shapes, monkeypatch):
    monkeypatch.setattr("core.runtime.limits.memory_at_hand", lambda: 10**7)
    stages = set()
    with pytest.raises(Refusal, match=r"GB of memory.*--max-per-class"):
        core.train(shapes, progress=Progress(lambda stage, *_: stages.add(stage)))
    assert stages == {"Listing files"}


NAMES = st.sampled_from(["a", "A", "b", "train", "Test", "val", "é", "x y", "data"])


@settings(max_examples=120)
@given(st.sets(st.lists(NAMES, max_size=4).map(tuple), max_size=8), st.none() | st.integers(1, 3))
@pytest.mark.heavy
def test_every_image_is_either_used_or_reported(folders, depth):
    root = Path(tempfile.mkdtemp())
    paths = ["/".join([*folder, f"{number}.png"]) for number, folder in enumerate(sorted(folders))]
    found = scan(touch(root, *paths), Settings(class_depth=depth))
    shutil.rmtree(root)
    accounted = [item.path for item in (*found.labelled, *found.skipped)] + unlabelled(found)
    assert sorted(map(str.casefold, accounted)) == sorted(map(str.casefold, paths))
    assert {entry.label for entry in found.labelled} == {
        e.label for e in found.labelled if e.part == "train"
    }


def test_an_image_in_use_is_never_called_skipped(tmp_path):
    make_shapes(root := tmp_path / "set", SHAPES[::2], 6)
    drawing("disc", 50).save(root / "loose.png")
    (root / "empty.png").touch()
    project = core.train(root, Settings(features="colour", group_bursts=False))
    project.save(tmp_path / "p.taxo")
    for one in (project, core.load(tmp_path / "p.taxo")):
        assert dataset_summary(one.dataset, one.settings)[-2:] == [
            "Kept 1 with no label (not inside a class's folder): loose.png.",
            "Skipped 1 (an empty file): empty.png.",
        ]
    labelled = core.retrain(project, [core.Edit("relabel", "loose.png", project.classes[0])])
    assert "loose" not in " ".join(dataset_summary(labelled.dataset, labelled.settings))
