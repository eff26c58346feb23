"""The user's taxonomy, from each kind of file."""

from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import core
from core import Choice, Edit, Progress, Refusal
from core.exports.graphs import save_taxonomy
from core.hierarchy.folders import members_of_groups
from core.project.taxonomy_files import holds_taxonomy, placed
from tests.making import AWKWARD, blobs

CLASSES = ["red_fox", "wolf", "barn_owl", "oak"]
WANTED = {
    "red_fox": ("Animals", "Dogs"),
    "wolf": ("Animals", "Dogs"),
    "barn_owl": ("Animals", "Birds"),
    "oak": ("Plants",),
}
RANKS = ["Animals,Dogs,red_fox", "Animals,Dogs,wolf", "Animals,Birds,barn_owl", "Plants,,oak"]
PATHS = [f"{name},{'/'.join(above)}" for name, above in WANTED.items()]
FILES = {
    "groups.csv": ["class,groups", *PATHS],
    "bare.csv": PATHS,
    "typed.csv": ["Class ; Groups", *(p.replace(",", " ; ").replace("_", " ") for p in PATHS)],
    "arrows.tsv": ["name\tlineage", *(p.replace(",", "\t").replace("/", " > ") for p in PATHS)],
    "ranks.csv": ["kingdom,class,species", *RANKS],
    "upwards.csv": ["species,family,kingdom", *(",".join(r.split(",")[::-1]) for r in RANKS)],
    "own words.csv": ["id,realm,sort,what,note", *(f"{n},{r},n{n}" for n, r in enumerate(RANKS))],
    "ragged.csv": ["level 1,level 2,level 3", *RANKS[:3], "Plants,oak,"],
    "parents.csv": ["name,parent", "red_fox,Dogs", "wolf,Dogs", "barn_owl,Birds", "oak,Plants",
                    "Dogs,Animals", "Birds,Animals"],
    "sorted.csv": ["taxon_family_name,species,kingdom,status",
                   *(",".join([*r.split(",")[1:], r.split(",")[0], "ok"]) for r in RANKS)],
    "german.csv": ["Reich,Familie,Art,Status", *(f"{row},NT" for row in RANKS)],
    "ids.csv": ["id,name,parent_id", "1,Animals,", "2,Dogs,1", "3,Birds,1", "4,Plants,",
                "5,red_fox,2", "6,wolf,2", "7,barn_owl,3", "8,oak,4"],
    "ecotaxa.csv": ["status,object_annotation_category,object_annotation_hierarchy",
                    *(f"ok,{name},{'>'.join([*above, name])}" for name, above in WANTED.items())],
    "ott.nwk": ["((((red_fox_ott1,wolf_ott2)'14')Dogs_ott3,(barn_owl)Birds)Animals,",
                "((oak)mrcaott1ott2)Plants);"],
    "plain.nwk": ["(((red_fox,wolf)Dogs,(barn_owl)Birds)Animals,(oak)Plants);"],
    "rich.tre": ["[&R] ((('Red fox':0.1, wolf:1e-3)Dogs:2,", "(barn_owl[a bird])Birds)Animals,",
                 "((oak)0.98)Plants);"],
}  # fmt: skip


def read(tmp_path, name, text, classes=CLASSES):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return placed(tmp_path / name, classes, Progress())


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    points, labels = blobs(14, 12, spread=0.6)
    names = [*AWKWARD, "cat", "dog", "horse", "a_b", "a b", "3", "oak", 'say "x"', "x\\n", "rose"]
    file = tmp_path_factory.mktemp("set") / "v.npz"
    np.savez(file, features=points, labels=np.array(names)[labels])
    return core.train(file)


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_groups(tmp_path, name):
    assert read(tmp_path, name, "\n".join(FILES[name])) == (WANTED, [], [])


def test_a_workbook_gives_them_from_the_tab_that_names_the_classes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    tab = book.create_sheet("Taxa")
    for row in ["Our taxa", *FILES["ranks.csv"]]:
        tab.append(row.split(","))
    book.save(tmp_path / "t.xlsx")
    assert placed(tmp_path / "t.xlsx", CLASSES, Progress()) == (WANTED, [], [])


def test_what_does_not_match_is_listed(tmp_path):
    found = read(tmp_path, "t.nwk", "((red_fox,wolf,dingo),((barn_owl,emu),kiwi));")
    assert found.groups == dict.fromkeys(CLASSES, ()) | dict.fromkeys(CLASSES[:2], ("group 1",))
    assert found.notes() == [
        "Names that match no class in the taxonomy: dingo, emu, kiwi.",
        "Classes with no place in the taxonomy: oak.",
    ]


