"""The whole answer for one image: its label, how sure that is, what else it might be, and why."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from core.cascade.descent import Descent, Step
from core.cascade.leave_one_out import TOP
from core.cascade.query import Queries
from core.cascade.staged import Staged
from core.evaluation.calibration import Calibration
from core.evaluation.novelty import NoveltyScore, likeness
from core.evaluation.tradeoff import Timing
from core.features.kernels import Vectors
from core.hierarchy.graph import Hierarchy
from core.model.fit import Fit
from core.runtime.arrays import Floats
from core.runtime.progress import Progress

RUNNERS_UP = 4


class RunnerUp(NamedTuple):
    label: str
    probability: float


class Group(NamedTuple):
    """A node of the taxonomy, as an answer."""

    name: str
    classes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Prediction:
    path: str
    label: str
    confidence: float
    """The probability that the label is right."""
    runners_up: tuple[RunnerUp, ...]
    familiarity: float
    """The share of known images that resemble their class less than this resembles its label's."""
    unfamiliar: bool
    """Whether the image may belong to none of the classes."""
    steps: tuple[Step, ...]
    candidates: tuple[str, ...]
    """The classes that were left at the end of the descent, best first."""
    node: int
    """The terminal node that gave the label."""
    classifiers: int
    kernel_evaluations: int
    seconds: float
    total_seconds: float
    """With the time that the project's images take to read, and to describe this far."""
    looked_closer: bool | None = None
    """Where there are stages: whether it got the last, which with `best` is SigLIP."""
    first_label: str | None = None
    """If the first look left it in doubt: the label that this look gave."""
    first_rival: str | None = None
    """And the class that it could not rule out."""
    settled: tuple[int, ...] = ()
    """And the nodes that it was sure of."""
    accepted: bool | None = None
    """If a sureness was asked for: whether the label has it."""
    group: Group | None = None
    """Then, the smallest node that has it: the label's class, a few classes, or all of them."""

    def to_json(self) -> dict[str, Any]:
        own = dict(vars(self))
        accepted, group = own.pop("accepted"), own.pop("group")
        return (
            own
            | ({"accepted": accepted, "group": group._asdict()} if group else {})
            | {
                "runners_up": [other._asdict() for other in self.runners_up],
                "steps": [step._asdict() for step in self.steps],
            }
        )


@dataclass(frozen=True, eq=False)
class Predictor:
    """One cascade, with all that turns its descents into predictions."""

    fit: Fit
    classes: tuple[str, ...]
    staged: Staged
    timing: Timing
    familiarity: Sequence[NoveltyScore]
    calibration: Calibration | None
    """Without it the descent is the same, but the confidence is NaN."""

    @property
    def hierarchy(self) -> Hierarchy:
        """The one whose nodes the steps name."""
        return self.staged.cascade.hierarchy

    def predict(self, path: str, image: Vectors) -> Prediction:
        """It reads only what the `rounds` of its stages describe."""
        staged, basis, queries = self.staged, self.fit.samples.basis, Queries.of(image)
        start = time.perf_counter()
        stops = staged.stops(image.reals)
        descent = staged.descend_at(stop := int(stops[0]), basis, queries)
        seconds = time.perf_counter() - start

        last = len(staged.kernel.stages) - 1
        stage = staged.looks[stop].stage if stop < len(staged.looks) else last
        doubt = staged.doubt(basis, queries) if stop else None
        temperature = self.fit.temperature
        confidence = (
            self.calibration.confidence(descent, temperature) if self.calibration else np.nan
        )
        score = self.familiarity[known_by := min(stage, len(self.familiarity) - 1)]
        alike = likeness(self.fit, known_by, image, np.array([descent.label]), Progress())
        familiarity = float(score.of(alike)[0])
        ranked = descent.ranked
        return Prediction(
            path=path,
            label=self.classes[descent.label],
            confidence=confidence,
            runners_up=self._runners_up(descent, confidence),
            familiarity=familiarity,
            unfamiliar=familiarity < score.unfamiliar_below,
            steps=descent.steps,
            candidates=tuple(self.classes[int(label)] for label in ranked[:, 0]),
            node=int(ranked[0, 2]),
            classifiers=descent.classifiers,
            kernel_evaluations=descent.kernel_evaluations,
            seconds=seconds,
            total_seconds=seconds + self.timing.staged(staged.kernel, staged.shares(stops)),
            looked_closer=stage == last if last else None,
            first_label=self.classes[doubt.label] if doubt else None,
            first_rival=self.classes[doubt.rival] if doubt else None,
            settled=tuple(doubt.settled if doubt else ()),
        )

    def _runners_up(self, descent: Descent, confidence: float) -> tuple[RunnerUp, ...]:
        """Share what the confidence leaves among the other classes, at no further cost."""
        if descent.scores is None:
            shares = self._shares(descent)
        else:
            best = np.argsort(-descent.scores, kind="stable")[1:TOP]
            odds = softmax(descent.scores[best] / self.fit.temperature)
            shares = dict(zip(best.tolist(), odds, strict=True))
        total = sum(shares.values()) or 1
        order = sorted(shares, key=lambda label: -shares[label])[:RUNNERS_UP]
        return tuple(
            RunnerUp(
                self.classes[label],
                float(min((1 - confidence) * shares[label] / total, confidence)),
            )
            for label in order
        )

    def _shares(self, descent: Descent) -> dict[int, float]:
        """Classes that were reached share by their scores. A branch not taken has its probability,
        and gives it to its classes by how often they rivalled the label in training."""
        ranked = descent.ranked[:TOP]
        reached = set(descent.found[:, 0].astype(int).tolist())
        shares: dict[int, float] = defaultdict(float)
        steps = descent.steps
        taken = {(step.node, step.child) for step in steps}
        reach = {0: 1.0} | {step.child: step.reach for step in steps}
        hierarchy, rivalry = self.hierarchy, self._rivalry(descent.label)
        explored = 1.0
        for node in reach:
            skipped = [child for child in hierarchy.below(node) if (node, child) not in taken]
            if not skipped:
                continue
            lost = reach[node] - sum(step.reach for step in steps if step.node == node)
            explored -= lost
            labels = np.array(
                [c for child in skipped for c in hierarchy.sets[child] if c not in reached], int
            )
            weights = rivalry[labels]
            for best in np.argsort(-weights, kind="stable")[:RUNNERS_UP]:
                shares[int(labels[best])] += lost * weights[best] / weights.sum()
        scores = np.nan_to_num(ranked[:, 1]) / self.fit.temperature
        for label, share in zip(ranked[1:, 0], softmax(scores)[1:], strict=True):
            shares[int(label)] += explored * share
        return shares

    def _rivalry(self, label: int) -> Floats:
        rivals = self.fit.flat.left_out.classes[self.fit.samples.members[label]]
        votes = np.broadcast_to(0.6 ** np.arange(rivals.shape[1]), rivals.shape)
        return np.bincount(rivals.ravel(), votes.ravel(), len(self.classes)) + 0.01
