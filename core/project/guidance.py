"""What the classes' names tell the tree of `guided`. The folders above them are not read."""

import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from core.features.backbones.siglip import Siglip
from core.features.encoder import Encoder
from core.features.texts import embed_texts
from core.hierarchy.meaning import Meaning, from_terms, from_text
from core.hierarchy.names.wordnet import Sense, wordnet
from core.hierarchy.names.words import gist, words_of
from core.model.fit import Fit
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

_MOST_TEXTS = 3_000  # Each takes about as long as half an image.


def guide(
    fit: Fit, classes: Sequence[str], senses: Mapping[str, Sense], encoders: Sequence[Encoder]
) -> None:
    """Tell the fit where to ask. Nothing is read until it builds such a tree."""
    fit.shared_fit.meanings = partial(_meanings, classes, senses, encoders)


def _meanings(
    classes: Sequence[str],
    senses: Mapping[str, Sense],
    encoders: Sequence[Encoder],
    progress: Progress,
) -> list[Meaning]:
    meanings = [from_terms([_terms(name, senses[name]) for name in classes])]
    texts = [f"a photo of a {_spoken(name, senses[name])}" for name in classes]
    for encoder in encoders:
        if isinstance(encoder, Siglip) and 1 < len(set(texts)) <= _MOST_TEXTS:
            with suppress(Refusal):  # A tree is not worth failing for, where the model is gone.
                meanings.append(from_text(embed_texts(encoder, texts, progress)))
    return meanings


def _terms(name: str, sense: Sense) -> list[Hashable]:
    kinds = wordnet().ancestors(sense) if sense else ()
    return [*sorted(kinds), *sorted({gist(word) for word in words_of(name)})]


def _spoken(name: str, sense: Sense) -> str:
    """A name such as `n01443537` is called by WordNet's word for it."""
    is_offset = sense and re.fullmatch(r"n\d{8}", name.rpartition("/")[2])
    return wordnet().word(sense) if is_offset else " ".join(words_of(name))
