"""Which of a folder's files give its labels, and what is said of the others."""

import json

import openpyxl
import pytest
from PIL import Image

import core
from core import Settings
from core.dataset.readers.agreement import AGREES
from core.project.gathering import scan
from core.runtime.errors import Question
from tests.making import make_shapes, touch

KINDS = ("fox", "deer")
LABELS = {f"cam{n // 4}/{n}.png": KINDS[n % 2] for n in range(8)}
SORTED = {f"{KINDS[n % 2]}/{n}.png": KINDS[n % 2] for n in range(8)}
FLAT = {f"images/i{n}.png": KINDS[n % 2] for n in range(8)}


def found_in(root, images, files, **settings):
    touch(root, *images)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (root / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return scan(root, Settings(**settings), to_train=False)


def labels_of(found):
    return {item.path: item.label for item in found.labelled}


def lines(form, labels, heading=""):
    """`form` may use the image's path, folder, name and stem, its label, and numbers for both."""
    rows = [
        form.format(
            path=path, folder=path.rpartition("/")[0], name=(name := path.rpartition("/")[2]),
            stem=name[:-4], label=label, n=n, code=n % 2, from_one=n % 2 + 1, held=int(n < 6),
        )
        for n, (path, label) in enumerate(labels.items())
    ]  # fmt: skip
    return "\n".join([heading] * bool(heading) + rows) + "\n"


def coco(labels):
    return {
        "images": [{"id": n, "file_name": path} for n, path in enumerate(labels)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(KINDS)],
        "annotations": [
            {"image_id": n, "category_id": KINDS.index(label), "bbox": [0, 0, 2, 2]}
            for n, label in enumerate(labels.values())
        ],
    }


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


SWAPPED = dict(zip(SORTED, sorted(SORTED.values()), strict=True))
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


def test_a_folder_column_and_a_file_column_name_the_image(tmp_path):
    labels = {f"s{n // 4}/v{n // 2 % 2}/{n % 2}.png": KINDS[n % 3 == 0] for n in range(8)}
    gone = "0.png,s9\\v0,fox\n"
    table = lines("{name},{folder},{label}", labels, "File,RelativePath,Species").replace("/", "\\")
    assert labels_of(found_in(tmp_path / "a", labels, {"t.csv": table + gone})) == labels
    table = lines("{folder},{name},{label}", labels, "site,visit,file,label").replace("/", ",")
    assert labels_of(found_in(tmp_path / "b", labels, {"t.csv": table})) == labels


def test_a_row_whose_folder_column_names_an_absent_folder_reaches_no_other(tmp_path):
    table = "folder,file,label\nvid1,p0.png,fox\nvid2,p1.png,owl\nvid2,p2.png,owl\n"
    found = found_in(tmp_path, [f"vid1/p{n}.png" for n in range(3)], {"t.csv": table})
    assert labels_of(found) == {"vid1/p0.png": "fox"}


NUMBERED = lines("{name} {code}", FLAT)
STEMS = {path[7:-4]: label for path, label in FLAT.items()}
FORMS = {
    "names by line": {"train.txt": NUMBERED, "synsets.txt": "fox\ndeer\n"},
    "names from one": {"train.txt": lines("{name} {from_one}", FLAT), "classes.txt": "fox\ndeer"},
    "numbered names": {"train.txt": NUMBERED, "classes.csv": "id,name\n1,deer\n0,fox\n"},
    "names under a heading": {"train.txt": NUMBERED, "classes.csv": "name\nfox\ndeer\n"},
    "names from pandas": {
        "train.txt": lines("{name} {from_one}", FLAT),
        "classes.csv": ",id,name\n0,2,deer\n1,1,fox\n2,3,owl\n",
    },
    "names among columns": {
        "train.txt": NUMBERED,
        "classes.csv": "colour;name;id;count\nred;deer;1;40\nblue;fox;0;30\n",
    },
    "names under a title": {
        "train.txt": NUMBERED,
        "classes.csv": "Our classes\nid,name\n---,---\n0.0,fox\n1.0,deer\n",
    },
    "names on numbered lines": {"train.txt": NUMBERED, "classes.txt": "1  fox \n2  deer \n"},
    "FiftyOne's own": {
        "samples.json": {
            "samples": [
                {"filepath": path, "tags": [f"day {path}"], "ground_truth": {"label": label}}
                for path, label in FLAT.items()
            ]
        }
    },
    "names in JSON": {"train.txt": NUMBERED, "label_map.json": {"0": "fox", "1": "deer"}},
    "names with their numbers": {"train.txt": NUMBERED, "class_to_idx.json": {"deer": 1, "fox": 0}},
    "codes": {
        "t.csv": lines("{stem},/m/0{code}", FLAT, "ImageID,LabelName"),
        "class-descriptions.csv": "/m/00,fox\n/m/01,deer",
    },
    "index files": {
        "images.txt": lines("{n} {name}", FLAT),
        "classes.txt": "1 fox\n2 deer",
        "image_class_labels.txt": lines("{n} {from_one}", FLAT),
    },
    "two related tables": {
        "media.csv": lines("m{n},{path}", FLAT, "mediaID,filePath"),
        "observations.csv": lines("o{n},m{n},{label}", FLAT, "observationID,mediaID,scientificName")
        + "o9,,owl\n",
    },
    "FiftyOne": {
        "labels.json": {"classes": KINDS, "labels": {k: KINDS.index(v) for k, v in STEMS.items()}}
    },
    "a mapping": {"answers.json": FLAT},
    "images by class": {
        "all.json": {kind: [s for s in STEMS if STEMS[s] == kind] for kind in KINDS}
    },
    "Label Studio's JSON": {
        "project.json": [
            {
                "data": {"image": f"/data/upload/1/0a1b2c3{n}-{stem}.png"},
                "annotations": [{"result": [{"value": {"choices": [label]}}]}],
            }
            for n, (stem, label) in enumerate(STEMS.items())
        ]
    },
    "Python's lists": {"t.csv": lines("{name},['{label}']", FLAT, "image,labels")},
    "a tick": {"t.csv": lines("{name},{label},yes", FLAT, "image,label,correct")},
    "dashes for no correction": {"t.csv": lines("{name},{label},-", FLAT, "image,label,new_label")},
    "corrections": {
        "t.csv": lines("{name},{label},", FLAT, "image,label,new_label").replace(
            "i0.png,fox,", "i0.png,owl,fox"
        )
    },
}


@pytest.mark.parametrize("how", FORMS)
def test_labels_as_tools_write_them(how, tmp_path):
    found = found_in(tmp_path, FLAT, FORMS[how])
    assert labels_of(found) == FLAT and not found.skipped and not found.unused_label_files


def test_numbers_stay_where_their_names_are_in_doubt(tmp_path):
    files = {"train.txt": lines("{name} {from_one}", FLAT), "classes.txt": "owl\nfox\ndeer"}
    found = found_in(tmp_path, FLAT, files)
    assert found.counts == {"1": 4, "2": 4} and found.unused_label_files[0].path == "classes.txt"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("class_counts.csv", "class,count\n0,4\n1,4\n"),
        ("class_colours.json", {"0": "red", "1": "blue"}),
        ("stop_words.txt", "a\nthe\n"),
        ("site_names.txt", "north\nsouth\n"),
        ("environment.yaml", "seed: 0\nworkers: 1\n"),
    ],
)
def test_numbers_take_no_names_from_a_file_about_other_things(name, content, tmp_path):
    found = found_in(tmp_path, FLAT, {"train.txt": NUMBERED, name: content})
    assert found.counts == {"0": 4, "1": 4}


