"""The method and its sliders, and the search for a class."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox, QCompleter, QDoubleSpinBox, QLineEdit, QSlider, QWidget

from core.evaluation.tradeoff import depth_stops
from core.methods import METHODS
from explorer.state import ExplorerState, Selection
from explorer.views import explanations
from explorer.views.layout import button, row
from explorer.views.text import label, tip


class Dial(QWidget):
    """A slider that snaps to the values that differ, and acts while it is dragged."""

    def __init__(
        self, name: str, explanation: str, show: Callable[[Any], str], moved: Callable[[Any], None]
    ) -> None:
        super().__init__()
        self._explanation, self._show = explanation, show
        self.stops: list[Any] = []
        self.slider = QSlider(
            Qt.Orientation.Horizontal, tickPosition=QSlider.TickPosition.TicksBelow
        )
        self.slider.setAccessibleName(name)
        self.slider.setPageStep(1)
        self.slider.setMinimumWidth(90)
        self.slider.valueChanged.connect(lambda index: moved(self.stops[index]))
        self.value = label()
        self.value.setFixedWidth(self.fontMetrics().horizontalAdvance("none") + 4)
        self.setLayout(row(label(name), (self.slider, 1), self.value))
        self.setMaximumWidth(340)

    def offer(self, stops: Sequence[Any], value: Any, why_not: str) -> None:
        """A value that lies between the stops becomes one."""
        self.setToolTip(tip(why_not or self._explanation))
        self.slider.setAccessibleDescription(why_not or self._explanation)
        self.setEnabled(not why_not)
        self.value.setText("none" if why_not else self._show(value))
        if not self.slider.isSliderDown():
            self.stops = sorted(
                {*stops, value}, key=lambda stop: float("inf") if stop is None else stop
            )
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(self.stops) - 1)
            if value in self.stops:
                self.slider.setValue(self.stops.index(value))


class Controls(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self._offered: object = None
        self.method = QComboBox()
        self.method.setAccessibleName("Method")
        self.method.addItems(list(METHODS))
        self.method.setMaxVisibleItems(len(METHODS))
        self.method.textActivated.connect(state.choose_method)
        self.alpha = Dial(
            "α", explanations.ALPHA, "{:.2f}".format, lambda alpha: state.adjust(alpha=alpha)
        )
        self.levels = Dial(
            "Depth",
            explanations.DEPTH,
            lambda d: "full" if d is None else str(d),
            lambda d: state.adjust(depth=d),
        )
        self.fraction = QComboBox()
        self.fraction.setAccessibleName("Branch fraction")
        self.fraction.setMinimumContentsLength(4)
        self.fraction.activated.connect(
            lambda: state.adjust(branch_fraction=self.fraction.currentData())
        )
        self.within = QDoubleSpinBox(decimals=1, maximum=50, singleStep=0.5, value=2, suffix=" pt")
        self.within.setAccessibleName("Points of accuracy to give up")
        self.fastest = button("Fastest within", lambda: state.choose_fastest(self.within.value()))
        for widget in (self.within, self.fastest):
            widget.setToolTip(tip(explanations.FASTEST))
        self.setLayout(
            row(
                label("Method"), self.method, (self.alpha, 10), (self.levels, 10),
                label("Branches on"), self.fraction, None, self.fastest, self.within,
            )
        )  # fmt: skip
        self.setEnabled(False)
        state.project_changed.connect(self._offer_methods)
        state.choice_changed.connect(self._show_choice)

    def _offer_methods(self) -> None:
        model, project = self.method.model(), self._state.project
        if project and isinstance(model, QStandardItemModel):
            self.setEnabled(True)
            for index, method in enumerate(METHODS.values()):
                obstacle = project.fit.obstacle(method.name)
                model.item(index).setEnabled(not obstacle)
                model.item(index).setToolTip(tip(obstacle or method.summary))

    def _show_choice(self) -> None:
        if not (project := self._state.project):
            return
        choice = project.choice
        method = METHODS[choice.method]
        self.method.setCurrentText(choice.method)
        self.method.setToolTip(tip(method.summary))
        self.alpha.offer(project.fit.alphas(choice.method), choice.alpha, method.no_alpha)
        self.levels.offer(depth_stops(len(project.classes)), choice.depth, method.no_depth)
        fractions = project.fit.fractions(choice.method)
        why_not = "" if len(fractions) > 1 else method.no_alpha or explanations.NO_FRACTION
        self.fraction.setEnabled(not why_not)
        self.fraction.setToolTip(tip(why_not or explanations.FRACTION))
        if self._offered == (offered := (fractions, choice.branch_fraction)):
            return
        self._offered = offered
        self.fraction.clear()
        for fraction in sorted({*fractions, choice.branch_fraction or 1}, reverse=True):
            self.fraction.addItem(f"{fraction:.0%}", fraction)
        self.fraction.setCurrentIndex(self.fraction.findData(choice.branch_fraction or 1.0))


class Search(QLineEdit):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(placeholderText="Find a class", clearButtonEnabled=True)
        self._state = state
        self.setAccessibleName("Find a class")
        self.setFixedWidth(170)
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.activated.connect(self._find)
        self.setCompleter(completer)
        self.returnPressed.connect(lambda: self._find(self.text()))
        state.project_changed.connect(
            lambda: self._names.setStringList(state.project.classes if state.project else [])
        )

    def _find(self, text: str) -> None:
        label = self._state.project.find(text) if self._state.project and text else None
        if label is not None:
            self._state.select(Selection((label,)))
        elif text:
            self._state.told.emit(f"No class has “{text}” in its name.")
