"""Which kind of classifier some samples get: SVMs on a kernel matrix, or a linear discriminant."""

from dataclasses import replace

import numpy as np

from core.cascade.discriminant import to_beat
from core.cascade.linear import LinearTrainer
from core.cascade.samples import Samples
from core.cascade.svm import KernelTrainer
from core.runtime.limits import MAX_KERNEL_IMAGES, memory_at_hand, require_memory
from core.runtime.progress import Progress
from core.settings import VECTORS

Trainer = KernelTrainer | LinearTrainer

# With these, a trial takes seconds however large the set is.
_TRIAL_CLASSES, _TRIAL_ROWS, _TRIAL_ROWS_OF_SVMS = 400, 8_000, 2_000


def trainer_of(samples: Samples, progress: Progress) -> Trainer:
    if samples.linear:
        return LinearTrainer.of(samples, progress)
    if samples.matrix is None:
        return KernelTrainer(samples, samples.kernel.among(samples.vectors, progress))
    return KernelTrainer(samples, samples.matrix)


def of_best_kind(
    samples: Samples, n_test: int, progress: Progress, was_linear: bool | None = None
) -> Samples:
    """Embeddings get the discriminant and histograms SVMs. The user's vectors get the better.

    SVMs give way to landmarks where their matrix does not fit. Where `was_linear` is False they
    are kept: the papers' experiments ask for that, and so does a retraining of SVMs.
    """
    channels = samples.kernel.channels
    euclidean = all(channel.metric == "euclidean" for channel in channels)
    if euclidean and channels[0].name != VECTORS and was_linear is not False:
        return replace(samples, linear=True)
    if euclidean and was_linear and len(samples.labels) <= _TRIAL_ROWS_OF_SVMS:
        was_linear = None  # It won when labels were few, and may not now.
    if lacks_room(len(samples.labels), n_test, was_linear):
        return made_linear(samples, progress)
    if euclidean and was_linear is None and _plain_suffices(samples, False, progress):
        return replace(samples, linear=True)
    return samples


def made_linear(samples: Samples, progress: Progress) -> Samples:
    """On the vectors as they are, unless landmarks, which cost a query far more, do better."""
    euclidean = all(channel.metric == "euclidean" for channel in samples.kernel.channels)
    if euclidean and _plain_suffices(samples, True, progress):
        return replace(samples, linear=True)
    return samples.on_landmarks()


def _plain_suffices(samples: Samples, against_landmarks: bool, progress: Progress) -> bool:
    """Whether landmarks, or else SVMs, gain next to nothing on the held-out scenes of a part."""
    most = _TRIAL_ROWS if against_landmarks else _TRIAL_ROWS_OF_SVMS
    classes = np.random.default_rng(samples.seed).permutation(samples.n_classes)
    rows = np.flatnonzero(np.isin(samples.labels, classes[: min(_TRIAL_CLASSES, most // 15)]))
    part = samples.part(np.sort(rows[np.argsort(samples.rank[rows])[:most]]))

    def accuracy(tried: Samples) -> float:
        table = trainer_of(tried, progress.quiet()).flat(progress.quiet())[1]
        return float(table.right[part.tuning].mean())

    progress.report("Choosing the classifier")
    needed = to_beat(accuracy(replace(part, linear=True)), int(part.tuning.sum()))
    return needed >= 1 or accuracy(part.on_landmarks() if against_landmarks else part) <= needed


def lacks_room(n_train: int, n_test: int, was_linear: bool | None = None) -> bool:
    """Whether there is no room for the kernel matrix.

    Free memory comes and goes, so it decides only for a first training. A later one is told whether
    the first `was_linear`, and keeps the kind unless it has outgrown the limit.
    """
    if n_train > MAX_KERNEL_IMAGES or was_linear:
        return True
    # The matrix, two working copies of most of it, and the test images' rows.
    needed = n_train * (20 * n_train + 4 * n_test)
    if was_linear is None:
        return needed > max(memory_at_hand(), 10**8)
    if (least := 8 * n_train**2) > 10**8:
        require_memory(
            least,
            "Retraining with a kernel matrix, as before,",
            "Free some memory, or train the folder anew for linear classifiers.",
        )
    return False
