"""`label` does what its table says."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import core
from core import Edit, Progress, Refusal, Settings
from core.curation.document import Document
from core.dataset.items import PARTS
from core.exports.tables import predictions_table
from core.runtime.errors import Question
from tests.making import blobs, drawing, make_shapes

MODELS, NEW, OUT = "new/0.png", "new/1.png", "ring/5.png"
DISC, RING = "disc/0.png", "ring/0.png"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With one label of the model's, three images in the inbox, and one left out."""
    root = make_shapes(tmp_path_factory.mktemp("set"), ("disc", "ring", "new"), [6, 6, 4])
    project = core.train(root, Settings(features="colour", unlabelled=("new",)))
    return core.retrain(project, [Edit("accept", MODELS, "disc"), Edit("leave out image", OUT)])


@pytest.fixture
def table(tmp_path):
    return tmp_path / "t.csv"


def edited(project, *edits):
    own = project.annotations
    return project.annotated(replace(own, edits=(*own.edits, *edits)))


def rewrite(table, cells):
    """`cells` are by image, and then by heading. A new heading adds a column."""
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rows = [row | cells.get(row.get("source") or next(iter(row.values())), {}) for row in rows]
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({heading: 0 for row in rows for heading in row}))
        writer.writeheader()
        writer.writerows(rows)


def applied(project, table, text=None, prefer=None, **options):
    """The new edits as text, the project with them, and the report."""
    if text:
        table.write_text(text, "utf-8")
    found = core.label_changes(project, table, **options).settled(prefer)
    later = project.annotated(found.annotations())
    return list(map(str, later.annotations.edits[len(project.annotations.edits) :])), later, found


def part_of(project, image):
    return PARTS[project.revision().dataset().parts[project.found.targets[image][0]]]


@pytest.mark.parametrize(
    "headings", ["old_label,new_label", "label,corrected", "class,true_class", "before,after"]
)
def test_a_correction_wins_and_a_blank_or_a_repeat_changes_nothing(project, table, headings):
    text = f"path,{headings}\n{DISC},disc,ring\n{RING},disc,\n{MODELS},disc,disc"
    assert applied(project, table, text)[0] == [f"relabel {DISC} as ring"]


@pytest.mark.parametrize("heading", ["corrected", "label", "Label ", "Anna's view"])
def test_a_column_of_any_name_corrects_a_finding(project, table, heading):
    core.finding(project, "labels", rows=99).save(table)
    rewrite(table, {DISC: {heading: "ring", "notes": "blurred"}, RING: {heading: "ring"}})
    edits, _, found = applied(project, table)
    assert sorted(edits) == [f"confirm {RING}", f"relabel {DISC} as ring"]
    assert found.notes == ["Columns not used: notes."]


def test_a_finding_may_be_corrected_in_place_and_an_old_one_undoes_no_edit(project, table):
    core.finding(project, "labels", rows=99).save(table)
    rewrite(table, {DISC: {"Label": "ring"}})
    edits, _, found = applied(edited(project, Edit("relabel", RING, "disc")), table)
    assert edits == [f"relabel {DISC} as ring"]
    assert found.to_json()["conflicts"] == [
        {"path": RING, "column": "label", "mine": "disc", "table": "ring", "kept": "mine"}
    ]


def test_the_list_of_edits_is_no_table_of_labels(project, table):
    edits = Edit("merge", "disc", "oval"), Edit("accept", NEW, "ring"), Edit("accept", DISC, "ring")
    core.finding(project.annotated(replace(project.annotations, edits=edits)), "edits").save(table)
    with pytest.raises(Refusal, match="about classes or edits"):
        applied(project, table)


