"""The operating point's figures beside the flat classifier's, and any reason to doubt them."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from core.evaluation.candour import cautions
from core.evaluation.comparison import before_and_after
from core.evaluation.tradeoff import price
from core.progress import Progress
from core.report import duration, margin
from core.settings import FLAT, Settings
from explorer.state import ExplorerState
from explorer.state.folds import Folds
from explorer.views import explanations
from explorer.views.layout import button, column, row
from explorer.views.text import label, tip

PENDING = "pending…"


class Figure(QWidget):
    def __init__(self, name: str, explanation: str) -> None:
        super().__init__()
        self.value, self.remark = label("–"), label(muted=True)
        large = self.value.font()
        large.setBold(True)
        large.setPointSizeF(1.25 * large.pointSizeF())
        self.value.setFont(large)
        self.value.setAccessibleName(name)
        self.setToolTip(tip(explanation))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(row(self.value, label(name), None), self.remark, spacing=0))

    def set(self, value: str, remark: str) -> None:
        self.value.setText(value)
        self.remark.setText(remark)


class Figures(QWidget):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self.accuracy = Figure("held-out accuracy", explanations.HELD_OUT)
        self.flat = Figure(
            "flat, held-out", f"{explanations.HELD_OUT} Leave-one-out: {explanations.LEFT_OUT}"
        )
        self.classifiers = Figure("classifiers", explanations.COSTS["classifiers"])
        self.evaluations = Figure("kernel evaluations", explanations.COSTS["kernel_evaluations"])
        self.seconds = Figure("per image", explanations.COSTS["seconds"])
        parts = (
            (self.accuracy, 6),
            (self.flat, 5),
            (self.classifiers, 5),
            (self.evaluations, 6),
            (self.seconds, 7),
        )
        self.setLayout(row(*parts))
        state.choice_changed.connect(self._show)
        state.points.measured.connect(self._show)

    def _show(self) -> None:
        if not (project := self._state.project):
            return
        now, base = (self._state.points.outcome(choice) for choice in (project.choice, FLAT))
        left_out = f"leave-one-out {project.fit.flat.left_out.accuracy:.1%}"
        self.flat.set(f"{base.point.accuracy:.1%}" if base else PENDING, left_out)
        if not now or not base:
            for figure in (self.accuracy, self.classifiers, self.evaluations, self.seconds):
                figure.set(PENDING, "")
            return
        point, flat = now.point, base.point
        self.accuracy.set(
            f"{point.accuracy:.1%}",
            f"{margin(point.accuracy_error)}; {price(point, flat).partition(',')[0]}",
        )
        for figure, own, whole in (
            (self.classifiers, point.classifiers, flat.classifiers),
            (self.evaluations, point.kernel_evaluations, flat.kernel_evaluations),
        ):
            saving = f"; {whole / own:.1f}× fewer" if 0 < own < whole / 1.05 else ""
            figure.set(f"{own:,.{int(own < 100)}f}", f"flat {whole:,.0f}{saving}")
        features = (
            f"; features {duration(project.corpus.seconds)} more" if project.corpus.seconds else ""
        )
        self.seconds.set(duration(point.seconds), f"flat {duration(flat.seconds)}{features}")


class Notice(QFrame):
    """One line across the window, with at most one thing to do about it."""

    def __init__(self, action: str = "", act: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.action = button(action, act)
        dismiss = button("×", self.hide)
        dismiss.setFlat(True)
        dismiss.setFixedWidth(24)
        dismiss.setAccessibleName("Dismiss")
        self.setLayout(row((self.text, 1), self.action, dismiss, margin=3))
        self.action.setVisible(bool(action))
        self.hide()

    def say(self, text: str) -> None:
        if text != self.text.text():
            self.text.setText(text)
            self.setVisible(bool(text))


class Notices(QWidget):
    def __init__(
        self,
        state: ExplorerState,
        train_again: Callable[[Settings], None],
        report: Callable[[], None],
    ) -> None:
        super().__init__()
        self._state = state

        def group_bursts() -> None:
            if state.project:
                train_again(replace(state.project.settings, group_bursts=True))

        self.notices = {
            "skipped": Notice("Show the Report", report),
            "bursts": Notice("Keep Each Burst on One Side", group_bursts),
            "divergence": Notice(),
            "linear": Notice(),
            "edits": Notice("Retrain", state.retrain),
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
            points.measured,
            points.examined,
        ):
            signal.connect(self._show)
        state.theme_changed.connect(self._colour)
        self._colour()

    def _forget(self) -> None:
        """What was dismissed for one project is said again for the next."""
        for notice in self.notices.values():
            notice.say("")

    def _colour(self) -> None:
        for notice in self.notices.values():
            palette = notice.palette()
            palette.setColor(palette.ColorRole.Window, self._state.theme.postponed_ground)
            notice.setPalette(palette)
            notice.setBackgroundRole(palette.ColorRole.Window)
            notice.setAutoFillBackground(True)

    def _show(self) -> None:
        if not (project := self._state.project):
            return
        texts = dict(cautions(project))
        dataset = project.dataset
        skipped, capped = len(dataset.skipped), sum(count for _, count in dataset.capped)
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
        elif self._state.points.outcome(FLAT) and (pair := before_and_after(project, Progress())):
            texts["comparison"] = (
                f"Flat accuracy is {pair[1]:.1%} with your edits and was {pair[0]:.1%} without, "
                "on the same test images and classes."
            )
        if self._state.folds.only:
            texts["only"] = (
                f"Showing {len(self._state.folds.only)} of {len(project.classes):,} classes."
            )
        for kind, notice in self.notices.items():
            notice.say(texts.get(kind, ""))
