"""The images behind whatever is selected."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from core.evaluation.confusion import Confusion
from core.hierarchy.graph import ClassSet
from core.project.naming import Name
from core.project.project import Project
from core.project.similarity import nearest_among
from explorer.state import ExplorerState, Selection
from explorer.state.curation import Scope
from explorer.views.context_menus import browse_classes, fill_classes_menu
from explorer.views.gallery import Card, Gallery, card_of
from explorer.widgets.layout import button, column, menu_button, row
from explorer.widgets.text import label

_NOTHING = "Click a class or a node in the taxonomy, a cell of the heatmap, or a finding."

_Strip = tuple[str, int, Callable[[int], Card]]


class Inspector(QWidget):
    """Up to three galleries side by side."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.title, self.text = label(wrap=True), label(wrap=True)
        bold = self.title.font()
        bold.setBold(True)
        self.title.setFont(bold)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(
            lambda: fill_classes_menu(self.menu, self, state, state.selection.classes)
        )
        self._actions = menu_button("Actions", self.menu)
        self.browse = button("Grid", self._browse)
        self.browse.setToolTip("Review all these images in the grid")
        self.headings = [label(wrap=True, muted=True) for _ in range(3)]
        self.galleries = [Gallery(state, "Selected images") for _ in range(3)]
        self._in_step = False
        for gallery in self.galleries:
            gallery.verticalScrollBar().valueChanged.connect(self._scroll_together)
        self.galleries[0].chosen.connect(self._choose_class)
        headings = row(*((heading, 1) for heading in self.headings), spacing=2)
        galleries = row(*((gallery, 1) for gallery in self.galleries), spacing=2)
        self.setLayout(
            column(
                row((self.title, 1), self.browse, self._actions),
                self.text,
                headings,
                (galleries, 1),
                margin=6,
            )
        )
        for signal in (state.selection_changed, state.annotations_changed, state.points.grown):
            signal.connect(self._show)
        state.choice_changed.connect(self._show)
        state.taxonomy_changed.connect(self._show)
        self._shown: object = None
        self._show()

    def _show(self) -> None:
        project, chosen = self._state.project, self._state.selection
        outcome = (
            self._state.points.outcome(project.choice)
            if project and chosen.label is not None
            else None
        )
        named = self._name_of(chosen.classes)
        shown = project, chosen, project and project.annotations, id(outcome), named
        if shown == self._shown:
            return
        self._shown = shown
        title, text = chosen.title, ""
        strips: list[_Strip] = []
        if not project or not (chosen.classes or chosen.images):
            text = _NOTHING
        elif chosen.images or chosen.taken_for:
            strips = _images(project, chosen)
        elif chosen.label is not None:
            tested = project.confusion(outcome) if outcome else None
            title, (text, strips) = (
                project.classes[chosen.label],
                _one_class(project, chosen.label, tested),
            )
        else:
            title, strips = named.text, _covers(project, chosen.classes)
        self.title.setText(title)
        font = self.title.font()
        font.setItalic(named.suggested and not (chosen.images or chosen.taken_for))
        self.title.setFont(font)
        self.text.setText(text)
        self.text.setVisible(bool(text))
        self._actions.setVisible(bool(chosen.classes))
        self.browse.setVisible(bool(strips))
        self._in_step = len(strips) == 3
        for index, (heading, gallery) in enumerate(zip(self.headings, self.galleries, strict=True)):
            name, count, card = (
                strips[index] if index < len(strips) else ("", 0, list[Card]().__getitem__)
            )
            heading.setText(name)
            gallery.present(count, card)
            gallery.setAccessibleName(name or "Selected images")
            hidden = self._in_step and index < 2
            gallery.setVerticalScrollBarPolicy(
                Qt.ScrollBarPolicy.ScrollBarAlwaysOff
                if hidden
                else Qt.ScrollBarPolicy.ScrollBarAsNeeded
            )
            gallery.setWrapping(not self._in_step)
            gallery.setFlow(Gallery.Flow.TopToBottom if self._in_step else Gallery.Flow.LeftToRight)
            heading.setVisible(index < len(strips))
            gallery.setVisible(index < max(len(strips), 1))

    def _browse(self) -> None:
        chosen = self._state.selection
        if chosen.images or chosen.taken_for:
            self._state.curation.browse(Scope(self.title.text(), chosen.images))
        else:
            browse_classes(self._state, chosen.classes, self.title.text())

    def _name_of(self, classes: ClassSet) -> Name:
        """As in the picture, if the node is there. A name is followed by the node's size."""
        project, taxonomy = self._state.trained, self._state.taxonomy
        if not project or not taxonomy or len(classes) < 2:
            return Name(f"{len(classes):,} classes")
        hierarchy = taxonomy.picture if classes in taxonomy.picture.numbers else taxonomy.whole
        name = project.names_in(hierarchy).get(classes) or Name(project.name_of(classes))
        if name.text:
            return name._replace(text=f"{name.text}: {len(classes):,} classes")
        return Name(project.title_of(classes, hierarchy))

    def _scroll_together(self, position: int) -> None:
        for gallery in self.galleries if self._in_step else ():
            gallery.verticalScrollBar().setValue(position)

    def _choose_class(self, index: int) -> None:
        chosen = self._state.selection
        if len(chosen.classes) > 1 and not chosen.images and not chosen.taken_for:
            self._state.select(Selection((chosen.classes[index],)))


