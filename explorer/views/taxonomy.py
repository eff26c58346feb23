"""The project's taxonomy, and the way between the learned one and the user's own."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPoint, QSizeF, QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

from core.hierarchy.graph import ClassSet
from core.model.methods import GROUPS_METHOD
from explorer.dialogs import questions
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
_MOST_AHEAD = 1_000  # Classes. Past this, preparing one picture would be felt as a stall.


class TaxonomyView(Canvas):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(state, "Taxonomy", "classes", movable=True)
        self.empty_text = "Building this hierarchy…"
        self._ahead: list[float] = []
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._prepare_next)
        self.chose.connect(lambda classes: state.select(Selection(classes)))
        self.folded.connect(state.fold)
        self.pointed.connect(state.point_at)
        self.named.connect(state.rename)
        self.dropped.connect(self._drop)
        state.project_changed.connect(self._start)
        state.taxonomy_changed.connect(self.follow)
        for signal in (state.selection_changed, state.queries.answered, state.choice_changed):
            signal.connect(self._mark)
        for signal in (state.pointed_changed, state.points.measured):
            signal.connect(self._mark)

    def _start(self) -> None:
        self.reset_zoom()
        self.present(self._state.taxonomy, self._state.folds)

    def follow(self) -> None:
        """The last picture stays while the next is being built."""
        if self._state.taxonomy:
            self.present(self._state.taxonomy, self._state.folds)

    def _drop(self, classes: ClassSet, onto: ClassSet) -> None:
        self._state.regroup(lambda groups: groups.dropped(classes, onto))

    def _mark(self) -> None:
        self.mark(shown.marks(self._state))
        project = self._state.trained
        if project and len(project.classes) <= _MOST_AHEAD and not self.marks.paths:
            self._ahead = list(project.method(project.choice.method).alphas())
            self._idle.start(_REST)

    def _prepare_next(self) -> None:
        """A first picture at some α costs several times as much as a later one, so it is made
        in an idle moment: its rows are ranked, its nodes named and its tiles painted."""
        if (project := self._state.trained) and self._ahead and self.isVisible():
            taxonomy = self._state.taxonomy_at(replace(project.choice, alpha=self._ahead.pop()))
            if taxonomy and not taxonomy.is_laid_out:
                self.laid_out(taxonomy).prepare(self._state.theme, self.devicePixelRatioF())
            self._idle.start(_PACE)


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
        self._own = False
        self.view.menu_wanted.connect(self._pop_up)
        state.replacing_groups.connect(self._confirm)
        for signal in (state.choice_changed, state.groups_changed):
            signal.connect(self._show_switch)

    def _pop_up(self, at: QPoint) -> None:
        self._actions.popup(self, CLASS_MENU if self.view.marks.node else _MENU).popup(at)

    def _show_switch(self) -> None:
        """It waits until there are two taxonomies to choose between."""
        project, own = self._state.trained, self._state.shows_own_groups
        wanted = own or bool(project and project.annotations.groups)
        if (wanted, own) != (not self.switch.isHidden(), self._own):
            self._own = own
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
