"""What a project's class names mean. It is worked out where the project is made, in a worker."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from core.dataset.dataset import Dataset
from core.features.backbones.siglip import Siglip
from core.features.texts import embed_texts
from core.hierarchy.names.senses import settle
from core.hierarchy.names.terms import Terms, class_terms
from core.hierarchy.names.wordnet import Sense
from core.project.collection import Collection
from core.runtime.arrays import Floats
from core.runtime.errors import Refusal
from core.runtime.progress import Progress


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
        siglip = next((one for one in collection.encoders if isinstance(one, Siglip)), None)
        likeness = None
        if siglip and not senses:
            likeness = partial(_likeness, siglip, collection, dataset, progress)
        found = settle(classes, dataset.parents, progress, likeness)
        senses = dict(zip(classes, found, strict=True)) | senses
    return Meanings(senses, class_terms(classes, [senses[name] for name in classes]))


def _likeness(
    siglip: Siglip,
    collection: Collection,
    dataset: Dataset,
    progress: Progress,
    captions: Sequence[tuple[int, str]],
) -> Floats:
    """Of training images alone. Names are not worth failing for: with no model, all are alike."""
    try:
        words = embed_texts(siglip, [text for _, text in captions], progress)
    except Refusal:
        return np.zeros(len(captions))
    span, labels = collection.kernel.span(siglip.name), dataset.labels[dataset.train]
    looks = [
        collection.features.take(dataset.train[labels == label]).reals[:, span].mean(axis=0)
        for label, _ in captions
    ]
    cosines: Floats = (words * np.array(looks)).sum(axis=1)
    return cosines
