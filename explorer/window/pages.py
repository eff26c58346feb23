"""The middle of the window: the taxonomy, and the other ways to look at the same images."""

from PySide6.QtWidgets import QTabWidget, QWidget

from explorer.state import ExplorerState

TAXONOMY, DISCOVER, IMAGES, MAP = "Taxonomy", "Discover", "Images", "Map"


class Pages(QTabWidget):
    """A page does no work until it is shown."""

    def __init__(self, state: ExplorerState, pages: dict[str, QWidget]) -> None:
        super().__init__()
        self._state, self.pages, self._is_new = state, pages, True
        self.setDocumentMode(True)
        self.setAccessibleName("Views of the images")
        for name, page in pages.items():
            self.addTab(page, name)
        state.opened.connect(self._turn_to_first)
        state.items_changed.connect(self._follow_project)
        state.curation.scoped.connect(lambda: self.turn_to(IMAGES))
        state.queries.arrived.connect(lambda: self.turn_to(TAXONOMY))
        self._follow_project()

    def turn_to(self, name: str) -> None:
        if name in self.pages:
            self.setCurrentWidget(self.pages[name])

    def _follow_project(self) -> None:
        project, learned = self._state.project, bool(self._state.trained)
        self.tabBar().setVisible(project is not None)
        self.setTabVisible(self.indexOf(self.pages[TAXONOMY]), learned or not project)
        if self._is_new:
            self.turn_to(TAXONOMY if learned or not project else DISCOVER)
        self._is_new = False

    def _turn_to_first(self) -> None:
        """Retraining leaves the user where they were; another project opens on its taxonomy."""
        self._is_new = True
