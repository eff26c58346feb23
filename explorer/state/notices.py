"""What is worth saying about the open project at this moment, the most pressing first."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from core.features.estimates import download_phrase
from core.findings.cautions import cautions, weakness
from core.findings.edits import comparison
from core.project.project import Project
from explorer.state.documents import Documents
from explorer.state.explorer import ExplorerState

_UNTESTED = (
    "When the groups are named, check a few images one by one. That gives the taxonomy, its "
    "accuracy and a model."
)
_REMEDIES = {
    "bursts": "group bursts",
    "own tests": "spot check",
    "copies": "duplicates",
    "sites": "split by",
}


class Notice(NamedTuple):
    text: str
    action: str = ""
    """What to do about it, by its name in the table of actions."""


def notices(state: ExplorerState, documents: Documents) -> Iterator[Notice]:
    if documents.lost:
        yield Notice(documents.lost, "locate")
    if documents.news:
        yield Notice(f"The folder has changed: {documents.news.summary()}.", "update")
    if project := state.trained:
        yield from _of_classifier(state, project)
    elif state.project and state.project.revision().accepted and not state.curation.drawn:
        yield Notice(_UNTESTED, "spot check")
    if state.project:
        yield from (Notice(note, "settings") for note in state.project.dataset.notes[:3])


def _of_classifier(state: ExplorerState, project: Project) -> Iterator[Notice]:
    dataset = project.dataset
    if only := state.folds.only:
        yield Notice(f"Showing {len(only)} of {len(project.classes):,} classes.", "refold")
    if project.annotations.edits != project.applied:
        if not (state.runners["training"].busy or state.curation.left_to_check):
            yield Notice("Your edits are not in the taxonomy or the figures yet.", "retrain")
    elif text := comparison(project):
        yield Notice(text)
    if state.taxonomy and (text := weakness(project, state.taxonomy.picture)):
        if can_be_better(project):
            download = download_phrase(replace(project.settings, features="best"))
            text += " Best is far more accurate on photos"
            text += f", and downloads {download}, once." if download else "."
        yield Notice(text, "use best")
    for kind, text in cautions(project):
        if kind != "checked" or not state.curation.drawn:  # Review is showing it.
            yield Notice(text, _REMEDIES.get(kind, ""))
    if count := len(dataset.skipped):
        files = "1 file is" if count == 1 else f"{count:,} files are"
        yield Notice(f"{files} not used. Settings says why.", "settings")


def can_be_better(project: Project) -> bool:
    return not project.dataset.of_vectors and "best" not in project.settings.representations
