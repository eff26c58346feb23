"""The menu bar, which is also where every keyboard shortcut is."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QWidget

from core.dataset.caltech import SETS
from core.hierarchy.graph import ClassSet
from explorer.dialogs import questions
from explorer.dialogs.export import VIEWS
from explorer.state import ExplorerState, Selection
from explorer.state.curation import Scope
from explorer.state.documents import Documents
from explorer.state.folds import Folds
from explorer.views import explanations
from explorer.views.taxonomy import TaxonomyView
from explorer.widgets.text import menu_text
from explorer.window.files import Files
from explorer.window.layout import Layout

_Key = QKeySequence.StandardKey
_MOST_CHOSEN = 300
_NEED_NO_CLASSIFIER = (
    "Classes and Settings",
    "Update from Folder",
    "Locate Moved Folder",
    "Save",
    "Save As",
    "Export",
    "Classify Images",
    "Classify Folder",
    "Show the Inbox",
    "Retrain with Edits",
)
_GUIDE = """Taxonomy: click a row's › to unfold it, and double-click a bar to fold it. \
Drag to pan; Ctrl and the wheel zoom. Point at a class to see every place where it occurs. \
With the keyboard: Up and Down select, Right unfolds, Left folds.

Heatmap: the wheel zooms, dragging pans, and a click shows the images behind a cell.

Curve: the wheel zooms, dragging pans, a double-click fits, and a click on a point uses it.

F11 gives the whole window to the view under the pointer, and takes it back.

Images: a click descends, a double-click enlarges, and a right-click edits.

