"""Labels in tables and in the names of files."""

import json

import pytest

import core
from core import Refusal, Settings
from core.dataset.readers import reading
from core.dataset.split import split
from core.project.gathering import scan
from core.runtime.errors import Question
from tests.making import touch

CATS_AND_DOGS = {f"{n}.png": "cat" if n < 4 else "dog" for n in range(1, 7)}
ROWS = [f"{name},{label}" for name, label in CATS_AND_DOGS.items()]


def labelled(root, **settings):
    return {item.path: item.label for item in scan(root, Settings(**settings)).labelled}


def with_table(root, text, name="labels.csv", encoding="utf-8"):
    touch(root, *CATS_AND_DOGS)
    (root / name).write_bytes(text.encode(encoding))
    return root


def table(*rows, header="image,label", end="\n"):
    return end.join([header, *(rows or ROWS)]) + end


SAVED = {
    "clean": table(),
    "semicolons": table().replace(",", ";"),
    "tabs": table().replace(",", "\t"),
    "a byte order mark": "\ufeff" + table(end="\r\n"),
    "old Mac lines": table(end="\r"),
    "a title": "My pets, 2024\n\n" + table(),
    "a title in a spreadsheet": "My pets,\n,\n" + table(),
    "Excel's separator line": "sep=;\n" + table().replace(",", ";"),
    "blank rows": table(end="\n,\n\n"),
    "spaces": table().replace(",", " , ").replace("\n", " \n "),
    "quotes": table(*('"' + row.replace(",", '","') + '"' for row in ROWS)),
    "another machine's paths": table(*(f"C:\\Users\\me\\pets\\{row}" for row in ROWS)),
    "no endings": table().replace(".png", ""),
    "numbers as pandas writes them": table().replace(".png", ".0"),
    "other endings, in capitals": table().replace(".png", ".JPG"),
    "no header": "\n".join(ROWS),
    "an index": table(*(f"{n},{row}" for n, row in enumerate(ROWS)), header=",image,label"),
    "labels first": table(*(",".join(row.split(",")[::-1]) for row in ROWS), header="Kind,Foto"),
    "numbers beside names": table(
        *(f"{row},{int('dog' in row)}" for row in ROWS), header="file_name,label,class_id"
    ),
    "one-hot": table(
        *(row.replace("cat", " 1, 0").replace("dog", " 0, 1") for row in ROWS),
        header="filename, cat, dog",
    ),
    "joined twice": table() + table(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_people_save_it_gives_the_same_labels(how, tmp_path):
    found = scan(with_table(tmp_path, SAVED[how]))
    assert {item.path: item.label for item in found.labelled} == CATS_AND_DOGS
    assert not found.skipped and found.label_files == ("labels.csv",)


def test_json_lines_and_unicode_text_from_a_spreadsheet(tmp_path):
    lines = (json.dumps({"file_name": k, "label": v}) for k, v in CATS_AND_DOGS.items())
    assert labelled(with_table(tmp_path / "a", "\n".join(lines), "metadata.jsonl")) == CATS_AND_DOGS
    assert labelled(with_table(tmp_path / "b", SAVED["tabs"], "l.txt", "utf-16")) == CATS_AND_DOGS


def test_a_legacy_encoding_is_named_and_not_guessed(tmp_path):
    with pytest.raises(Refusal, match="not UTF-8 text: see line 2"):
        scan(with_table(tmp_path, table().replace("cat", "café"), encoding="cp1252"))


def test_seven_is_one_class_however_it_is_written(tmp_path):
    rows = (f"{n}.png,{label}" for n, label in enumerate(["7", "7.0", " 7", "8", "8.00", "8"], 1))
    assert scan(with_table(tmp_path, table(*rows))).counts == {"7": 3, "8": 3}


def test_a_contest_download_trains_on_its_table_and_not_on_its_folders(tmp_path):
    touch(tmp_path, *(f"train_images/{name}" for name in CATS_AND_DOGS), "test_images/1.png")
    (tmp_path / "train.csv").write_text(table())
    (tmp_path / "sample_submission.csv").write_text(table("1.png,dog"))
    dataset = split(scan(tmp_path), Settings())
    assert dataset.classes == ("cat", "dog")
    assert [dataset.items[row].path for row in dataset.unlabelled] == ["test_images/1.png"]


def test_a_table_in_each_part_is_the_split(tmp_path):
    for part in ("train", "valid", "test"):
        with_table(tmp_path / part, SAVED["one-hot"], "_classes.csv")
    parts = {item.path: item.part for item in scan(tmp_path).labelled}
    assert [parts[f"{name}/1.png"] for name in ("train", "valid", "test")] == [
        "train",
        "val",
        "test",
    ]


def test_columns_give_the_split_and_the_taxonomy(tmp_path):
    parts = ["train", "Validation", "test"] * 2
    rows = (f"{row},{part},pets/{row[-3:]}s" for row, part in zip(ROWS, parts, strict=True))
    found = scan(with_table(tmp_path, table(*rows, header="image,label,split,groups")))
    assert [item.part for item in found.items] == ["train", "val", "test"] * 2
    assert found.parents == {"cat": ("pets", "cats"), "dog": ("pets", "dogs")}


def test_what_does_not_match_is_reported_and_stops_nothing(tmp_path):
    rows = [*ROWS[:5], "1.png,dog", "9.png,cat"]
    found = scan(with_table(tmp_path, table(*rows)))
    assert found.counts == {"cat": 2, "dog": 2} and len(found.items) == 6
    reasons = dict(found.remarks)
    assert not {"1.png", "6.png"} & dict(found.skipped).keys()
    assert "several labels" in reasons["1.png"] and "no label" in reasons["6.png"]
    assert "no such image" in reasons["9.png"]


def test_two_columns_that_could_be_the_labels_are_asked_about(tmp_path):
    rows = (f"{row},{'ab'[n % 2]}" for n, row in enumerate(ROWS))
    with_table(tmp_path, table(*rows, header="image,mine,yours"))
    with pytest.raises(Question, match=r"mine, yours. Choose one with --label-column") as asked:
        scan(tmp_path)
    assert list(asked.value.answers.values()) == ["mine", "yours"]
    assert labelled(tmp_path, label_column="Mine") == CATS_AND_DOGS
    with pytest.raises(Refusal, match=r"no column 'ours'.*image, mine, yours"):
        scan(tmp_path, Settings(label_column="ours"))


def test_a_table_from_outside_the_folder_is_used_only_when_given(tmp_path):
    root = touch(tmp_path / "set", "a/1.png", "a/2.png", "b/3.png", "b/4.png")
    (tmp_path / "labels.csv").write_text(table(*ROWS[:4]))
    assert scan(root).counts == {"a": 2, "b": 2}
    assert scan(root, Settings(labels=tmp_path / "labels.csv")).counts == {"cat": 3, "dog": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no rows"),
        ("image,label\n\n", "has no rows"),
        (table("7.png,cat", "8.png,dog"), "No column .* names the images .* such as 1.png"),
    ],
)
def test_a_table_that_labels_nothing_is_refused_by_its_cause(text, cause, tmp_path):
    with pytest.raises(Refusal, match=cause):
        scan(with_table(tmp_path, text), Settings(labels=tmp_path / "labels.csv"))


def test_a_label_file_past_the_limit_is_refused_with_it(tmp_path):
    with (with_table(tmp_path, "") / "labels.csv").open("wb") as file:
        file.truncate(reading.MAX_LABEL_BYTES + 10**6)
    with pytest.raises(Refusal, match="the limit for such a file is 600 MB"):
        scan(tmp_path)


def test_a_project_from_a_table_opens_again_and_spares_its_table(tmp_path, shapes):
    rows = [f"{path.relative_to(shapes)},{path.parts[-3]}" for path in shapes.rglob("*.png")]
    (file := tmp_path / "labels.csv").write_text(table(*rows))
    core.train(shapes, Settings(labels=file, features="colour")).save(tmp_path / "p.taxo")
    again = core.load(tmp_path / "p.taxo")
    assert again.classes == ("round", "straight") and again.settings.labels == str(file)
    with pytest.raises(Refusal):
        again.require_exportable(file)


@pytest.mark.parametrize(
    "form", ["{}.{}.png", "{}_{}.png", "{} ({}).png", "{}{}.png", "{1}-{0}.png"]
)
def test_labels_in_names_are_offered_and_used_when_asked_for(form, tmp_path):
    wanted = {form.format(label, n): label for label in ("cat", "Great_Dane") for n in range(3)}
    with pytest.raises(Question, match="--labels names"):
        scan(touch(tmp_path, *wanted))
    assert labelled(tmp_path, labels="names") == wanted


def test_a_camera_s_names_are_no_labels(tmp_path):
    touch(tmp_path, *(f"{kind}_{n}.png" for kind in ("IMG", "DSC") for n in range(4)))
    assert not scan(tmp_path).question and not labelled(tmp_path, labels="names")
