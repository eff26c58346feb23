"""The taxonomy of discovered groups, and the way from a group to its label."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QCompleter, QFrame, QInputDialog, QLineEdit, QScrollArea, QWidget

from core.curation.words import understands_words
from core.findings.queue import INBOX
from core.hierarchy.graph import ClassSet
from explorer.dialogs import questions
from explorer.drawing import painting
from explorer.drawing.page import smooth
from explorer.drawing.taxonomy import Drawing, Marks
from explorer.state import ExplorerState
from explorer.state.discovery import Discovery
from explorer.views.gallery import Card, Gallery
from explorer.widgets.actions import Actions
from explorer.widgets.dial import Dial
from explorer.widgets.layout import button, column, row
from explorer.widgets.line import Line
from explorer.widgets.text import label

_SHOWN = 12


class _Picture(QWidget):
    def __init__(self, state: ExplorerState, discovery: Discovery) -> None:
        super().__init__()
        self._state, self._discovery = state, discovery
        self.drawing: Drawing | None = None
        self.setAccessibleName("Taxonomy of discovered groups")
        for signal in (state.theme_changed, discovery.chosen_changed):
            signal.connect(self.update)

    def lay_out(self, room: QSizeF) -> None:
        taxonomy = self._discovery.taxonomy
        self.drawing = taxonomy.laid_out(room) if taxonomy else None
        self.resize((self.drawing.dag.size if self.drawing else room).expandedTo(room).toSize())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, chosen = self._state.theme, self._discovery.chosen
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.ground))
            smooth(painter)
            if self.drawing:
                marks = Marks(chosen[0] if len(chosen) == 1 else None, chosen)
                self.drawing.paint(painter, QRectF(event.rect()), theme, marks, live=True)
            else:
                stopped = "The search for groups has stopped." * self._discovery.failed
                at, text = self.rect().center(), stopped or "Looking for groups…"
                painting.write(painter, at.x(), at.y(), text, 15, theme.muted, painting.CENTRE)

    def _under(self, point: QPointF) -> ClassSet:
        if not self.drawing:
            return ()
        dag = self.drawing.dag
        tile, node = dag.tile_at(point), dag.node_at(point)
        return (tile.label,) if tile else () if node is None else dag.picture.sets[node]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        discovery, groups = self._discovery, self._under(event.position())
        discovery.choose(groups)
        if len(groups) > 1:
            discovery.fold(discovery.folds.opening(groups))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if len(groups := self._under(event.position())) > 1:
            self._discovery.fold(self._discovery.folds.closing(groups))


class _Scroller(QScrollArea):
    def __init__(self, picture: _Picture) -> None:
        super().__init__()
        self._picture = picture
        self.setWidget(picture)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def lay_out(self) -> None:
        self._picture.lay_out(QSizeF(self.viewport().size()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.lay_out()


class DiscoverPage(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions, discovery: Discovery) -> None:
        super().__init__()
        self._state, self.discovery = state, discovery
        self.picture = _Picture(state, discovery)
        self._scroller = _Scroller(self.picture)
        self.count = Dial("Groups", ("few", "many"), "How many groups to find.", str, discovery.cut)
        self.count.setMinimumWidth(220)
        self.summary = Line()
        self.next = actions.button("label next")
        self.again = button("Look Again", self._look)
        self.words = button("Sort by Names…", self._ask_for_names)
        self.words.setToolTip("Type the names of classes, and have the images sorted into them.")

        self.title, self.name = label(wrap=True), QLineEdit(placeholderText="What are these?")
        self.name.setAccessibleName("Name for the chosen group")
        self.name.returnPressed.connect(self._name)
        self.give = button("Name…", self._name)
        self.split, self.merge = button("Split", discovery.split), button("Merge", discovery.merge)
        self.merge.setToolTip("Make one group of this node. Groups that get one name merge too.")
        self.typical, self.odd = Gallery(state, "Most typical"), Gallery(state, "Least typical")
        side = QWidget()
        side.setFixedWidth(320)
        side.setLayout(
            column(
                row((self.title, 1), self.split, self.merge),
                row((self.name, 1), self.give),
                label("Most typical", muted=True),
                (self.typical, 1),
                label("Least typical", muted=True),
                (self.odd, 1),
            )
        )
        top = row(
            self.count,
            (self.summary, 1),
            self.again,
            self.words,
            self.next,
            spacing=12,
        )
        self.setLayout(column(top, (row((self._scroller, 1), side), 1), margin=4))
        discovery.changed.connect(self._show)
        discovery.chosen_changed.connect(self._show_chosen)

    def showEvent(self, event: QShowEvent) -> None:
        self._look()
        self._show_chosen()

    def _look(self) -> None:
        self.discovery.want()
        self._show()

    def _show(self) -> None:
        discovery, project = self.discovery, self._state.project
        if not self.isVisible() or not project:
            return
        if not discovery.failed:
            discovery.want()
        self.again.setVisible(discovery.failed)
        self._scroller.lay_out()
        count = len(discovery.grouping.cut) if discovery.grouping else 2
        self.count.offer(discovery.counts, count, "" if discovery.grouping else "Not found yet.")
        revision = project.revision()
        labels = [one for row, one in enumerate(revision.labels) if not revision.is_left_out(row)]
        done = f"{len(labels) - labels.count(None):,} of {len(labels):,} images have a label."
        step = "and say what it is" if None in labels else "to see how its labels agree"
        self.summary.say(f"{done} Click a group, {step}.")
        self.words.setVisible(understands_words(project))
        self.name.setCompleter(QCompleter(revision.classes, self.name))

    def _show_chosen(self) -> None:
        discovery, project = self.discovery, self._state.project
        chosen, groups, rows = discovery.chosen, discovery.groups, list[int]()
        if not self.isVisible():
            return
        self.title.setText("No group is chosen.")
        if chosen and groups and discovery.grouping:
            rows = discovery.grouping.images(chosen).tolist()
            what = groups.classes[chosen[0]] if len(chosen) == 1 else f"{len(chosen):,} groups"
            self.title.setText(f"{what}: {len(rows):,} images")
        for widget in (self.name, self.give):
            widget.setEnabled(bool(groups and chosen and groups.waiting(chosen)))
        self.split.setEnabled(len(chosen) == 1 and len(rows) > 1)
        self.merge.setEnabled(len(chosen) > 1)
        self.name.clear()
        self.name.setFocus()

        def cards(some: Sequence[int]) -> list[Card]:
            if not project or not (revision := self._state.curation.revision):
                return []
            items, file = project.dataset.items, project.dataset.file
            return [
                Card(
                    project.thumbnail(r),
                    revision.labels[r] or "",
                    (items[r].id,),
                    None,
                    False,
                    file(r),
                    project.dataset.pictured(r),
                )
                for r in some
            ]

        half = min(_SHOWN, (len(rows) + 1) // 2)
        self.typical.present_cards(cards(rows[:half]))
        self.odd.present_cards(cards(rows[half:][::-1][:_SHOWN]))

    def _name(self) -> None:
        self.discovery.name(self.name.text())

    def _ask_for_names(self) -> None:
        def sort(text: str) -> None:
            curation.sort_into([name.strip() for name in re.split("[,;\n]", text) if name.strip()])
            curation.review(INBOX)

        curation, dialog = self._state.curation, QInputDialog(self.window())
        dialog.setWindowTitle("Sort by names")
        dialog.setLabelText("The names of your classes, one on each line:")
        dialog.setOption(QInputDialog.InputDialogOption.UsePlainTextEditForTextInput)
        dialog.setTextValue("\n".join(curation.words))
        dialog.textValueSelected.connect(sort)
        questions.opened(dialog)
