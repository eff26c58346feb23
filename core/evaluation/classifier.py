"""A trained classifier, with all that has been measured of it."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from core.cascade.leave_one_out import Ranking
from core.dataset.dataset import Dataset
from core.evaluation.accept_threshold import AcceptThreshold
from core.evaluation.calibration import Calibration, calibrate
from core.evaluation.confusion import Confusion
from core.evaluation.cross_validation import CrossValidation
from core.evaluation.evidence import Evidence
from core.evaluation.novelty import NoveltyScore, likeness
from core.evaluation.prediction import Predictor
from core.evaluation.ranking import unseen
from core.evaluation.tradeoff import Outcome, Timing, Tradeoff
from core.features.kernels import Vectors
from core.features.store import Features
from core.model.fit import Fit
from core.runtime.arrays import Ints, Mask
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import FLAT, Choice

_FEW = 10  # A class with fewer images than this is taken to score much as all others do.


class Classifier:
    def __init__(
        self,
        dataset: Dataset,
        features: Features,
        fit: Fit,
        timing: Timing,
        familiarity: Sequence[NoveltyScore] | None = None,
        progress: Progress | None = None,
    ) -> None:
        def held_out(rows: Ints) -> Tradeoff:
            vectors = partial(features.take, rows)
            return Tradeoff(fit, vectors, dataset.labels[rows], timing, dataset.scenes[rows])

        val = held_out(dataset.val) if len(dataset.val) else None
        self.fit = fit
        self.tradeoff = held_out(dataset.test)
        self.validation = CrossValidation(fit, val, timing)
        self.familiarity = familiarity or [
            NoveltyScore.fit(fit, stage, val, progress or Progress())
            for stage in range(len(fit.samples.kernel.glances) + 1)
        ]
        """By stage: each glance's, and then that of all images that get more."""
        self.calibrations: Memo[Choice, Calibration] = Memo()
        self._dataset, self._features = dataset, features

    def regrouped(self, dataset: Dataset) -> "Classifier":
        """For the same labels in other groups. What was measured stays, if it still holds."""
        fit = self.fit.regrouped(dataset.parents)
        fresh = Classifier(dataset, self._features, fit, self.tradeoff.timing, self.familiarity)
        for choice, outcome in self.tradeoff.outcomes.items():
            if not fit.methods[choice.method].follows_groups:
                fresh.tradeoff.outcomes.put(choice, outcome)
        for choice, calibration in self.calibrations.items():
            if not fit.methods[choice.method].follows_groups:
                fresh.calibrations.put(choice, calibration)
        return fresh

    def unfamiliar(self, images: Vectors, labels: Ints, progress: Progress) -> Mask:
        score, stage = self.familiarity[-1], len(self.familiarity) - 1
        alike = likeness(self.fit, stage, images, labels, progress)
        return score.of(alike) < score.unfamiliar_below

    @cached_property
    def spot_check(self) -> Ranking:
        """The answers to the images of the latest one. There may be none."""
        return self._unseen(np.intersect1d(self._dataset.checked, self._features.rows))

    def _unseen(self, rows: Ints) -> Ranking:
        return unseen(self.fit, self._dataset, self._features, rows, Progress())

    @cached_property
    def _held_out(self) -> Evidence:
        """The answers that confidence is fitted on: never those to a set's own test images."""
        dataset, samples = self._dataset, self.fit.samples
        if dataset.tested_by_check:
            return Evidence(self.spot_check, np.arange(len(self.spot_check)))
        if len(dataset.val):
            return Evidence(self._unseen(dataset.val), dataset.scenes[dataset.val])
        return Evidence(self.fit.shared_fit.proven, samples.scenes[samples.proven])

    def calibration(self, choice: Choice, progress: Progress) -> Calibration:
        by_check = self._dataset.tested_by_check and len(self.tradeoff.truth)
        folds = CrossValidation(self.fit, self.tradeoff) if by_check else self.validation
        return self.calibrations.get(
            choice, lambda: calibrate(choice, self._held_out, folds, progress), progress
        )

    def accept_threshold(self, progress: Progress) -> AcceptThreshold:
        calibration, fit = self.calibration(FLAT, progress), self.fit
        table, n = fit.flat.left_out, fit.samples.n_classes
        sums = np.bincount(table.labels, table.scores[:, 0], n) + _FEW * table.scores[:, 0].mean()
        usual = sums / (np.bincount(table.labels, minlength=n) + _FEW)
        return AcceptThreshold(calibration, fit.temperature, usual, self._held_out, self.spot_check)

    def predictor(self, choice: Choice, progress: Progress, *, wait: bool = True) -> Predictor:
        """Without `wait`, the predictor is calibrated only if that has been done already."""
        calibration = self.calibration(choice, progress) if wait else self.calibrations.peek(choice)
        staged = self.fit.staged(choice, progress)
        staged = staged.sharpened(calibration.sharpness) if calibration else staged
        return Predictor(
            self.fit,
            self._dataset.classes,
            staged,
            self.tradeoff.timing,
            self.familiarity,
            calibration,
        )

    @cached_property
    def left_out(self) -> Confusion:
        table, rows = self.fit.shared_fit.proven, self._dataset.train[self.fit.samples.proven]
        n_classes, second = len(self._dataset.classes), table.classes[:, 1]
        return Confusion(rows, table.truth, table.labels, n_classes, False, second)

    def tested(self, outcome: Outcome) -> Confusion:
        dataset, truth = self._dataset, self.tradeoff.truth
        return Confusion(dataset.test, truth, outcome.predicted, len(dataset.classes), True)
