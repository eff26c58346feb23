"""A descent in words, as Qt's rich text. Every piece of the user's text goes through `escape`."""

import math
from collections.abc import Sequence
from html import escape

from core.dataset.items import TEST
from core.evaluation.prediction import Prediction
from core.project.account import in_words
from core.project.project import Project
from core.project.summary import duration, percentage
from explorer.drawing.theme import BODY, GAP, MARGIN, SMALL, TIGHT, TITLE, Theme
from explorer.state.queries import Answer

_MOST_STEPS = 60
_AFTER_A_GAP = f' style="margin:{GAP}px 0 0 0"'
_UNFAMILIAR = "Unfamiliar: it is unlike this class's training images, and may belong to none."


def picture_sides(large: bool) -> tuple[int, int]:
    """Of the image itself, and of those that are similar."""
    return (192, 112) if large else (64, 48)


def account(project: Project, answer: Answer, theme: Theme, large: bool) -> str:
    """The image itself is the resource `picture:0`, and its most similar ones follow it."""
    own, similar = picture_sides(large)
    verdict, steps = _verdict(project, answer, theme, own), _steps(project, answer, theme, large)
    if not large:
        return verdict + steps + _similar(project, answer, theme, similar)
    left, right = verdict + _similar(project, answer, theme, similar), steps + _costs(answer, theme)
    cells = f'<td width="50%">{left}</td><td>{right}</td>'
    return f'<table width="100%" cellpadding="{MARGIN}"><tr>{cells}</tr></table>'


def confidence(prediction: Prediction) -> str:
    sure = prediction.confidence
    return "calibrating…" if math.isnan(sure) else f"{min(sure, 0.99):.0%} sure"


def _verdict(project: Project, answer: Answer, theme: Theme, side: int) -> str:
    prediction, query, sure = answer.prediction, answer.query, confidence(answer.prediction)
    if query.row is not None and (truth := project.dataset.label_of(query.row)):
        right = truth == prediction.label
        words = "right" if right else f"wrong: it is {escape(truth)}"
        sure += ", and " if right else ", but "
        sure += _in(theme.path if right else theme.wrong, _strong(words))
        if project.dataset.parts[query.row] != TEST:
            sure += _in(theme.muted, " (not a held-out image)")
    others = [
        escape(name) + ("" if math.isnan(share) or share < 0.005 else f"&nbsp;{share:.0%}")
        for name, share in prediction.runners_up[:3]
    ]
    lines = (
        f'<span style="font-size:{TITLE}px">{_strong(escape(prediction.label))}</span>',
        sure,
        _in(theme.muted, f"Next: {', '.join(others)}" * bool(others), SMALL),
    )
    picture = f'<td width="{side + 10}"><img src="picture:0" width="{side}" height="{side}"></td>'
    words = f'<td valign="middle">{"<br>".join(lines)}</td>'
    remarks = [_UNFAMILIAR] * prediction.unfamiliar
    if answer.flat.label != prediction.label:
        best = f"{_strong(escape(answer.flat.label))} ({confidence(answer.flat)})"
        remarks.append(f"The most accurate classifier, which the inbox uses, says {best}.")
    remarks.append(escape(in_words(project, prediction, answer.hierarchy)))
    html = f"<table><tr>{picture * bool(query.thumbnail)}{words}</tr></table>"
    return html + "".join(map(_paragraph, remarks))


def _steps(project: Project, answer: Answer, theme: Theme, large: bool) -> str:
    prediction, sets = answer.prediction, answer.hierarchy.sets
    rows: list[Sequence[str]] = []
    for step in prediction.steps[:_MOST_STEPS]:
        title = escape(project.title_of(sets[step.child], answer.hierarchy))
        if large and (both := len(answer.hierarchy.postponed(step.node))):
            title += _in(theme.postponed_ink, f" ({both:,} postponed)")
        sure = escape(percentage(step.reach)) if answer.has_probabilities else "…"
        margin = [f"{step.margin:+.2f}"] * large
        rows.append((title, f"{len(sets[step.child]):,}", *margin, _in(theme.path, sure)))
    headings = "Step", "Classes", *["Margin"] * large, "So far"
    html = _table(headings, rows, theme, TIGHT if large else 1) if rows else ""
    if len(prediction.steps) > _MOST_STEPS:
        html += _in(theme.muted, f"…and {len(prediction.steps) - _MOST_STEPS:,} more steps.")
    if len(prediction.candidates) > 1:
        html += _paragraph(f"Then {len(prediction.candidates):,} classes competed directly.")
    return html


def _costs(answer: Answer, theme: Theme) -> str:
    both = answer.prediction, answer.flat
    rows = [
        ("Label", *(escape(one.label) for one in both)),
        ("Classifiers", *(f"{one.classifiers:,}" for one in both)),
        ("Kernel evaluations", *(f"{one.kernel_evaluations:,}" for one in both)),
        ("Deciding", *(duration(one.seconds) for one in both)),
        ("From the file", *(duration(one.total_seconds) for one in both)),
    ]
    return _table(("What it cost", answer.choice.method, "flat"), rows, theme, TIGHT)


def _similar(project: Project, answer: Answer, theme: Theme, side: int) -> str:
    dataset, links = project.dataset, []
    for index, row in enumerate(answer.similar, 1):
        picture = f'<img src="picture:{index}" width="{side}" height="{side}">'
        inside = picture if project.thumbnail(row) else escape(dataset.paths[row])
        links.append(f'<a href="row:{row}">{inside}</a>')
    classes = dict.fromkeys(escape(project.classes[dataset.labels[row]]) for row in answer.similar)
    heading = _in(theme.muted, f"Most similar training images: {', '.join(classes)}", SMALL)
    return _paragraph(f"{heading}<br>{' '.join(links)}")


def _in(colour: str, html: str, size: int = BODY) -> str:
    return f'<span style="color:{colour}; font-size:{size}px">{html}</span>'


def _strong(html: str) -> str:
    return f'<span style="font-weight:600">{html}</span>'


def _paragraph(html: str) -> str:
    return f"<p{_AFTER_A_GAP}>{html}</p>"


def _table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], theme: Theme, padding: int
) -> str:
    html = f'<table width="99%" cellspacing="0" cellpadding="{padding}"{_AFTER_A_GAP}>'
    for first, *others in ([_in(theme.muted, one, SMALL) for one in headings], *rows):
        cells = "".join(f'<td align="right">{cell}</td>' for cell in others)
        html += f"<tr><td>{first}</td>{cells}</tr>"
    return f"{html}</table>"
