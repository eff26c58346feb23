"""Images to calibrate and choose on that are not the test images.

They are the user's `val` if there is one. Otherwise the whole of training is rehearsed on four
fifths of the training images and tried on the last fifth, as often as it takes to have enough.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.arrays import members
from core.cascade.svm import KernelTrainer, spread_ranks
from core.evaluation.tradeoff import Tradeoff, standard_error
from core.fit import Fit, train_flat
from core.parallel import Memo
from core.progress import Progress
from core.settings import FLAT, Choice

FOLDS = 5


class Rehearsal:
    def __init__(self, fit: Fit, val: Tradeoff | None) -> None:
        self.fit = fit
        self.val = val
        self._folds: Memo[int, Tradeoff | None] = Memo()

    def trials(self, enough: int, progress: Progress) -> Iterator[Tradeoff]:
        """Fits with images that they did not see, until there have been `enough` of those."""
        if self.val:
            yield self.val
            return
        for fold in range(FOLDS):
            trial = self._folds.get(fold, partial(self._fold, fold, progress), progress)
            if trial and enough > 0:
                yield trial
                enough -= len(trial.truth)
            if enough <= 0:
                return

    def _fold(self, fold: int, progress: Progress) -> Tradeoff | None:
        progress.report("Rehearsing on the training images", fold, FOLDS)
        samples = self.fit.samples
        labels = samples.labels
        place = spread_ranks(members(labels, samples.n_classes), samples.seed + 1).astype(int)
        out = ((place + labels) % FOLDS == fold) & (np.bincount(labels)[labels] > 1)
        if not out.any():
            return None
        kept, held = np.flatnonzero(~out), np.flatnonzero(out)
        trainer = self.fit.trainer(progress)
        matrix = trainer.matrix[np.ix_(kept, kept)] if isinstance(trainer, KernelTrainer) else None
        fewer = replace(
            samples, vectors=samples.vectors.take(kept), labels=labels[kept], matrix=matrix
        )
        fewer = fewer.made_linear() if fewer.linear else fewer
        return Tradeoff(
            train_flat(fewer, progress.quiet()), samples.vectors.take(held), labels[held]
        )

    def fastest_within(
        self, loss: float, choices: Sequence[Choice], measure: str, progress: Progress
    ) -> Choice:
        """The cheapest choice that loses at most `loss` of accuracy against flat; else flat.

        The cheapest of many noisy points tends to be a lucky one, so a choice must pass with one
        standard error to spare.
        """
        trials = list(self.trials(3_000, progress))
        if not trials:
            return FLAT
        truth = np.concatenate([trial.truth for trial in trials])
        sizes = np.bincount(truth)
        weights = 1 / (sizes[truth] * np.count_nonzero(sizes))
        right, costs = {}, {}
        for done, choice in enumerate([FLAT, *choices]):
            progress.report("Trying operating points", done, len(choices) + 1)
            outcomes = [trial.outcome(choice, progress.quiet()) for trial in trials]
            right[choice] = (np.concatenate([o.predicted for o in outcomes]) == truth).astype(int)
            costs[choice] = [
                sum(o.point.cost(m) for o in outcomes) for m in (measure, "classifiers")
            ]

        def passes(choice: Choice) -> bool:
            lost = right[FLAT] - right[choice]
            return bool(weights @ lost + standard_error(truth, lost) <= loss)

        return min(filter(passes, costs), key=costs.__getitem__)
