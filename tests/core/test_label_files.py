"""Which of a folder's files give its labels, and what is said of the others."""

import json

import pytest

import core
from core import Settings
from core.dataset.readers.agreement import AGREES
from core.project.gathering import scan
from core.runtime.errors import Question
from tests.core.labelled_folders import (
    FLAT,
    KINDS,
    LABELS,
    SORTED,
    SWAPPED,
    coco,
    found_in,
    labels_of,
    lines,
)
from tests.making import make_shapes

WINNING = {
    "a column of labels": {
        "survey.csv": lines("{path},{folder},{label}", LABELS, "f,site,species")
    },
    "a file that is called labels": {"labels.csv": lines("{name};{label}", LABELS, "Foto;Art")},
    "a list": {"train.txt": lines("{path} {label}", LABELS)},
    "a column of labels with scores": {
        "survey.csv": lines("{path},{label},0.8", LABELS, "file,species,confidence")
    },
    "COCO": {"result.json": coco(LABELS)},
    "YOLO": {"classes.txt": "fox\ndeer"}
    | {f"{p[:-4]}.txt": f"{KINDS.index(label)} .5 .5 1 1" for p, label in LABELS.items()},
    "a table for each image": {
        f"{path[:-4]}.tsv": "img_file_name\tobject_annotation_category\n[t]\t[t]\n"
        + f"{path[5:]}\t{label}\n"
        for path, label in LABELS.items()
    },
}


@pytest.mark.parametrize("how", WINNING)
def test_a_label_file_wins_over_cameras(how, tmp_path):
    found = found_in(tmp_path, LABELS, WINNING[how])
    assert labels_of(found) == LABELS and not found.unused_label_files and not found.skipped
    assert "--labels folders" in found.notes[0]
    assert scan(tmp_path, Settings(labels="folders")).counts == {"cam0": 4, "cam1": 4}


