"""Finding and sorting images by words, through SigLIP's text."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from core.curation.suggestions import Suggestions
from core.dataset.names import clean
from core.features.backbones.siglip import Siglip
from core.features.texts import embed_texts
from core.project.project import Project
from core.runtime.arrays import Floats, Ints
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

_SHARPNESS = 100  # About the scale that SigLIP learned for its cosines.


def understands_words(project: Project) -> bool:
    return any(isinstance(encoder, Siglip) for encoder in project.collection.encoders)


def search(project: Project, text: str, *, progress: Progress | None = None) -> list[str]:
    """The ids of all images, those first that best fit the words. It needs `best`."""
    rows, cosines = fit_to(project, [text], progress or Progress())
    return [
        project.dataset.items[row].id for row in rows[np.argsort(-cosines[:, 0], kind="stable")]
    ]


def sorted_into(project: Project, names: Sequence[str], progress: Progress) -> Suggestions:
    """For each image, the name that fits it best."""
    classes = tuple(dict.fromkeys(filter(None, (clean(name).strip() for name in names))))
    if len(classes) < 2:
        raise Refusal("Give at least two names of classes to sort the images into.")
    captions = [f"a photo of a {name.replace('_', ' ')}" for name in classes]
    rows, cosines = fit_to(project, captions, progress)
    n = len(project.dataset.items)
    labels, confidence = np.full(n, -1), np.zeros(n)
    labels[rows], confidence[rows] = (
        cosines.argmax(axis=1),
        softmax(_SHARPNESS * cosines, axis=1).max(axis=1),
    )
    return Suggestions(classes, labels, confidence, np.zeros(n, bool))


def fit_to(project: Project, texts: Sequence[str], progress: Progress) -> tuple[Ints, Floats]:
    """The rows that have vectors, and each one's cosine with each text."""
    collection = project.collection
    encoder = next((one for one in collection.encoders if isinstance(one, Siglip)), None)
    if not encoder:
        raise Refusal("Words find images only with the features `best`. Train again with those.")
    words, rows = embed_texts(encoder, texts, progress), collection.described(progress)
    return rows, collection.features.take(rows).reals[
        :, collection.kernel.span(encoder.name)
    ] @ words.T
