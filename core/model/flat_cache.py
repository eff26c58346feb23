"""The flat classifier in the cache, so that opening the same folder again trains nothing."""

import hashlib
from collections.abc import Sequence

from core.cascade.leave_one_out import Ranking
from core.cascade.samples import Samples
from core.cascade.scorers import Scorers
from core.model.fit import Fit, train_flat
from core.model.shared_fit import Flat, SharedFit
from core.runtime.cache import Cache, from_bytes, to_bytes
from core.runtime.progress import Progress

_KIND = "flat-2"  # Raise the number when training changes.
_LEFT_OUT = ("classes", "scores", "own")


def flat_fit(samples: Samples, sources: Sequence[str], progress: Progress) -> Fit:
    """`train_flat`, or its earlier result. `sources` identify the vectors: encoders and digests."""
    if samples.linear:  # Its whitening would have to be done again in any case.
        return train_flat(samples, progress)
    identity = repr((samples.kernel, samples.labels.tolist(), samples.scenes.tolist(), sources))
    kind = f"{_KIND}-{hashlib.sha256(identity.encode()).hexdigest()[:32]}"
    names = (*Scorers._fields, *_LEFT_OUT, "offsets")
    with Cache() as cache:
        known = {name: from_bytes(value) for name, value in cache.get(kind, names).items()}
        if len(known) == len(names):
            scorers = Scorers(*(known[name] for name in Scorers._fields))
            left_out = Ranking(samples.labels, *(known[name] for name in _LEFT_OUT))
            return Fit(SharedFit(samples, Flat(scorers, left_out, known["offsets"])))
        fit = train_flat(samples, progress)
        flat = fit.flat
        arrays = (*flat.scorers, *(getattr(flat.left_out, n) for n in _LEFT_OUT), flat.offsets)
        cache.put(kind, dict(zip(names, map(to_bytes, arrays), strict=True)))
    return fit
