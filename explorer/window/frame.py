"""What frames every page: the header and the rail."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from core.features.estimates import OFFERED
from core.findings.queue import EVERYTHING
from core.project.summary import name_of, split_sentence
from explorer.drawing.painting import shortened
from explorer.drawing.theme import GAP, MARGIN, TIGHT, TITLE
from explorer.state import ExplorerState
from explorer.state.layout import DISCOVER, IMAGES, MAP, REVIEW, TAXONOMY
from explorer.state.review import Review
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, row
from explorer.widgets.text import label, tip


class Header(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions, *tools: QWidget) -> None:
        super().__init__()
        self._state = state
        self.setProperty("kind", "header")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setFixedHeight(48)
        self.name, self.project = label(kind="title"), label(muted=True)
        self.menu = actions.button("menu", "icon")
        self.menu.setPopupMode(self.menu.ToolButtonPopupMode.InstantPopup)
        self.setLayout(
            row(
                self.menu,
                self.name,
                self.project,
                (tools[0], 1),
                *tools[1:],
                margin=(MARGIN - TIGHT, 0, MARGIN, 0),
            )
        )
        state.items_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        name, facts = "Taxonomy Explorer", list[str]()
        if project := self._state.project:
            dataset, features = project.dataset, project.settings.features
            name, classes = name_of(project), len(project.classes)
            items = len(dataset.items) - len(dataset.missing)
            facts = [f"{classes:,} classes"] * (classes > 1)
            described = f"{items:,} images", OFFERED.get(features, (features,))[0]
            facts += [f"{items:,} vectors"] if dataset.of_vectors else described
            self.project.setToolTip(tip(split_sentence(dataset, project.settings)))
        self.name.setText(shortened(name, 240, TITLE, bold=True))
        self.project.setText(" · ".join(facts))


class Rail(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions, review: Review) -> None:
        super().__init__()
        self._state, self._review = state, review
        self.setProperty("kind", "rail")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setFixedWidth(148)
        names = TAXONOMY, DISCOVER, IMAGES, REVIEW, MAP, "settings"
        self.buttons = {name: actions.button(name, "page") for name in names}
        for button in self.buttons.values():
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.waiting = label(kind="count")
        self.waiting.setFixedHeight(18)
        self.buttons[REVIEW].setLayout(row(None, self.waiting, margin=TIGHT))
        *pages, settings = self.buttons.values()
        self.setLayout(column(*pages, None, settings, margin=GAP, spacing=2))
        for signal in (state.items_changed, state.layout.changed):
            signal.connect(self._offer)
        for signal in (review.changed, state.curation.relabelled):
            signal.connect(self._count)
        self._offer()
        self._count()

    def _offer(self) -> None:
        """With labels for all from the start, Discover is in the menu until it is first used."""
        state, project = self._state, self._state.project
        used = state.layout.page == DISCOVER or (state.document and state.document.grouping)
        lacks_labels = project and not (state.trained and len(project.found.test))
        self.buttons[DISCOVER].setVisible(bool(used or lacks_labels))
        self.buttons[TAXONOMY].setVisible(bool(state.trained or not project))

    def _count(self) -> None:
        waiting = self._review.count(EVERYTHING)
        self.waiting.setText(str(waiting) if waiting < 1000 else f"{waiting // 1000}k")
        self.waiting.setVisible(bool(waiting))
