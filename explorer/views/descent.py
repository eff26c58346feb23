"""One image's descent told step by step, and the images that are at hand to try."""

import math
from html import escape
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QFrame, QSplitter, QTabWidget, QTextBrowser

from core.dataset.split import TEST
from core.hierarchy.graph import ClassSet
from core.prediction import Prediction
from core.project import Project
from core.report import duration
from explorer.figures import pen
from explorer.state import ExplorerState
from explorer.state.trials import Answer
from explorer.theme import Theme
from explorer.views.gallery import Card, Gallery, card_of

_INVITATION = (
    "<h3>See an image's descent</h3><p>Drop images anywhere on the window, paste one, or click a "
    "held-out image below.</p><p>Its way through the taxonomy lights up, and each decision is "
    "told here.</p>"
)
_TABLE = '<table width="99%" cellspacing="0" cellpadding="2" style="margin-top:8px">'
_MOST_STEPS = 60


class Account(QTextBrowser):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(openLinks=False)
        self._state = state
        self.setAccessibleName("Account of the descent")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(8)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.anchorClicked.connect(lambda url: state.trials.descend(int(url.path())))
        for signal in (state.trials.answered, state.theme_changed, state.annotations_changed):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        project, trials = self._state.project, self._state.trials
        if not (project and trials.answer):
            self.setHtml("<p>Descending…</p>" if trials.current else _INVITATION)
            return
        answer, scrolled = trials.answer, self.verticalScrollBar().value()
        self.document().clear()
        pictures = [
            answer.trial.thumbnail,
            *(project.corpus.thumbnails[row] for row in answer.similar),
        ]
        for index, jpeg in enumerate(pictures):
            side = round((84 if index == 0 else 46) * self.devicePixelRatioF())
            image = (
                pen.square(jpeg).scaled(side, side, mode=Qt.TransformationMode.SmoothTransformation)
                if jpeg
                else QImage()
            )
            self.document().addResource(
                QTextDocument.ResourceType.ImageResource.value, QUrl(f"picture:{index}"), image
            )
        self.setHtml(_account(project, answer, self._state.theme))
        self.verticalScrollBar().setValue(scrolled)


def _account(project: Project, answer: Answer, theme: Theme) -> str:
    """Every piece of the user's text goes through `escape`."""
    prediction, trial, flat = answer.prediction, answer.trial, answer.flat

    def muted(html: str) -> str:
        return f'<span style="color:{theme.muted}">{html}</span>'

    verdict = ""
    if trial.row is not None and project.dataset.labels[trial.row] >= 0:
        truth = project.classes[project.dataset.labels[trial.row]]
        colour, words = (
            (theme.path, "Right")
            if truth == prediction.label
            else (theme.wrong, f"Wrong: it is {escape(truth)}")
        )
        seen = "" if project.dataset.parts[trial.row] == TEST else muted(" (not a held-out image)")
        verdict = f'<br><b style="color:{colour}">{words}</b>{seen}'
    picture = (
        '<td width="92"><img src="picture:0" width="84" height="84"></td>'
        if trial.thumbnail
        else ""
    )
    html = [
        f'<table><tr>{picture}<td><b style="font-size:large">{escape(prediction.label)}</b><br>{_confidence(prediction)}'
        f"{verdict}<br>{muted(escape(Path(trial.name).name))}</td></tr></table>"
    ]
    if prediction.unfamiliar:
        html.append(
            f'<p style="color:{theme.postponed_ink}"><b>Unfamiliar:</b> it is unlike the training images of this class, and may belong to none.</p>'
        )
    others = [
        escape(name) + ("" if math.isnan(p) else muted(f"&nbsp;{p:.0%}"))
        for name, p in prediction.runners_up[:3]
    ]
    html.append(f"<p>{muted('Runners-up:')} {', '.join(others)}</p>")

    html.append(_TABLE)
    if prediction.steps:
        html.append(
            f'<tr style="color:{theme.muted}"><td colspan="2">Classes left</td><td align="right">Margin</td><td align="right">Sure</td></tr>'
        )
    sets = answer.hierarchy.sets
    known = answer.choice.method == "hedged" or not math.isnan(prediction.confidence)
    for number, step in enumerate(prediction.steps[:_MOST_STEPS], 1):
        ground = f' bgcolor="{theme.card}"' if number % 2 else ""
        both = len(answer.hierarchy.postponed(step.node))
        postponed = f' <span style="color:{theme.postponed_ink}">◆{both}</span>' if both else ""
        sure = f"{step.probability:.0%}" if known else "…"
        html.append(
            f"<tr{ground}><td>{muted(str(number))}</td><td>{len(sets[step.node]):,} → <b>{len(sets[step.child]):,}</b>{postponed} "
            f'{muted(_sample(project, sets[step.child], prediction))}</td><td align="right">{step.margin:+.2f}</td><td align="right">{sure}</td></tr>'
        )
    html.append("</table>")
    if len(prediction.steps) > _MOST_STEPS:
        html.append(muted(f"…and {len(prediction.steps) - _MOST_STEPS:,} more steps."))
    if len(prediction.candidates) > 1:
        html.append(
            f"<p>{len(prediction.candidates):,} classes competed at the end, and {escape(prediction.label)} won.</p>"
        )

    html.append(
        f'{_TABLE}<tr style="color:{theme.muted}"><td></td><td>{answer.choice.method}</td><td>flat</td></tr>'
    )
    for name, cells in (
        ("Label", [escape(p.label) for p in (prediction, flat)]),
        ("Classifiers", [f"{p.classifiers:,}" for p in (prediction, flat)]),
        ("Kernel evals", [f"{p.kernel_evaluations:,}" for p in (prediction, flat)]),
        ("Time", [duration(p.seconds) for p in (prediction, flat)]),
    ):
        html.append(f"<tr><td>{muted(name)}</td><td>{cells[0]}</td><td>{cells[1]}</td></tr>")
    html.append(f"</table><p>{muted('Most similar training images')}<br>")
    for index, row in enumerate(answer.similar, 1):
        path = escape(project.dataset.paths[row])
        inside = (
            f'<img src="picture:{index}" width="46" height="46">'
            if project.corpus.thumbnails[row]
            else path
        )
        html.append(f'<a href="row:{row}">{inside}</a> ')
    classes = dict.fromkeys(
        escape(project.classes[project.dataset.labels[row]]) for row in answer.similar
    )
    return "".join(html) + f"<br>{', '.join(classes)}</p>"


