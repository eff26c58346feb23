import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from core import Edit
from core.model.methods import METHODS
from explorer.state import Selection

PLACES = "taxonomy", "images", "review", "back", "fill confusion", "fill tradeoff", "fill detail"
FINDINGS = "inbox", "labels", "confused", "classes", "postponed", "duplicates", "edits"


def actions(user, shapes, files):
    window, state = user.window, user.state

    def anywhere(widget, n):
        user.click(widget, QPoint(n * 37 % widget.width(), n * 101 % widget.height()))

    def slide(dial, n):
        if dial.isEnabled():
            dial.slider.setValue(n % len(dial.stops))

    def command(name):
        window.commands[name].trigger()

    def leave_out(n):
        if len(user.project.annotations.edits) < 3:
            state.editor.edit(
                Edit("leave out class", user.project.classes[n % len(user.project.classes)])
            )

    return {
        "alpha": lambda n: slide(window.tradeoff.alpha, n),
        "depth": lambda n: slide(window.tradeoff.levels, n),
        "method": lambda n: command(f"use {list(METHODS)[n % len(METHODS)]}"),
        "drop": lambda n: user.drop(shapes / f"round/disc/{n % 12}.png"),
        "open": lambda n: window.files.open(files[n % len(files)]),
        "taxonomy": lambda n: anywhere(user.view.viewport(), n),
        "heatmap": lambda n: anywhere(window.confusion.view.viewport(), n),
        "curve": lambda n: anywhere(window.tradeoff.view.viewport(), n),
        "pair": lambda n: anywhere(window.pairs, n),
        "go": lambda n: command(PLACES[n % len(PLACES)]),
        "review": lambda n: command(FINDINGS[n % len(FINDINGS)]),
        "grid": lambda n: anywhere((window.queue, window.detail)[n % 2].grid.viewport(), n),
        "finding": lambda n: anywhere(window.queue.table.viewport(), n),
        "decide": lambda n: command(("confirm", "descend", "table", "try")[n % 4]),
        "held out": lambda n: command(("training images", "test images")[n % 2]),
        "select": lambda n: state.select(Selection((n % len(user.project.classes),))),
        "only": lambda n: state.fold(type(state.folds)(only=(0, 1, 2)[: n % 4])),
        "leave out": leave_out,
        "undo": lambda n: state.editor.step(back=bool(n % 2)),
        "retrain": lambda n: window.documents.retrain(),
        "zoom": lambda n: user.view.zoom_by(0.5 + n % 4 / 2),
        "zoom plots": lambda n: (window.confusion, window.tradeoff)[n % 2].view.zoom_by(
            0.5 + n % 5
        ),
        "cancel": lambda n: state.cancel(),
        "wait": lambda n: user.qtbot.wait(n % 60),
    }


@pytest.mark.heavy
def test_no_sequence_of_actions_crashes_or_leaves_a_stale_result(
    user, shapes, shapes_file, sample_file
):
    window, state = user.window, user.state
    window.files.may_discard = window.documents.may_replace = lambda: True
    user.open(shapes_file)
    possible = actions(user, shapes, [shapes, shapes_file, sample_file])

    @settings(max_examples=30)
    @given(
        st.lists(
            st.tuples(st.sampled_from(list(possible)), st.integers(0, 999)), min_size=8, max_size=25
        )
    )
    def use(steps):
        for name, number in steps:
            possible[name](number)
            QApplication.processEvents()
            project, answer = state.project, state.queries.answer
            assert not user.crashes, user.crashes[0]
            assert answer is None or (
                answer.choice == project.choice and answer.prediction.label in project.classes
            )
            assert (
                user.view.drawing is None
                or user.view.drawing.taxonomy.project.trained is project.trained
            )
            outcome, panel = state.points.outcome(project.choice), window.tradeoff
            if (current := panel.view.current) and current.meaning.choice == project.choice:
                assert panel.headline.accuracy == f"{outcome.point.accuracy:.1%}"
        state.points.advance()
        user.settle()
        user.until(lambda: window.tradeoff.view.current.meaning.choice == state.project.choice)

    use()