def test_columns_that_may_each_be_the_label_are_asked_about(project, table):
    for headings in ("label,anna", "new_label,final_label"):
        with pytest.raises(Question, match=headings.replace(",", ", ") + ".*--label-column"):
            applied(project, table, f"path,{headings}\n{DISC},disc,ring\n{RING},ring,ring")
    assert applied(project, table, label_column="final_label")[0] == [f"relabel {DISC} as ring"]
    core.export_dataset(project, table)
    rewrite(table, {DISC: {"anna": "blurred"}})
    with pytest.raises(Question, match="anna, label"):
        applied(project, table)
    assert applied(project, table, label_column="label")[0] == []
    assert applied(project, table, label_column="anna")[0] == [f"relabel {DISC} as blurred"]
    text = f"a,b,label\n{DISC},{RING},dots"
    assert applied(project, table, text, image_column="b")[0] == [f"relabel {RING} as dots"]


@pytest.mark.parametrize("form", ["t.csv", "copy"])
def test_each_changed_cell_of_an_export_takes_effect(project, tmp_path, form):
    core.export_dataset(project, table := tmp_path / form)
    table = table if table.is_file() else table / "manifest.csv"
    trains, tests = (
        project.found.items[rows[-1]].id
        for rows in (project.dataset.train[:3], project.dataset.test)
    )
    cells = {
        MODELS: {"label": "ring"},
        NEW: {"label": "dots", "groups": "small/round"},
        "new/2.png": {"label": "disc", "split": "val"},
        "new/3.png": {"split": "left out"},
        OUT: {"split": "test"},
        trains: {"split": "test", "groups": "round"},
        tests: {"split": "train"},
    }
    rewrite(table, cells)
    later, found = core.label(project, table)
    assert not (found.conflicts or found.unused) and later.is_trained
    for image, own in cells.items():
        row = later.found.targets[image][0]
        assert PARTS[later.dataset.parts[row]] == own.get("split", "train")
        if "label" in own:
            assert (later.dataset.label_of(row), later.revision().labelled_by(row)) == (
                own["label"],
                "user",
            )
    assert dict(zip(later.classes, later.parents, strict=True)) == {
        "disc": ("round",),
        "dots": ("small", "round"),
        "ring": (),
    }
    assert not core.label_changes(later, table)
    later.save(tmp_path / "p.taxo")
    assert core.load(tmp_path / "p.taxo").annotations == later.annotations


def test_an_export_is_known_with_its_headings_in_other_words(project, table):
    core.export_dataset(project, table)
    rewrite(table, {NEW: {"label": "ring"}})
    heading, rest = table.read_text().split("\n", 1)
    text = f"{heading.replace('_', ' ').title()}\n{rest}"
    assert applied(project, table, text)[0] == [f"relabel {NEW} as ring"]


def test_a_cleared_label_sends_its_image_to_the_inbox(project, table):
    core.export_dataset(project, table)
    rewrite(table, {DISC: {"label": ""}, MODELS: {"label": " "}, RING: {"split": "unlabelled"}})
    _, later, _ = applied(project, table)
    inbox = {later.found.items[row].id for row in later.revision().inbox()}
    assert inbox == {DISC, RING, *(f"new/{n}.png" for n in range(4))}
    assert part_of(later, DISC) == "unlabelled"
    assert part_of(edited(later, Edit("relabel", DISC, "ring")), DISC) == part_of(project, DISC)
    assert applied(project, table, f"path,label\n{DISC},\n{RING},ring")[0] == []


def test_a_new_label_leaves_an_image_out_if_the_table_does(project, table):
    project = edited(project, Edit("relabel", NEW, "dots"), Edit("leave out class", "dots"))
    core.export_dataset(project, table)
    rewrite(table, {OUT: {"label": "disc"}, NEW: {"label": "disc"}})
    later = applied(project, table)[1]
    assert part_of(later, OUT) == part_of(later, NEW) == "left out"
    _, later, found = applied(project, table, f"path,label\n{OUT},disc")
    assert part_of(later, OUT) != "left out" and found.conflicts[0].sides == ("left out", "in use")