def _confidence(prediction: Prediction) -> str:
    return (
        "calibrating…"
        if math.isnan(prediction.confidence)
        else f"{min(prediction.confidence, 0.99):.0%} sure"
    )


def _sample(project: Project, classes: ClassSet, prediction: Prediction) -> str:
    """A node's name, or else two of its classes, those in the running first."""
    if name := project.name_of(classes):
        return escape(name)
    running = {prediction.label: 0} | {other.label: 1 for other in prediction.runners_up}
    names = sorted(
        (project.classes[label] for label in classes), key=lambda name: running.get(name, 2)
    )
    shown = names[: 1 if len(names[0]) > 11 else 2]
    return escape(", ".join(shown)) + ("…" if len(names) > len(shown) else "")


class DescentPanel(QSplitter):
    def __init__(self, state: ExplorerState) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._state = state
        self.account = Account(state)
        self.held_out, self.dropped = (
            Gallery(state, "Held-out images"),
            Gallery(state, "Your images"),
        )
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.held_out, "Held-out")
        self.tabs.addTab(self.dropped, "Yours")
        self.addWidget(self.account)
        self.addWidget(self.tabs)
        self.setSizes([640, 330])
        self.dropped.chosen.connect(lambda index: state.trials.show(state.trials.dropped[index]))
        state.project_changed.connect(self._list_held_out)
        state.trials.listed.connect(self._list_dropped)
        for signal in (state.choice_changed, state.points.grown):
            signal.connect(self.held_out.viewport().update)

    def _list_held_out(self) -> None:
        if project := self._state.project:
            order = np.random.default_rng(0).permutation(len(project.dataset.test))

            def card(index: int) -> Card:
                outcome = project.tradeoff.outcomes.peek(project.choice)
                said = int(outcome.predicted[order[index]]) if outcome else None
                return card_of(project, int(project.dataset.test[order[index]]), said)

            self.held_out.present(len(order), card)
            self.tabs.setTabText(0, f"Held-out ({len(order):,})")

    def _list_dropped(self) -> None:
        trials = self._state.trials
        dropped = trials.dropped

        def card(index: int) -> Card:
            trial = dropped[index]
            prediction = trials.predictions.get(trial)
            said = f"{prediction.label}, {_confidence(prediction)}" if prediction else ""
            return Card(
                trial.thumbnail, prediction.label if prediction else "…", (trial.name, said)
            )

        if len(dropped) != self.dropped.cards.count:
            self.dropped.present(len(dropped), card)
            self.tabs.setTabText(1, f"Yours ({len(dropped):,})" if dropped else "Yours")
            self.tabs.setCurrentIndex(bool(dropped))
        self.dropped.viewport().update()
