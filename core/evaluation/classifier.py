"""A trained classifier, with all that has been measured of it."""

from functools import cached_property, partial

from core.dataset.dataset import Dataset
from core.evaluation.calibration import Calibration, calibrate
from core.evaluation.confusion import Confusion
from core.evaluation.cross_validation import CrossValidation
from core.evaluation.novelty import NoveltyScore
from core.evaluation.prediction import Predictor
from core.evaluation.tradeoff import Outcome, Timing, Tradeoff
from core.features.store import Features
from core.model.fit import Fit
from core.runtime.arrays import Ints
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import Choice


class Classifier:
    def __init__(
        self,
        dataset: Dataset,
        features: Features,
        fit: Fit,
        timing: Timing,
        familiarity: NoveltyScore | None = None,
        progress: Progress | None = None,
    ) -> None:
        def held_out(rows: Ints) -> Tradeoff:
            return Tradeoff(fit, partial(features.take, rows), dataset.labels[rows], timing)

        val = held_out(dataset.val) if len(dataset.val) else None
        self.fit = fit
        self.tradeoff = held_out(dataset.test)
        self.validation = CrossValidation(fit, val)
        self.familiarity = familiarity or NoveltyScore.fit(fit.samples, val, progress or Progress())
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

    def predictor(self, choice: Choice, progress: Progress, *, wait: bool = True) -> Predictor:
        """Without `wait`, the predictor is calibrated only if that has been done already."""
        compute = partial(calibrate, choice, self.validation, progress)
        calibration = (
            self.calibrations.get(choice, compute, progress)
            if wait
            else self.calibrations.peek(choice)
        )
        cascade = self.fit.cascade(choice, progress)
        glance = self.fit.early_exit(progress) if self.fit.can_exit_early else None
        classes = self._dataset.classes
        return Predictor(
            self.fit, classes, cascade, self.familiarity, calibration, glance, choice.closer
        )

    @cached_property
    def left_out(self) -> Confusion:
        left_out, dataset = self.fit.flat.left_out, self._dataset
        return Confusion(
            dataset.train, left_out.truth, left_out.labels, len(dataset.classes), False
        )

    def tested(self, outcome: Outcome) -> Confusion:
        dataset, truth = self._dataset, self.tradeoff.truth
        return Confusion(dataset.test, truth, outcome.predicted, len(dataset.classes), True)
