"""A descent in words, as Qt's rich text. Every piece of the user's text goes through `escape`."""

import math
from collections.abc import Sequence
from html import escape
from pathlib import Path

from core.dataset.split import TEST
from core.hierarchy.graph import ClassSet
from core.prediction import Prediction
from core.project import Project
from core.report import duration
from explorer.state.trials import Answer
from explorer.theme import Theme

_MOST_STEPS = 60
_UNFAMILIAR = (
    "<b>Unfamiliar:</b> it is unlike this class's training images, and may belong to none."
)


def account(project: Project, answer: Answer, theme: Theme) -> str:
    """The image itself is the resource `picture:0`, and its most similar ones follow it."""
    return "".join(part(project, answer, theme) for part in (_verdict, _steps, _costs, _similar))


def confidence(prediction: Prediction) -> str:
    sure = prediction.confidence
    return "calibrating…" if math.isnan(sure) else f"{min(sure, 0.99):.0%} sure"


def _verdict(project: Project, answer: Answer, theme: Theme) -> str:
    prediction, trial = answer.prediction, answer.trial
    lines = [f'<b style="font-size:large">{escape(prediction.label)}</b>', confidence(prediction)]
    if trial.row is not None and project.dataset.labels[trial.row] >= 0:
        truth = project.classes[project.dataset.labels[trial.row]]
        right = truth == prediction.label
        words = "Right" if right else f"Wrong: it is {escape(truth)}"
        lines.append(_in(theme.path if right else theme.wrong, f"<b>{words}</b>"))
        if project.dataset.parts[trial.row] != TEST:
            lines.append(_in(theme.muted, "not a held-out image"))
    lines.append(_in(theme.muted, escape(Path(trial.name).name)))
    picture = '<td width="92"><img src="picture:0" width="84" height="84"></td>'
    html = f"<table><tr>{picture * bool(trial.thumbnail)}<td>{'<br>'.join(lines)}</td></tr></table>"
    if prediction.unfamiliar:
        html += f"<p>{_in(theme.postponed_ink, _UNFAMILIAR)}</p>"
    others = [
        escape(name) + ("" if math.isnan(share) else _in(theme.muted, f"&nbsp;{share:.0%}"))
        for name, share in prediction.runners_up[:3]
    ]
    return f"{html}<p>{_in(theme.muted, 'Runners-up:')} {', '.join(others)}</p>"


def _steps(project: Project, answer: Answer, theme: Theme) -> str:
    prediction, sets = answer.prediction, answer.hierarchy.sets
    rows = []
    for step in prediction.steps[:_MOST_STEPS]:
        both = len(answer.hierarchy.postponed(step.node))
        decision = [
            f"{len(sets[step.node]):,}&nbsp;→&nbsp;<b>{len(sets[step.child]):,}</b>",
            _in(theme.postponed_ink, f"◆{both}") if both else "",
            _in(theme.muted, escape(_some_of(project, sets[step.child], prediction))),
        ]
        sure = f"{step.probability:.0%}" if answer.has_probabilities else "…"
        rows.append((" ".join(decision), f"{step.margin:+.2f}", sure))
    html = _table(("Classes left", "Margin", "Sure"), rows, theme) if rows else ""
    if len(prediction.steps) > _MOST_STEPS:
        html += _in(theme.muted, f"…and {len(prediction.steps) - _MOST_STEPS:,} more steps.")
    if len(prediction.candidates) > 1:
        html += f"<p>Then {len(prediction.candidates):,} classes competed directly.</p>"
    return html


def _some_of(project: Project, classes: ClassSet, prediction: Prediction) -> str:
    """A node's name, or else a class or two of it, those in the running first."""
    if name := project.name_of(classes):
        return name
    running = {prediction.label: 0} | {other.label: 1 for other in prediction.runners_up}
    names = sorted((project.classes[label] for label in classes), key=lambda n: running.get(n, 2))
    shown = names[: 1 if len(names[0] + names[1]) > 16 else 2]
    return ", ".join(shown) + ("…" if len(names) > len(shown) else "")


def _costs(project: Project, answer: Answer, theme: Theme) -> str:
    both = answer.prediction, answer.flat
    rows = [
        ("Label", *(escape(one.label) for one in both)),
        ("Classifiers", *(f"{one.classifiers:,}" for one in both)),
        ("Kernel evaluations", *(f"{one.kernel_evaluations:,}" for one in both)),
        ("Time", *(duration(one.seconds) for one in both)),
    ]
    return _table(("", answer.choice.method, "flat"), rows, theme)


def _similar(project: Project, answer: Answer, theme: Theme) -> str:
    dataset, links = project.dataset, []
    for index, row in enumerate(answer.similar, 1):
        picture = f'<img src="picture:{index}" width="46" height="46">'
        inside = picture if project.corpus.thumbnails[row] else escape(dataset.paths[row])
        links.append(f'<a href="row:{row}">{inside}</a>')
    classes = dict.fromkeys(escape(project.classes[dataset.labels[row]]) for row in answer.similar)
    heading = _in(theme.muted, "Most similar training images")
    return f"<p>{heading}<br>{' '.join(links)}<br>{', '.join(classes)}</p>"


def _in(colour: str, html: str) -> str:
    return f'<span style="color:{colour}">{html}</span>'


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]], theme: Theme) -> str:
    html = '<table width="99%" cellspacing="0" cellpadding="2" style="margin-top:8px">'
    for index, (first, *others) in enumerate(([_in(theme.muted, h) for h in headings], *rows)):
        html += f'<tr bgcolor="{theme.card if index % 2 else theme.ground}"><td>{first}</td>'
        html += "".join(f'<td align="right">{cell}</td>' for cell in others) + "</tr>"
    return f"{html}</table>"
