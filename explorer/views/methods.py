"""Beside the large curve: the presets, the methods, and the measure of cost."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QRadioButton, QScrollArea

from core.exports.costs import COST_TITLES
from core.model.methods import METHODS, method_named
from core.settings import FLAT
from explorer.drawing.theme import GAP, MARGIN
from explorer.state import ExplorerState
from explorer.views import explanations
from explorer.widgets.actions import Actions
from explorer.widgets.heading import bound
from explorer.widgets.layout import column, panel, row
from explorer.widgets.text import label, tip

_WIDTH = 310
_FAMILIES = {"Both ways when in doubt": False, "One way only": True}


def title_of(method: str) -> str:
    return f"{method_named(method).title} ({method})"


class Choices(QScrollArea):
    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__(widgetResizable=True)
        self._state, self._actions = state, actions
        self.within = QDoubleSpinBox(decimals=1, maximum=50, singleStep=0.5, suffix=" points")
        self.within.setAccessibleName("Points of accuracy to give up")
        self.within.setValue(state.display.within)
        self.within.valueChanged.connect(lambda points: state.set_display(within=points))
        presets = [actions.button(name) for name in ("most accurate", "clearest", "fastest")]
        presets[-1].defaultAction().setIconText("Fastest Within")
        for preset in (*presets, self.within):
            preset.setFixedWidth((_WIDTH - 3 * GAP) // 2)
        parts = column(label("Presets", kind="heading"), row(*presets[:2], None), spacing=GAP)
        parts.addLayout(row(presets[2], self.within, None))
        parts.addSpacing(GAP)
        parts.addLayout(row(label("Method", kind="heading"), None, label("Compare", kind="small")))
        self.use = {m: bound(QRadioButton(), actions[f"use {m}"], title_of(m)) for m in METHODS}
        self.compare = {
            m: bound(QCheckBox(), actions[f"compare {m}"]) for m in METHODS if m != FLAT.method
        }
        for family, trees in _FAMILIES.items():
            own = [m for m in METHODS if bool(method_named(m).no_alpha) == trees]
            lines = (row(self.use[m], None, self.compare.get(m)) for m in own)
            parts.addLayout(column(label(family, kind="small"), *lines))
        self.measure, self.fraction = QComboBox(), QComboBox()
        for measure, title in COST_TITLES.items():
            self.measure.addItem(title, measure)
        self.measure.setToolTip(tip(*explanations.COSTS.values()))
        self.measure.setAccessibleName("Measure of cost")
        self.measure.activated.connect(lambda n: state.set_display(measure=[*COST_TITLES][n]))
        self.fraction.setToolTip(tip(explanations.FRACTION))
        self.fraction.setAccessibleName("Branch fraction")
        share = self.fraction.currentData
        self.fraction.activated.connect(lambda: state.adjust(branch_fraction=share()))
        parts.addSpacing(GAP)
        parts.addLayout(
            column(label("Cost", kind="heading"), self.measure, self.fraction, spacing=GAP)
        )
        parts.addStretch()
        parts.setContentsMargins(0, MARGIN, GAP, 0)
        self.setWidget(panel(parts))
        self.setFixedWidth(_WIDTH)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (state.choice_changed, state.display_changed):
            signal.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        if not (self.isVisible() and (project := self._state.trained)):
            return
        self._actions.refresh()
        for name, button in self.use.items():
            button.setToolTip(tip(project.why_unavailable(name) or method_named(name).summary))
        self.measure.setCurrentIndex(self.measure.findData(self._state.display.measure))
        now = project.choice.branch_fraction or 1.0
        fractions = sorted({*project.method(project.choice.method).fractions(), now}, reverse=True)
        self.fraction.setVisible(len(fractions) > 1)
        self.fraction.clear()
        for fraction in fractions:
            self.fraction.addItem(f"Branches rest on {fraction:.0%} of the images", fraction)
        self.fraction.setCurrentIndex(fractions.index(now))
