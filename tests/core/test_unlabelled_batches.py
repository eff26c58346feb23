"""Batches that wait for their labels do not turn a set's folders into its classes."""

import pytest

from core.project.gathering import scan
from tests.making import touch


def counts(root, sizes, labelled):
    paths = [f"{folder}/{folder}-{n}.png" for folder, size in sizes.items() for n in range(size)]
    rows = [f"{path},{('salp', 'krill')[n % 2]}" for n, path in enumerate(paths[:labelled])]
    (touch(root, *paths) / "labels.csv").write_text("\n".join(["file,label", *rows]), "utf-8")
    return scan(root).counts


@pytest.mark.parametrize(
    "sizes",
    [
        {"images": 8, "haul12": 30},
        {"images": 8, "haul12": 9, "haul13": 9},
        {"haul1": 4, "haul2": 4, "haul3": 9, "haul4": 9},
    ],
)
def test_the_table_gives_the_classes_however_many_images_wait(tmp_path, sizes):
    assert counts(tmp_path, sizes, 8) == {"krill": 4, "salp": 4}


@pytest.mark.parametrize(
    ("sizes", "labelled"),
    [
        ({"cat": 8, "dog": 9, "fox": 9}, 8),
        ({"images": 8, "dog": 9, "fox": 9}, 8),
        ({"class1": 9, "class2": 9, "class3": 9}, 4),
    ],
)
def test_class_folders_still_win_over_a_table_of_a_few_images(tmp_path, sizes, labelled):
    assert counts(tmp_path, sizes, labelled) == sizes
