"""What a spot check has shown. `dataset/spot_check.py` draws its images."""

from dataclasses import dataclass

from core.cascade.leave_one_out import Ranking
from core.curation.suggestions import Suggestions, suggestions_of
from core.project.project import Project
from core.runtime.metrics import wilson
from core.runtime.progress import Progress


@dataclass(frozen=True)
class SpotCheck:
    images: int
    accuracy: float
    """The share of them that the flat classifier gets right without having learned from them."""
    accuracy_low: float
    accuracy_high: float
    """With `accuracy_low`, the 95% interval of the accuracy on their whole batch."""

    @classmethod
    def of(cls, answers: Ranking) -> "SpotCheck | None":
        if not len(answers):
            return None
        accuracy = float(answers.right.mean())
        return cls(len(answers), accuracy, *wilson(accuracy, len(answers)))

    def __str__(self) -> str:
        return (
            f"Spot check of {self.images:,} images: {self.accuracy:.0%} right, so "
            f"{100 * self.accuracy_low:.0f}–{self.accuracy_high:.0%} of their batch."
        )


def spot_check(project: Project, *, progress: Progress | None = None) -> SpotCheck | None:
    """The result of the latest, if there has been one."""
    if not len(project.revision().marked(project.found).checked):
        return None
    if project.has_classifier and project.is_trained:
        return SpotCheck.of(project.classifier.spot_check)
    return shown_by(suggestions_of(project, progress or Progress()))


def shown_by(said: Suggestions | None) -> SpotCheck | None:
    return SpotCheck.of(said.sureness.checked) if said and said.sureness else None