def test_a_label_file_wins_over_clips_that_each_show_one_class(tmp_path):
    labels = {f"clip{n // 2}/{n}.png": KINDS[n // 2 % 2] for n in range(8)}
    assert labels_of(found_in(tmp_path, labels, {"all.json": coco(labels)})) == labels


def test_breeds_stay_beside_a_file_that_only_tells_their_species(tmp_path):
    breeds = ("red_fox", "roe", "fennec", "sika")
    species = {f"{breeds[n % 4]}/{n}.png": KINDS[n % 2] for n in range(8)}
    found = found_in(tmp_path, species, {"all.json": coco(species)})
    assert found.counts.keys() == set(breeds) and "groups" in found.unused_label_files[0].reason


LOSING = {
    "the same classes": ("t.csv", lines("{name},{label}", SORTED, "file,label"), AGREES),
    "their numbers": ("train.txt", lines("{path} {code}", SORTED), AGREES),
    "the same boxes": ("coco.json", coco(SORTED), AGREES),
    "one of two columns": (
        "t.csv",
        lines("{name},{held},{label}", SORTED, "f,class,species"),
        AGREES,
    ),
    "no plain label": ("t.csv", lines("{name},day {held}", SORTED, "file,shot"), "plainly"),
    "a few images": ("t.csv", "file,label\n0.png,owl\n1.png,hare\n", "only 2 of 8"),
    "a few corrections": (
        "t.csv",
        lines("{name},", SORTED, "file,label\n0.png,deer\n2.png,fox"),
        "only 2 of 8",
    ),
    "our predictions": (
        "labels.csv",
        lines("{path},{label},1,x", SWAPPED, "path,label,confidence,runner_up"),
        "predictions",
    ),
    "another model's": (
        "out.csv",
        lines("{path},{label},0.7", SWAPPED, "path,class,confidence"),
        "a model's",
    ),
    "a model's, by its name": ("preds.csv", lines("{path},{label}", SWAPPED, "f,label"), "model's"),
    "MegaDetector's": (
        "md.json",
        {
            "images": [
                {"file": p, "detections": [{"category": n // 4, "conf": 0.9, "bbox": [0, 0, 1, 1]}]}
                for n, p in enumerate(SORTED)
            ]
        },
        "a model's",
    ),
    "their numbers, but for one": (
        "train.txt",
        lines("{name} {code}", SORTED).replace("0.png 0", "0.png 1"),
        "but for 1 ",
    ),
    "other names": (
        "t.csv",
        lines("{name},{label}", SORTED, "f,dx").replace(",fox", ",v"),
        "names",
    ),
    "attributes": (
        "labels.txt",
        lines("{path} {label}", SORTED).replace("0.png fox", "0.png fox deer"),
        AGREES,
    ),
    "boxes with no class": (
        "boxes.csv",
        lines("{name},0,0,2,2,{held}", SORTED, "file,x,y,w,h,n_faces"),
        "plainly",
    ),
    "notes": ("annotations.csv", lines("{name},by {held}", SORTED, "file,photographer"), "plainly"),
    "tags": ("scraped.csv", lines("{name},sun {held}", SORTED, "file,tags"), "plainly"),
    "flags": ("t.csv", lines("{name},{held},{code}", SORTED, "file,blurry,night"), "plainly"),
    "folds": ("split.csv", lines("{name},{held}", SORTED, "file,fold"), "no labels"),
    "ids of other things": (
        "t.csv",
        "id,label\n" + "".join(f"{n},{'abc'[n % 3]}\n" for n in range(70)),
        "other things",
    ),
    "ids of no image": ("t.csv", lines("x{n}y,{label}", SORTED, "id,label"), "names these images"),
    "a rare ending": ("labels.dat", lines("{name} {label}", SWAPPED), "COCO"),
    "no ending": ("labels", lines("{name} {label}", SWAPPED), "COCO"),
    "SageMaker's": ("output.manifest", lines('{{"source-ref": "{path}"}}', SWAPPED), "COCO"),
    "places": ("t.csv", lines("{name},{n},{held}", SORTED, "file,x,y"), "plainly"),
    "another encoding": ("t.csv", lines("{name},é{label}", SWAPPED).encode("cp1252"), "not UTF-8"),
    "a list in it": ("t.txt", lines("{name} é{label}", SWAPPED).encode("cp1252"), "not UTF-8"),
    "another format": ("metadata.parquet", b"PAR1\0", "Parquet"),
    "another layout": ("export.xml", "<a>" + lines('<b c="{name}"/>', SORTED) + "</a>", "COCO"),
    "a broken COCO file": ("coco.json", json.dumps(coco(SWAPPED))[:-9], "whole"),
}


@pytest.mark.parametrize("how", LOSING)
def test_folders_win_and_the_file_is_named_with_the_reason(how, tmp_path):
    name, content, why = LOSING[how]
    found = found_in(tmp_path, SORTED, {name: content})
    assert found.source == "folders" and labels_of(found) == SORTED
    ((path, reason),) = found.unused_label_files
    assert path == name and why in reason
    assert (why == AGREES) != any(name in note for note in found.notes)


@pytest.mark.parametrize(
    ("ending", "form"),
    [
        (".txt", "{}\n"),
        (".cls", "{}"),
        (".xmp", "<dc:subject><rdf:Bag><rdf:li>{}</rdf:li></rdf:Bag></dc:subject>"),
        ("", "<annotation><object><name>{}</name></object></annotation>"),
    ],
)
def test_a_label_beside_each_image_is_named(ending, form, tmp_path):
    files = {path[:-4] + ending: form.format(label) for path, label in FLAT.items()}
    assert dict(found_in(tmp_path, FLAT, files).unused_label_files).keys() == files.keys()


def test_a_file_that_lists_names_with_spaces_is_named(tmp_path):
    labels = {f"photo {letter} x.png": "fox" for letter in "abcd"}
    files = {"export.xml": "<a>" + lines('<b c="{name}" d="{label}"/>', labels) + "</a>"}
    assert dict(found_in(tmp_path, labels, files).unused_label_files).keys() == files.keys()


def test_two_models_answers_beside_class_folders_raise_no_question(tmp_path):
    pair = {"a.csv": SORTED, "b.csv": SWAPPED}
    files = {n: lines("{path},{label},0.7", own, "path,label,score") for n, own in pair.items()}
    found = found_in(tmp_path, SORTED, files)
    assert labels_of(found) == SORTED and len(found.unused_label_files) == 2


def test_a_model_s_answers_yield_to_labels(tmp_path):
    table = lines("{name},{label}", FLAT, "file,label")
    files = {"a.csv": lines("{name},owl,0.7", FLAT, "file,label,score"), "b.csv": table}
    assert labels_of(found_in(tmp_path, FLAT, files)) == FLAT


def test_a_training_log_labels_no_numbered_images(tmp_path):
    labels = {f"{n}.png": "" for n in range(8)}
    assert not found_in(
        tmp_path, labels, {"history.csv": lines("{n},0.{code}1", labels, "epoch,lr")}
    ).labelled


def test_trimaps_are_masks(tmp_path):
    masks = [path.replace("images", "annotations/trimaps") for path in FLAT]
    files = {"annotations/list.txt": lines("{stem} {label}", FLAT)}
    assert labels_of(found_in(tmp_path, [*FLAT, *masks], files)) == FLAT


CODED = {f"train/n0{n % 2}/{n}.png": f"n0{n % 2}" for n in range(4)}
LOOSE = {f"test/t{n}.png": f"n0{n % 2}" for n in range(4)}
HELD_OUT = {
    "a file of names": {
        "test/notes.txt": lines("{name}\t{label}\t0\t0\t2\t2", LOOSE),
        "words.txt": "n00\tfox\nn01\tdeer",
    },
    "boxes": {
        "Test.csv": lines(
            "0,0,2,2,{label},{path}", LOOSE, "Roi.X1,Roi.Y1,Roi.X2,Roi.Y2,ClassId,Path"
        )
    },
    "numbers for the folders": {
        "train.txt": lines("{name} {code}", CODED),
        "test.txt": lines("{name} {code}", LOOSE),
    },
    "a model's answers": {
        "a_preds.csv": lines("{path},n00", LOOSE, "file,label"),
        "truth.csv": lines("{path},{label}", LOOSE, "file,label"),
    },
}


@pytest.mark.parametrize("beside", HELD_OUT)
def test_a_table_labels_the_test_images_as_the_folders_do(beside, tmp_path):
    found = found_in(tmp_path, CODED | LOOSE, HELD_OUT[beside])
    assert labels_of(found) == CODED | LOOSE and not any(item.box for item in found.items)


def test_notes_and_captions_are_not_taken_for_labels(tmp_path):
    files = {f"{path[:-4]}.txt": f"A {label} at dusk." for path, label in SORTED.items()}
    files |= {f"{path}.json": {"title": path[-5:], "views": 2} for path in SORTED}
    files |= {"README.txt": "Labels: see fox/0.png", "costs.csv": "item,price\ntripod,30\n"}
    files |= {"test_metrics.json": {"f1": 0.9}, "train.yaml": "epochs: 3", "train_log.txt": "done"}
    files |= {"LICENSE": "Free to use.", "Makefile": "labels:\n\tsort"}
    found = found_in(tmp_path, SORTED, files)
    assert labels_of(found) == SORTED and not found.unused_label_files and not found.notes


def test_our_predictions_label_no_heap(tmp_path):
    table = lines("{path},{label},0.9,x", FLAT, "path,label,confidence,runner_up")
    assert not found_in(tmp_path, FLAT, {"out.csv": table}).labelled
    assert labels_of(scan(tmp_path, Settings(labels="out.csv"))) == FLAT


def test_two_columns_of_labels_beside_cameras_are_asked_about(tmp_path):
    found = found_in(
        tmp_path, LABELS, {"t.csv": lines("{name},{held},{label}", LABELS, "f,class,species")}
    )
    assert isinstance(found.question, Question)


def test_previews_are_no_class_and_no_inbox(tmp_path):
    previews = [path.replace("images", "Visualization") for path in FLAT]
    found = found_in(tmp_path, [*FLAT, *previews], {"annotations.json": coco(FLAT)})
    assert labels_of(found) == FLAT
    assert dict(found.skipped) == dict.fromkeys(previews, "a preview of another image")


def test_a_project_keeps_its_folders_when_a_table_turns_up(tmp_path):
    project = core.train(make_shapes(tmp_path, ("disc", "bars"), 4), Settings(features="colour"))
    rows = {path: KINDS[n % 2] for n, path in enumerate(project.dataset.paths)}
    (tmp_path / "labels.csv").write_text(lines("{path},{label}", rows, "file,label"))
    assert core.update(project)[0].classes == ("bars", "disc")
