"""What a project's class names mean. It is worked out where the project is made, in a worker."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.dataset.dataset import Dataset
from core.features.backbones.siglip import Siglip
from core.features.space import Space, nearest
from core.features.texts import embed_texts
from core.hierarchy.names.senses import settle
from core.hierarchy.names.terms import Terms, class_terms
from core.hierarchy.names.wordnet import Sense
from core.project.collection import Collection
from core.runtime.arrays import Floats, Ints, class_means, members
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

_MOST_IMAGES, _FEWEST_EACH = 3_000, 3  # A class's mean needs few, and sets can be large.


class Meanings(NamedTuple):
    senses: Mapping[str, Sense]
    """By class. They are saved, so that names stay the same with no model at hand."""
    terms: Terms


def meanings_of(
    collection: Collection,
    dataset: Dataset,
    progress: Progress,
    settled: Mapping[str, Sense] | None = None,
) -> Meanings:
    """Senses that are `settled` stay. Only the first settling asks SigLIP, if it is there."""
    classes, senses = dataset.classes, dict(settled or {})
    if not senses.keys() >= set(classes):
        found = settle(classes, _Looks(collection, dataset, not senses, progress), progress)
        senses = dict(zip(classes, found, strict=True)) | senses
    return Meanings(senses, class_terms(classes, [senses[name] for name in classes]))


class _Looks:
    """Of training images alone."""

    def __init__(
        self, collection: Collection, dataset: Dataset, may_read: bool, progress: Progress
    ) -> None:
        self._collection, self._progress, self._n = collection, progress, len(dataset.classes)
        siglips = (one for one in collection.encoders if isinstance(one, Siglip) and may_read)
        self._siglip = next(siglips, None)
        each = max(_MOST_IMAGES // self._n, _FEWEST_EACH)
        classes = members(dataset.labels[dataset.train], self._n)
        spread = [own[:: len(own) // (each + 1) + 1] for own in classes]
        self._rows = dataset.train[np.sort(np.concatenate(spread))]
        self._labels = dataset.labels[self._rows]

    def nearest(self, count: int) -> Ints:
        collection, progress = self._collection, self._progress.quiet()
        vectors = collection.features.take(self._rows)
        space = Space(self._rows, collection.kernel, vectors, progress)
        return nearest(class_means(space.unit, self._labels, self._n), count, progress).places

    def cosines(self, captions: Sequence[str]) -> Floats | None:
        """Names are not worth failing for, so a model that cannot be had says nothing."""
        if not self._siglip:
            return None
        try:
            words = embed_texts(self._siglip, captions, self._progress)
        except Refusal:
            return None
        return np.asarray(self._siglip_means @ words.T)

    @cached_property
    def _siglip_means(self) -> Floats:
        assert self._siglip
        span = self._collection.kernel.span(self._siglip.name)
        reals = self._collection.features.take(self._rows).reals[:, span]
        means = class_means(reals, self._labels, self._n)
        return np.asarray(means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-9))