def _covers(project: Project, classes: ClassSet) -> list[_Strip]:
    def card(index: int) -> Card:
        name = project.classes[classes[index]]
        return Card(project.cover(classes[index]), name, (name,))

    return [("", len(classes), card)]


def _one_class(project: Project, label: int, tested: Confusion | None) -> tuple[str, list[_Strip]]:
    lines, strips = [], []
    for name, source, confusion in (
        ("Training", "Leave-one-out", project.confusion()),
        ("Test", "Held-out", tested),
    ):
        if confusion is None:
            lines.append(f"{source}: pending…")
            continue
        own = np.flatnonzero(confusion.truth == label)
        own = own[np.argsort(confusion.predicted[own] == label, kind="stable")]
        rows, predicted = confusion.rows[own].tolist(), confusion.predicted[own].tolist()
        mistakes = Counter(other for other in predicted if other != label).most_common(3)
        taken = ", ".join(f"{project.classes[other]} ({count})" for other, count in mistakes)
        lines.append(
            f"{source}: {predicted.count(label)} of {len(predicted)} right."
            + (f" Taken for {taken}." if taken else "")
        )
        strips.append(_verdicts(project, f"{name} ({len(rows)})", rows, predicted))
    return "\n".join(lines), strips


def _verdicts(
    project: Project, heading: str, rows: Sequence[int], predicted: Sequence[int]
) -> _Strip:
    def card(index: int) -> Card:
        return card_of(project, rows[index], predicted[index])._replace(
            caption=project.classes[predicted[index]]
        )

    return heading, len(rows), card


def _images(project: Project, chosen: Selection) -> list[_Strip]:
    """Images that were confused stand beside their nearest training images from both sides."""
    rows, labels = chosen.images, project.dataset.labels
    strips: list[_Strip] = [("Image", len(rows), lambda index: card_of(project, rows[index]))]
    if not chosen.taken_for or chosen.taken_for == chosen.classes:
        return strips

    def beside(own: bool) -> Callable[[int], Card]:
        @cache
        def card(index: int) -> Card:
            side = (
                chosen.classes
                if (labels[rows[index]] in chosen.classes) == own
                else chosen.taken_for
            )
            nearest = nearest_among(project, rows[index], side)
            return Card(b"", "no other", ()) if nearest is None else card_of(project, nearest)

        return card

    return [
        *strips,
        ("Nearest of its own", len(rows), beside(True)),
        ("Nearest of the other", len(rows), beside(False)),
    ]