def test_a_move_that_cannot_be_made_is_reported(project, table):
    core.export_dataset(project, table)
    rewrite(table, {MODELS: {"split": "test"}, NEW: {"split": "train"}})
    edits, _, found = applied(project, table)
    assert not edits and [one.reason.split(": ")[1] for one in found.unused] == [
        "its label is the model's",
        "it has no label",
    ]


def test_the_models_label_becomes_a_persons_only_by_hand(project, table):
    assert applied(project, table, f"path,label\n{MODELS},disc")[0] == [f"confirm {MODELS}"]
    every = zip(project.found.paths, project.revision().labels, strict=True)
    text = "\n".join(["path,label", *(f"{p},{name or ''}" for p, name in every if p != OUT)])
    assert applied(project, table, text)[0] == []
    for cells in ({"labelled_by": "user"}, {"checked as": "disc"}):
        core.export_dataset(project, table)
        rewrite(table, {MODELS: cells})
        assert applied(project, table)[0] == [f"confirm {MODELS}"]


@pytest.mark.parametrize("export", [core.export_dataset, core.export_predictions])
def test_a_copy_of_the_whole_column_of_labels_confirms_none(project, table, export):
    export(project, table)
    with table.open(encoding="utf-8-sig") as file:
        cells = {row["path"]: {"fixed": row["label"]} for row in csv.DictReader(file)}
    rewrite(table, cells | {NEW: {"fixed": "dots"}})
    edits, _, found = applied(project, table, label_column="fixed")
    assert edits == [f"relabel {NEW} as dots"] and "only repeat the model's" in found.notes[0]


def test_an_export_without_its_seals_is_read_by_the_labels_that_images_have_had(project, table):
    core.export_dataset(project, table)
    rewrite(table, {p: {"as_exported": ""} for p in project.found.paths})
    later = edited(project, Edit("relabel", DISC, "ring"), Edit("leave out image", RING))
    assert applied(later, table)[0] == []
    rewrite(table, {MODELS: {"label": "ring"}, NEW: {"label": "ring", "labelled_by": "model"}})
    assert applied(later, table)[0] == [f"relabel {MODELS} as ring", f"accept {NEW} as ring"]


@pytest.mark.parametrize("form", ["predictions", "classify", "sure"])
def test_of_predictions_only_a_changed_row_is_a_persons(tmp_path, table, form):
    features, labels = blobs(4, 120, 0.9)
    np.savez(tmp_path / "set.npz", features=features[::2], labels=labels[::2])
    np.savez(
        new := tmp_path / "new.npz", features=features[1::2], paths=[f"n{n}" for n in range(240)]
    )
    project = core.add(core.train(tmp_path / "set.npz"), new)[0]
    answers = core.classify_surely(project, new, 0.9) if form == "sure" else project.classify(new)
    predictions_table(answers, form == "sure").save(table)
    if form == "predictions":
        core.export_predictions(project, table)
    first, second = answers[:2]
    changed = {"n0": first.runners_up[0].label, "n1": second.runners_up[1].label}
    rewrite(table, {name: {"label": label} for name, label in changed.items()})
    edits, _, found = applied(project, table)
    sure = [f"accept {one.path} as {one.label}" for one in answers[2:] if one.accepted]
    assert edits == [f"relabel {name} as {label}" for name, label in changed.items()] + sure
    assert len(found.unused) == (238 - len(sure) if form == "sure" else 0)
    assert form != "sure" or 0 < len(sure) < 238
    swapped = core.retrain(
        project, [Edit("relabel", i.id, "0") for i in project.found.items[60:110]]
    )
    assert {e for e in applied(swapped, table)[0] if "accept" not in e} <= set(edits)


@pytest.mark.parametrize("heading", ["accepted", "Accepted"])
def test_a_row_that_is_not_accepted_is_no_label(project, table, heading):
    edits, _, found = applied(
        project, table, f"path,label,{heading}\n{NEW},disc,no\n{DISC},ring,yes"
    )
    assert edits == [f"relabel {DISC} as ring"] and found.unused == [(1, NEW, "it is not accepted")]


