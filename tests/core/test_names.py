import json
from io import StringIO

import numpy as np
import pytest
from Bio import Phylo
from scipy.spatial.distance import cdist

import core
from core import Choice, Progress, Settings
from core.dataset.annotations import Annotations
from core.exports.graphs import GRAPH_FORMATS
from core.features import texts
from core.features.backbones.siglip import Siglip
from core.features.networks.through_torch import available
from core.hierarchy import folding
from core.hierarchy.folders import folder_sets
from core.hierarchy.graph import Hierarchy, Split
from core.hierarchy.merging import linkage_tree
from core.hierarchy.names.kinds import KINDS, headings_of
from core.hierarchy.names.nodes import NodeNames
from core.hierarchy.names.senses import settle
from core.hierarchy.names.terms import Vocabulary, class_terms
from core.hierarchy.names.wordnet import FILE, NO_SENSE, wordnet
from core.project import groups, meanings
from core.runtime.parallel import Memo
from tests.checkpoints import WIDTH
from tests.making import blobs

BUTTERFLIES = (
    "ADONIS ATALA BANDED_PEACOCK BLUE_MORPHO BLUE_SPOTTED_CROW CHESTNUT COMMON_BANDED_AWL "
    "CRIMSON_PATCH GREAT_JAY MONARCH MOURNING_CLOAK PAPER_KITE PEACOCK POPINJAY RED_ADMIRAL "
    "RED_POSTMAN SCARCE_SWALLOW ULYSES"
)


class Looks:
    """Classes of a row look alike. A reader sees the words `shown` in a class's images."""

    def __init__(self, rows, shown=None, seed=0):
        self.classes = " ".join(rows).split()
        own = np.repeat(np.arange(len(rows)), [len(row.split()) for row in rows])
        noise = np.random.default_rng(seed).normal(size=(len(own), len(rows) + 8))
        self.means, self.shown = 20 * np.eye(len(rows) + 8)[own] + noise, shown

    def nearest(self, count):
        return np.argsort(cdist(self.means, self.means), axis=1)[:, 1 : count + 1]

    def cosines(self, captions):
        if self.shown:
            words = (self.shown.get(name, "?") for name in self.classes)
            return np.array([[0.1 * (word in text) for text in captions] for word in words])
        return None

    def senses(self):
        return dict(zip(self.classes, settle(self.classes, self, Progress()), strict=True))

    def vocabulary(self):
        parents = [tuple(path.split("/")[:-1]) for path in self.classes]
        terms = class_terms(self.classes, list(self.senses().values()))
        return Vocabulary(self.classes, parents, terms)


def named(nested, given=()):
    """Of a tree of pairs whose leaves are rows of classes: each name, with its node's size."""
    rows, splits = [], {}

    def node(part):
        if isinstance(part, str):
            start = len(" ".join(rows).split())
            rows.append(part)
            return tuple(range(start, start + len(part.split())))
        left, right = map(node, part)
        splits[left + right] = Split(left, right)
        return left + right

    tree = Hierarchy.of(node(nested), splits)
    names = NodeNames(tree, dict(given), Looks(rows).vocabulary())
    assert len({name.text for name in names.values()}) == len(names)
    return {name.text: len(classes) for classes, name in names.items()}


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("lion Tigers 003.snow-leopard", "big cats"),
        ("wild_cat cougar_face SiameseCat", "cats"),
        ("n01443537 n01484850 trout", "fish"),
        ("horses zebra llama camel", "hoofed animals"),
        ("Lemon Lime Orange Red-Grapefruit", "citrus fruit"),
        ("Arla-Standard-Milk Garant-Ecological-Milk", "milk"),
        ("water_lilly lotus", "water plants"),
        ("beagle basset whippet borzoi", "hounds"),
        ("dog horse whale mouse pizza", "mammals"),
        ("dog horse whale pizza", None),
        ("guitar violin pizza pasta", None),
        ("stapler metronome anchor umbrella", None),
        ("no_dog no_cat no_horse", None),
        ("Hund_klein Katze_klein Pferd_klein", "klein"),
        ("Hund_klein Katze_klein", None),
        ("xq_other zzq_other wvq_other", None),
        ("sea_lion sea_chest sea_kale", None),
        ("Hund Katze Pferd Rind", None),
        ("chien chat cheval lapin oiseau", None),
        ("0 1 2 a b c", None),
    ],
)
def test_what_a_row_is_called(classes, expected):
    found = named((classes, "oak birch willow"))
    assert found.keys() - {"trees"} == ({expected} if expected else set())