def test_a_label_in_a_list_is_the_rest_of_the_line(tmp_path):
    labels = {
        f"my photo {n}.png": ("Glider", "Model 100", "Model 300 Sport")[n % 3] for n in range(6)
    }
    assert (
        labels_of(found_in(tmp_path, labels, {"list.txt": lines("{name} {label}", labels)}))
        == labels
    )


TRAINING, TESTING = dict([*SORTED.items()][:6]), dict([*SORTED.items()][6:])
SPLITS = {
    "index files": {
        "images.txt": lines("{n} {path}", SORTED),
        "train_test_split.txt": lines("{n} {held}", SORTED),
    },
    "lists": {
        "meta/train.txt": lines("{folder}/{stem}", TRAINING),
        "meta/test.txt": lines("{folder}/{stem}", TESTING),
    },
    "lists with numbers": {
        "train.txt": lines("{path} {code}", TRAINING),
        "test.txt": lines("{path} {code}", TESTING),
    },
    "a column": {"t.csv": lines("{name},{held}", SORTED, "image,is_train")},
    "a column of another name": {
        "t.csv": lines("{path},train", TRAINING, "path,type") + lines("{path},Test", TESTING)
    },
    "a mapping": {"splits.json": {"train": [*TRAINING], "test": [*TESTING]}},
    "CelebA's numbers": {
        "list_eval_partition.txt": lines("{name} 0", TRAINING) + lines("{name} 2", TESTING)
    },
    "index files that go by UUIDs": {
        "images.txt": lines("0a1b2c3{n}-63f0-cd0e-873a-0000c6d07ef7 {path}", SORTED),
        "train_test_split.txt": lines("0a1b2c3{n}-63f0-cd0e-873a-0000c6d07ef7 {held}", SORTED),
    },
    "the first of several folds": {
        "folds.csv": lines("1,train,{path}", TRAINING, "fold,grp,filename")
        + lines("1,test,{path}", TESTING)
        + lines("2,test,{path}", TRAINING)
    },
    "one for each site": {
        f"{kind}_{part}.txt": lines("{path}", {p: k for p, k in own.items() if k == kind})
        for kind in KINDS
        for part, own in (("train", TRAINING), ("test", TESTING))
    },
    "the first of several": {
        "train1.txt": lines("{path}", TRAINING),
        "test1.txt": lines("{path}", TESTING),
        "train2.txt": lines("{path}", TESTING),
        "test2.txt": lines("{path}", TRAINING),
    },
}


