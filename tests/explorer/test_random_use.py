from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from core import Edit
from core.model.methods import METHODS
from explorer.state import Selection


def actions(user, shapes, files):
    window, state = user.window, user.state

    def anywhere(widget, n):
        user.click(widget, QPoint(n * 37 % widget.width(), n * 101 % widget.height()))

    def slide(dial, n):
        if dial.isEnabled():
            dial.slider.setValue(n % len(dial.stops))

    def leave_out(n):
        if len(user.project.annotations.edits) < 3:
            state.editor.edit(
                Edit("leave out class", user.project.classes[n % len(user.project.classes)])
            )

    return {
        "alpha": lambda n: slide(window.controls.alpha, n),
        "depth": lambda n: slide(window.controls.levels, n),
        "method": lambda n: user.pick(window.controls.method, list(METHODS)[n % len(METHODS)]),
        "drop": lambda n: user.drop(shapes / f"round/disc/{n % 12}.png"),
        "open": lambda n: window.files.open(files[n % len(files)]),
        "taxonomy": lambda n: anywhere(user.view.viewport(), n),
        "heatmap": lambda n: anywhere(window.confusion.view.viewport(), n),
        "curve": lambda n: anywhere(window.tradeoff.view.viewport(), n),
        "gallery": lambda n: anywhere(window.descent.held_out.viewport(), n),
        "findings": lambda n: window.findings.kind.setCurrentIndex(
            n % window.findings.kind.count()
        ),
        "finding": lambda n: anywhere(window.findings.table.viewport(), n),
        "held out": lambda n: window.confusion.source.setCurrentIndex(n % 2),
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


def test_no_sequence_of_actions_crashes_or_leaves_a_stale_result(
    user, shapes, shapes_file, sample_file
):
    window, state = user.window, user.state
    window.files.may_discard = window.documents.may_replace = lambda: True
    user.open(shapes_file)
    window.docks["Findings"].show()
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
            outcome, shown = (
                state.points.outcome(project.choice),
                window.readouts.accuracy.value,
            )
            assert shown == "pending…" or shown == f"{outcome.point.accuracy:.1%}"
            current = window.tradeoff.view.chart.current
            assert current is None or current.meaning.choice == project.choice
        state.points.advance()
        user.settle()

    use()