def test_a_term_goes_to_the_node_that_it_fits_best():
    animals = ("lion tiger horse rabbit whale goat", "heron owl duck eagle pigeon parrot")
    found = named(((animals, "rose tulip daisy"), "car bus truck"))
    assert found == {"animals": 12, "mammals": 6, "birds": 6, "flowers": 3, "vehicles": 3}


def test_a_term_that_is_true_of_a_sibling_too_names_neither():
    assert named(("beagle poodle pug boxer collie", "basset chow malamute")) == {}
    assert named((("heron owl duck", "pizza"), ("eagle pigeon parrot", "hammer"))) == {}


def test_no_child_contradicts_its_parent():
    def within(strays):
        deep = ("goat lion rabbit whale ape", ("horse wolf squirrel seal monkey", strays))
        return named(((deep, "deer tiger"), "car bus crab ant"))

    assert within("rose hammer") == {"mammals": 14}
    assert within("rose tulip") == {"flowers": 2}


def test_a_term_names_one_node_of_a_dag():
    looks = Looks(["heron owl duck eagle pigeon parrot", "car bus truck"])
    root, first, second = tuple(range(9)), (0, 1, 2, 3, 4, 6, 7), (0, 1, 2, 3, 5, 7, 8)
    splits = {
        root: Split(first, second),
        first: Split((0, 1, 2, 3, 4), (6, 7)),
        second: Split((0, 1, 2, 3, 5), (7, 8)),
    }
    names = NodeNames(Hierarchy.of(root, splits), {}, looks.vocabulary())
    assert [name.text for name in names.values()].count("birds") == 1


def test_a_name_of_the_users_is_not_suggested_again():
    tree = (("lion tiger leopard", "horse zebra camel"), "car bus truck")
    assert named(tree) == {"mammals": 6, "big cats": 3, "hoofed animals": 3, "vehicles": 3}
    mine = named(tree, {(6, 7, 8): "Mammal", (0, 1, 2): "Pets"})
    assert mine == {"animals": 6, "Pets": 3, "hoofed animals": 3, "Mammal": 3}


def test_numbered_characters_are_named_by_their_folders_alone():
    def row(script, numbers):
        return " ".join(f"{script}/character{n:02}" for n in numbers)

    greek = f"{row('Greek', range(8))} {row('Latin', [0])}"
    mixed = f"{row('Latin', range(1, 6))} {row('Korean', range(5))} {row('Greek', [8])}"
    assert named((greek, mixed)) == {"Greek": 9}


def test_names_that_begin_with_their_kind_are_read_from_the_front():
    copepods = "copepod_calanoid copepod_calanoid_eggs copepod_calanoid_large"
    protists = "protist_star protist_fuzzy_olive protist_other"
    tree = ((copepods, "copepod_oithona copepod_other"), (protists, "pteropod_butterfly detritus"))
    assert named(tree) == {"copepods": 5, "copepod calanoids": 3, "protist": 3}


def test_the_few_names_that_are_understood_are_not_set_apart():
    known = "copepod_a copepod_b starfish_a starfish_b invertebrate_a invertebrate_b"
    assert named((known, "qwx zzyq vbnq xqj jjq wwq qqz zxq")) == {}


@pytest.mark.parametrize("seed", range(10))
def test_butterflies_are_not_birds_or_people(seed):
    looks = Looks([BUTTERFLIES], seed=seed)
    assert not NodeNames(linkage_tree(looks.means), {}, looks.vocabulary())


@pytest.mark.parametrize(
    ("rows", "heading"),
    [
        (["bass trout salmon perch"], "fish"),
        (["bass guitar violin drum"], "musical instruments"),
        (["crane heron stork"], "birds"),
        (["crane bulldozer forklift winch"], "man-made things"),
        (["bass trout carp shark eel tuna", "guitar violin drum cello harp flute"], "fish"),
        (
            ["bass guitar violin drum cello harp", "trout carp shark eel tuna cod"],
            "musical instruments",
        ),
        (["PEACOCK MONARCH ADMIRAL VICEROY HAIRSTREAK FRITILLARY"], "butterflies"),
        (["Kaiser pear apple lemon plum mango banana"], None),
    ],
)
def test_the_other_classes_settle_a_sense(rows, heading):
    sense = next(iter(Looks(rows).senses().values()))
    assert heading in headings_of(sense) if heading else sense == NO_SENSE


