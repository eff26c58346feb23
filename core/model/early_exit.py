"""Looking closer only when in doubt: the papers' idea, applied to describing an image.

With `best`, SigLIP takes four fifths of the time. A discriminant on `quick` says how close an
image's answer is. Where it is clear, SigLIP's vector is guessed from `quick`'s and never computed.
Either way the image then descends the same cascade.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.cascade.linear import LinearTrainer
from core.cascade.samples import Samples
from core.features.kernels import Channel, Kernel, Vectors
from core.runtime.arrays import Floats, Mask, blocks
from core.runtime.progress import Progress
from core.settings import CLOSER_CHANNEL, CLOSER_STOPS

_UNSEEN_MISTAKES = 0.005  # The share of images that the default lets a glance get wrong.
_RIDGE = 0.1  # Of the mean variance.


@dataclass(frozen=True, eq=False)
class EarlyExit:
    kernel: Kernel
    guess: Floats
    """From `quick`'s vector and a 1 to SigLIP's vector."""
    scorer: Floats
    """From `quick`'s vector and a 1 to a score for each class."""
    margins: Floats
    """The 101 percentiles of the best score's lead, on training images that were held out."""
    usual: float
    """The least `closer` that gave nearly every mistake among those a closer look."""

    @classmethod
    def trained(cls, samples: Samples, progress: Progress) -> Self:
        kernel, given = samples.kernel, _given(samples.kernel, samples.vectors)
        quick = Vectors(samples.vectors.counts[:, :0], given[:, :-1])
        alone = Kernel((Channel("quick", "euclidean", quick.reals.shape[1]),))
        glance = replace(
            samples, kernel=alone, load_vectors=lambda: quick, landmarks=np.arange(0), rule=None
        )
        scorers, table, _ = LinearTrainer.of(glance, progress.quiet()).flat(progress.quiet())
        table = table.take(samples.tuning)
        lead, mistaken = table.scores[:, 0] - table.scores[:, 1], ~table.right
        scorer = np.array([[*one.dense, one.bias] for one in scorers], np.float32).T
        margins = np.percentile(lead, np.arange(101))
        enough = (
            stop
            for stop in CLOSER_STOPS[1:-1]
            if np.mean(mistaken & (lead > margins[round(100 * stop)])) <= _UNSEEN_MISTAKES
        )
        closer = samples.vectors.reals[:, kernel.span(CLOSER_CHANNEL)]
        guess = np.linalg.solve(_gram(given), given.T @ closer).astype(np.float32)
        return cls(kernel, guess, scorer, margins, next(enough, 1.0))

    def in_doubt(self, images: Vectors, closer: float | None) -> Mask:
        """Which of the images get a closer look. Only their `quick` part is read."""
        if closer in (None, 0):
            return np.full(images.n, closer is None)
        given = _given(self.kernel, images)
        leads = [_leads(given[block] @ self.scorer) for block in blocks(images.n, 1_024)]
        threshold = np.interp(closer, np.linspace(0, 1, 101), self.margins)
        return np.asarray(np.concatenate([np.zeros(0), *leads]) <= threshold)

    def seen(self, images: Vectors, closer: float | None) -> Vectors:
        """The images as the cascade gets them: SigLIP's part is guessed unless in doubt."""
        clear = ~self.in_doubt(images, closer)
        guessed = _given(self.kernel, images.take(np.flatnonzero(clear))) @ self.guess
        reals = images.reals.copy()
        length = np.maximum(np.linalg.norm(guessed, axis=1, keepdims=True), 1e-9)
        reals[clear, self.kernel.span(CLOSER_CHANNEL)] = guessed / length
        return Vectors(images.counts, reals)


def _given(kernel: Kernel, images: Vectors) -> Floats:
    return np.hstack([images.reals[:, kernel.span("quick")], np.ones((images.n, 1), np.float32)])


def _gram(given: Floats) -> Floats:
    """Of ridge regression, with no penalty on the constant."""
    gram = (given.T @ given).astype(np.float64)
    penalty = np.append(np.ones(len(gram) - 1), 0)
    return np.asarray(gram + _RIDGE * np.diag(gram)[:-1].mean() * np.diag(penalty))


def _leads(scores: Floats) -> Floats:
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.asarray(first - second)
