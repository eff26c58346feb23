"""Reasons to doubt the figures, and things left to do, a line each."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QFrame, QMessageBox, QWidget

import resources
from core.features.estimates import download_phrase
from core.findings.cautions import cautions, weakness
from core.findings.edits import comparison
from core.hierarchy.folding import top
from core.project.project import Project
from core.settings import NO_DOWNLOAD
from explorer.dialogs import questions
from explorer.state import ExplorerState
from explorer.state.documents import Documents
from explorer.state.folds import Folds
from explorer.widgets.layout import button, column, row
from explorer.widgets.line import Line

_UNTESTED = (
    "Labels given to a whole group cannot test. When the groups are named, a spot check gives the "
    "accuracy, the taxonomy and a model."
)


class Notice(QFrame):
    """One line across the window, with at most one thing to do about it."""

    def __init__(self, action: str = "", act: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.text = Line()
        self.more = button("More", self._explain)
        self.more.setFlat(True)
        self.text.shortened.connect(self.more.setVisible)
        self.action = button(action, act)
        dismiss = button("×", self.hide)
        dismiss.setFlat(True)
        dismiss.setFixedWidth(24)
        dismiss.setAccessibleName("Dismiss")
        self.setLayout(row((self.text, 1), self.more, self.action, dismiss))
        self.setContentsMargins(6, 0, 0, 0)
        self.action.setVisible(bool(action))
        self.hide()

    def say(self, text: str) -> None:
        if text != self.text.whole:
            self.text.say(text)
            self.setVisible(bool(text))

    def _explain(self) -> None:
        questions.opened(questions.message(self, self.text.whole, QMessageBox.Icon.Information))


class Notices(QWidget):
    def __init__(
        self,
        state: ExplorerState,
        documents: Documents,
        report: Callable[[], None],
        locate: Callable[[], None],
    ) -> None:
        super().__init__()
        self._state, self._documents = state, documents

        def group_bursts() -> None:
            if state.trained:
                documents.train_again(replace(state.trained.settings, group_bursts=True))

        def use_best() -> None:
            if state.trained:
                documents.train_again(replace(state.trained.settings, features="best"))

        self._invitation = self._weakness = ""
        self.notices = {
            "news": Notice("Update…", documents.propose_update),
            "lost": Notice("Locate…", locate),
            "sample": Notice("Retrain with Best", use_best),
            "weak": Notice("Retrain with Best", use_best),
            "skipped": Notice("Show the Report", report),
            "bursts": Notice("Keep Each Burst on One Side", group_bursts),
            "divergence": Notice(),
            "few tests": Notice(),
            "copies": Notice(),
            "own tests": Notice("Spot Check", state.curation.spot_check),
            "checked": Notice(),
            "linear": Notice(),
            "edited tests": Notice(),
            "edits": Notice("Retrain", documents.retrain),
            "comparison": Notice(),
            "only": Notice("Show All Classes", lambda: state.fold(Folds())),
        }
        self.setLayout(column(*self.notices.values(), spacing=2))
        points = state.points
        state.project_changed.connect(self._forget)
        for signal in (
            state.project_changed,
            state.annotations_changed,
            state.taxonomy_changed,
            documents.checked,
            points.measured,
        ):
            signal.connect(self._show)
        state.theme_changed.connect(self._colour)
        self._colour()

    def _forget(self) -> None:
        """What was dismissed for one project is said again for the next."""
        for notice in self.notices.values():
            notice.say("")
        project = self._state.trained
        self._invitation = self._weakness = ""
        if project:
            self._invitation = _invitation(project)
            whole = self._state.points.hierarchy(project.choice)[0]
            if whole and not self._invitation:
                self._weakness = weakness(project, top(whole))
            better = (
                not project.dataset.of_vectors and "best" not in project.settings.representations
            )
            self.notices["weak"].action.setVisible(better)
            if self._weakness and better:
                self._weakness = self._weakness.replace(". ", f". {_cost_of_best(project)} ", 1)

    def _colour(self) -> None:
        for notice in self.notices.values():
            palette = notice.palette()
            palette.setColor(palette.ColorRole.Window, self._state.theme.postponed_ground)
            notice.setPalette(palette)
            notice.setBackgroundRole(palette.ColorRole.Window)
            notice.setAutoFillBackground(True)

    def _show(self) -> None:
        texts = self._of_classifier(self._state.trained) if self._state.trained else {}
        if news := self._documents.news:
            texts["news"] = f"The folder has changed: {news.summary()}."
        if not self._state.trained and (project := self._state.project):
            texts["own tests"] = _UNTESTED * bool(project.revision().accepted)
        texts["lost"] = self._documents.lost
        for kind, notice in self.notices.items():
            notice.say(texts.get(kind, ""))

    def _of_classifier(self, project: Project) -> dict[str, str]:
        texts = dict(cautions(project), sample=self._invitation, weak=self._weakness)
        dataset = project.dataset
        self.notices["bursts"].action.setVisible(dataset.plain)
        skipped, capped = len(dataset.skipped), sum(dataset.capped.values())
        counts = [
            f"{n:,} {what}"
            for n, what in ((skipped, "skipped"), (capped, "past their class's cap"))
            if n
        ]
        if counts or dataset.notes:
            texts["skipped"] = " ".join(
                [f"Files not used: {', '.join(counts)}."] * bool(counts) + list(dataset.notes[:1])
            )
        if project.annotations.edits != project.applied:
            texts["edits"] = (
                f"The edits have changed since training (now {len(project.annotations.edits)}). "
                "Retrain to see what they do."
            )
        else:
            texts["comparison"] = comparison(project)
        if self._state.folds.only:
            texts["only"] = (
                f"Showing {len(self._state.folds.only)} of {len(project.classes):,} classes."
            )
        return texts


def _invitation(project: Project) -> str:
    """The sample opens with no network, and so with weaker features than it could have."""
    if project.dataset.root != resources.SAMPLE or project.settings.features != NO_DOWNLOAD:
        return ""
    return f"The sample is described by shape and colour alone. {_cost_of_best(project)}"


def _cost_of_best(project: Project) -> str:
    download = download_phrase(replace(project.settings, features="best"))
    cost = f"downloads {download}, once" if download else "its models are on this computer"
    return f"Best is far more accurate on photos, and {cost}."