def test_where_both_have_edited_the_conflict_is_reported_and_can_go_either_way(project, table):
    theirs = edited(project, Edit("relabel", DISC, "dots"), Edit("relabel", NEW, "ring"))
    core.export_dataset(theirs, table)
    rewrite(table, {RING: {"label": "dots"}})
    mine = edited(project, *(Edit("relabel", i, "oval") for i in (DISC, RING, "ring/1.png")))
    one, both = [f"relabel {NEW} as ring"], [f"relabel {i} as dots" for i in (DISC, RING)]
    edits, _, found = applied(mine, table)
    assert [(c.name, *c.sides) for c in found.conflicts] == [
        (i, "oval", "dots") for i in (DISC, RING)
    ]
    assert edits == one + both[1:]
    assert applied(mine, table, prefer="mine")[0] == one
    assert applied(mine, table, prefer="table")[0] == one + both


@pytest.mark.parametrize("name", ["Ring", "RING", "r ing", "\uff52ing", "ring\u200b"])
def test_another_spelling_of_a_class_is_asked_about(project, table, name):
    with pytest.raises(Question, match=r"beside 'ring'.*--similar-names"):
        applied(project, table, f"path,label\n{DISC},{name}")
    edits, _, found = applied(project, table, similar_names="same")
    assert edits == [f"relabel {DISC} as ring"] and "same class" in found.notes[0]
    assert applied(project, table, similar_names="new")[0] == [f"relabel {DISC} as {name}"]


def test_spellings_that_are_new_or_a_spreadsheets_make_no_second_class(project, table):
    with pytest.raises(Question, match="'Dots' beside 'dots'"):
        applied(project, table, f"path,label\n{DISC},Dots\n{RING},dots\n{NEW},dots")
    project = edited(project, Edit("rename", "disc", "007"), Edit("rename", "ring", "é"))
    core.export_dataset(project, table)
    rewrite(table, {MODELS: {"label": "7"}, NEW: {"label": "e\u0301 "}, DISC: {"label": "7"}})
    assert applied(project, table, similar_names="same")[0] == [f"relabel {NEW} as é"]


def test_rows_that_cannot_be_used_are_reported_as_rows(project, table):
    rows = [f"{OUT},ring", f"{OUT},disc", "gone.png,disc", f"{NEW},ring", f"{NEW},ring"]
    edits, _, found = applied(project, table, "\n".join(["path,label", *rows]))
    assert edits == [f"relabel {NEW} as ring"]
    assert [one[:2] for one in found.unused] == [(1, OUT), (2, OUT), (3, "gone.png")]
    assert found.warnings()[0].startswith("2 rows not used (another row gives its image another")
    core.export_dataset(project, table)
    rewrite(table, {DISC: {"groups": "a"}, "disc/1.png": {"groups": "b"}, RING: {"path": NEW}})
    _, later, found = applied(project, table)
    assert later.annotations == project.annotations and len(found.unused) == 3
    with pytest.raises(Refusal, match="names this project's images"):
        applied(project, table, "path,label\ngone.png,disc")


def test_a_row_reaches_no_namesake_but_an_added_image_by_its_path(project, table, monkeypatch):
    drawing("dots", 0).save(added := table.with_name("0.png"))
    project = core.add(project, added)[0]
    wanted = [f"relabel {project.found.items[-1].id} as dots"]
    edits, _, found = applied(project, table, "path,label\n./0.png,dots\nother/1.png,dots")
    assert edits == wanted and [one.path for one in found.unused] == ["other/1.png"]
    monkeypatch.chdir(added.parent.parent)
    predictions_table(project.classify(path := added.relative_to(added.parent.parent))).save(table)
    rewrite(table, {str(path): {"label": "dots"}})
    assert applied(project, table)[0] == wanted


