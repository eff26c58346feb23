"""What the window holds: it makes the views, and shows those that the layout asks for."""

from collections.abc import Iterable

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from explorer.drawing.theme import DARK, LIGHT
from explorer.state import ExplorerState, Selection, layout
from explorer.state.discovery import Discovery
from explorer.state.documents import Documents
from explorer.state.review import Review
from explorer.views.confusion import ConfusionPanel, PairList
from explorer.views.counts import CountsPage
from explorer.views.detail import DetailPanel
from explorer.views.discover import DiscoverPage
from explorer.views.finder import Finder
from explorer.views.image_grid import ImageGrid
from explorer.views.images import ImagesPage
from explorer.views.map import MapPanel
from explorer.views.notices import NoticeLine
from explorer.views.progress import Activity, Opening
from explorer.views.review import ReviewPage
from explorer.views.taxonomy import TaxonomyPanel
from explorer.views.tradeoff import TradeoffPanel
from explorer.widgets.actions import Action, Actions
from explorer.widgets.layout import column, panel, restyle, row
from explorer.widgets.look import style_sheet
from explorer.window.files import Files
from explorer.window.frame import Header, Rail
from explorer.window.stage import NOTICES, OPENING, PAIRS, Stage


class Shell(QMainWindow):
    def __init__(
        self, state: ExplorerState, preferences: QSettings, table: "Iterable[Action[Shell]]"
    ) -> None:
        super().__init__()
        self.state, self._preferences = state, preferences
        self.documents = documents = Documents(state)
        self.files = Files(self, state, documents, preferences)
        self.discovery, self.review = Discovery(state), Review(state)
        self.commands = actions = Actions(self, table)
        self.set_theme(str(preferences.value("theme", "System")))
        self.taxonomy, self.detail = TaxonomyPanel(state, actions), DetailPanel(state, actions)
        self.confusion, self.pairs = ConfusionPanel(state, actions), PairList(state)
        self.tradeoff, self.images = TradeoffPanel(state, actions), ImagesPage(state, actions)
        self.discover = DiscoverPage(state, actions, self.discovery)
        self.queue = ReviewPage(state, actions, self.review)
        self.map = MapPanel(state, actions, self.discovery)
        self.counts = CountsPage(state, actions)
        self.opening = Opening(state, actions, documents)
        self.notices = NoticeLine(state, actions, documents)
        self.stage = Stage(
            {
                OPENING: self.opening,
                layout.TAXONOMY: self.taxonomy,
                layout.DISCOVER: self.discover,
                layout.IMAGES: self.images,
                layout.COUNTS: self.counts,
                layout.REVIEW: self.queue,
                layout.MAP: self.map,
                layout.CONFUSION: self.confusion,
                PAIRS: self.pairs,
                layout.DETAIL: self.detail,
                layout.TRADEOFF: self.tradeoff,
                NOTICES: self.notices,
            }
        )
        self.finder = Finder(state, actions, self)
        self.activity = Activity(state, actions, documents)
        export = actions.button("export", "primary")
        self.header = Header(state, actions, self.activity, self.finder, export)
        self.rail = Rail(state, actions, self.review)
        body = row(self.rail, (self.stage, 1), spacing=0)
        self.setCentralWidget(panel(column(self.header, (body, 1), spacing=0)))
        self._grids = self.findChildren(ImageGrid)
        self._connect()
        self._arrange()

    def _connect(self) -> None:
        state = self.state
        state.project_changed.connect(self._paint_in_turns)
        state.queries.arrived.connect(self._show_descent)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        state.layout.changed.connect(self._arrange)
        for signal in (state.selection_changed, state.editor.changed):  # A key may follow at once.
            signal.connect(self.commands.refresh)
        # These come in crowds, and while the views are still being told of another project.
        soon = QTimer(self, singleShot=True, interval=0)
        soon.timeout.connect(self._arrange)
        for signal in (
            state.items_changed,
            state.selection_changed,
            state.annotations_changed,
            state.display_changed,
            state.activity_changed,
            state.curation.turned,
            state.curation.suggested,
            self.review.changed,
            state.runners["counting"].changed,
            state.curation.scoped,
            state.queries.arrived,
            state.queries.answered,
            self.discovery.chosen_changed,
        ):
            signal.connect(soon.start)

    @property
    def grid(self) -> ImageGrid | None:
        """The one that is in view, if it has images selected."""
        return next((one for one in self._grids if one.isVisible() and one.row is not None), None)

    def is_open(self) -> bool:
        return bool(self.state.project) and not self.documents.opening

    def is_trained(self) -> bool:
        return self.is_open() and bool(self.state.trained)

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self._preferences.setValue("theme", name)
        system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        theme = DARK if name == "Dark" or (name == "System" and system) else LIGHT
        QApplication.setPalette(theme.palette())
        self.setStyleSheet(style_sheet(theme))
        self.commands.set_theme(theme)
        self.state.set_theme(theme)

    def fill(self) -> None:
        """Give the whole window to the view under the pointer, or with the focus; or go back."""
        names = layout.TAXONOMY, layout.CONFUSION, layout.DETAIL, layout.TRADEOFF
        views = {name: view for name in names if (view := self.stage.views[name]).isVisible()}
        pointed = (name for name, view in views.items() if view.underMouse())
        focus = self.focusWidget() or self
        focused = (name for name, view in views.items() if view.isAncestorOf(focus))
        chosen = next(pointed, "") or next(focused, layout.TAXONOMY)
        self.state.layout.fill(self.state.layout.filled or chosen)

    def back(self) -> None:
        """One step: out of the box, the selection and the descent, or a large view."""
        state, filled = self.state, self.state.layout.filled
        if self.finder.hasFocus():
            self.finder.leave()
        elif state.layout.page == layout.COUNTS:
            state.layout.turn_to(layout.IMAGES)
        elif self.detail.has_content and filled not in (layout.DETAIL, layout.TRADEOFF):
            state.queries.show(None)
            state.select(Selection())
        elif filled:
            state.layout.fill(filled)

    def _follow_system(self) -> None:
        self.set_theme(self.theme_name)

    def _show_descent(self) -> None:
        filled = self.state.layout.filled
        self.state.layout.turn_to(layout.TAXONOMY, filled if filled == layout.DETAIL else "")

    def _arrange(self) -> None:
        state, has_detail = self.state, self.detail.has_content
        page, filled = state.layout.page, state.layout.filled
        if state.project and page == layout.TAXONOMY and not state.trained:
            return state.layout.turn_to(layout.DISCOVER)
        if filled == layout.DETAIL and not has_detail:
            return state.layout.fill(filled)
        if not self.is_open():
            page, filled = OPENING, ""
        front, focused = self.stage.views[filled or page], self.focusWidget()
        turned = not front.isVisible()
        self.rail.setVisible(not filled)
        self.stage.present(page, filled, has_detail)
        if turned or not (focused and focused.isVisible()):
            front.setFocus()
        self.commands.refresh()
        return None

    def _paint_in_turns(self) -> None:
        """The first frame of a project decodes and measures everything: all at once, it stalls."""
        panels: list[QWidget] = [self.taxonomy, self.confusion, self.pairs, self.tradeoff]
        for one in panels:
            one.setUpdatesEnabled(False)
        QTimer.singleShot(0, self, lambda: self._paint_next(panels))  # After the page has turned.

    def _paint_next(self, panels: list[QWidget]) -> None:
        def paint() -> None:
            panels[0].setUpdatesEnabled(True)
            panels[0].repaint()
            self._paint_next(panels[1:])

        if panels:
            QTimer.singleShot(10, self, paint)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """A canvas shows that it has the focus once Tab has brought it there."""
        before = self.focusWidget()  # Qt also comes here when that has been hidden.
        moved = super().focusNextPrevChild(forwards)
        restyle(self.focusWidget() or self, "tabbed", not before or before.isVisible())
        return moved
