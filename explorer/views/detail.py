"""What takes the heatmap's place: an image's descent, or the images behind a selection."""

from collections.abc import Sequence
from pathlib import PurePath

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QShowEvent, QTextDocument
from PySide6.QtWidgets import QTextBrowser, QWidget

from core.hierarchy.graph import ClassSet
from core.project.project import Project
from explorer.drawing import painting
from explorer.drawing.theme import GAP, MARGIN
from explorer.state import ExplorerState, Selection
from explorer.state.layout import DETAIL
from explorer.views.account import account, picture_sides
from explorer.views.image_grid import ImageGrid
from explorer.widgets.actions import Actions
from explorer.widgets.layout import column, panel, row
from explorer.widgets.line import Line
from explorer.widgets.text import label

_Sections = list[tuple[str, Sequence[int]]]
_MOST_CLASSES = 300
_OFFERS = ("browse selection", "merge", "class menu")


class DetailPanel(QWidget):
    """Of the two, it shows the one that the user asked for last."""

    def __init__(self, state: ExplorerState, actions: Actions) -> None:
        super().__init__()
        self._state, self._descends = state, False
        self._shown: object = None
        self._selected: Selection | None = None
        self.title, self.text = Line(kind="heading"), label(wrap=True, muted=True)
        self.grid = ImageGrid(state, actions, "Selected images", 66)
        self.account = QTextBrowser(openLinks=False)
        self.account.setAccessibleName("Account of the descent")
        self.account.document().setDocumentMargin(0)
        self.account.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.account.anchorClicked.connect(lambda url: state.queries.descend(int(url.path())))
        offers = row(*(actions.button(name, "link") for name in _OFFERS), None, spacing=0)
        self._selection = panel(column(self.text, (self.grid, 1), offers))
        tools = (actions.button(name, "icon") for name in ("fill detail", "back"))
        top = row((self.title, 1), *tools, spacing=0)
        self.setLayout(
            column(top, (self.account, 1), (self._selection, 1), margin=(MARGIN, GAP, GAP, GAP))
        )
        state.queries.arrived.connect(lambda: self._turn(descends=True))
        state.selection_changed.connect(lambda: self._turn(descends=False))
        for signal in (
            state.queries.answered,
            state.annotations_changed,
            state.points.measured,
            state.choice_changed,
            state.theme_changed,
            state.layout.changed,
        ):
            signal.connect(self._show)

    @property
    def has_content(self) -> bool:
        return bool(self._state.queries.current or self._has_selection)

    @property
    def _has_selection(self) -> bool:
        return bool(self._state.selection.classes or len(self._state.selection.images))

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _turn(self, descends: bool) -> None:
        self._descends = descends
        self._show()

    def _show(self) -> None:
        state = self._state
        if not (self.isVisible() and (project := state.trained)):
            return
        descends = bool(state.queries.current) and (self._descends or not self._has_selection)
        self.account.setVisible(descends)
        self._selection.setVisible(not descends)
        large = state.layout.filled == DETAIL
        outcome = state.selection.label is not None and state.points.outcome(project.choice)
        subject = id(state.queries.answer) if descends else (state.selection, id(outcome))
        if self._shown != (shown := (subject, project.annotations, state.theme, large)):
            self._shown, self._held = shown, (state.queries.answer, outcome)
            if descends:
                self._tell_descent(project, large)
            else:
                title, text, sections = self._of_selection(project, state.selection)
                self.title.say(title)
                self.text.setText(text)
                self.text.setVisible(bool(text))
                few = sum(len(rows) for _, rows in sections) <= 6
                self.grid.set_side(128 if large else 92 if few else 66)
                self.grid.show_sections(sections, afresh=state.selection is not self._selected)
                self._selected = state.selection

    def _tell_descent(self, project: Project, large: bool) -> None:
        query, answer = self._state.queries.current, self._state.queries.answer
        self.title.say(f"Descent of {PurePath(query.name).name}" if query else "")
        if not answer:
            self.account.setPlainText("Descending…")
            return
        document, scrolled = self.account.document(), self.account.verticalScrollBar().value()
        document.clear()
        pictures = answer.query.thumbnail, *(project.thumbnail(one) for one in answer.similar)
        for index, jpeg in enumerate(pictures):
            side = round(picture_sides(large)[bool(index)] * self.devicePixelRatioF())
            kind = QTextDocument.ResourceType.ImageResource.value
            document.addResource(kind, QUrl(f"picture:{index}"), painting.framed(jpeg, side))
        self.account.setHtml(account(project, answer, self._state.theme, large))
        self.account.verticalScrollBar().setValue(scrolled)

    def _of_selection(self, project: Project, chosen: Selection) -> tuple[str, str, _Sections]:
        if len(chosen.images) or chosen.taken_for:
            hint = "Enlarge an image to compare it with both classes."
            mixed = len(chosen.images) and chosen.taken_for not in ((), chosen.classes)
            return chosen.title, hint if mixed else "", [("", chosen.images)]
        if chosen.label is not None:
            return project.classes[chosen.label], *self._of_class(project, chosen.label)
        revision = project.revision()
        names = dict.fromkeys(revision.became(project.classes[one]) for one in chosen.classes)
        sections: _Sections = [
            (name, revision.rows_of(name)[:4]) for name in list(names)[:_MOST_CLASSES]
        ]
        return self._title_of(project, chosen.classes), "", sections

    def _title_of(self, project: Project, classes: ClassSet) -> str:
        """As in the picture, if the node is there."""
        if not (taxonomy := self._state.taxonomy):
            return f"{len(classes):,} classes"
        hierarchy = taxonomy.picture if classes in taxonomy.picture.numbers else taxonomy.whole
        name = project.names_in(hierarchy).get(classes)
        text = name.text if name else project.name_of(classes)
        return f"{text}: {len(classes):,} classes" if text else project.title_of(classes, hierarchy)

    def _of_class(self, project: Project, label: int) -> tuple[str, _Sections]:
        confusions = {"Leave-one-out": project.confusion()}
        if outcome := self._state.points.outcome(project.choice):
            confusions["Held-out"] = project.confusion(outcome)
        lines, right, wrong = [], list[tuple[str, Sequence[int]]](), dict[int, list[int]]()
        for (source, confusion), part in zip(
            confusions.items(), ("Training", "Test"), strict=False
        ):
            own = confusion.truth == label
            rows, said = confusion.rows[own], confusion.predicted[own]
            lines.append(f"{source}: {(said == label).sum()} of {len(said)} right.")
            right.append((part, rows[said == label].tolist()))
            for one, other in zip(rows[said != label].tolist(), said[said != label], strict=True):
                wrong.setdefault(other, []).append(one)
        mistakes = sorted(wrong.items(), key=lambda pair: -len(pair[1]))
        taken = [(f"Taken for {project.classes[other]}", rows) for other, rows in mistakes]
        return "\n".join(lines), [*taken, *right]
