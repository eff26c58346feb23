"""The pairs of classes that are taken for each other."""

from collections import defaultdict
from dataclasses import dataclass

from core.evaluation.confusion import Confusion
from core.findings.cautions import prefers_test_images
from core.findings.finding import Finding, FindingTarget, Row, tabulated
from core.project.project import Project
from core.runtime.progress import Progress
from core.settings import FLAT, Choice


@dataclass(frozen=True)
class TopPairs:
    """The confused pairs in a few words each, by their rank."""

    project: Project
    confusion: Confusion

    @property
    def ranked(self) -> Confusion:
        """Where nothing was mistaken, the second choices show what came closest."""
        return self.confusion if len(self.confusion.pairs.truth) else self.confusion.second_choices

    def __len__(self) -> int:
        return len(self.ranked.pairs.truth)

    @property
    def title(self) -> str:
        if self.ranked is self.confusion:
            return "Most confused"
        if not len(self.confusion.rows):
            return "No label here is a person's"
        if len(self):
            return "No mistakes. Most often second choice:"
        return f"No mistakes in {len(self.confusion.rows):,} images"

    def labels(self, index: int) -> tuple[int, int]:
        return int(self.ranked.pairs.truth[index]), int(self.ranked.pairs.taken_for[index])

    def cover(self, label: int) -> bytes:
        """Empty where it would have to be read from the image's file."""
        is_at_hand = self.project.has_thumbnail(self.project.trained.typical[label])
        return self.project.cover(label) if is_at_hand else b""

    def name(self, index: int) -> str:
        return " and ".join(self.project.classes[label] for label in self.labels(index))

    def count(self, index: int) -> str:
        _, _, there, back, size, _ = (one[index] for one in self.ranked.pairs)
        return f"{there + back:,} of {size:,}"

    def sentence(self, index: int) -> str:
        what = "were swapped" if self.ranked is self.confusion else "had the other in second place"
        return f"{self.name(index)}: {self.count(index)} images {what}."


def trusted_confusion(project: Project, progress: Progress) -> Confusion:
    """The flat classifier's: leave-one-out, unless the test images tell more."""
    flat = project.outcome(FLAT, progress)
    return project.confusion(flat) if prefers_test_images(project) else project.confusion()


def _source(confusion: Confusion) -> str:
    return (
        "From held-out images."
        if confusion.held_out
        else "From leave-one-out on the training images."
    )


def confused_pairs(project: Project, choice: Choice, progress: Progress) -> Finding:
    confusion, names = trusted_confusion(project, progress), project.classes
    images: dict[tuple[int, int], list[int]] = defaultdict(list)
    wrong = confusion.truth != confusion.predicted
    for row, truth, predicted in zip(
        *(a[wrong].tolist() for a in (confusion.rows, confusion.truth, confusion.predicted)),
        strict=True,
    ):
        images[truth, predicted].append(row)
    rows: list[Row] = []
    for a, b, there, back, n, least in zip(*(one.tolist() for one in confusion.pairs), strict=True):
        lead = FindingTarget((a,), images[a, b] + images[b, a], (b,), confusion.held_out)
        rows.append(((names[a], names[b], there, back, (there + back) / n, least), lead))
    note = (
        f"{_source(confusion)} The rate is the share of both classes' images that were swapped. "
        "Pairs rank by the low end of its 95% interval, so that one or two images count for little."
    )
    return tabulated("Class|Taken for|Images|Other way|Rate|At least", rows, note)
