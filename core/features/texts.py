"""Words as vectors, in the space of SigLIP's images."""

import hashlib
import re
import string
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from core.features.backbones.siglip import Siglip
from core.features.encoder import Encoder
from core.runtime.arrays import Floats
from core.runtime.cache import Cache
from core.runtime.parallel import Memo, each
from core.runtime.progress import Progress

_END = 1  # It also pads.
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_towers: Memo[str, Callable[[str], Floats]] = Memo(size=1)


def kind_of_texts(encoder: Encoder) -> str:
    """Under which the cache has their vectors."""
    return f"words-{encoder.key}"


def digest_of_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def embed_texts(encoder: Siglip, texts: Sequence[str], progress: Progress) -> Floats:
    """Shape (n_texts, width), each of length 1. The model is loaded only for texts not cached."""
    kind = kind_of_texts(encoder)
    digests = {text: digest_of_text(text) for text in texts}
    with Cache() as cache:
        known = cache.get(kind, digests.values())
        if new := [text for text, digest in digests.items() if digest not in known]:
            tower = _towers.get(encoder.key, partial(_load, encoder, progress), progress)
            vectors = each(tower, new, progress, "Reading words")
            made = {digests[text]: one.tobytes() for text, one in zip(new, vectors, strict=True)}
            cache.put(kind, made)
            known |= made
    rows = [np.frombuffer(known[digests[text]], np.float32) for text in texts]
    return np.array(rows, np.float32).reshape(len(texts), encoder.width)


def _load(encoder: Siglip, progress: Progress) -> Callable[[str], Floats]:
    folder = encoder.folder(progress)  # If it is not there, the imports are spared.

    from sentencepiece import SentencePieceProcessor

    from core.features.networks.graph import Graph, floats
    from core.features.networks.session import Session, checkpoint_in
    from core.features.networks.transformers import TEXT_LENGTH, siglip_text

    progress.report(f"Loading {encoder.model.title}")
    pieces = SentencePieceProcessor(model_proto=(folder / "spiece.model").read_bytes())
    graph = Graph(encoder.int8)
    with checkpoint_in(folder, progress) as checkpoint:
        result = graph.unit(siglip_text(graph, "tokens", checkpoint))
    session = Session(graph, floats("tokens", TEXT_LENGTH), result)

    def embed(text: str) -> Floats:
        """SigLIP was trained on lower case with no punctuation."""
        plain = " ".join(_PUNCTUATION.sub("", text.lower()).split())
        own = pieces.encode(plain.encode(errors="replace"))[: TEXT_LENGTH - 1]
        return session(np.array(own + [_END] * (TEXT_LENGTH - len(own)), np.float32))

    return embed