@pytest.mark.parametrize("how", SPLITS)
def test_class_folders_take_their_split_from_files(how, tmp_path):
    found = found_in(tmp_path, SORTED, SPLITS[how])
    assert found.source == "folders" and labels_of(found) == SORTED
    assert {item.path for item in found.items if item.part == "test"} == TESTING.keys()


@pytest.mark.parametrize("how", ["a column of another name", "a mapping", "CelebA's numbers"])
def test_a_table_takes_its_split_from_them_too(how, tmp_path):
    labels = {path: f"{label} {path[0]}" for path, label in SWAPPED.items()}
    files = SPLITS[how] | {"z.csv": lines("{name},{label}", labels, "file,label")}
    found = found_in(tmp_path, SORTED, files)
    assert labels_of(found) == labels
    assert {item.path for item in found.items if item.part == "test"} == TESTING.keys()


def test_a_list_of_mistakes_is_no_split(tmp_path):
    found = found_in(tmp_path, SORTED, {"test_errors.txt": lines("{path}", TESTING)})
    assert {item.part for item in found.items} == {"train"}


def test_a_workbook_with_a_tab_for_each_site(tmp_path):
    labels = {f"site{n // 3}/p{n % 3}.png": KINDS[n % 2] for n in range(6)}
    book = openpyxl.Workbook()
    for site in ("site0", "site1"):
        tab = book.create_sheet(site)
        for row in [("file", "label"), *((p[6:], k) for p, k in labels.items() if site in p)]:
            tab.append(row)
    book.save(touch(tmp_path, *labels) / "survey.xlsx")
    assert labels_of(scan(tmp_path)) == labels


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, numbers in (("Train", range(6)), ("Test", range(6, 8))):
        tab = book.create_sheet(title)
        for row in (["Survey"], [], ["Photo", "Label"], *([n, 7 + n // 3 % 2] for n in numbers)):
            tab.append(row)
    book["Train"].merge_cells("B4:B6")
    book.save(touch(tmp_path, *(f"00{n}.png" for n in range(8))) / "survey.xlsx")
    (tmp_path / "~$survey.xlsx").write_bytes(b"lock")
    found = scan(tmp_path)
    assert [item.label for item in found.items] == [*"77788877"] and not found.skipped
    assert [item.part for item in found.items] == ["train"] * 6 + ["test"] * 2


def test_ranks_are_the_groups_above_the_label(tmp_path):
    rows = ["Animalia,Aves,Strigiformes,Tyto,alba", "Animalia,Aves,Passeriformes,Motacilla,alba"]
    table = "file,kingdom,class,order,genus,species\n" + "".join(
        f"i{n}.png,{rows[n % 2]}\n" for n in range(8)
    )
    assert found_in(tmp_path, FLAT, {"t.csv": table}).parents == {
        "Tyto alba": ("Animalia", "Aves", "Strigiformes", "Tyto"),
        "Motacilla alba": ("Animalia", "Aves", "Passeriformes", "Motacilla"),
    }
    assert scan(tmp_path, Settings(label_column="order")).parents["Strigiformes"] == (
        "Animalia",
        "Aves",
    )


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (['"NA"', '"None"', '"007"'], {"NA", "None", "007"}),
        (["NA", "EU", "AS"], {"NA", "EU", "AS"}),
        (["NA", '"fox"', '"deer"'], {"fox", "deer"}),
    ],
)
def test_na_is_a_class_in_quotes_or_among_codes(cells, classes, tmp_path):
    table = "file,label\n" + "".join(f"i{n}.png,{cells[n % 3]}\n" for n in range(8))
    found = found_in(tmp_path, FLAT, {"t.csv": table})
    assert found.counts.keys() == classes and bool(found.notes) == (cells[0] == "NA")


def test_a_model_s_guesses_in_an_ecotaxa_table_are_no_labels(tmp_path):
    heading = "img_file_name,object_annotation_status,object_annotation_category"
    table = lines("{name},{held},{label}", FLAT, heading).replace(",1,", ",validated,")
    found = found_in(tmp_path, FLAT, {"t.csv": table.replace(",0,", ",predicted,")})
    assert labels_of(found) == dict([*FLAT.items()][:6])


def record(**fields):
    return json.dumps({"file_name": "a.png", **fields})


SHARES = {"x": 60, "y": 20, "width": 30, "height": 40, "original_width": 200}
BOXES = {
    "x1": ("t.csv", "image,x1,y1,x2,y2,class\na.png,120,20,180,60,fox"),
    "corners beside the picture's size": (
        "t.csv",
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,200,100,fox,120,20,180,60",
    ),
    "prefixes": (
        "t.csv",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\nfox,120,20,60,40,a.png",
    ),
    "shares": ("t.csv", "ImageID,LabelName,XMin,XMax,YMin,YMax\na,fox,0.6,0.9,0.2,0.6"),
    "centres": ("t.csv", "image,class,x_center,y_center,width,height\na.png,fox,0.75,0.4,0.3,0.4"),
    "no headings": ("t.csv", "a.png,120,20,180,60,fox"),
    "one cell": ("t.csv", 'image,bbox,label\na.png,"[120, 20, 60, 40]",fox'),
    "corners in one cell": ("t.csv", "image,box,label\na.png,120 20 180 60,fox"),
    "Hugging Face": (
        "metadata.jsonl",
        record(objects={"bbox": [[120, 20, 60, 40]], "categories": ["fox"]}),
    ),
    "a list of objects": ("t.jsonl", record(objects=[{"bbox": [120, 20, 60, 40], "label": "fox"}])),
    "Create ML": (
        "t.json",
        [
            {
                "image": "a.png",
                "annotations": [
                    {"label": "fox", "coordinates": {"x": 150, "y": 40, "width": 60, "height": 40}}
                ],
            }
        ],
    ),
    "Label Studio": (
        "t.json",
        [{"image": "a.png", "label": [SHARES | {"rectanglelabels": ["fox"]}]}],
    ),
    "FiftyOne": (
        "labels.json",
        {"labels": {"a": [{"label": "fox", "bounding_box": [0.6, 0.2, 0.3, 0.4]}]}},
    ),
    "VIA, with an attribute of any name": (
        "t.csv",
        'filename,region_count,region_shape_attributes,region_attributes\na.png,1,"{""name"":""rect"",""x"":120,""y"":20,""width"":60,""height"":40}","{""animal"":""fox""}"',
    ),
    "VIA": (
        "t.csv",
        'filename,region_shape_attributes,region_attributes\na.png,"{""name"":""rect"",""x"":120,""y"":20,""width"":60,""height"":40}","{""class"":""fox""}"',
    ),
}


@pytest.mark.parametrize("how", BOXES)
def test_boxes_in_a_table(how, tmp_path):
    Image.new("RGB", (200, 100)).save(tmp_path / "a.png")
    found = found_in(tmp_path, (), dict([BOXES[how]]))
    assert [(item.label, item.box) for item in found.items] == [("fox", (120, 20, 60, 40))]


def test_a_list_of_boxes_for_keras_yolo(tmp_path):
    for name in ("a b.png", "c.png"):
        Image.new("RGB", (200, 100)).save(tmp_path / name)
    rows = "c.png\na b.png 120,20,180,60,1 5,5,40,40,0\n"
    found = found_in(tmp_path, (), {"_annotations.txt": rows, "_classes.txt": "fox\ndeer\n"})
    assert [(item.label, item.box) for item in found.labelled] == [
        ("deer", (120, 20, 60, 40)),
        ("fox", (5, 5, 35, 35)),
    ]


def test_two_spellings_of_a_class_are_pointed_out(tmp_path):
    table = lines("{name},{label}", FLAT, "file,label").replace("i0.png,fox", "i0.png,Fox")
    assert "Fox and fox" in found_in(tmp_path, FLAT, {"t.csv": table}).notes[0]
