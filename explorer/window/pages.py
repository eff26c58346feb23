"""The middle of the window: the taxonomy, and the other ways to look at the same images."""

from PySide6.QtWidgets import QTabWidget, QWidget

from explorer.state import ExplorerState

TAXONOMY, DISCOVER, IMAGES, MAP = "Taxonomy", "Discover", "Images", "Map"


class Pages(QTabWidget):
    """A page does no work until it is shown."""

    def __init__(self, state: ExplorerState, pages: dict[str, QWidget]) -> None:
        super().__init__()
        self._state, self.pages = state, pages
        self._shown: object = None
        self.setDocumentMode(True)
        self.setAccessibleName("Views of the images")
        for name, page in pages.items():
            self.addTab(page, name)
        state.curation.opened.connect(self._follow_project)
        state.curation.scoped.connect(lambda: self.turn_to(IMAGES))
        state.queries.arrived.connect(lambda: self.turn_to(TAXONOMY))
        self._follow_project()

    def turn_to(self, name: str) -> None:
        if name in self.pages:
            self.setCurrentWidget(self.pages[name])

    def _follow_project(self) -> None:
        """Retraining leaves the user where they were; another project opens on its taxonomy."""
        project, learned = self._state.curation.project, bool(self._state.project)
        self.tabBar().setVisible(project is not None)
        self.setTabVisible(self.indexOf(self.pages[TAXONOMY]), learned or not project)
        root = project and project.dataset.root
        if root != self._shown:
            self.turn_to(TAXONOMY if learned or not project else DISCOVER)
        self._shown = root
