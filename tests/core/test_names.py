import json
from io import StringIO

import numpy as np
import pytest
from Bio import Phylo

import core
from core import Choice, Progress, Settings
from core.exports.graphs import GRAPH_FORMATS
from core.features import texts
from core.features.backbones.siglip import Siglip
from core.features.networks.through_torch import available
from core.hierarchy.graph import Hierarchy, Split
from core.hierarchy.names.nodes import Name, NodeNames
from core.hierarchy.names.phrases import Phrases
from core.hierarchy.names.senses import settle
from core.hierarchy.names.terms import class_terms, folder_terms, merged
from core.hierarchy.names.wordnet import FILE, NO_SENSE, wordnet
from core.project import meanings
from core.runtime.parallel import Memo
from tests.checkpoints import WIDTH
from tests.making import blobs

OTHERS = ["qwx", "zzyq", "vbnq"]


def senses_of(paths, likeness=None):
    parents = [tuple(path.split("/")[:-1]) for path in paths]
    return settle(paths, parents, Progress(), likeness), parents


def phrases_of(paths):
    senses, parents = senses_of(paths)
    return Phrases(merged(folder_terms(parents), class_terms(paths, senses)), len(paths))


def headings(sense):
    return {wordnet().heading(kind) for kind in wordnet().ancestors(sense)}


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("lion Tigers 003.snow-leopard", "big cats"),
        ("wild_cat cougar_face SiameseCat", "cats"),
        ("n01443537 n01484850 trout", "fish"),
        ("horses zebra llama camel", "hoofed animals"),
        ("Lemon Lime Orange Red-Grapefruit", "citrus fruit"),
        ("Arla-Standard-Milk Garant-Ecological-Milk", "Milk"),
        ("dog horse whale mouse hammer", "mostly mammals"),
        ("Hund_klein Katze_klein", "klein"),
        ("Hund Katze Pferd Rind", None),
        ("chien chat cheval lapin oiseau", None),
        ("0 1 2 a b c", None),
    ],
)
def test_what_a_set_of_classes_is_called(classes, expected):
    classes = classes.split()
    found = phrases_of(classes + OTHERS).of(tuple(range(len(classes))))
    assert (found[0].text if found else None) == expected


@pytest.mark.parametrize(
    ("classes", "above", "below"),
    [
        ("trout salmon shark iguana cobra dog", "animals", "fish and reptiles"),
        (
            "Apple/Pink-Lady Apple/Granny-Smith Pear/Kaiser Pear/Anjou Mango",
            "fruit",
            "apples and pears",
        ),
        ("lemon lime fig grape plum banana", "fruit", "citrus fruit and other fruit"),
    ],
)
def test_two_words_follow_where_one_has_been_said(classes, above, below):
    phrases, root = phrases_of(classes.split()), tuple(range(len(classes.split())))
    names = NodeNames(Hierarchy.of(root, {root: Split(root[:-1], root[-1:])}), {}, phrases)
    assert [name.text for name in names.values()] == [above, below]


def test_numbered_characters_are_named_by_their_folders_alone():
    scripts = ("Greek", "Latin", "Korean", "Tagalog")
    phrases = phrases_of([f"{name}/character{n:02}" for name in scripts for n in range(10)])
    assert [phrase.text for phrase in phrases.of((0, 1, 2))] == ["Greek"]
    assert phrases.of((*range(10), 10))[0].text == "mostly Greek"
    assert phrases.of((0, 1, 2, 10, 11))[0].text == "Greek and Latin"
    assert phrases.of((0, 10, 20, 30)) == ()


@pytest.mark.parametrize(
    ("paths", "heading"),
    [
        ("bass trout salmon perch", "fish"),
        ("bass guitar violin drum", "musical instruments"),
        ("crane heron stork", "birds"),
        ("crane bulldozer forklift winch", "man-made things"),
        ("birds/kiwi birds/qwx mango banana papaya", "birds"),
        ("kitchen/knife kitchen/kettle", "tools"),
    ],
)
def test_the_other_classes_and_the_folder_settle_a_sense(paths, heading):
    assert heading in headings(senses_of(paths.split())[0][0])


@pytest.mark.parametrize(("seen", "heading"), [("bird", "birds"), ("device", "devices")])
def test_images_settle_a_sense_that_the_names_leave_open(seen, heading):
    def likeness(captions):
        return np.array([0.1 * (seen in text) for _, text in captions])

    assert heading in headings(senses_of(["crane", "dog", "hammer"], likeness)[0][0])


