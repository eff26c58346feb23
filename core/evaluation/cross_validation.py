"""Images to calibrate and choose on that are not the test images.

They are the user's `val` if there is one. Otherwise the whole of training is repeated on four
fifths of the training images and tried on the last fifth, as often as it takes to have enough.
`Samples.fold` says which.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.cascade.samples import FOLDS, Samples
from core.cascade.svm import KernelTrainer
from core.evaluation.tradeoff import Timing, Tradeoff
from core.model.fit import Fit, train_flat
from core.model.methods import GROUPS_METHOD
from core.runtime.arrays import Floats, Ints
from core.runtime.metrics import standard_error
from core.runtime.parallel import Item, Memo, Result, each
from core.runtime.progress import Progress
from core.settings import FLAT, GUIDED, Choice

_TO_CHOOSE = 3_000  # Images.
_MOST_LOST, _LEAST_SAVED = 0.01, 0.2
_UNASKED_ERRORS = 2  # Nobody asked for the default's loss, so it must be surer than `--within`'s.
_NOTICED = 3e7
"""Numbers that flat compares for an image. Fewer take a millisecond or two, which is not worth
either a loss or the cross-validation."""


class CrossValidation:
    def __init__(self, fit: Fit, val: Tradeoff | None, timing: Timing | None = None) -> None:
        self.fit = fit
        self.val = val
        self.timing = timing or Timing()
        self._folds: Memo[int, Tradeoff] = Memo()

    def folds(self, enough: int, progress: Progress, past_val: bool = False) -> list[Tradeoff]:
        """Fits with images that they did not see, as many as it takes to have `enough` of those."""
        if self.val:
            enough = (enough - len(self.val.truth)) * past_val
        numbers = []
        for number in range(FOLDS):
            if enough > 0 and (held := len(self.fit.samples.fold(number)[1])):
                numbers.append(number)
                enough -= held

        def fold(number: int) -> Tradeoff:
            return self._folds.get(number, partial(self._fold, number, progress), progress)

        return [*filter(None, [self.val]), *self._each(fold, numbers, progress)]

    def _each(
        self, work: Callable[[Item], Result], folds: Sequence[Item], progress: Progress
    ) -> list[Result]:
        """Small linear fits run side by side. SVMs, and one large fit, use all cores themselves."""
        if self.fit.samples.linear and len(folds) > 1:
            return each(work, folds, progress.quiet(), "")
        return list(map(work, folds))

    def _fold(self, fold: int, progress: Progress) -> Tradeoff:
        progress.report("Cross-validating", fold, FOLDS)
        samples = self.fit.samples
        kept, held = samples.fold(fold)
        trainer = self.fit.shared_fit.trainer(progress)
        fewer = replace(samples.part(kept), parents=self.fit.methods[GROUPS_METHOD].parents)
        if isinstance(trainer, KernelTrainer):
            fewer = replace(fewer, matrix=trainer.matrix[np.ix_(kept, kept)])
        else:
            fewer = replace(fewer, rule=(trainer.rule.shrinkage, trainer.rule.by_distance))
        vectors = partial(samples.vectors.take, held)
        fit = train_flat(fewer, progress.quiet())
        fit.methods[GUIDED].borrows_from = self.fit.methods[GUIDED]
        return Tradeoff(fit, vectors, samples.labels[held], self.timing, samples.scenes[held])

    def worthwhile(self, careful: Choice, progress: Progress) -> Choice:
        """The α at which `guided` is fastest within a point, if that saves real time; else 0."""
        method, samples = self.fit.method(careful.method), self.fit.samples
        compared = samples.n_classes if samples.linear else len(samples.labels)
        if not method.has_stages and compared * sum(samples.kernel.widths) < _NOTICED:
            return careful
        choices = [replace(careful, alpha=alpha) for alpha in method.alphas() if alpha]
        cost = "total_seconds" if method.has_stages else counted_cost(samples)
        best = self.fastest_within(_MOST_LOST, choices, cost, progress, careful, _UNASKED_ERRORS)
        folds = self.folds(_TO_CHOOSE, progress, True)
        tried = Tradeoff.counted if method.has_stages else Tradeoff.outcome
        flat, fast = (
            sum(tried(fold, choice, progress.quiet()).point.total_seconds for fold in folds)
            for choice in (FLAT, best)
        )
        return best if fast < (1 - _LEAST_SAVED) * flat else careful

    def safer(self, choice: Choice, progress: Progress) -> Choice:
        """A default, with α lowered until it loses little here.

        That is needed if there is a `val`, and for linear classifiers, which have had no trial yet.
        """
        method = self.fit.method(choice.method)
        if method.most_lost is None or not (self.val or self.fit.samples.linear):
            return choice
        folds = self.folds(1_000, progress)

        def loss(tried: Choice) -> float:
            answers = []
            for fold in folds:
                cascade = fold.fit.method(tried.method).preview(
                    replace(tried, closer=None), progress.quiet()
                )
                queries, flat = fold.queries(progress.quiet()), fold.counted(FLAT, progress.quiet())
                predictions = cascade.descend_all(
                    fold.fit.samples.basis, queries, progress.quiet()
                )[:, 0]
                answers.append((fold.truth, flat.predicted, predictions))
            truth, flat_predictions, predictions = map(np.concatenate, zip(*answers, strict=True))
            lost = (flat_predictions == truth).astype(int) - (predictions == truth)
            spare = 0 if self.val else standard_error(truth, lost)
            return float(_fair_weights(truth) @ lost + spare)

        for alpha in sorted((a for a in method.alphas() if a <= (choice.alpha or 0)), reverse=True):
            progress.report("Trying the first splits")
            choice = replace(choice, alpha=alpha)
            choice = replace(choice, depth=method.default_depth(choice, progress))
            if not folds or loss(choice) <= method.most_lost:
                break
        return choice

    def fastest_within(
        self,
        loss: float,
        choices: Sequence[Choice],
        measure: str,
        progress: Progress,
        fallback: Choice = FLAT,
        errors: float = 1,
    ) -> Choice:
        """The cheapest choice that loses at most `loss` of accuracy against flat; else `fallback`.

        The cheapest of many noisy points tends to be a lucky one, so a choice must pass with some
        standard `errors` to spare. A small `val` cannot show a point, so folds join it.
        """
        folds = self.folds(_TO_CHOOSE, progress, True)
        if not folds:
            return fallback
        truth = np.concatenate([fold.truth for fold in folds])
        weights, n_val = _fair_weights(truth), len(self.val.truth) if self.val else 0
        right, costs = {}, {}
        for done, choice in enumerate(dict.fromkeys([FLAT, fallback, *choices])):
            progress.report("Trying operating points", done, len(choices) + 2)
            counted = partial(Tradeoff.counted, choice=choice, progress=progress.quiet())
            # The first α trains the stages. Later ones are many small steps, which threads slow.
            light = done > 2 and choice.method == GUIDED and self.fit.method(GUIDED).has_stages
            outcomes = list(map(counted, folds)) if light else self._each(counted, folds, progress)
            right[choice] = (np.concatenate([o.predicted for o in outcomes]) == truth).astype(int)
            costs[choice] = [
                sum(round(o.point.cost(m), 9) for o in outcomes) for m in (measure, "classifiers")
            ]

        def passes(choice: Choice) -> bool:
            lost = right[FLAT] - right[choice]
            on_val = _fair_weights(truth[:n_val]) @ lost[:n_val] if n_val else 0
            # That none of a few images is lost does not show that none would be.
            unseen = 0 if self.fit.answers_as_flat(choice) else 2 / len(truth)
            spare = np.hypot(errors * standard_error(truth, lost), unseen)
            return bool(max(max(weights @ lost, 0) + spare, on_val) <= loss)

        return min([*filter(passes, choices), fallback], key=costs.__getitem__)


def counted_cost(samples: Samples) -> str:
    """The count that a descent's time goes with. Counts repeat, and clocks do not."""
    return "classifiers" if samples.linear else "kernel_evaluations"


def _fair_weights(truth: Ints) -> Floats:
    """They sum to 1, and give each class the same."""
    sizes = np.bincount(truth)
    return np.asarray(1 / (sizes[truth] * np.count_nonzero(sizes)))
