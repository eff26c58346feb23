"""The rows of the table of actions that act on a taxonomy, its classes and discovered groups."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QInputDialog

from core.curation.folds import Folds
from core.curation.words import understands_words
from core.dataset.covers import cover_from
from core.dataset.edits import Edit
from core.findings.queue import INBOX
from core.hierarchy.graph import ClassSet
from core.model.methods import DEFAULT_METHOD, GROUPS_METHOD
from core.project.groups import Groups, Regrouping
from core.project.partners import merge_partners
from core.project.project import Project
from core.settings import Choice
from explorer.dialogs import questions
from explorer.state.curation import Scope
from explorer.state.layout import TAXONOMY
from explorer.views.canvas import Canvas
from explorer.views.taxonomy import CLASS_MENU
from explorer.widgets.actions import Action
from explorer.window.shell import Shell

A = Action[Shell]
_USUAL = Choice(DEFAULT_METHOD)
_MOST_ALONE = 300  # Classes. Shown alone, each has a row.


def _canvas(w: Shell) -> Canvas:
    return w.discover.view if w.discover.isVisible() else w.taxonomy.view


def _drawn(w: Shell) -> bool:
    return _canvas(w).isVisible() and bool(_canvas(w).drawing)


def _editable(w: Shell) -> bool:
    return bool(w.state.taxonomy) and w.state.layout.page == TAXONOMY


def _selected(w: Shell) -> ClassSet:
    return w.state.selection.classes if w.state.trained and not w.discover.isVisible() else ()


def _picked(w: Shell) -> int:
    """How many classes are selected on the taxonomy. A cell of the heatmap has none."""
    return len(_selected(w)) * _editable(w) * (not w.state.selection.taken_for)


def _project(w: Shell) -> Project:
    assert w.state.trained
    return w.state.trained


def _names(w: Shell) -> list[str]:
    """Of the selected classes, as the edits so far have left them."""
    project = _project(w)
    return list(dict.fromkeys(project.revision().became(project.classes[n]) for n in _selected(w)))


def _unfolds(w: Shell) -> bool:
    view, drawing = _canvas(w), _canvas(w).drawing
    is_row = drawing and view.node and not drawing.taxonomy.is_open(view.node)
    return _drawn(w) and (bool(is_row) or len(view.marks.node) == 1)


def _refold(w: Shell) -> None:
    _canvas(w).folded.emit(Folds())
    _canvas(w).reset_zoom()


def _show_only(w: Shell, classes: ClassSet) -> None:
    if len(classes) > 1:
        w.state.fold(Folds(only=classes))
    else:
        w.state.refused.emit("Tick two classes or more.")


def _ask_for_some(w: Shell) -> None:
    names, only = _project(w).classes, w.state.folds.only
    questions.pick_some(w, "Show only these classes", names, only, partial(_show_only, w))


def _browse(w: Shell) -> None:
    project, names, taxonomy = _project(w), _names(w), w.state.taxonomy
    title = project.title_of(_selected(w), taxonomy.whole) if names[1:] and taxonomy else names[0]
    w.state.curation.browse(Scope(title, [r for n in names for r in project.revision().rows_of(n)]))


def _merge(w: Shell) -> None:
    names = _names(w)
    partners = merge_partners(_project(w), _selected(w), w.state.selection.taken_for)
    what = f"{len(names):,} classes" if names[1:] else names[0]
    questions.pick_or_make(w, f"Merge {what} into", partners, partial(w.state.editor.merge, names))


def _rename(w: Shell) -> None:
    if not _canvas(w).isVisible():
        w.state.layout.turn_to(TAXONOMY)
    _canvas(w).rename()


def _choose_cover(w: Shell) -> None:
    def take(file: Path) -> None:
        w.state.attempt(lambda: w.state.editor.set_covers({name: cover_from(file, scale)}))

    name, scale = _project(w).classes[_selected(w)[0]], _project(w).found.scale
    questions.pick_file(w, "Choose a cover", take)


def _regroup(w: Shell, change: Callable[..., Groups], *given: object) -> None:
    """A group that is named or dissolved loses any name that its node had been given."""
    classes, moves = _selected(w), change is Regrouping.moved
    w.state.regroup(lambda groups: change(groups, classes, *given), () if moves else classes)


def _ask_for_group(w: Shell) -> None:
    def move(name: str) -> None:
        change = Regrouping.moved if name in places else Regrouping.named
        _regroup(w, change, places.get(name, name))

    places = w.state.regrouping.places()
    questions.pick_or_make(w, "Move into the group", list(places), move, "group")


def _sort_by_names(w: Shell) -> None:
    def sort(text: str) -> None:
        curation.sort_into([name.strip() for name in re.split("[,;\n]", text) if name.strip()])
        curation.review(INBOX)

    curation, dialog = w.state.curation, QInputDialog(w)
    dialog.setWindowTitle("Sort by names")
    dialog.setLabelText("The names of your classes, one on each line:")
    dialog.setOption(QInputDialog.InputDialogOption.UsePlainTextEditForTextInput)
    dialog.setTextValue("\n".join(curation.words))
    dialog.textValueSelected.connect(sort)
    questions.opened(dialog)


def _discovered(w: Shell) -> bool:
    return w.discover.isVisible() and bool(w.discovery.groups)


def _can_name(w: Shell) -> bool:
    return _discovered(w) and w.discover.name.isEnabled()


# fmt: off
CLASS_ACTIONS: tuple[A, ...] = (
    A("zoom in", "Zoom In", lambda w: _canvas(w).zoom_by(1.25), _drawn, "Ctrl++; Ctrl+="),
    A("zoom out", "Zoom Out", lambda w: _canvas(w).zoom_by(0.8), _drawn, "Ctrl+-"),
    A("fit", "Fit", lambda w: _canvas(w).fit(), _drawn, "Ctrl+0"),
    A("refold", "Fold as at First", _refold, lambda w: _drawn(w) or w.state.folds.only, "Ctrl+9"),
    A("unfold", "Unfold", lambda w: _canvas(w).toggle(), _unfolds),
    A("fold", "Fold", lambda w: _canvas(w).fold_up(), lambda w: _drawn(w) and _canvas(w).node),
    A("whole row", "Show Every Class in the Row",
      lambda w: w.state.fold(w.state.folds.expanding(_selected(w))),
      lambda w: _picked(w) > 1 and w.taxonomy.view.node,
      ticked=lambda w: _selected(w) in w.state.folds.expanded),
    A("only these", "Show Only These Classes", lambda w: _show_only(w, _selected(w)),
      lambda w: 1 < _picked(w) <= _MOST_ALONE),
    A("only some", "Show Only Some Classes…", _ask_for_some, _editable),
    A("folder colours", "Colour by Folder", lambda w: w.state.toggle_colours(),
      lambda w: _editable(w) and any(_project(w).parents),
      ticked=lambda w: w.state.pictures.coloured),
    A("learned", "Learned",
      lambda w: w.state.choose_method((w.state.learned_choice or _USUAL).method), _editable,
      about="Show the learned taxonomy.", ticked=lambda w: not w.state.shows_own_groups),
    A("my groups", "My Groups", lambda w: w.state.choose_method(GROUPS_METHOD),
      lambda w: w.state.trained and not _project(w).why_unavailable(GROUPS_METHOD),
      about="Show your own taxonomy.", ticked=lambda w: w.state.shows_own_groups),
    A("use as groups", "Use as My Groups", lambda w: w.state.regroup(),
      lambda w: _editable(w) and not w.state.shows_own_groups, "Ctrl+G",
      about="Take the taxonomy, as it is folded, for your own."),
    A("browse selection", "All Images", _browse, _selected),
    A("merge", "Merge…", _merge, _selected, about="Make one class of these and another."),
    A("class menu", "More…", lambda w: w.commands.popup(w, CLASS_MENU).popup(w.cursor().pos()),
      _selected),
    A("rename", "Rename", _rename, lambda w: _picked(w) or _can_name(w), "F2"),
    A("choose cover", "Choose Its Cover…", _choose_cover, lambda w: len(_selected(w)) == 1),
    A("leave out classes", "Leave Out of Training",
      lambda w: w.state.editor.edit(*(Edit("leave out class", name) for name in _names(w))),
      _selected),
    A("move", "Move into a Group…", _ask_for_group, _picked, "Ctrl+M"),
    A("new group", "New Group…",
      lambda w: questions.ask_text(w, "Group name", "", partial(_regroup, w, Regrouping.named)),
      _picked, "Ctrl+N"),
    A("ungroup", "Ungroup", lambda w: _regroup(w, Regrouping.dissolved),
      lambda w: _picked(w) and w.taxonomy.view.node, "Ctrl+Shift+G"),
    A("to top", "Move to the Top", lambda w: _regroup(w, Regrouping.moved, ()), _picked),
    A("give name", "Name", lambda w: w.discovery.name(w.discover.name.text()), _can_name,
      about="Look over the group's images, and then label them."),
    A("split", "Split the Group", lambda w: w.discovery.split(),
      lambda w: _discovered(w) and len(w.discovery.chosen) == 1 and len(w.discover.grid.rows) > 1,
      "Ctrl+/", "split"),
    A("merge groups", "Merge the Groups", lambda w: w.discovery.merge(),
      lambda w: _discovered(w) and w.discovery.can_merge, "Ctrl+J", "git-merge",
      "Make one group of this node. Groups that get one name merge too."),
    A("next group", "Next Unnamed Group", lambda w: w.discovery.go_to_unnamed(), _discovered,
      "F3", "chevron-right"),
    A("sort by names", "Sort by Names…", _sort_by_names,
      lambda w: w.state.project and understands_words(w.state.project),
      about="Type the names of classes, and have the images sorted into them."),
    A("look again", "Look Again", lambda w: w.discover.look(),
      lambda w: w.discover.isVisible() and w.discovery.failed, about="Search for groups again."),
)
# fmt: on
