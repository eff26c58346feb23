import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from explorer.state import Selection
from explorer.views.map import ERROR
from tests.explorer.driving import LEFT


@pytest.mark.heavy
def test_the_map_from_cancelling_to_the_lasso(user, shapes_file):
    user.open(shapes_file)
    state, page = user.state, user.window.map
    plot, dataset = page.plot, user.project.dataset
    assert not state.runners["mapping"].busy
    user.press("map")
    state.runners["mapping"].cancel()
    user.until(page.again.isVisible)
    user.click(page.again)
    user.until(lambda: len(plot.positions))
    kinds, keys, _ = plot.colouring
    assert [keys[kind][0] for kind in kinds] == [item.label for item in dataset.items]

    whole = state.taxonomy.whole
    state.select(Selection(whole.sets[0]))
    for kind, classes in enumerate((*whole.decided(0), whole.postponed(0)), 1):
        assert set(dataset.labels[plot.colouring.kinds == kind]) == set(classes)

    assert all(name for name, _ in plot.colouring.keys)

    page.colours.setCurrentText(ERROR)
    page.colours.activated.emit(page.colours.currentIndex())
    user.until(lambda: state.curation.suggestions)
    wrong = state.curation.suggestions.labels != dataset.labels
    assert np.array_equal(plot.colouring.kinds, 1 + wrong)

    plot.zoom_by(1.2)
    user.until(lambda: plot.tiles and not plot.lacking)
    place, tile = next(one for one in plot.tiles.items() if plot.area.contains(one[1]))
    assert dataset.items[place].id in plot.tip_of(plot.place_at(tile.center()))

    middle, port = tile.center().toPoint(), plot.viewport()
    QTest.mousePress(port, LEFT, Qt.KeyboardModifier.ShiftModifier, middle + QPoint(-9, -9))
    for step in ((9, -9), (9, 9), (-9, 9)):
        user.move(port, middle + QPoint(*step), LEFT)
    QTest.mouseRelease(port, LEFT, pos=middle + QPoint(-9, 9))
    assert place in state.curation.scope.rows and len(state.curation.scope.rows) < 13

    user.keys("Ctrl+4", "Home")
    user.find("images in view")
    assert len(state.curation.scope.rows) == 96 and user.window.images.isVisible()
