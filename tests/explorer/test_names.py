"""Suggested names in search, the inspector and the descent."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import core
from explorer.views.account import account
from tests.making import make_shapes

ZOO = {"disc": "lion", "oval": "tiger", "cross": "trout", "bars": "salmon"}


@pytest.fixture
def keeper(user, tmp_path):
    """Someone who has two cats and two fish open."""
    folder = make_shapes(tmp_path / "zoo", tuple(ZOO))
    for shape, animal in ZOO.items():
        (folder / shape).rename(folder / animal)
    project = core.train(folder)
    project.choose("spectral", depth=None)
    project.save(tmp_path / "zoo.taxo")
    user.open(tmp_path / "zoo.taxo")
    return user


def test_typing_a_name_offers_and_selects_its_node(keeper):
    search, title = keeper.window.search, keeper.window.inspector.title
    QTest.keyClicks(search, "BIG")
    assert search.completer().currentCompletion() == "big cats"
    QTest.keyClick(search, Qt.Key.Key_Return)
    chosen = np.array(keeper.project.classes)[list(keeper.state.selection.classes)]
    assert set(chosen) == {"lion", "tiger"}
    assert (title.text(), title.font().italic()) == ("big cats: 2 classes", True)


def test_a_descent_is_told_by_its_names(keeper, tmp_path):
    keeper.drop(min((tmp_path / "zoo" / "lion").iterdir()))
    keeper.until(lambda: keeper.state.queries.answer)
    told = account(keeper.project, keeper.state.queries.answer, keeper.state.theme)
    assert "big cats › lion" in told
