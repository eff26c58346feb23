"""A descent in words, as Qt's rich text. Every piece of the user's text goes through `escape`."""

import math
from collections.abc import Sequence
from html import escape
from pathlib import Path

from core.dataset.items import TEST
from core.evaluation.prediction import Prediction
from core.project.account import in_words
from core.project.project import Project
from core.project.summary import duration, percentage
from explorer.drawing.theme import Theme
from explorer.state.queries import Answer

_MOST_STEPS = 60
_UNFAMILIAR = (
    "<b>Unfamiliar:</b> it is unlike this class's training images, and may belong to none."
)


def account(project: Project, answer: Answer, theme: Theme) -> str:
    """The image itself is the resource `picture:0`, and its most similar ones follow it."""
    return "".join(
        part(project, answer, theme) for part in (_verdict, _way, _steps, _costs, _similar)
    )


def confidence(prediction: Prediction) -> str:
    sure = prediction.confidence
    return "calibrating…" if math.isnan(sure) else f"{min(sure, 0.99):.0%} sure"


def _verdict(project: Project, answer: Answer, theme: Theme) -> str:
    prediction, query = answer.prediction, answer.query
    lines = [f'<b style="font-size:large">{escape(prediction.label)}</b>', confidence(prediction)]
    if query.row is not None and (truth := project.dataset.label_of(query.row)):
        right = truth == prediction.label
        words = "Right" if right else f"Wrong: it is {escape(truth)}"
        lines.append(_in(theme.path if right else theme.wrong, f"<b>{words}</b>"))
        if project.dataset.parts[query.row] != TEST:
            lines.append(_in(theme.muted, "not a held-out image"))
    lines.append(_in(theme.muted, escape(Path(query.name).name)))
    picture = '<td width="92"><img src="picture:0" width="84" height="84"></td>'
    html = f"<table><tr>{picture * bool(query.thumbnail)}<td>{'<br>'.join(lines)}</td></tr></table>"
    if prediction.unfamiliar:
        html += f"<p>{_in(theme.postponed_ink, _UNFAMILIAR)}</p>"
    if answer.flat.label != prediction.label:
        best = f"<b>{escape(answer.flat.label)}</b> ({confidence(answer.flat)})"
        html += f"<p>The most accurate classifier, which the inbox uses, says {best}.</p>"
    others = [
        escape(name) + ("" if math.isnan(share) else _in(theme.muted, f"&nbsp;{share:.0%}"))
        for name, share in prediction.runners_up[:3]
    ]
    return f"{html}<p>{_in(theme.muted, 'Runners-up:')} {', '.join(others)}</p>"


def _way(project: Project, answer: Answer, theme: Theme) -> str:
    return f"<p>{escape(in_words(project, answer.prediction, answer.hierarchy))}</p>"


def _steps(project: Project, answer: Answer, theme: Theme) -> str:
    prediction, sets = answer.prediction, answer.hierarchy.sets
    rows = []
    for step in prediction.steps[:_MOST_STEPS]:
        both = len(answer.hierarchy.postponed(step.node))
        decision = [
            f"{len(sets[step.node]):,}&nbsp;→&nbsp;<b>{len(sets[step.child]):,}</b>",
            _in(theme.postponed_ink, f"◆{both}") if both else "",
            _in(theme.muted, escape(project.title_of(sets[step.child], answer.hierarchy))),
        ]
        sure = escape(percentage(step.reach)) if answer.has_probabilities else "…"
        rows.append((" ".join(decision), f"{step.margin:+.2f}", sure))
    html = _table(("Classes left", "Margin", "So far"), rows, theme) if rows else ""
    if len(prediction.steps) > _MOST_STEPS:
        html += _in(theme.muted, f"…and {len(prediction.steps) - _MOST_STEPS:,} more steps.")
    if len(prediction.candidates) > 1:
        html += f"<p>Then {len(prediction.candidates):,} classes competed directly.</p>"
    return html


def _costs(project: Project, answer: Answer, theme: Theme) -> str:
    both = answer.prediction, answer.flat
    rows = [
        ("Label", *(escape(one.label) for one in both)),
        ("Classifiers", *(f"{one.classifiers:,}" for one in both)),
        ("Kernel evaluations", *(f"{one.kernel_evaluations:,}" for one in both)),
        ("Deciding", *(duration(one.seconds) for one in both)),
        ("From the file", *(duration(one.total_seconds) for one in both)),
    ]
    return _table(("", answer.choice.method, "flat"), rows, theme)


def _similar(project: Project, answer: Answer, theme: Theme) -> str:
    dataset, links = project.dataset, []
    for index, row in enumerate(answer.similar, 1):
        picture = f'<img src="picture:{index}" width="46" height="46">'
        inside = picture if project.thumbnail(row) else escape(dataset.paths[row])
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
