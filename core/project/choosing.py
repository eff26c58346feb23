"""Picking operating points, from the training images alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.evaluation.classifier import Classifier
from core.evaluation.tradeoff import MEASURES
from core.hierarchy.folding import most_legible_alpha
from core.model.fit import Fit
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import CLOSER_STOPS, FLAT, Choice

_ENOUGH_TO_JUDGE = 5
"""Images a class, below which leave-one-out cannot tell what a hierarchy loses."""


def closer_stops(fit: Fit) -> tuple[float, ...]:
    return CLOSER_STOPS if fit.can_exit_early else ()


def grid(fit: Fit, methods: Iterable[str], stops: Sequence[float]) -> list[Choice]:
    """Every choice that the methods offer, at each of these values of `closer`."""
    names = dict.fromkeys([methods] if isinstance(methods, str) else methods)
    choices = [choice for name in names for choice in fit.method(name).grid()]
    return [replace(choice, closer=stop) for stop in stops for choice in choices]


def fastest_within(
    classifier: Classifier,
    points: float,
    methods: Iterable[str],
    cost: str | None,
    closer: float | None,
    progress: Progress,
) -> Choice:
    if not 0 <= points <= 100:
        raise Refusal(f"--within is in percentage points, from 0 to 100, not {points}.")
    if cost is not None and cost not in MEASURES:
        raise Refusal(f"The cost is one of {', '.join(MEASURES)}, not {cost!r}.")
    fit = classifier.fit
    choices = grid(fit, methods, (1.0,))
    within = partial(classifier.validation.fastest_within, points / 100, progress=progress)
    flat = fit.resolve(Progress(), FLAT.method, closer=closer)
    if closer is None and cost in (None, "total_seconds") and (stops := closer_stops(fit)):
        flat = within([replace(FLAT, closer=stop) for stop in stops], "closer")
    if cost not in ("classifiers", "kernel_evaluations"):  # Counts repeat, and clocks do not.
        cost = "classifiers" if fit.samples.linear else "kernel_evaluations"
    return within([replace(one, closer=flat.closer) for one in choices], cost, fallback=flat)


def clearest(fit: Fit, progress: Progress) -> Choice:
    choice = fit.resolve(progress, fit.default_method, alpha=1)
    method = fit.method(choice.method)
    if method.most_lost is None:
        return choice
    alpha = most_legible_alpha(
        method.alphas(), lambda alpha: fit.opening(replace(choice, alpha=alpha), progress)
    )
    return fit.resolve(progress, choice.method, alpha)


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
    choice = classifier.validation.safer(fit.resolve(progress, method), progress)
    can_judge = np.median(np.bincount(fit.shared_fit.proven.truth, minlength=1)) >= _ENOUGH_TO_JUDGE
    return choice if method or can_judge else replace(choice, depth=0, closer=None)
