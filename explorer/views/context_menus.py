"""What can be done with a class or a node, wherever it is shown."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from core.dataset.covers import cover_from
from core.dataset.edits import Edit
from core.hierarchy.graph import ClassSet
from explorer.dialogs import questions
from explorer.state import ExplorerState
from explorer.state.curation import Scope
from explorer.state.folds import Folds


def _popup(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def browse_classes(state: ExplorerState, classes: ClassSet, title: str = "") -> None:
    """All their images as the labels stand now, class by class."""
    if project := state.trained:
        revision = project.revision()
        names = dict.fromkeys(revision.became(project.classes[label]) for label in classes)
        rows = [row for name in names for row in revision.rows_of(name)]
        if len(names) == 1:
            title = title or next(iter(names))
        elif state.taxonomy:
            title = title or project.title_of(classes, state.taxonomy.whole)
        state.curation.browse(Scope(title or f"{len(names):,} classes", rows))


def classes_menu(parent: QWidget, state: ExplorerState, classes: ClassSet) -> QMenu:
    menu = _popup(parent)
    state.project_changed.connect(menu.close)
    fill_classes_menu(menu, parent, state, classes)
    return menu


def fill_classes_menu(
    menu: QMenu, parent: QWidget, state: ExplorerState, classes: ClassSet
) -> None:
    menu.clear()
    if not (project := state.trained) or not classes:
        return
    names = [project.classes[label] for label in classes]

    def merge(into: str) -> None:
        state.editor.merge([name for name in names if name != into], into)

    def rename(text: str) -> None:
        if text != names[0]:
            state.editor.edit(Edit("rename", names[0], text))

    def choose_cover(file: Path) -> None:
        state.attempt(lambda: state.editor.set_covers({names[0]: cover_from(file)}))

    menu.addAction("Show in the Grid", partial(browse_classes, state, classes))
    if len(classes) == 1:
        menu.addAction("Unfold Down to It", partial(state.reveal, classes[0]))
        menu.addAction(
            "Rename…", partial(questions.ask_text, parent, "Name of this class", names[0], rename)
        )
        menu.addAction(
            "Choose Its Cover…",
            partial(questions.pick_file, parent, "Choose a cover", choose_cover),
        )
    else:
        name_node = partial(state.editor.name, tuple(names))
        menu.addAction(
            "Name…",
            partial(
                questions.ask_text, parent, "Name of this node", project.name_of(classes), name_node
            ),
        )
        if state.taxonomy and classes in state.taxonomy.picture.numbers:
            folds = state.folds
            menu.addAction("Unfold", lambda: state.fold(folds.opening(classes)))
            menu.addAction("Fold", partial(state.fold_up, classes))
            menu.addAction(
                "Show Every Class in the Row",
                lambda: state.fold(
                    replace(folds.closing(classes), expanded=folds.expanded | {classes})
                ),
            )
        if len(classes) <= 300:
            menu.addAction("Show Only These Classes", lambda: state.fold(Folds(only=classes)))
    menu.addSeparator()
    menu.addAction(
        "Merge Into…",
        partial(questions.pick_or_make, parent, "Merge into", project.revision().classes, merge),
    )
    menu.addAction(
        "Leave Out", lambda: state.editor.edit(*(Edit("leave out class", name) for name in names))
    )
