"""Marszałek and Schmid's relaxed hierarchy."""

from collections import defaultdict
from typing import ClassVar

import numpy as np

from core.cascade.descent import Cascade
from core.cascade.scorers import Scorers
from core.cascade.svm import KernelTrainer
from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy, Split
from core.hierarchy.relaxed import Relaxed, distinct_alphas
from core.model.methods.method import Method
from core.model.shared_fit import SharedFit
from core.runtime.arrays import Ints
from core.runtime.metrics import standard_error
from core.runtime.parallel import Memo, each
from core.runtime.progress import Progress
from core.settings import Choice


class RelaxedHierarchy(Method):
    name = "relaxed"
    title = "Overlapping groups"
    summary = "Doubtful classes go down both branches (Marszałek and Schmid)"
    no_alpha = ""
    stand_in = "hedged"
    most_lost: ClassVar[float] = 0.03

    def __init__(self, shared_fit: SharedFit) -> None:
        super().__init__(shared_fit)
        self._builders: Memo[None, Relaxed] = Memo()

    def alphas(self) -> tuple[float, ...]:
        return distinct_alphas(np.bincount(self.samples.labels))

    def default_alpha(self, progress: Progress) -> float:
        """The most legible α or, if that loses too much, the nearest below it that does not.

        Only SVMs can be left out of their branches. Linear classifiers are tried on folds, later.
        """

        def picture(alpha: float) -> Hierarchy:
            return folding.top(
                self.opening(Choice(self.name, alpha), progress), folding.JUDGED_ROWS
            )

        legible = folding.most_legible_alpha(self.alphas(), picture)
        if self.samples.linear:
            return legible
        lower = sorted((alpha for alpha in self.alphas() if 0 < alpha <= legible), reverse=True)
        return next((a for a in lower if self._loses_little(a, picture(a).height, progress)), 0.0)

    def _loses_little(self, alpha: float, depth: int, progress: Progress) -> bool:
        """Send each training image down as if it had been left out of every classifier.

        It had its say in the hierarchy, which flatters, so one standard error must be to spare.
        Each level can only add to the loss, so most candidates are dropped after one or two.
        """
        left_out, trainer = self.shared_fit.flat.left_out, self.shared_fit.trainer(progress)
        assert isinstance(trainer, KernelTrainer)
        truth, divide = left_out.truth, self._builder(progress).divider(alpha, progress)
        weights = 1 / (trainer.sizes[truth] * len(trainer.sizes))
        reached: dict[ClassSet, Ints] = {tuple(range(len(trainer.sizes))): np.arange(len(truth))}

        def descend(classes: ClassSet) -> list[tuple[ClassSet, Ints]]:
            rows, split = reached[classes], divide(classes) if len(classes) > 1 else None
            if not split:
                return [(classes, rows)]
            sides = Hierarchy.of(classes, {classes: split}).decided(0)
            right = trainer.left_out(self.branch(sides, 1.0, progress), rows) > 0
            return [(split.left, rows[~right]), (split.right, rows[right])]

        for _ in range(depth):
            arrivals: dict[ClassSet, list[Ints]] = defaultdict(list)
            for level in each(descend, list(reached), progress, "Trying the first splits"):
                for classes, rows in level:
                    arrivals[classes].append(rows)
            reached = {classes: np.concatenate(rows) for classes, rows in arrivals.items()}
            lost = (left_out.labels == truth).astype(int)
            for classes, rows in reached.items():
                rivals = np.isin(left_out.classes[rows], classes)
                rivals &= left_out.scores[rows] > left_out.own[rows, None]
                lost[rows] -= np.isin(truth[rows], classes) & ~rivals.any(axis=1)
            if weights @ lost + standard_error(truth, lost) > self.most_lost:
                return False
        return True

    def preview(self, choice: Choice, progress: Progress) -> Cascade:
        """Only as much of the hierarchy is built as the depth uses."""
        if choice.depth is None:
            return self.cascade(choice, progress)
        divide = self._builder(progress).divider(choice.alpha or 0, progress)
        root = tuple(range(self.samples.n_classes))
        splits: dict[ClassSet, Split] = {}
        level = [root]
        for _ in range(choice.depth):
            found = zip(level, each(divide, level, progress.quiet(), ""), strict=True)
            fresh = {classes: split for classes, split in found if split}
            splits |= fresh
            sides = {side for split in fresh.values() for side in (split.left, split.right)}
            level = sorted(side for side in sides - splits.keys() if len(side) > 1)
        return self.cascade_of(Hierarchy.of(root, splits), choice, progress)

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return self._builder(progress).build(choice.alpha or 0, progress)

    def opening(self, choice: Choice, progress: Progress) -> Hierarchy:
        """It comes long before the whole hierarchy."""
        progress.report("Finding the first splits")
        divide = self._builder(progress).divider(choice.alpha or 0, progress)
        return folding.opening(tuple(range(self.samples.n_classes)), divide)

    def deciders(self, hierarchy: Hierarchy, progress: Progress) -> Scorers:
        """A class lies in many terminal nodes, which all share its flat classifier."""
        return self.shared_fit.flat.scorers

    def _builder(self, progress: Progress) -> Relaxed:
        trainer = self.shared_fit.trainer(progress)
        return self._builders.get(None, lambda: Relaxed(trainer.members, trainer.cut), progress)


METHOD = RelaxedHierarchy
