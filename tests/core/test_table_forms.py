"""Labels, names, splits and boxes, in the tables that people and their tools write."""

import json

import openpyxl
import pytest
from PIL import Image

from core import Settings
from core.project.gathering import scan
from tests.core.labelled_folders import (
    FLAT,
    KINDS,
    SORTED,
    SWAPPED,
    found_in,
    labels_of,
    lines,
)
from tests.making import touch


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
    "names of countries": {"train.txt": NUMBERED, "country_classes.txt": "fox\ndeer\n"},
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


def test_a_first_name_that_looks_like_a_heading_is_a_name(tmp_path):
    files = {"train.txt": NUMBERED, "classes.csv": "Class A\nClass B\nClass C\n"}
    assert found_in(tmp_path, FLAT, files).counts == {"Class A": 4, "Class B": 4}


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
