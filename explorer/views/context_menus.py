"""What can be done with an image, a class or a node, wherever it is shown."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from core.dataset.covers import cover_from
from core.dataset.edits import Edit
from core.hierarchy.graph import ClassSet
from explorer.dialogs import questions
from explorer.dialogs.enlarged import enlarge
from explorer.state import ExplorerState
from explorer.state.folds import Folds
from explorer.views.text import menu_text


def _popup(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def file_menu(parent: QWidget, state: ExplorerState, file: Path, picture: bytes) -> QMenu:
    """For an image that is not one of the project's."""
    menu = _popup(parent)
    _add_file_actions(menu, parent, state, file, picture)
    return menu


def _add_file_actions(
    menu: QMenu, parent: QWidget, state: ExplorerState, file: Path, picture: bytes
) -> None:
    def show() -> None:
        if file.exists():
            QDesktopServices.openUrl(QUrl.fromLocalFile(file.absolute().parent))
        else:
            state.refused.emit(
                f"{file} is not there. If the project's folder has moved, choose File › Locate "
                "Moved Folder."
            )

    menu.addAction("Enlarge", partial(enlarge, parent, file, picture)).setEnabled(bool(picture))
    menu.addAction("Show in File Manager", show)


def images_menu(
    parent: QWidget, state: ExplorerState, rows: Sequence[int], suggested: int | None = None
) -> QMenu:
    menu = _popup(parent)
    if not (project := state.project):
        return menu
    state.project_changed.connect(menu.close)
    dataset, row = project.dataset, rows[0]
    paths, own = [dataset.paths[row] for row in rows], project.classes[dataset.labels[row]]
    picture = project.corpus.thumbnails[row]

    def relabel(name: str) -> None:
        state.editor.edit(*(Edit("relabel", path, name) for path in paths))

    if len(rows) == 1:
        menu.addAction("Descend", partial(state.trials.descend, row))
        _add_file_actions(menu, parent, state, dataset.file(row), picture)
        cover = menu.addAction(
            menu_text(f"Use as Cover of {own}"), partial(state.editor.set_covers, {own: picture})
        )
        cover.setEnabled(bool(picture))
        menu.addSeparator()
    if suggested is not None:
        name = project.classes[suggested]
        menu.addAction(menu_text(f"Relabel as {name}"), partial(relabel, name))
    menu.addAction(
        "Relabel…", partial(questions.pick_one, parent, "Relabel as", project.classes, relabel)
    )
    menu.addAction(
        "Leave Out", lambda: state.editor.edit(*(Edit("leave out image", path) for path in paths))
    )
    return menu


def classes_menu(parent: QWidget, state: ExplorerState, classes: ClassSet) -> QMenu:
    menu = _popup(parent)
    state.project_changed.connect(menu.close)
    fill_classes_menu(menu, parent, state, classes)
    return menu


def fill_classes_menu(
    menu: QMenu, parent: QWidget, state: ExplorerState, classes: ClassSet
) -> None:
    menu.clear()
    if not (project := state.project) or not classes:
        return
    names = [project.classes[label] for label in classes]

    def merge(into: str) -> None:
        state.editor.edit(*(Edit("merge", name, into) for name in names if name != into))

    def choose_cover(file: Path) -> None:
        state.attempt(lambda: state.editor.set_covers({names[0]: cover_from(file)}))

    if len(classes) == 1:
        menu.addAction("Unfold Down to It", partial(state.reveal, classes[0]))
        menu.addAction(
            "Choose Its Cover…",
            partial(questions.pick_file, parent, "Choose a cover", choose_cover),
        )
    else:
        rename = partial(state.editor.name, tuple(names))
        menu.addAction(
            "Name…",
            partial(
                questions.ask_text, parent, "Name of this node", project.name_of(classes), rename
            ),
        )
        if state.taxonomy and classes in state.taxonomy.picture.numbers:
            folds = state.folds
            menu.addAction("Unfold", lambda: state.fold(folds.opening(classes)))
            menu.addAction(
                "Fold",
                lambda: state.fold(
                    replace(folds.closing(classes), expanded=folds.expanded - {classes})
                ),
            )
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
        "Merge Into…", partial(questions.pick_one, parent, "Merge into", project.classes, merge)
    )
    menu.addAction(
        "Leave Out", lambda: state.editor.edit(*(Edit("leave out class", name) for name in names))
    )
