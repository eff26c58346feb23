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
from core.dataset.items import Item
from core.hierarchy.graph import ClassSet
from explorer.dialogs import questions
from explorer.dialogs.enlarged import enlarge
from explorer.state import ExplorerState
from explorer.state.curation import Scope
from explorer.state.folds import Folds
from explorer.widgets.text import menu_text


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
    menu: QMenu,
    parent: QWidget,
    state: ExplorerState,
    file: Path,
    picture: bytes,
    item: Item | None = None,
) -> None:
    def show() -> None:
        if file.exists():
            QDesktopServices.openUrl(QUrl.fromLocalFile(file.absolute().parent))
        else:
            state.refused.emit(
                f"{file} is not there. If the project's folder has moved, choose File › Locate "
                "Moved Folder."
            )

    menu.addAction("Enlarge", partial(enlarge, parent, file, picture, item)).setEnabled(
        bool(picture)
    )
    menu.addAction("Show in File Manager", show)


def images_menu(
    parent: QWidget, state: ExplorerState, rows: Sequence[int], suggested: int | None = None
) -> QMenu:
    menu = _popup(parent)
    if not (project := state.project):
        return menu
    state.items_changed.connect(menu.close)
    dataset, row = project.dataset, rows[0]
    own = dataset.label_of(row)
    picture = project.thumbnail(row)
    revision, relabel = project.revision(), partial(state.curation.label, rows)

    if len(rows) == 1:
        menu.addAction("Descend", partial(state.queries.descend, row)).setEnabled(
            bool(state.trained)
        )
        _add_file_actions(menu, parent, state, dataset.file(row), picture, dataset.pictured(row))
        if own and picture:
            cover = partial(state.editor.set_covers, {own: picture})
            menu.addAction(menu_text(f"Use as Cover of {own}"), cover)
        menu.addSeparator()
    if (
        suggested is not None
        and (name := revision.became(project.classes[suggested])) in revision.classes
    ):
        menu.addAction(menu_text(f"Relabel as {name}"), partial(relabel, name))
    menu.addAction("The Label Is Right", partial(state.curation.confirm, rows)).setEnabled(
        any(revision.labels[row] for row in rows)
    )
    menu.addAction(
        "Relabel…", partial(questions.pick_or_make, parent, "Relabel as", revision.classes, relabel)
    )
    if any(map(revision.is_set_aside, rows)):
        menu.addAction("Bring Back", partial(state.curation.bring_back, rows))
    if not all(map(revision.is_set_aside, rows)):
        menu.addAction("Leave Out", partial(state.curation.leave_out, rows))
    if len(rows) > 1:
        menu.addAction(
            "Show in the Grid", partial(state.curation.browse, Scope("Chosen images", rows))
        )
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