@pytest.mark.parametrize(
    ("heading", "changed", "others"),
    [
        ("label_id", "1", "0"),
        ("corrected", "yes", ""),
        ("corrected", "True", "False"),
        ("new_label", "ring", "-"),
        ("new_label", "ring", "n/a"),
        ("groups", "NA", "NA"),
    ],
)
def test_marks_beside_a_changed_label_are_no_classes(project, table, heading, changed, others):
    core.export_dataset(project, table)
    cells = {path: {heading: others} for path in project.found.paths}
    rewrite(table, cells | {DISC: {heading: changed, "label": "ring"}})
    edits, later, _ = applied(project, table)
    assert edits == [f"relabel {DISC} as ring"] and not later.annotations.groups


def test_an_export_cut_to_two_columns_brings_no_image_back(project, table):
    every = zip(project.found.paths, project.revision().labels, strict=True)
    text = "\n".join(["path,label", *(f"{path},{name or ''}" for path, name in every)])
    assert applied(project, table, text)[0] == []


def test_predictions_cut_to_three_columns_are_still_the_models(project, table):
    core.export_predictions(project, table)
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    cut = [(r["path"], "dots" if r["path"] == NEW else r["label"], r["confidence"]) for r in rows]
    text = "\n".join(["path,label,confidence", *map(",".join, cut)])
    assert applied(project, table, text)[0] == [f"relabel {NEW} as dots"]


def test_a_spreadsheets_error_and_an_open_quote_are_no_labels(project, table):
    core.export_dataset(project, table)
    rewrite(
        table, {DISC: {"label": "#N/A"}, RING: {"label": "#REF!"}, MODELS: {"split": "left_out"}}
    )
    edits, _, found = applied(project, table)
    assert edits == [f"leave out image {MODELS}"] and len(found.unused) == 2
    with pytest.raises(Refusal, match="never closed"):
        applied(project, table, f'path,label\n{DISC},"ring\n{RING},disc\n')


def test_a_number_that_has_lost_a_zero_is_asked_about(project, table):
    with pytest.raises(Question, match=r"'0\.5' beside '0\.50'"):
        applied(edited(project, Edit("rename", "disc", "0.50")), table, f"path,label\n{RING},0.5")


def test_a_row_reaches_its_own_box(tmp_path):
    rows = ["path,label,x,y,width,height"]
    for n in range(3):
        drawing("disc", n).save(tmp_path / f"{n}.png")
        rows += [f"{n}.png,a,0,0,40.4,40", f"{n}.png,b,60,60,50,50"]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    project = core.train(tmp_path, Settings(features="colour"))
    text = f"{rows[0]}\n0.png,c,0,0,40,40\n1.png,c,60,60,50,50\n2.png,c,9,9,9,9"
    edits, _, found = applied(project, tmp_path / "t.csv", text)
    assert edits == ["relabel 0.png#xywh=0,0,40.4,40 as c", "relabel 1.png#xywh=60,60,36,36 as c"]
    assert "no such box" in found.unused[0].reason
    core.export_dataset(project, table := tmp_path / "t.csv")
    row = next(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    edits, _, found = applied(
        project, table, f"path,label,as_exported\n0.png,c,{row['as_exported']}"
    )
    assert not edits and "several boxes" in found.unused[0].reason


def test_an_import_is_one_step_that_a_crash_does_not_lose(project, table):
    core.export_dataset(project, table)
    rewrite(table, {DISC: {"label": ""}, RING: {"split": "val", "groups": "round"}})
    document = Document(project)
    document.annotate(after := core.label_changes(project, table).annotations())
    document.close()
    again = Document.open(project, None, Progress())
    assert again.project.annotations == after and part_of(again.project, RING) == "val"
    again.step(back=True)
    assert again.project.annotations == project.annotations
    again.close()
