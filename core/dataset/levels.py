"""Measuring a set's deep files, to give it a scale."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from core.dataset.dataset import Dataset
from core.dataset.decode import Source, Unreadable, has_deep_samples, span_in
from core.dataset.items import LEFT_OUT, PARTS, TEST, TRAIN, VAL, Item
from core.dataset.names import some_names
from core.dataset.scales import Scale, Span, scale_for
from core.runtime.cache import Cache
from core.runtime.parallel import each
from core.runtime.progress import Progress

_KIND = "span-2"  # Raise the number when `span_of` changes.


def measured_span(source: Source, digest: str, cache: Cache) -> Span | None:
    if not (known := cache.get(_KIND, [digest])):
        cache.put(_KIND, known := {digest: json.dumps(span_in(source)).encode()})
    span = json.loads(known[digest])
    return (span[0], span[1]) if span else None


def deep_rows(dataset: Dataset, described: Iterable[int] = ()) -> list[int]:
    """Of the items that take part, or have been `described`. If need be, a header is read."""
    wanted = set(described)

    def is_deep(row: int, item: Item) -> bool:
        if item.deep is not None or (dataset.of_vectors and not item.pictured):
            return bool(item.deep)
        is_shown = item.part != PARTS[LEFT_OUT] or row in wanted
        return is_shown and has_deep_samples(dataset.file(row))

    return [row for row, i in enumerate(dataset.items) if not i.missing and is_deep(row, i)]


def scale_from(dataset: Dataset, rows: Sequence[int], progress: Progress) -> Scale | None:
    """For these deep rows, from those that train. Held-out ones count only if there is no other."""
    training = [row for row in rows if dataset.parts[row] == TRAIN]
    others = [row for row in rows if dataset.parts[row] not in (VAL, TEST)]
    spans = _spans(dataset, training or others or rows, progress)
    return scale_for(spans.values()) if rows else None


def spoiled_note(dataset: Dataset, rows: Sequence[int], progress: Progress) -> list[str]:
    """It names those of these deep rows that the scale does not suit."""
    if not (scale := dataset.scale):
        return []
    paths = [path for path, span in _spans(dataset, rows, progress).items() if scale.spoils(span)]
    return [
        f"The set's deep samples are shown from {scale.black:g} to {scale.white:g}, which loses "
        f"the detail of {some_names(paths)}. Convert these to that range, or train a new project."
    ] * bool(paths)


def why_blank(source: Source, scale: Scale) -> str:
    """Why a new picture gets no answer, if the scale would leave nothing of it."""
    with suppress(Unreadable, OSError):
        if has_deep_samples(source) and (span := span_in(source)) and scale.blanks(span):
            return (
                f"its levels, {span[0]:g} to {span[1]:g}, all lie beyond the project's scale of "
                f"{scale.black:g} to {scale.white:g}; convert it to that range"
            )
    return ""


def _spans(dataset: Dataset, rows: Sequence[int], progress: Progress) -> dict[str, Span]:
    """By path. The scan left most in the cache."""

    def span(row: int) -> Span | None:
        with suppress(Unreadable):
            if dataset.is_in_place(row):
                return measured_span(dataset.file(row), dataset.pictured(row).digest, cache)
        return None

    files = {dataset.items[row].path: row for row in rows}
    with Cache() as cache:
        spans = each(span, list(files.values()), progress, "Measuring levels") if files else []
    return {path: one for path, one in zip(files, spans, strict=True) if one}
