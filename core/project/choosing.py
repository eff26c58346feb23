"""Picking operating points, from the training images alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from core.evaluation.classifier import Classifier
from core.evaluation.cross_validation import counted_cost
from core.evaluation.tradeoff import MEASURES
from core.hierarchy.folding import most_legible_alpha
from core.model.fit import Fit
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import CLOSER_STOPS, FLAT, GUIDED, Choice, Depth


def default(
    classifier: Classifier,
    progress: Progress,
    method: str | None = None,
    alpha: float | None = None,
    depth: Depth = "auto",
    fraction: float | None = None,
    closer: float | None = None,
    meaning: float | None = None,
) -> Choice:
    """With all that is not given chosen from the training images."""
    choice = classifier.fit.resolve(progress, method, alpha, depth, fraction, closer, meaning)
    if choice.method == GUIDED and alpha is None and choice.closer is None and depth != 0:
        return classifier.validation.worthwhile(choice, progress)
    unset = (alpha, depth, fraction) == (None, "auto", None)
    return classifier.validation.safer(choice, progress) if unset else choice


def closer_stops(fit: Fit, method: str) -> Sequence[float | None]:
    """The values of `closer` worth trying. Where α decides how hard to look, it is left to that."""
    return CLOSER_STOPS if fit.has_closer and not fit.method(method).has_stages else (None,)


def grid(
    fit: Fit, methods: Iterable[str], meaning: float | None = None, closer: bool = True
) -> list[Choice]:
    """Every choice that the methods offer; with `closer`, at each of its stops."""
    return [
        fit.complete(replace(choice, closer=stop, meaning=meaning))
        for name in dict.fromkeys([methods] if isinstance(methods, str) else methods)
        for stop in (closer_stops(fit, name) if closer else (None,))
        for choice in fit.method(name).grid()
    ]


def fastest_within(
    classifier: Classifier,
    points: float,
    methods: Iterable[str],
    cost: str | None,
    closer: float | None,
    meaning: float | None,
    progress: Progress,
) -> Choice:
    if not 0 <= points <= 100:
        raise Refusal(f"--within is in percentage points, from 0 to 100, not {points}.")
    if cost is not None and cost not in MEASURES:
        raise Refusal(f"The cost is one of {', '.join(MEASURES)}, not {cost!r}.")
    fit = classifier.fit
    choices = grid(fit, methods, meaning, closer=False)
    within = partial(classifier.validation.fastest_within, points / 100, progress=progress)
    flat = fit.resolve(Progress(), FLAT.method, closer=closer)
    if flat.closer is None and closer != 1 and cost in (None, "total_seconds"):
        if any(fit.method(one.method).has_stages for one in choices):
            return within(choices, "total_seconds")
        if fit.has_closer:
            flat = within([replace(FLAT, closer=stop) for stop in CLOSER_STOPS], "closer")
    if cost not in ("classifiers", "kernel_evaluations"):
        cost = counted_cost(fit.samples)
    closer = flat.closer if closer is None else closer
    return within([fit.complete(replace(c, closer=closer)) for c in choices], cost, fallback=flat)


def clearest(fit: Fit, earlier: Choice, progress: Progress) -> Choice:
    """`relaxed` has a most legible α. Any other method gives way to the whole tree of `guided`."""
    method = fit.method(earlier.method)
    if method.most_lost is None:
        return replace(earlier, depth=None) if method.name == GUIDED else fit.resolve(progress)
    alpha = most_legible_alpha(
        method.alphas(), lambda alpha: fit.opening(Choice(method.name, alpha), progress)
    )
    return fit.resolve(progress, method.name, alpha)


def surviving(
    classifier: Classifier, earlier: Choice | None, same_features: bool, progress: Progress
) -> Choice:
    """The point of a project that has been trained again: its `earlier` one, as far as it holds."""
    fit = classifier.fit
    method = (
        earlier.method if earlier and not fit.methods[earlier.method].why_unavailable() else None
    )
    if earlier and method and same_features:
        return earlier
    return default(classifier, progress, method, meaning=earlier.meaning if earlier else None)
