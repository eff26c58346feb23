"""Projects saved in formats 2 and 3. Their files are never made again: they stand for users' own.

Beside each is a JSON file of what it held when it was saved, and of how it answered. Those
with `best` were trained on the tiny networks of `tests/checkpoints.py`.
"""

import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

import core
from core import Progress
from core.curation.document import Document

FILES = Path(__file__).parent / "files"
KINDS = "edited", "boxes", "unlabelled", "best"
NAMES = [f"{version}-{kind}" for version in (2, 3) for kind in KINDS] + ["3-deep", "3-vectors"]


def digest(*pictures):
    return hashlib.sha256(b"".join(pictures)).hexdigest()[:16]


def contents(project):
    dataset, own = project.dataset, project.annotations
    rows = range(len(dataset.items))
    held = {
        "settings": asdict(project.settings),
        "ids": [item.id for item in dataset.items],
        "boxes": [item.box for item in dataset.items if item.box],
        "trained": [dataset.label_of(row) for row in rows],
        "labels": project.revision().labels,
        "parts": [part.tolist() for part in (dataset.train, dataset.val, dataset.test)],
        "parents": project.parents,
        "thumbnails": digest(*map(project.thumbnail, rows)),
        "covers": {name: digest(cover) for name, cover in own.covers.items()},
        "names": list(own.names.items()),
        "edits": list(map(asdict, own.edits)),
        "applied": len(project.applied),
        "map": digest(*(part.tobytes() for part in project.collection.layout.map or ())),
        "items": [item._asdict() for item in dataset.items],
        "groups": own.groups,
        "scale": dataset.scale,
    }
    if project.classes:
        held["choice"] = asdict(project.choice)
        held["accuracy"] = project.point().accuracy
    return json.loads(json.dumps(held))


def answers(predictions):
    return [[one.label, [step.child for step in one.steps], one.confidence] for one in predictions]


def stored_answers(project):
    """To the test images, from their stored vectors."""
    predictor = project.predictor(project.choice, Progress())
    return answers(predictor.predict("", project.vector(row)) for row in project.dataset.test)


def opened(name):
    expected = json.loads((FILES / f"format-{name}.json").read_bytes())
    return core.load(FILES / f"format-{name}.taxo"), expected


def assert_holds(project, then):
    """Format 2 had no items, groups or scale to note, and later versions have more settings."""
    held = contents(project)
    for part in held.keys() & {"settings", "choice"}:
        held[part] = {key: held[part][key] for key in then[part]}
    assert {part: held[part] for part in then} == then


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("saved_again", [False, True])
def test_it_opens_whole(name, saved_again, tmp_path):
    project, expected = opened(name)
    if saved_again:
        project.save(tmp_path / "p.taxo")
        project = core.load(tmp_path / "p.taxo")
    assert_holds(project, expected["contents"])
    if name.endswith("unlabelled"):
        groups = (group.images for group in core.groups_of(project, 4))
        assert set(map(frozenset, groups)) == set(map(frozenset, expected["groups"]))
    else:
        for given, then in zip(stored_answers(project), expected["stored"], strict=True):
            assert given == [*then[:2], pytest.approx(then[2], abs=1e-3)]


@pytest.mark.parametrize("name", ["2-edited", "2-best", "3-edited", "3-best"])
def test_it_labels_new_images_as_it_did(name, tiny_models):
    project, expected = opened(name)
    labels = [answer.label for answer in project.classify(FILES / "format-1-images")]
    assert labels == [label for label, *_ in expected["new"]]


def test_work_that_was_never_saved_comes_back(data_folder):
    project, expected = opened("3-edited")
    (data_folder / "journals").mkdir()
    shutil.copy(FILES / "format-3-edited.work", data_folder / "journals")
    document = Document.open(project, FILES / "format-3-edited.taxo", Progress())
    assert document.recovered
    assert_holds(document.project, expected["with_unsaved_work"])
