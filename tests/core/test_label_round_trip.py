"""Every table that we export, given back to `label` as it is."""

import io
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core import Edit, Refusal, Settings
from core.dataset.edits import ACTIONS
from core.exports.tables import predictions_table
from core.findings.catalogue import FINDINGS
from core.runtime.table import write_csv
from tests.making import AWKWARD, blobs, drawing, make_shapes

NAMES = (*AWKWARD, "red", "Red", " red", "007", "7", "NA", "1.0", "a, b", "two\nlines", "train")
GROUPS = ((), ("a/b", "=c"), (" 50%2F",), ("cold",))
COLOUR = Settings(features="colour")
WITH_LABELS = {"table", "manifest", "predictions", "classify", "labels", "odd"}


def of_images(root):
    """In groups, past a cap, with twins by name, an added image and a missing one."""
    folders = ("warm/red", "warm/=SUM(A1)", "cold/007", "cold/o'hare (x,y)")
    make_shapes(root / "set", folders, 6)
    for number, name in enumerate(("0.png", "new/0.png", "new/a, b.png", "new/=1+1 é.png")):
        (root / "set" / name).parent.mkdir(exist_ok=True)
        drawing("ring", number).save(root / "set" / name)
    drawing("disc", 1).save(root / "0.png")
    project = core.train(root / "set", replace(COLOUR, unlabelled=("new",), max_per_class=3))
    (root / "set/warm/red/1.png").unlink()
    return core.update(core.add(project, root / "0.png")[0])[0], [root / "set", root / "0.png"]


def of_boxes(root):
    """With the set's own `val`, and one box drawn twice."""
    rows = ["path,label,split,x,y,width,height"]
    for n in range(6):
        drawing("disc", n).save(root / f"{n}.png")
        boxes = [("red", 0), ("NA1", 30.25), ("7", 50), *[("7", 50)] * (n == 1)]
        rows += [f"{n}.png,{name},{'val' if n > 3 else 'train'},{x},9,40,40" for name, x in boxes]
    drawing("ring", 0).save(root / "whole.png")
    (root / "labels.csv").write_text("\n".join(rows))
    return core.train(root, COLOUR), [root]


def of_vectors(root):
    """Rows are named by numbers, as the classes are, and two share a name."""
    features, labels = blobs(3, 10)
    np.savez(root / "set.npz", features=features[::2], labels=labels[::2], paths=[0, *range(14)])
    np.savez(root / "new.npz", features=features[1::2], paths=range(20, 35))
    return core.add(core.train(root / "set.npz"), root / "new.npz")[0], [root / "new.npz"]


def of_no_labels(root):
    heap = core.discover(make_shapes(root, ("disc", "bars"), 8), COLOUR)
    edits = [Edit("relabel", item.id, item.id[:4]) for item in heap.found.items[3:13]]
    return core.retrain(heap, edits), [root]


@pytest.fixture(scope="module", params=[of_images, of_boxes, of_vectors, of_no_labels])
def start(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("set"))


def worked_on(project, data):
    """After any edits and regroupings that it takes, trained or not."""
    few = data.draw(st.lists(st.sampled_from(project.found.items), min_size=1, max_size=6))
    names = st.sampled_from([*project.classes, *NAMES])
    for action in data.draw(st.lists(st.sampled_from([*ACTIONS, "regroup"]), max_size=12)):
        own, name = project.annotations, data.draw(names)
        if action == "regroup":
            own = replace(own, groups=own.groups | {name: data.draw(st.sampled_from(GROUPS))})
        else:
            targets = st.sampled_from([item.id for item in few])
            target = data.draw(targets if Edit(action, "").is_of_image else names)
            own = replace(
                own, edits=(*own.edits, Edit(action, target, name * bool(ACTIONS[action])))
            )
        with suppress(Refusal):
            project = project.annotated(own)
    return core.retrain(project, project.annotations.edits) if data.draw(st.booleans()) else project


def exported(project, inputs, folder):
    """By kind, each table that the project can give."""

    def printed(kind, table):
        write_csv(text := io.StringIO(), [table.columns, *table.rows])
        (folder / f"{kind}.csv").write_text(text.getvalue(), "utf-8", newline="")

    core.export_dataset(project, folder / "table.csv")
    if not project.found.of_vectors:
        core.export_dataset(project, folder / "copy", link=True)
    if len(project.revision().dataset().classes) > 1:
        core.export_predictions(project, folder / "predictions.csv")
    if project.has_classifier:
        printed("classify", predictions_table(project.classify(inputs)))
    for kind, finding in FINDINGS.items():
        if project.has_classifier or not finding.needs_classifier:
            printed(kind, core.finding(project, kind, rows=30))
    return {path.stem: path for path in folder.rglob("*.csv")}


def state(project):
    revision = project.revision()
    return (
        revision.labels,
        [revision.labelled_by(row) for row in range(len(revision.labels))],
        revision.dataset().parts.tolist(),
        revision.grouped(project.annotations.groups),
        project.annotations,
    )


@settings(max_examples=8)
@given(data=st.data())
@pytest.mark.heavy
def test_an_unchanged_table_changes_nothing_now_or_after_more_edits(start, tmp_path_factory, data):
    project = worked_on(start[0], data)
    later = worked_on(project, data)
    for kind, table in exported(project, start[1], tmp_path_factory.mktemp("tables")).items():
        if kind not in WITH_LABELS or len(table.read_text("utf-8").splitlines()) < 2:
            with pytest.raises(Refusal):
                core.label_changes(project, table)
            continue
        found = core.label_changes(project, table)
        assert not found and not found.notes, kind
        assert kind == "classify" or not found.unused, kind
        assert state(project.annotated(found.annotations())) == state(project)
        stale = core.label_changes(later, table)
        assert state(later.annotated(stale.annotations())) == state(later), kind


@settings(max_examples=8)
@given(data=st.data())
def test_a_colleagues_table_brings_their_labels_and_no_more(start, tmp_path_factory, data):
    mine, table = start[0], tmp_path_factory.mktemp("tables") / "theirs.csv"
    core.export_dataset(theirs := worked_on(mine, data), table)
    found = core.label_changes(mine, table, similar_names="new").settled("table")
    before, wanted = mine.revision(), theirs.revision()
    now = mine.annotated(found.annotations(), checked=False).revision()
    for row, label in enumerate(wanted.labels):
        if row in wanted.accepted:
            assert now.labelled_by(row) == (before.labelled_by(row) or "model")
            assert now.labels[row] == (before.labels[row] or label)
        else:
            assert now.labels[row] == label
        assert now.is_set_aside(row) == wanted.is_set_aside(row)
