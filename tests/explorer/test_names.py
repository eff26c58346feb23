"""Suggested names in the box that finds, the selection and the descent."""

import numpy as np
import pytest

import core
from tests.explorer.on_canvas import name_of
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


@pytest.mark.heavy
def test_typing_a_name_offers_and_selects_its_node(keeper):
    keeper.find("BIG")
    chosen = np.array(keeper.project.classes)[list(keeper.state.selection.classes)]
    assert set(chosen) == {"lion", "tiger"}
    assert keeper.window.detail.title.whole == "big cats: 2 classes"
    view = keeper.view
    at = name_of(view, keeper.state.selection.classes).toPointF()
    assert "big cats (a suggested name)" in view.tooltip_at(at)


def test_a_descent_is_told_by_its_names(keeper, tmp_path):
    keeper.drop(min((tmp_path / "zoo" / "lion").iterdir()))
    keeper.until(lambda: keeper.state.queries.answer)
    keeper.until(lambda: "big cats › lion" in keeper.window.detail.account.toPlainText())