def test_a_species_has_its_genus_and_a_class_may_be_a_group(tmp_path):
    table = "family,genus,species\nTytonidae,Tyto,alba\nMotacillidae,Motacilla,alba\n"
    found = read(tmp_path, "t.csv", table, ["Tyto_alba", "Motacilla alba", "Tyto"])
    assert found.groups["Motacilla alba"] == ("Motacillidae", "Motacilla")
    assert found.groups["Tyto_alba"] == found.groups["Tyto"] == ("Tytonidae", "Tyto")


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("t.nwk", "((wolf,oak),red_fox;", "never closed"),
        ("t.nwk", "(wolf,oak));", "out of place"),
        ("t.nwk", "", "no brackets"),
        ("t.nwk", "((emu,kiwi),moa);", "No name.*such as emu"),
        ("t.nwk", "(wolf,oak);", "no class in a group"),
        ("t.csv", "class,groups\nwolf,Dogs\nwolf,Cats\n", "wolf in two places"),
        ("t.csv", "class\nwolf\noak\n", "gives no groups"),
        ("t.csv", "name,parent\nwolf,B\nB,wolf\n", "within itself"),
        ("t.csv", "", "gives no groups"),
        ("t.json", '{"images": []}', "not a taxonomy"),
        ("t.json", '{"directed": tr', "not a whole tree"),
        ("t.graphml", "<graphml", "not a whole tree"),
        ("t.dot", "digraph { wolf -> oak }", "not a taxonomy"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, name, text, message):
    with pytest.raises(Refusal, match=message) as refusal:
        read(tmp_path, name, text)
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("ending", [".json", ".graphml", ".dot", ".nwk", ".csv"])
def test_my_groups_come_back_as_they_were(learned, tmp_path, ending):
    places = [("a/b", "one"), ("a/b", "two", "only"), ("it's (c), 5%2F",), ("group 1", "one"), ()]
    groups = {name: ("all", *places[n % 5]) for n, name in enumerate(learned.classes)}
    groups["cat"] = ("all", "alone", "4 classes")
    project, file = (
        learned.annotated(replace(learned.annotations, groups=groups)),
        tmp_path / f"t{ending}",
    )
    if ending == ".csv":
        core.export_dataset(project, file)
    else:
        save_taxonomy(project, Choice("folders", depth=1), file, Progress())
    again, found = core.with_taxonomy(learned, file)
    assert again.annotations.groups == groups and not found.notes()


@pytest.mark.parametrize("ending", [".json", ".graphml", ".dot", ".nwk"])
def test_a_learned_tree_comes_back_with_its_nodes_and_names(learned, tmp_path, ending):
    choice = replace(learned.choice, depth=None)
    tree = learned.hierarchy(choice, Progress())
    named = tuple(learned.classes[label] for label in max(tree.sets[1:], key=len))
    project = learned.annotated(replace(learned.annotations, names={named: "Mine & <yours>"}))
    save_taxonomy(project, choice, file := tmp_path / f"t{ending}", Progress())
    again = core.with_taxonomy(learned, file)[0]
    assert set(again.hierarchy(Choice("folders"), Progress()).sets) == set(tree.sets)
    groups = {own: path[-1] for path, own in members_of_groups(again.parents).items()}
    assert {
        own: name.text for own, name in project.names_in(tree).items()
    }.items() <= groups.items()


def test_a_file_may_use_a_name_from_before_an_edit(project, tmp_path):
    edits = (Edit("rename", "disc", "coin"),)
    project = project.annotated(replace(project.annotations, edits=edits))
    (tmp_path / "t.csv").write_text("class,groups\ndisc,money\nring,money\nbars,other\n")
    later = core.retrain(core.with_taxonomy(project, tmp_path / "t.csv")[0], edits)
    assert later.dataset.groups["coin"] == ("money",) and later.dataset.groups["cross"] == ()


def test_a_table_of_other_images_is_no_taxonomy(project, tmp_path):
    for text, verdict in (
        ("class,groups\ndisc,a\nring,b\n", True),
        ("path,label,groups\nx.jpg,disc,a\ny.jpg,ring,b\n", False),
        ("id,label\n" + "".join(f"{n},disc\n" for n in range(9)), False),
    ):
        (tmp_path / "t.csv").write_text(text)
        assert holds_taxonomy(project, tmp_path / "t.csv", Progress()) == verdict
