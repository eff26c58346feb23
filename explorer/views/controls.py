"""The method, its sliders, and the points that are one click away."""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QToolButton, QWidget

from core.settings import depth_stops
from explorer.state import ExplorerState
from explorer.views import explanations
from explorer.views.methods import MethodBox
from explorer.views.readouts import Readouts
from explorer.widgets.dial import Dial
from explorer.widgets.layout import button, column, row
from explorer.widgets.text import label, tip


class Controls(QWidget):
    """Two lines, and a third that is folded away."""

    def __init__(self, state: ExplorerState, readouts: Readouts, *tools: QWidget) -> None:
        super().__init__()
        self._state = state
        self._offered: object = None
        self.method = MethodBox(state)
        self.alpha = Dial(
            "Decisiveness (α)",
            ("accurate", "fast"),
            explanations.ALPHA,
            "{:.2f}".format,
            lambda alpha: state.adjust(alpha=alpha),
        )
        self.levels = Dial(
            "Questions (depth)",
            ("none", "all"),
            explanations.DEPTH,
            lambda depth: "all" if depth is None else str(depth),
            lambda depth: state.adjust(depth=depth),
        )
        self.accurate = button("Most Accurate", state.choose_most_accurate)
        self.clearest = button("Clearest Picture", state.choose_clearest)
        self.fastest = button("Fastest Within", lambda: state.choose_fastest(self.within.value()))
        self.within = QDoubleSpinBox(
            decimals=1, maximum=50, singleStep=0.5, value=2, suffix=" points"
        )
        self.within.setAccessibleName("Points of accuracy to give up")
        for widget, text in (
            (self.accurate, explanations.MOST_ACCURATE),
            (self.clearest, explanations.CLEAREST),
            (self.fastest, explanations.FASTEST),
            (self.within, explanations.FASTEST),
        ):
            widget.setToolTip(tip(text))
        self.fraction = QComboBox()
        self.fraction.setAccessibleName("Branch fraction")
        self.fraction.setMinimumContentsLength(4)
        self.fraction.activated.connect(
            lambda: state.adjust(branch_fraction=self.fraction.currentData())
        )
        self.details, self.more = QWidget(), QToolButton()
        share = label("Training images that the questions rest on (branch fraction)")
        self.details.setLayout(row(*((one, 1) for one in readouts.counts), share, self.fraction))
        self.more.setText("Details")
        self.more.setCheckable(True)
        self.more.toggled.connect(self.details.setVisible)
        dials = ((dial, 10) for dial in (self.alpha, self.levels))
        presets = self.accurate, self.clearest, row(self.fastest, self.within, spacing=2)
        self.setLayout(
            column(
                row(self.method, *dials, None, row(*tools), spacing=18),
                row(*((one, 1) for one in readouts.main), *presets, self.more),
                self.details,
            )
        )
        self.details.hide()
        self.setEnabled(False)
        state.choice_changed.connect(self._show_choice)

    def _show_choice(self) -> None:
        if not (project := self._state.trained):
            return
        choice = project.choice
        method = project.method(choice.method)
        self.setEnabled(True)
        self.alpha.offer(method.alphas(), choice.alpha, method.no_alpha)
        self.levels.offer(depth_stops(len(project.classes)), choice.depth, method.no_depth)
        fractions = method.fractions()
        if self._offered == (offered := (choice.method, fractions, choice.branch_fraction)):
            return
        self._offered = offered
        why_not = "" if len(fractions) > 1 else method.no_depth or explanations.NO_FRACTION
        self.fraction.setEnabled(not why_not)
        self.fraction.setToolTip(tip(why_not or explanations.FRACTION))
        self.fraction.clear()
        for fraction in sorted({*fractions, choice.branch_fraction or 1}, reverse=True):
            self.fraction.addItem(f"{fraction:.0%}", fraction)
        self.fraction.setCurrentIndex(self.fraction.findData(choice.branch_fraction or 1.0))
