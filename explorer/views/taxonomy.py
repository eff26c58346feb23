"""The project's taxonomy, and the way between the learned one and the user's own."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPoint, QSizeF, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap, QRegion
from PySide6.QtWidgets import QMessageBox, QWidget

from core.model.methods import GROUPS_METHOD
from explorer.dialogs import questions
from explorer.drawing.taxonomy import Marks, Taxonomy
from explorer.drawing.theme import GAP
from explorer.state import ExplorerState, Selection, shown
from explorer.views.canvas import Canvas
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, panel, row

CLASS_MENU = (
    *("browse selection", "rename", "choose cover", "", "move", "new group", "ungroup", "to top"),
    *("", "unfold", "fold", "whole row", "only these", "", "merge", "leave out classes"),
)
_MENU = "fit", "refold", "only some", "folder colours", "", "use as groups", "learned", "my groups"
_REPLACING = (
    "You have made groups of your own. This change is to the learned taxonomy, which would take "
    "their place. Undo would bring them back."
)
_REST, _PACE = 300, 30  # Milliseconds without a move, and then between pictures.
_MOST_CLASSES = 1_000  # Past this, painting one picture ahead would be felt as a stall.
_MOST_PIXELS = 30e6  # Of all the pictures that are painted ahead.


class TaxonomyView(Canvas):
    """Where α changes the hierarchy, the pictures at its stops are painted in idle moments."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state, "Taxonomy", "classes", movable=True)
        self.empty_text = "Building this hierarchy…"
        self.ahead: dict[float, tuple[object, QPixmap]] = {}
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._paint_ahead)
        self.chose.connect(lambda classes: state.select(Selection(classes)))
        self.folded.connect(state.fold)
        self.pointed.connect(state.point_at)
        self.named.connect(state.rename)
        self.dropped.connect(lambda what, onto: state.regroup(lambda g: g.dropped(what, onto)))
        state.project_changed.connect(self._start)
        state.taxonomy_changed.connect(self.follow)
        state.points.measured.connect(lambda: self._idle.isActive() or self._idle.start(_REST))
        changes = state.selection_changed, state.choice_changed, state.pointed_changed
        for signal in (*changes, state.queries.answered):
            signal.connect(self._mark)

    def _start(self) -> None:
        self.ahead, self.zoom = {}, 1.0
        self.present(self._state.taxonomy, self._state.folds)

    def follow(self) -> None:
        """The last picture stays while the next is being built."""
        if self._state.taxonomy:
            self.present(self._state.taxonomy, self._state.folds)
            self._idle.start(_REST)

    def _mark(self) -> None:
        self.mark(shown.marks(self._state))
        self._idle.start(_REST)

    def _looks(self, taxonomy: Taxonomy, marks: Marks) -> object:
        screen = self.viewport().size(), self.devicePixelRatioF(), self.to_screen, self.corner
        return taxonomy, marks, screen, self._state.theme, self._dragged

    def paintEvent(self, event: QPaintEvent) -> None:
        looks, frame = self.ahead.get(self.marks.alpha, (None, QPixmap()))
        if self.drawing and looks == self._looks(self.drawing.taxonomy, self.marks):
            with QPainter(self.viewport()) as painter:
                painter.drawPixmap(0, 0, frame)
        else:
            super().paintEvent(event)

    def _paint_ahead(self) -> None:
        state, density = self._state, self.devicePixelRatioF()
        project, size = state.trained, self.viewport().size() * density
        if not project or len(project.classes) > _MOST_CLASSES or state.pointed is not None:
            return
        most = int(_MOST_PIXELS / (size.width() * size.height()))
        alphas = project.method(project.choice.method).alphas()[::-1][:most]
        pictures = {a: state.taxonomy_at(replace(project.choice, alpha=a)) for a in alphas}
        for alpha, taxonomy in pictures.items() if len(set(pictures.values())) > 1 else ():
            marks, (looks, _) = replace(self.marks, alpha=alpha), self.ahead.get(alpha, (0, 0))
            if taxonomy and looks != self._looks(taxonomy, marks):
                drawing, frame = self.laid_out(taxonomy), QPixmap(size)
                frame.setDevicePixelRatio(density)
                with QPainter(frame) as painter:
                    self.draw(painter, drawing, marks, QRegion(self.viewport().rect()))
                if not drawing.lacking:
                    self.ahead[alpha] = self._looks(taxonomy, marks), frame
                    self._idle.start(_PACE)
                return


class TaxonomyPanel(QWidget):
    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state, self._actions, self.view = state, actions, TaxonomyView(state)
        self.setLayout(column(self.view))
        self.setFocusProxy(self.view)
        ways = (actions.button(name, "page") for name in ("learned", "my groups"))
        self.switch = panel(row(*ways, spacing=0), "card")
        self.switch.setParent(self)
        self.switch.move(GAP, GAP)
        self.switch.hide()
        self._shown: object = None
        self.view.menu_wanted.connect(self._pop_up)
        state.replacing_groups.connect(self._confirm)
        for signal in (state.choice_changed, state.taxonomy_changed):
            signal.connect(self._show_switch)

    def _pop_up(self, at: QPoint) -> None:
        self._actions.popup(self, CLASS_MENU if self.view.marks.node else _MENU).popup(at)

    def _show_switch(self) -> None:
        """It waits until there are two taxonomies to choose between."""
        project, own = self._state.trained, self._state.shows_own_groups
        wanted = own or bool(project and any(project.annotations.groups.values()))
        if self._shown != (now := (wanted, own, self._state.taxonomy is None)):
            self._shown = now
            self._actions.refresh()
            self.switch.adjustSize()
            self.switch.setVisible(wanted)
            self.view.corner = QSizeF(self.switch.size()) * wanted
            self.view.follow()

    def _confirm(self, replace_them: Callable[[], None]) -> None:
        box = questions.message(self, _REPLACING, QMessageBox.Icon.Question)
        box.setStandardButtons(QMessageBox.StandardButton.Cancel)
        mine = box.addButton("Show My Groups", QMessageBox.ButtonRole.AcceptRole)
        mine.clicked.connect(lambda: self._state.choose_method(GROUPS_METHOD))
        over = box.addButton("Replace Them", QMessageBox.ButtonRole.DestructiveRole)
        over.clicked.connect(lambda: replace_them())
        box.setDefaultButton(mine)
        questions.opened(box)