@pytest.mark.parametrize(
    ("name", "seen", "heading"),
    [
        ("crane", "bird", "birds"),
        ("crane", "device", "man-made things"),
        ("jay", "butterfly", None),
    ],
)
def test_images_settle_a_sense_or_rule_it_out(name, seen, heading):
    sense = Looks([f"{name} dog hammer"], {name: seen}).senses()[name]
    assert heading in headings_of(sense) if heading else sense == NO_SENSE


def test_folders_have_no_say_in_senses():
    names = "kiwi mango banana papaya"
    assert Looks([f"birds/{names}"]).senses()["birds/kiwi"] == Looks([names]).senses()["kiwi"]


def test_every_kind_stands_for_headings_that_wordnet_has():
    known = set(wordnet()._headings)
    assert all({kind.realm, *kind.headings} <= known for kind in KINDS)


def test_a_very_deep_tree_is_named():
    n = 1_200
    splits = {tuple(range(i, n)): Split((i,), tuple(range(i + 1, n))) for i in range(n - 1)}
    parents = [()] * (n - 2) + [("pets",)] * 2
    vocabulary = Vocabulary(list(map(str, range(n))), parents, {})
    names = NodeNames(Hierarchy.of(tuple(range(n)), splits), {}, vocabulary)
    assert names[(n - 2, n - 1)].text == "pets"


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
    assert zoo.title_of((0, 1, 2, 3, 4), tree) == "bass, lion +3"


def test_a_row_begins_with_its_examples_and_never_with_a_stray(farm):
    def shown(*names):
        row = tuple(sorted(map(farm.classes.index, names)))
        return [farm.classes[label] for label in farm.representatives([row])[0]]

    assert shown("leopard", "truck", "vbnq", "owl", "car")[:2] == ["car", "owl"]
    assert shown("lion", "tiger", "leopard", "heron", "duck", "qwx")[-1] == "qwx"


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """Four rows of three classes. The first two rows are close."""
    names = np.array(
        [
            "lion",
            "tiger",
            "leopard",
            "heron",
            "owl",
            "duck",
            "car",
            "bus",
            "truck",
            "qwx",
            "zzyq",
            "vbnq",
        ]
    )
    features, labels = blobs(12)
    features[:, 0] += np.array([0, 100, 1_000, 3_000])[labels // 3]
    file = tmp_path_factory.mktemp("farm") / "farm.npz"
    np.savez(file, features=features, labels=names[labels])
    return core.train(file)


def test_folding_renames_nothing_and_the_root_is_all(farm):
    whole = farm.hierarchy(Choice("kmeans"), Progress())
    names = farm.names_in(whole)
    assert {"animals", "big cats", "birds", "vehicles"} <= {name.text for name in names.values()}
    assert farm.title_of(whole.sets[0], whole) == "All 12"
    for depth in range(whole.height):
        top = whole.to_depth(depth)
        assert farm.names_in(top) == {own: names[own] for own in top.sets if own in names}


def test_groups_take_names_and_pass_over_nameless_levels(farm):
    whole = farm.hierarchy(Choice("kmeans"), Progress())
    picture = folding.opening(whole.sets[0], folding.divider(whole), 4)
    made = groups.from_picture(farm, picture)
    assert [made[name] for name in ("lion", "owl", "bus", "qwx")] == [
        ("animals", "big cats"),
        ("animals", "birds"),
        ("vehicles",),
        ("group 1",),
    ]
    again = farm.annotated(Annotations(groups=made))
    assert groups.from_picture(again, picture) == made
    assert {again.title_of(row, picture) for row in folding.rows_of(picture)} == {
        "big cats",
        "birds",
        "vehicles",
        "qwx, vbnq +1",
    }


def test_folders_of_one_name_are_told_apart():
    parents = [("cats", "young")] * 2 + [("dogs", "young")] * 2 + [("cats",), ("dogs",)]
    assert set(folder_sets(parents).values()) == {"cats", "dogs", "cats/young", "dogs/young"}
