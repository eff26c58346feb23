"""From a folder with no labels to a classifier, on the command line."""

import json

import numpy as np
import pytest

from tests.making import blobs, drawing, is_link, make_shapes


@pytest.mark.heavy
def test_discover_label_add_and_classify_surely(run, tmp_path):
    heap, file = make_shapes(tmp_path / "heap", ("disc", "bars"), 20), tmp_path / "p.taxo"
    status, out, _ = run(
        "discover", heap, "-o", file, "--groups", 2, "--json", "--features", "pyramid"
    )
    groups = [group["images"] for group in json.loads(out)["groups"]]
    assert status == 0 and [len({image[:4] for image in own}) for own in groups] == [1, 1]
    asked = json.loads(run("findings", file, "--kind", "next", "--rows", 2, "--json")[1])["next"]
    assert {row["image"][:4] for row in asked} == {"disc", "bars"}
    assert run("findings", file)[0] == 0

    rows = [f"{image},{image[:4]}" for own in groups for image in own]
    (table := tmp_path / "t.csv").write_text("\n".join(["path,label", *rows]))
    assert run("label", file, table, "-o", table)[0] == 1
    result = json.loads(run("label", file, table, "-o", file, "--json")[1])
    assert (result["labelled"], result["flat"]["accuracy"]) == (40, 1)

    drawing("bars", 999).save(new := tmp_path / "new.png")
    assert run("add", file, new, "-o", new)[0] == 1
    assert run("add", file, new, "-o", file)[1].startswith("Added 1; 1 have no label")
    (answer,) = json.loads(run("classify", file, new, "--sure", 0.9, "--json")[1])
    assert answer["accepted"] and answer["group"] == {"name": "bars", "classes": ["bars"]}
    assert run("classify", file, new, "--sure", 0.9, "--csv")[1].strip().endswith(",yes,bars")


@pytest.mark.parametrize("by_groups", [True, False])
def test_a_table_that_names_whole_groups_never_tests(by_groups, run, tmp_path):
    features, truth = blobs(12, 60, 1.1, dimensions=12)
    np.savez(heap := tmp_path / "heap.npz", features=features, paths=[*map(str, range(720))])
    file, table = tmp_path / "p.taxo", tmp_path / "t.csv"
    groups = json.loads(run("discover", heap, "-o", file, "--groups", 9, "--json")[1])["groups"]

    def label(pairs):
        table.write_text("\n".join(["path,label", *(f"{image},c{name}" for image, name in pairs)]))
        return json.loads(run("label", file, table, "-o", file, "--json")[1])

    pairs = []
    for group in groups:
        rows = [int(image) for image in group["images"]]
        pairs += [(r, np.bincount(truth[rows]).argmax() if by_groups else truth[r]) for r in rows]
    result = label(pairs)
    assert result["labelled"] == 720 and (result["flat"] is None) == by_groups
    if by_groups:
        assert "spot check" in result["warnings"][0]
        asked = json.loads(run("findings", file, "--kind", "spot-check", "--json")[1])["spot-check"]
        result = label((row["image"], truth[int(row["image"])]) for row in asked)
        assert result["spot_check"]["images"] == 60 and result["spot_check"]["accuracy"] < 0.85
        assert label(pairs)["spot_check"] == result["spot_check"]


def test_the_data_set_the_model_and_a_report_are_views_of_export(
    run, tiny_models, shapes, tmp_path
):
    file = tmp_path / "p.taxo"
    assert run("train", shapes, "--features", "quick", "-o", file)[0] == 0
    for view, name, *flags in (
        ("dataset", "t.csv"),
        ("dataset", "folders", "--layout", "groups", "--link"),
        ("model", "m.onnx", "--all-images"),
        ("report", "r.html"),
    ):
        assert run("export", file, "--view", view, "-o", tmp_path / name, *flags)[:2] == (0, "")
        assert (tmp_path / name).exists()
    assert is_link(next((tmp_path / "folders/test/round/disc").iterdir()))
    for view, name, words in (
        ("model", "m.png", ".onnx"),
        ("report", "r.pdf", ".html"),
        ("dataset", "t.xlsx", ".csv or as a folder"),
        ("dataset", "t.json", "COCO"),
        ("dataset", "folders", "already holds something"),
    ):
        status, _, said = run("export", file, "--view", view, "-o", tmp_path / name)
        assert status == 1 and words in said


def test_a_spot_check_and_the_predictions_from_the_command_line(run, tmp_path):
    features, labels = blobs(5, 100, 1.0)
    np.savez(tmp_path / "set.npz", features=features[::2], labels=labels[::2])
    np.savez(new := tmp_path / "new.npz", features=features[1::2], paths=np.arange(1, 500, 2))
    file, table = tmp_path / "p.taxo", tmp_path / "t.csv"
    run("train", tmp_path / "set.npz", "-o", file)
    run("add", file, new, "-o", file)
    found = json.loads(run("findings", file, "--kind", "spot-check", "--rows", 40, "--json")[1])
    asked = [int(row["image"]) for row in found["spot-check"]]
    table.write_text("path,label\n" + "".join(f"{n},{labels[n]}\n" for n in asked))
    result = json.loads(run("label", file, table, "-o", file, "--json")[1])["spot_check"]
    assert result["images"] == 40 and result["accuracy_low"] < result["accuracy"] < 1
    assert "Nothing is accepted" in run("classify", file, new, "--sure", 0.9999)[2]
    assert run("export", file, "--view", "predictions", "-o", table)[0] == 0
    whose = [line.split(",")[-1] for line in table.read_text().splitlines()[1:]]
    assert (whose.count("user"), whose.count("model")) == (40, 210)