The grid: A accepts the suggestion, C confirms the label, L types another, X leaves out, \
and B brings back. S sorts by likeness, Space enlarges, and Enter descends."""


def explain_picture(parent: QWidget) -> None:
    box = questions.message(parent, explanations.PICTURE, QMessageBox.Icon.NoIcon)
    box.setTextFormat(Qt.TextFormat.RichText)
    questions.opened(box)


class Menus:
    def __init__(
        self,
        window: QMainWindow,
        state: ExplorerState,
        documents: Documents,
        files: Files,
        layout: Layout,
        taxonomy: TaxonomyView,
        search: QWidget,
    ) -> None:
        self._window, self._state, self._documents, self._files = window, state, documents, files
        self._layout, self._taxonomy, self._search = layout, taxonomy, search
        self.actions: dict[str, QAction] = {}
        """By their text, without marks."""
        self._need_project: list[QAction] = []
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._view(bar.addMenu("&View"))
        self._help(bar.addMenu("&Help"))
        self._state.annotations_changed.connect(self._enable)
        self._enable()

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: str | _Key = "",
        always: bool = False,
    ) -> QAction:
        action = self.actions[text.replace("&", "").rstrip("…")] = menu.addAction(text)
        action.setShortcuts(
            QKeySequence.keyBindings(keys)
            if isinstance(keys, _Key)
            else QKeySequence.listFromString(keys)
        )
        action.triggered.connect(lambda: act())
        if not always:
            self._need_project.append(action)
        return action

    def _enable(self) -> None:
        for action in self._need_project:
            action.setEnabled(self._state.trained is not None)
        for name in _NEED_NO_CLASSIFIER:
            self.actions[name].setEnabled(self._state.project is not None)
        self.actions["Undo"].setEnabled(self._state.editor.can_step(back=True))
        self.actions["Redo"].setEnabled(self._state.editor.can_step(back=False))

    def _file(self, menu: QMenu) -> None:
        files = self._files
        self._add(menu, "&Open Folder…", files.ask_for_folder, _Key.Open, always=True)
        self._add(
            menu, "Open &Project or Vectors…", files.ask_for_file, "Ctrl+Shift+O", always=True
        )
        self.recent = menu.addMenu("Open &Recent")
        self.recent.aboutToShow.connect(self._list_recent)
        examples = menu.addMenu("Open E&xample")
        self._add(examples, "The &Sample", files.open_sample, always=True)
        for name, known in SETS.items():
            self._add(
                examples, f"Download {known.title}…", partial(files.download, name), always=True
            )
        menu.addSeparator()
        self._add(menu, "Classes and Se&ttings…", files.review_open_project, "Ctrl+,")
        self._add(menu, "&Update from Folder…", self._documents.propose_update, "Ctrl+U")
        self._add(menu, "&Locate Moved Folder…", files.locate)
        menu.addSeparator()
        self._add(menu, "Classify &Images…", files.ask_for_images, "Ctrl+I")
        self._add(menu, "Classify &Folder…", files.ask_for_unlabelled_folder, "Ctrl+Shift+I")
        menu.addSeparator()
        self._add(menu, "&Save", files.save, _Key.Save)
        self._add(menu, "Save &As…", files.save_as, "Ctrl+Shift+S")
        self._add(menu, "&Export…", files.exports.ask, "Ctrl+E")
        self._add(menu, "Export Pre&dictions…", files.exports.export_predictions)
        menu.addSeparator()
        self._add(menu, "&Quit", self._window.close, "Ctrl+Q", always=True)

    def _list_recent(self) -> None:
        self.recent.clear()
        files = self._files
        for path in files.recent:
            self.recent.addAction(menu_text(path), partial(files.open, Path(path)))
        if not files.recent:
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _edit(self, menu: QMenu) -> None:
        state, files = self._state, self._files
        self._add(menu, "&Undo", partial(state.editor.step, back=True), _Key.Undo)
        self._add(menu, "&Redo", partial(state.editor.step, back=False), _Key.Redo)
        self._add(menu, "Re&train with Edits", self._documents.retrain, "Ctrl+R")
        menu.addSeparator()
        for view, name in VIEWS.items():
            self._add(
                menu,
                f"Copy {name.title()}",
                partial(files.exports.copy, view),
                _Key.Copy if view == "taxonomy" else "",
            )
        self._add(menu, "&Paste Image", files.paste, _Key.Paste, always=True)
        menu.addSeparator()
        self._add(menu, "&Find a Class", self._search.setFocus, _Key.Find)
        self._add(menu, "Use as My &Groups", state.use_as_groups, "Ctrl+G")
        self._add(menu, "Take &Covers from a Folder…", files.take_covers)
        self._add(menu, "Clear &Selection and Descent", self._clear, "Esc")
        self._add(menu, "Clear &Your Images", state.queries.clear)

    def _clear(self) -> None:
        self._state.queries.show(None)
        self._state.select(Selection())

    def _view(self, menu: QMenu) -> None:
        layout, view = self._layout, self._taxonomy
        self._add(menu, "Zoom &In", partial(view.zoom_by, 1.25), "Ctrl++; Ctrl+=")
        self._add(menu, "Zoom &Out", partial(view.zoom_by, 0.8), _Key.ZoomOut)
        self._add(menu, "&Fit", view.fit, "Ctrl+0")
        self._add(menu, "Fold as at First", self._fold_back, "Ctrl+9")
        self._add(menu, "Show Only Some &Classes…", self._ask_for_classes)
        inbox = partial(self._state.curation.browse, Scope("Inbox", inbox=True))
        self._add(menu, "Show the In&box", inbox, "Ctrl+B")
        menu.addSeparator()
        for number, dock in enumerate(layout.docks.values(), 1):
            action = dock.toggleViewAction()
            action.setShortcut(f"Ctrl+{number}")
            menu.addAction(action)
        self._add(menu, "Fill the &Window", layout.fill, "F11", always=True)
        self._add(menu, "Reset &Layout", layout.arrange, always=True)
        themes = menu.addMenu("&Theme")
        group = QActionGroup(themes)
        for name in ("System", "Light", "Dark"):
            action = group.addAction(
                self._add(themes, name, partial(layout.set_theme, name), always=True)
            )
            action.setCheckable(True)
            action.setChecked(name == layout.theme_name)

    def _fold_back(self) -> None:
        self._state.fold(Folds())
        self._taxonomy.reset_zoom()

    def _ask_for_classes(self) -> None:
        state, project = self._state, self._state.trained

        def show(classes: ClassSet) -> None:
            if len(classes) > _MOST_CHOSEN:
                state.refused.emit(
                    f"Choose at most {_MOST_CHOSEN} classes: they are all shown unfolded."
                )
            elif project and state.trained and state.trained.classes == project.classes:
                state.fold(Folds(only=classes))

        if project:
            questions.pick_some(
                self._window, "Show only these classes", project.classes, state.folds.only, show
            )

    def _help(self, menu: QMenu) -> None:
        def tell(text: str) -> None:
            questions.opened(questions.message(self._window, text, QMessageBox.Icon.Information))

        about = (
            "Taxonomy Explorer {}\n\nLearns how the classes of an image folder relate, after "
            "Marszałek and Schmid (ECCV 2008) and Griffin and Perona (CVPR 2008). The sample is "
            "public-domain art from the Open Clip Art Library."
        )
        explain = partial(explain_picture, self._window)
        self._add(menu, "Reading the &Picture", explain, _Key.HelpContents, always=True)
        self._add(menu, "&Mouse and Keys", partial(tell, _GUIDE), always=True)
        self._add(
            menu, "&About", lambda: tell(about.format(version("taxonomy-explorer"))), always=True
        )
