"""An image that is moved to another part takes its scene along."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import core
from core import Edit, Refusal, Settings
from core.dataset.edits import Revision
from core.dataset.items import PARTS, SPARE
from tests.core.test_label_changes import applied, edited, part_of, rewrite
from tests.making import make_shapes

SCENE = FIRST, COPY, RECOMPRESSED = "disc/0.png", "disc/copy.png", "disc/again.jpg"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = make_shapes(tmp_path_factory.mktemp("set"), ("disc", "ring", "bars"), 10)
    (root / COPY).write_bytes((root / FIRST).read_bytes())
    with Image.open(root / FIRST) as picture:
        picture.save(root / RECOMPRESSED, quality=95)
    return root


@pytest.fixture(scope="module")
def project(folder):
    project = core.train(folder, Settings(features="colour"))
    assert parts(project) == ["train"] * 3
    return project


def parts(project):
    return [part_of(project, image) for image in SCENE]


def test_an_edit_moves_the_scene_and_nothing_else(project):
    later = core.retrain(project, [Edit("move to test", FIRST)]).dataset
    moved = np.flatnonzero(later.parts != project.dataset.parts)
    assert {later.paths[row]: PARTS[later.parts[row]] for row in moved} == dict.fromkeys(
        SCENE, "test"
    )
    assert set(moved) <= set(later.test)


def test_a_plain_split_takes_only_the_copies_along(project):
    plain = replace(project.revision().source, plain=True)
    later = Revision(plain, [Edit("move to test", FIRST)]).dataset()
    assert [PARTS[later.parts[later.targets[one][0]]] for one in SCENE] == ["test", "test", "train"]


def test_a_label_of_the_models_in_that_scene_neither_trains_nor_tests(project):
    later = edited(project, Edit("accept", RECOMPRESSED, "disc"), Edit("move to test", FIRST))
    assert parts(later) == ["test", "test", PARTS[SPARE]]


def test_one_changed_cell_moves_the_scene_and_says_so(project, tmp_path):
    core.export_dataset(project, table := tmp_path / "t.csv")
    rewrite(table, {FIRST: {"split": "test"}})
    edits, later, found = applied(project, table)
    assert edits == [f"move to test {FIRST}"] and parts(later) == ["test"] * 3
    assert found.warnings() == [f"Moved along with their scenes: {RECOMPRESSED}, {COPY}."]
    assert not core.label_changes(later, table)


def test_a_table_that_itself_parts_a_scene_is_obeyed(project, tmp_path):
    text = f"path,label,split\n{FIRST},disc,test\n{RECOMPRESSED},disc,train"
    _, later, found = applied(project, table := tmp_path / "t.csv", text)
    assert parts(later) == ["test", "test", "train"]
    assert found.summary() == "1 kept, 1 moved" and "flatters" in found.warnings()[-1]
    assert not core.label_changes(later, table)


def test_a_move_that_would_take_the_last_training_scene_is_refused(project):
    dataset = project.dataset
    others = [dataset.paths[row] for row in dataset.train if dataset.paths[row] not in SCENE]
    gone = [Edit("leave out image", path) for path in others if not path.startswith("ring")]
    with pytest.raises(Refusal, match="fewer than two classes"):
        edited(project, *gone, Edit("move to test", FIRST))
