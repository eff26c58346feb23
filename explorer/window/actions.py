"""The table of actions: all that the window can do, each with its text, key and condition."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu

from core.dataset.caltech import SETS
from core.findings.queue import DUPLICATES, EVERYTHING, INBOX, SPOT_CHECK, TITLES
from explorer.dialogs import help, questions
from explorer.state import layout
from explorer.state.curation import Curation, Scope
from explorer.state.notices import can_be_better
from explorer.views.closeup import Enlarged
from explorer.widgets.actions import Action
from explorer.widgets.text import menu_text
from explorer.window.class_actions import CLASS_ACTIONS
from explorer.window.plot_actions import PLOT_ACTIONS
from explorer.window.shell import Shell

A = Action[Shell]
_is_open, _is_trained = Shell.is_open, Shell.is_trained


def _train_with(w: Shell, **settings: Any) -> None:
    if w.state.project:
        w.documents.train_again(replace(w.state.project.settings, **settings))


# fmt: off
def _page(name: str, keys: str, icon: str) -> A:
    pages = (name, layout.COUNTS) if name == layout.IMAGES else (name,)
    return A(name, name.title(), lambda w: w.state.layout.turn_to(name), _is_open, keys, icon,
             ticked=lambda w: w.state.layout.page in pages and _is_open(w))


def _theme(name: str) -> A:
    return A(name.lower(), f"{name} Theme", lambda w: w.set_theme(name),
             ticked=lambda w: w.theme_name == name)


def _topic(name: str, topic: str, text: str, keys: str = "", about: str = "") -> A:
    return A(name, text, lambda w: w.state.curation.review(topic),
             lambda w: _is_open(w) and w.review.is_possible(topic), keys, about=about)
# fmt: on


def _chosen(w: Shell) -> list[int]:
    return w.grid.selected() if w.grid else []


def _in_hand(w: Shell) -> int:
    assert w.grid and w.grid.row is not None
    return w.grid.row


def _decide(decide: Callable[[Curation, list[int]], object], w: Shell) -> None:
    if w.grid:
        w.grid.decide(partial(decide, w.state.curation))


def _ask_for_label(w: Shell) -> None:
    def give(name: str) -> None:
        _decide(lambda curation, _: curation.label(rows, name), w)

    curation, rows = w.state.curation, _chosen(w)
    if revision := curation.revision:
        names = list(dict.fromkeys([*revision.classes, *curation.words]))
        enlarged = next((one for one in w.findChildren(Enlarged) if one.isVisible()), None)
        questions.pick_or_make(enlarged or w, f"Label {len(rows):,} as", names, give)


def _is_set_aside(w: Shell) -> bool:
    revision = w.state.curation.revision
    return bool(revision and any(map(revision.is_set_aside, _chosen(w))))


def _show_file(w: Shell) -> None:
    assert w.state.project
    if (file := w.state.project.dataset.file(_in_hand(w))).exists():
        QDesktopServices.openUrl(QUrl.fromLocalFile(file.absolute().parent))
    else:
        advice = "If the project's folder has moved, choose Locate Moved Folder."
        w.state.refused.emit(f"{file} is not there. {advice}")


def _use_as_cover(w: Shell) -> None:
    project, row = w.state.project, _in_hand(w)
    if project and (name := project.dataset.label_of(row)) and (jpeg := project.thumbnail(row)):
        w.state.editor.set_covers({name: jpeg})


def _export_counts(w: Shell) -> None:
    if w.state.trained:
        w.files.exports.ask(layout.COUNTS, ".csv")
    elif w.counts.counts:
        w.files.exports.export_table(w.counts.counts.table())


def _on_duplicates(w: Shell) -> bool:
    topic = w.state.curation.topic
    return w.queue.isVisible() and any(one.topic == DUPLICATES for one in w.review.batches(topic))


def _is_duplicate(w: Shell) -> bool:
    row = w.queue.grid.row if w.queue.isVisible() else None
    batches = w.review.batches(w.state.curation.topic) if row is not None else ()
    return any(one.topic == DUPLICATES and row in one.rows for one in batches)


def _keep_best(w: Shell) -> None:
    w.review.keep_best(_in_hand(w))
    w.queue.grid.go_to_next_section()


def _is_naming(w: Shell) -> bool:
    return w.images.isVisible() and bool(w.state.curation.scope.name)


# fmt: off
_FILES: tuple[A, ...] = (
    A("open folder", "Open Folder…", lambda w: w.files.ask_for_folder(), keys="Ctrl+O"),
    A("open with settings", "Open Folder with Settings…",
      lambda w: w.files.ask_for_folder_and_settings(),
      about="Choose its classes, its labels or its class depth before it is trained."),
    A("open file", "Open Project or Vectors…", lambda w: w.files.ask_for_file(),
      keys="Ctrl+Shift+O"),
    A("open sample", "Open the Sample", lambda w: w.files.open_sample()),
    *(A(name, f"Download {known.title}…", partial(lambda name, w: w.files.download(name), name))
      for name, known in SETS.items()),
    A("add images", "Add Images…", lambda w: w.files.ask_for_images(), _is_open, "Ctrl+I",
      about="Classify them, and keep them in the inbox."),
    A("add folder", "Add a Folder of Images…", lambda w: w.files.ask_for_unlabelled_folder(),
      _is_open, "Ctrl+Shift+I", about="Classify them, and keep them in the inbox."),
    A("import labels", "Import Labels from a Table…", lambda w: w.files.tables.ask(), _is_open,
      about="Such as an export that you or a colleague have corrected. It shows what will change."),
    A("import taxonomy", "Import a Taxonomy…", lambda w: w.files.tables.ask_for_taxonomy(),
      _is_open, about="A table of groups, Newick, or an exported graph. It becomes My Groups."),
    A("paste", "Paste Image", lambda w: w.files.paste(), keys="Ctrl+V"),
    A("update", "Update from Folder…", lambda w: w.documents.propose_update(), _is_open, "Ctrl+U"),
    A("locate", "Locate Moved Folder…", lambda w: w.files.locate(), _is_open),
    A("covers", "Take Covers from a Folder…", lambda w: w.files.take_covers(), _is_trained),
    A("settings", "Settings", lambda w: w.files.review_open_project(), _is_open, "Ctrl+,",
      "settings", "The classes, the features, the labels, and the files that were not used."),
    A("save", "Save", lambda w: w.files.save(), _is_open, "Ctrl+S"),
    A("save as", "Save As…", lambda w: w.files.save_as(), _is_open, "Ctrl+Shift+S"),
    A("quit", "Quit", lambda w: w.close(), keys="Ctrl+Q"),
    A("undo", "Undo", lambda w: w.state.editor.step(back=True),
      lambda w: w.state.editor.can_step(back=True), "Ctrl+Z"),
    A("redo", "Redo", lambda w: w.state.editor.step(back=False),
      lambda w: w.state.editor.can_step(back=False), "Ctrl+Shift+Z; Ctrl+Y"),
    A("retrain", "Retrain", lambda w: w.documents.retrain(), _is_open, "Ctrl+R",
      about="Train again, with your edits."),
    A("use best", "Retrain with Best", partial(_train_with, features="best"),
      lambda w: w.state.trained and can_be_better(w.state.trained)),
    A("group bursts", "Keep Each Burst on One Side", partial(_train_with, group_bursts=True),
      lambda w: w.state.trained and w.state.trained.dataset.plain),
    A("split by", "Keep Each on One Side",
      lambda w: _train_with(w, split_by=w.state.trained and w.state.trained.found.likely_site),
      lambda w: w.state.trained and w.state.trained.found.likely_site,
      about="Split by site, day or patient, and train again. Settings can choose another column."),
    A("cancel", "Cancel", lambda w: w.state.cancel(),
      lambda w: any(runner.busy for runner in w.state.runners.values()), "Ctrl+.", "x",
      "Stop the work that is under way."),
)
_PLACES: tuple[A, ...] = (
    _page(layout.TAXONOMY, "Ctrl+1", "network"),
    _page(layout.IMAGES, "Ctrl+2", "images"),
    _page(layout.REVIEW, "Ctrl+3", "list-checks"),
    _page(layout.MAP, "Ctrl+4", "map"),
    _page(layout.DISCOVER, "Ctrl+5", "sparkles"),
    A(layout.COUNTS, "Counts", lambda w: w.state.layout.turn_to(layout.COUNTS), _is_open, "Ctrl+6",
      about="How many of each class every batch holds."),
    A("export counts", "Export Counts…", _export_counts, lambda w: w.counts.counts),
    A("find", "Find a Class or a Command", lambda w: w.finder.begin(), keys="Ctrl+K; Ctrl+F",
      icon="search"),
    A("menu", "Menu", lambda w: w.header.menu.showMenu(), keys="F10; Alt+F", icon="menu"),
    A("fill", "Fill the Window with One View", Shell.fill,
      lambda w: _is_trained(w) and w.state.layout.page == layout.TAXONOMY, "F11"),
    A("fill detail", "Enlarge the Descent or the Selection",
      lambda w: w.state.layout.fill(layout.DETAIL), lambda w: w.detail.isVisible(),
      icon="maximize-2", ticked=lambda w: w.state.layout.filled == layout.DETAIL),
    A("back", "Back", Shell.back, keys="Esc", icon="x",
      about="Clear the selection and the descent, or leave the large view."),
    A("try", "Try an Example", lambda w: w.state.queries.try_one(), _is_trained, "Ctrl+T",
      about="Watch the descent of a test image."),
    A("dismiss", "Dismiss the Notice", lambda w: w.notices.dismiss_first(),
      lambda w: w.notices.waiting, icon="x"),
    *map(_theme, ("System", "Light", "Dark")),
    A("reading", "Reading the Picture", help.explain_picture, keys="F1", about="Help"),
    A("keys", "Mouse and Keys", lambda w: help.list_keys(w, w.commands), about="Help"),
    A("about", "About", help.about),
)
_REVIEWING: tuple[A, ...] = (
    _topic("inbox", INBOX, "Show the Inbox", "Ctrl+B"),
    _topic("spot check", SPOT_CHECK, "Spot Check",
           about="Label a few dozen images drawn at random, to measure this batch."),
    _topic("label next", "next", "Label Next",
           about="Label the images that would teach most."),
    *(_topic(topic, topic, f"Show {title}") for topic, title in TITLES.items()
      if topic not in (EVERYTHING, INBOX, SPOT_CHECK, "next")),
    A("accept sure", "Accept Them", lambda w: w.state.curation.accept(w.state.curation.sure_ones()),
      lambda w: w.queue.sure.isVisible() and w.queue.sure.n_sure,
      about="Take every suggestion in the inbox that is sure enough."),
    A("keep best", "Keep the Best One", _keep_best, _is_duplicate, "K",
      about="Leave out the other duplicates of this image."),
    A("keep all best", "Keep the Best of All Copies", lambda w: w.review.keep_best(),
      _on_duplicates, about="In every group of copies and near copies, leave out the others."),
    A("table", "Show the Finding as a Table", lambda w: w.queue.toggle_table(),
      lambda w: w.queue.isVisible(), icon="table", ticked=lambda w: w.queue.wants_table),
    A("export table", "Export the Finding as CSV…",
      lambda w: w.files.exports.export_table(w.queue.finding) if w.queue.finding else None,
      lambda w: w.queue.isVisible() and w.queue.finding, icon="download"),
    A("refresh", "Refresh", lambda w: (w.queue if w.queue.isVisible() else w.images).sift(),
      lambda w: w.queue.isVisible() or w.images.isVisible(), "F5", "refresh-cw",
      "List the images again, as their labels are now."),
    A("all images", "Show All Images", lambda w: w.state.curation.browse(Scope("All images")),
      _is_open),
    A("lasso", "Lasso", lambda w: w.map.toggle_lasso(), lambda w: w.map.isVisible(), icon="lasso",
      about="Draw around images to see them in the grid. Shift-drag does too.",
      ticked=lambda w: w.map.plot.lassoing),
    A("browse map", "Show Images in View", lambda w: w.map.browse_view(),
      lambda w: w.map.isVisible(), about="Show the images in this part of the map in the grid."),
    A("fit map", "Fit the Map", lambda w: w.map.plot.fit(), lambda w: w.map.isVisible(),
      icon="scan"),
)
_IMAGES: tuple[A, ...] = (
    A("accept", "Accept Suggestion", partial(_decide, Curation.accept), lambda w: w.grid, "A",
      about="Give it the label that is suggested."),
    A("confirm", "Confirm Label", partial(_decide, Curation.confirm), lambda w: w.grid, "C",
      about="The label is right."),
    A("label", "Label As…", _ask_for_label, lambda w: w.grid, "L", about="Type another label."),
    A("leave out", "Leave Out", partial(_decide, Curation.leave_out), lambda w: w.grid, "X; Del",
      about="Do not use the image. Its file stays."),
    A("bring back", "Bring Back", partial(_decide, Curation.bring_back), _is_set_aside, "B",
      about="Use the image after all."),
    A("similar", "Sort by Likeness", lambda w: w.images.sort_by_likeness(_in_hand(w)),
      lambda w: w.grid, "S"),
    A("enlarge", "Enlarge the Image",
      lambda w: w.grid and questions.opened(Enlarged(w.state, w.commands, w.grid)),
      lambda w: w.grid),
    A("descend", "Show Its Descent", lambda w: w.state.queries.descend(_in_hand(w)),
      lambda w: w.grid and w.state.trained),
    A("show file", "Show in File Manager", _show_file, lambda w: w.grid),
    A("cover", "Use as Its Class's Cover", _use_as_cover, lambda w: w.grid and w.state.trained),
    A("browse chosen", "Show These in Images",
      lambda w: w.state.curation.browse(Scope("Chosen images", _chosen(w))),
      lambda w: w.grid and w.grid.chosen.sum() > 1),
    A("not in group", "Not This Group", lambda w: w.images.take_out_of_group(),
      lambda w: _is_naming(w) and w.grid, "D"),
    A("name group", "Label Them", lambda w: w.images.name_group(),
      lambda w: _is_naming(w) and len(w.images.grid.rows), "Ctrl+Return; Ctrl+Enter"),
    A("leave group", "Back to the Groups", lambda w: w.images.leave_group(), _is_naming),
)
# fmt: on
TABLE = (*_FILES, *PLOT_ACTIONS, *CLASS_ACTIONS, *_PLACES, *_REVIEWING, *_IMAGES)


def main_menu(w: Shell) -> QMenu:
    """What most people look for in a menu. The command box has all."""

    def list_recent() -> None:
        recent.clear()
        for path in w.files.recent:
            recent.addAction(menu_text(path), partial(w.files.open, Path(path)))
        recent.addSeparator()
        recent.addActions([w.commands[name] for name in ("open sample", *SETS)])

    imports = "add images", "import labels", "import taxonomy", "update"
    files = "open folder", "open file", "", *imports, ""
    edits = "save", "save as", "", "undo", "redo", "retrain", "", layout.DISCOVER, "find", ""
    menu = w.commands.menu(w, (*files, *edits))
    recent = QMenu("Open Recent or an Example", menu)
    recent.aboutToShow.connect(list_recent)
    menu.insertMenu(menu.actions()[2], recent)
    for title, names in (
        ("Theme", ("system", "light", "dark")),
        ("Help", ("reading", "keys", "about")),
    ):
        menu.addMenu(w.commands.menu(menu, names)).setText(title)
    menu.addAction(w.commands["quit"])
    return menu
