"""One image's descent told step by step, and the images that are at hand to try."""

import numpy as np
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QFrame, QSplitter, QTabWidget, QTextBrowser

from explorer.drawing import painting
from explorer.state import ExplorerState
from explorer.views.account import account, confidence
from explorer.views.gallery import Card, Gallery, card_of

_INVITATION = (
    "<h3>See an image's descent</h3><p>Drop images anywhere on the window, paste one, or click a "
    "held-out image below.</p><p>Its way through the taxonomy lights up, and each decision is "
    "told here.</p>"
)


class Account(QTextBrowser):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(openLinks=False)
        self._state = state
        self.setAccessibleName("Account of the descent")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(8)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.anchorClicked.connect(lambda url: state.queries.descend(int(url.path())))
        for signal in (state.queries.answered, state.theme_changed, state.annotations_changed):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        project, queries = self._state.trained, self._state.queries
        if not (project and queries.answer):
            self.setHtml("<p>Descending…</p>" if queries.current else _INVITATION)
            return
        answer, scrolled = queries.answer, self.verticalScrollBar().value()
        self.document().clear()
        pictures = [
            answer.query.thumbnail,
            *(project.thumbnail(row) for row in answer.similar),
        ]
        for index, jpeg in enumerate(pictures):
            side = round((84 if index == 0 else 46) * self.devicePixelRatioF())
            image = painting.framed(jpeg, side)
            self.document().addResource(
                QTextDocument.ResourceType.ImageResource.value, QUrl(f"picture:{index}"), image
            )
        self.setHtml(account(project, answer, self._state.theme))
        self.verticalScrollBar().setValue(scrolled)


class DescentPanel(QSplitter):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._state = state
        self.account = Account(state)
        self.held_out, self.dropped = (
            Gallery(state, "Held-out images"),
            Gallery(state, "Your images"),
        )
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.held_out, "Held-out")
        self.tabs.addTab(self.dropped, "Yours")
        self.addWidget(self.account)
        self.addWidget(self.tabs)
        self.setSizes([640, 330])
        self.dropped.chosen.connect(lambda index: state.queries.show(state.queries.dropped[index]))
        state.project_changed.connect(self._list_held_out)
        state.queries.listed.connect(self._list_dropped)
        for signal in (state.choice_changed, state.points.grown):
            signal.connect(self.held_out.viewport().update)

    def _list_held_out(self) -> None:
        if project := self._state.trained:
            order = np.random.default_rng(0).permutation(len(project.dataset.test))

            def card(index: int) -> Card:
                outcome = project.measured(project.choice)
                predicted = int(outcome.predicted[order[index]]) if outcome else None
                return card_of(project, int(project.dataset.test[order[index]]), predicted)

            self.held_out.present(len(order), card)
            self.tabs.setTabText(0, f"Held-out ({len(order):,})")

    def _list_dropped(self) -> None:
        queries = self._state.queries
        dropped = queries.dropped

        def card(index: int) -> Card:
            query = dropped[index]
            prediction = queries.predictions.get(query)
            predicted = f"{prediction.label}, {confidence(prediction)}" if prediction else ""
            caption = prediction.label if prediction else "…"
            return Card(query.thumbnail, caption, (query.name, predicted), file=query.file)

        if len(dropped) != self.dropped.cards.count:
            self.dropped.present(len(dropped), card)
            self.tabs.setTabText(1, f"Yours ({len(dropped):,})" if dropped else "Yours")
            self.tabs.setCurrentIndex(bool(dropped))
        self.dropped.viewport().update()
