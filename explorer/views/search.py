"""Finding a class or a node by its name."""

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QLineEdit

from core.hierarchy.folding import way_to_node
from core.hierarchy.graph import ClassSet
from core.project.naming import find_class
from explorer.state import ExplorerState, Selection

_MOST_NODES = 500  # Of those that are folded away, from the top, so that typing never waits.


class Search(QLineEdit):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(placeholderText="Find a class or group", clearButtonEnabled=True)
        self._state = state
        self.setAccessibleName("Find a class or group")
        self.setFixedWidth(170)
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.activated.connect(self._find)
        self.setCompleter(completer)
        self.returnPressed.connect(lambda: self._find(self.text()))
        self.textEdited.connect(self._offer)

    def _nodes(self) -> dict[str, ClassSet]:
        project, taxonomy = self._state.trained, self._state.taxonomy
        if not project or not taxonomy:
            return {}
        return {
            name.text: classes
            for hierarchy in (taxonomy.whole, taxonomy.picture)  # The picture has the last word.
            for classes in hierarchy.sets[:_MOST_NODES]
            if (name := project.names_in(hierarchy).get(classes))
        }

    def _offer(self) -> None:
        classes = self._state.trained.classes if self._state.trained else ()
        names = list(dict.fromkeys([*classes, *self._nodes()]))
        if names != self._names.stringList():
            self._names.setStringList(names)

    def _find(self, text: str) -> None:
        """A whole name comes before a part of one, and then a class before a node."""
        project, wanted = self._state.trained, text.strip().casefold()
        if not project or not wanted:
            return
        nodes, label = self._nodes(), find_class(project.classes, text)
        found = {} if label is None else {project.classes[label]: (label,)}
        holding = sorted((name for name in nodes if wanted in name.casefold()), key=len)
        hits = [*found.items(), *((name, nodes[name]) for name in holding)]
        if hits:
            _, classes = min(hits, key=lambda hit: (hit[0] != text, hit[0].casefold() != wanted))
            self._unfold_to(classes)
            self._state.select(Selection(classes))
        else:
            self._state.told.emit(f"No class or group has “{text}” in its name.")

    def _unfold_to(self, classes: ClassSet) -> None:
        taxonomy = self._state.taxonomy
        if taxonomy and len(classes) > 1 and classes not in taxonomy.picture.numbers:
            self._state.fold(self._state.folds.opening(*way_to_node(taxonomy.whole, classes)))
