import csv
import json
from xml.etree import ElementTree

import numpy as np
import pydot
import pytest
from Bio import Phylo

import core
from core import Refusal
from core.exports.graphs import save_graph
from core.exports.tables import confusion_table
from core.runtime.table import Table
from tests.making import AWKWARD, blobs

NAMES = (*AWKWARD, 'say "hi"', "back\\slash", "x:y;z", "plain")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    features, labels = blobs()
    file = tmp_path_factory.mktemp("awkward") / "set.npz"
    np.savez(file, features=features, labels=np.array(NAMES)[labels])
    return core.train(file)


@pytest.fixture
def graph(project):
    return project.graph(core.Choice("relaxed", 0.8))


def test_json_is_read_back(graph, tmp_path):
    save_graph(graph, tmp_path / "t.json")
    read = json.loads((tmp_path / "t.json").read_text(encoding="utf-8"))
    assert set(read["nodes"][0]["classes"]) == set(NAMES)
    assert {(edge["source"], edge["target"]) for edge in read["edges"]} == set(graph.edges)
    assert any(node["postponed"] for node in read["nodes"])


def test_graphml_is_read_back(graph, tmp_path):
    save_graph(graph, tmp_path / "t.graphml")
    root = ElementTree.parse(tmp_path / "t.graphml").getroot()
    key = root.find("{*}key[@attr.name='classes']").get("id")
    classes = [
        tuple(json.loads(data.text))
        for data in root.iterfind(f".//{{*}}node/{{*}}data[@key='{key}']")
    ]
    assert classes == [node["classes"] for node in graph.nodes.values()]
    assert {
        (int(e.get("source")), int(e.get("target"))) for e in root.iterfind(".//{*}edge")
    } == set(graph.edges)


def test_dot_is_read_back(graph, tmp_path):
    save_graph(graph, tmp_path / "t.dot")
    (read,) = pydot.graph_from_dot_file(tmp_path / "t.dot", encoding="utf-8")
    assert {(int(e.get_source()), int(e.get_destination())) for e in read.get_edges()} == set(
        graph.edges
    )
    labels = [
        json.loads(read.get_node(str(node))[0].get_label()) for node in graph
    ]  # Escapes are JSON's.
    assert set(NAMES) <= {
        line.replace("&amp;", "&") for label in labels for line in label.split("\n")
    }


def test_newick_is_read_back_and_refused_for_a_dag(project, graph, tmp_path):
    tree = project.graph(core.Choice("spectral", depth=2))
    save_graph(tree, tmp_path / "t.nwk")
    with (tmp_path / "t.nwk").open(encoding="utf-8") as file:
        read = Phylo.read(file, "newick")
    clades = {
        frozenset(leaf.name for leaf in clade.get_terminals()) for clade in read.find_clades()
    }
    assert clades == {frozenset(node["classes"]) for node in tree.nodes.values()} | {
        frozenset([n]) for n in NAMES
    }
    with pytest.raises(Refusal, match="only trees"):
        save_graph(graph, tmp_path / "t.nwk")


def read_csv(file):
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.reader(text))


def test_names_stay_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    Table("", ("name", "value"), [(name, -1.5) for name in (*AWKWARD, "-2+3", "@x", "a\rb")]).save(
        tmp_path / "t.csv"
    )
    names, values = zip(*read_csv(tmp_path / "t.csv")[1:], strict=True)
    assert names == (AWKWARD[0], "'=SUM(A1)", "o'hare (x,y)", "猫", "'-2+3", "'@x", "a\rb")
    assert set(values) == {"-1.5"}
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize("most", [3_000, 2])
def test_the_confusion_matrix_keeps_every_image_dense_or_sparse(
    most, project, tmp_path, monkeypatch
):
    monkeypatch.setattr("core.exports.tables.MAX_PAIRED_CLASSES", most)
    confusion_table(project.confusion(), project.classes).save(tmp_path / "c.csv")
    head, *rows = read_csv(tmp_path / "c.csv")
    assert len(head) == (9 if most > 8 else 3)
    assert sum(int(cell) for row in rows for cell in row[1 if most > 8 else 2 :]) == len(
        project.dataset.train
    )