def test_a_child_says_nothing_that_was_said_above_it():
    phrases = phrases_of(["lion", "tiger", "horse", "bat_mammal", "rabbit", "whale", "hammer"])
    root, mammals, rest = tuple(range(7)), tuple(range(6)), (2, 3, 4, 5)
    splits = {root: Split(mammals, (6,)), mammals: Split((0, 1), rest)}
    tree = Hierarchy.of(root, splits)
    assert NodeNames(tree, {}, phrases) == {
        root: Name("mostly mammals", True),
        mammals: Name("mammals", True),
        (0, 1): Name("big cats", True),
    }
    mine = NodeNames(tree, {mammals: "Beasts"}, phrases)
    assert mine[mammals] == Name("Beasts", False)
    assert rest not in mine


def test_a_very_deep_tree_is_named():
    n = 1_200
    splits = {tuple(range(i, n)): Split((i,), tuple(range(i + 1, n))) for i in range(n - 1)}
    phrases = phrases_of([*map(str, range(n - 2)), "pets/x", "pets/y"])
    assert phrases.of((n - 2, n - 1))
    names = NodeNames(Hierarchy.of(tuple(range(n)), splits), {(n - 2, n - 1): "two"}, phrases)
    assert names[(n - 2, n - 1)].text == "two"


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    features, labels = blobs(6)
    features[labels < 3] += 50
    file = tmp_path_factory.mktemp("zoo") / "zoo.npz"
    names = np.array(["lion", "tiger", "leopard", "trout", "salmon", "bass"])
    np.savez(file, features=features, labels=names[labels])
    return core.train(file)


def test_every_export_tells_suggested_names(zoo):
    graph = zoo.graph(Choice("spectral", depth=1))
    written = {ending: write(graph) for ending, write in GRAPH_FORMATS.items()}
    assert all("big cats" in text and "suggested" in text for text in written.values())
    nodes = json.loads(written[".json"])["nodes"]
    assert {(n["name"], n["suggested"]) for n in nodes[1:]} == {("big cats", True), ("fish", True)}
    clades = Phylo.read(StringIO(written[".nwk"]), "newick").root.clades
    assert {clade.name for clade in clades} == {"big cats", "fish"}


def test_a_saved_project_keeps_its_senses_and_settles_none_again(zoo, tmp_path, monkeypatch):
    zoo.save(tmp_path / "zoo.taxo")
    monkeypatch.setattr(meanings, "settle", None)
    again = core.load(tmp_path / "zoo.taxo")
    assert again.trained.meanings == zoo.trained.meanings
    assert NO_SENSE not in again.trained.meanings.senses.values()


def test_wordnet_is_small():
    assert FILE.stat().st_size < 2e6


@pytest.mark.heavy
@pytest.mark.skipif(not available(), reason="needs the deep extra")
def test_the_text_tower_matches_transformers_and_is_cached(tiny_models, cold_cache, monkeypatch):
    import transformers

    folder = tiny_models / Siglip.model.name
    said = ["A photo of a Dog.", "sea-horse,  or   fox?", "lazy " * 40]
    tokeniser = transformers.SiglipTokenizer(str(folder / "spiece.model"))
    tokens = tokeniser(said, padding="max_length", truncation=True, return_tensors="pt")
    tower = transformers.AutoModel.from_pretrained(folder).text_model
    expected = tower(input_ids=tokens["input_ids"]).pooler_output.detach().numpy()
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    exact = Siglip(Siglip.model.revision, WIDTH, int8=False)
    assert texts.embed_texts(exact, said, Progress()) == pytest.approx(expected, abs=1e-3)

    usual = Siglip.fit([], Settings(features="best"), Progress())
    vectors = texts.embed_texts(usual, said, Progress())
    assert (vectors * expected).sum(axis=1).min() > 0.99
    monkeypatch.setattr(texts, "_towers", Memo())
    monkeypatch.setattr(texts, "_load", None)
    assert (texts.embed_texts(usual, said, Progress()) == vectors).all()


def test_a_node_with_no_name_shows_examples(zoo):
    tree, number = zoo.hierarchy(Choice("spectral"), Progress()), zoo.classes.index
    assert zoo.title_of((number("lion"),), tree) == "lion"
    assert zoo.title_of((0, 1), tree) == "bass, leopard"
    assert zoo.title_of((0, 1, 2, 3, 4), tree) == "bass, leopard +3"
