"""The taxonomy of discovered groups, and the way from a group to its label."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from core.curation.words import understands_words
from explorer.drawing.taxonomy import Marks
from explorer.drawing.theme import GAP, MARGIN
from explorer.state import ExplorerState
from explorer.state.discovery import Discovery
from explorer.views.canvas import Canvas
from explorer.views.image_grid import ImageGrid
from explorer.widgets.actions import Actions
from explorer.widgets.dial import Dial
from explorer.widgets.layout import column, focus_on, panel, row
from explorer.widgets.line import Line

_SHOWN, _SIDE = 8, 352
_MENU = "rename", "split", "merge groups", "next group", "", "unfold", "fold", "refold", "fit"


class DiscoverPage(QWidget):
    """Typing anywhere on it names the chosen group."""

    def __init__(self, state: ExplorerState, actions: Actions, discovery: Discovery) -> None:
        super().__init__()
        self._state, self._actions, self.discovery = state, actions, discovery
        self._listed: object = None
        self.view = view = Canvas(state, "Taxonomy of discovered groups", "groups", movable=False)
        focus_on(self, view)
        self.heading, self.summary = Line(kind="title"), Line(kind="muted")
        self.count = Dial("Groups", ("few", "many"), "How many groups to find.", str, discovery.cut)
        self.again = actions.button("look again", "link")
        self.words = actions.button("sort by names", "link")
        self.title, self.name = Line(kind="heading"), QLineEdit(placeholderText="What are these?")
        self.name.setAccessibleName("Name for the chosen group")
        self.grid = ImageGrid(state, actions, "Images of the chosen group", 64)
        words = column(self.heading, self.summary)
        top = row(
            (words, 1),
            self.again,
            self.words,
            actions.button("label next", "link"),
            margin=(MARGIN, MARGIN, GAP, 0),
        )
        tools = (actions.button(name, "icon") for name in ("split", "merge groups", "next group"))
        naming = row((self.name, 1), actions.button("give name"))
        head = row((self.title, 1), *tools, spacing=0)
        chosen = column(head, naming, (self.grid, 1), spacing=GAP, margin=(MARGIN, GAP, MARGIN, 0))
        dial = panel(column(self.count, margin=MARGIN), "below")
        side = panel(column((chosen, 1), dial, spacing=0), "right")
        side.setFixedWidth(_SIDE)
        self.setLayout(row((column(top, (view, 1)), 1), side, spacing=0))
        self.name.returnPressed.connect(actions["give name"].trigger)
        view.chose.connect(discovery.choose)
        view.folded.connect(discovery.fold)
        view.pointed.connect(lambda group: view.mark(Marks(group, discovery.chosen)))
        view.named.connect(lambda _, name: discovery.name(name))
        view.menu_wanted.connect(lambda at: actions.popup(self, _MENU).popup(at))
        discovery.changed.connect(self._show)
        discovery.chosen_changed.connect(self._show_chosen)

    def showEvent(self, event: QShowEvent) -> None:
        self.look()
        self._show_chosen()

    def look(self) -> None:
        self.discovery.want()
        self._show()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        typed = event.text().strip()
        is_shortcut = event.modifiers() == Qt.KeyboardModifier.ControlModifier
        if self.name.hasFocus() and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.view.setFocus()
            self.view.keyPressEvent(event)
        elif self.name.isEnabled() and typed.isprintable() and typed and not is_shortcut:
            self.name.setFocus()
            self.name.insert(event.text())
        else:
            super().keyPressEvent(event)

    def _show(self) -> None:
        discovery, project = self.discovery, self._state.project
        if not self.isVisible() or not project:
            return
        if not discovery.failed:
            discovery.want()
        stopped = "The search for groups has stopped." * discovery.failed
        self.view.empty_text = stopped or "Looking for groups…"
        self.view.viewport().update()
        count = len(discovery.grouping.cut) if discovery.grouping else 0
        self.heading.say(f"{count:,} groups of images that look alike" if count else "Discover")
        self.count.offer(discovery.counts, count or 2, "" if count else "Not found yet.")
        revision = project.revision()
        labels = [one for row, one in enumerate(revision.labels) if not revision.is_left_out(row)]
        done = f"{len(labels) - labels.count(None):,} of {len(labels):,} images have a label."
        step = "and type what it is" if None in labels else "to see how its labels agree"
        self.summary.say(f"{done} Choose a group, {step}.")
        self.again.setVisible(discovery.failed)
        self.words.setVisible(understands_words(project))
        self.name.setCompleter(QCompleter(revision.classes, self.name))
        self._actions.refresh()

    def _show_chosen(self) -> None:
        discovery, chosen, groups = self.discovery, self.discovery.chosen, self.discovery.groups
        if not self.isVisible():
            return
        self.view.present(discovery.taxonomy, discovery.folds)
        self.view.mark(Marks(None, chosen))
        rows = groups.images(chosen) if groups and chosen else []
        what = (
            groups.classes[chosen[0]] if groups and len(chosen) == 1 else f"{len(chosen):,} groups"
        )
        self.title.say(f"{what}: {len(rows):,} images" if rows else "No group is chosen")
        self.name.setEnabled(bool(groups and chosen and groups.waiting(chosen)))
        if self._listed != (discovery.grouping, chosen):
            self._listed, half = (discovery.grouping, chosen), min(_SHOWN, (len(rows) + 1) // 2)
            least = rows[half:][::-1][:_SHOWN]
            self.grid.show_sections([("Most typical", rows[:half]), ("Least typical", least)])
            self.name.clear()
