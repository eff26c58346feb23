"""Which of the flat classifier's answers are sure enough to accept, and what to say of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betainc, softmax

from core.cascade.leave_one_out import ENOUGH_ANSWERS, Ranking
from core.evaluation.calibration import STRAY, Calibration
from core.evaluation.evidence import Evidence, one_a_scene
from core.hierarchy.graph import ClassSet
from core.runtime.arrays import Floats, Ints, Mask, blocks
from core.runtime.errors import Refusal

# Mistakes that are counted in advance, so that a few lucky answers promise little. A spot check is
# too small to bear a whole one: at 98% it needs 15 right in a row, where held-out scenes need 49.
_IN_ADVANCE, _IN_ADVANCE_OF_A_CHECK = 1, 0.3
_BY_CHANCE = 0.05


@dataclass(frozen=True, eq=False)
class AcceptThreshold:
    """All is set on people's labels that were not learned from, and never on a set's own tests."""

    calibration: Calibration
    temperature: float
    usual_scores: Floats
    """By class: the best score of the images that are taken for it."""
    held_out: Evidence
    """`val`, or else each training image with its scene left out."""
    checked: Ranking
    """The latest spot check, which may have no images."""

    @property
    def known(self) -> Ranking:
        """The answers that best stand for new images."""
        return self.checked if len(self.checked) else self.held_out.answers

    def unchecked(self) -> "AcceptThreshold":
        """As it would be with no spot check."""
        return replace(self, checked=self.checked.take(slice(0)))

    def confidence(self, answers: Ranking) -> Floats:
        """For each, the probability that its first class is right."""
        return self.calibration.of_flat(answers, self.temperature)

    def threshold(self, sure: float) -> float:
        """The least confidence, from `sure` up, that answers have borne out; or infinity."""
        check_sure(sure)
        if len(self.checked):
            alone = Evidence(self.checked, np.arange(len(self.checked)))
            return self._borne_out(alone, sure, _IN_ADVANCE_OF_A_CHECK)
        return sure if self._agrees(sure) else self._borne_out(self.held_out, sure, _IN_ADVANCE)

    def why_no_threshold(self, sure: float) -> str:
        known, what = self.known, "checked" if len(self.checked) else "held-out"
        if len(known) < ENOUGH_ANSWERS:
            return "Too few images that a person labelled are held out to say what is sure."
        right = known.right[self.confidence(known) >= sure]
        if not len(right):
            return f"None of the {len(known):,} {what} answers was that sure."
        if right.mean() >= sure:
            return f"Only {len(right):,} {what} answers were that sure: too few to bear it out."
        return f"Only {right.sum():,} of the {len(right):,} {what} answers that sure were right."

    def standing(self, answers: Ranking) -> Floats:
        """Each one's best score, less what is usual for its class: a batch may be of hard ones."""
        return np.asarray(answers.scores[:, 0] - self.usual_scores[answers.labels])

    def shift(self, standings: Floats) -> float:
        """The share of a batch that stands lower than known images do, beyond chance.

        It is Kolmogorov and Smirnov's one-sided statistic, less its 95% bound.
        """
        known, n = np.sort(self.standing(self.known)), len(standings)
        if min(len(known), n) < ENOUGH_ANSWERS:
            return 0.0
        below = np.searchsorted(known, np.sort(standings), "right") / len(known)
        excess = np.max(np.arange(1, n + 1) / n - below)
        return float(excess - 1.22 * np.sqrt(1 / n + 1 / len(known)))

    def groups(self, answers: Ranking, nodes: Sequence[ClassSet], sure: float) -> Ints:
        """For each, the smallest of `nodes` that is sure enough to hold its class, or -1.

        After Deng et al. (2012). The bar rises from `sure` until it holds for the known answers
        that were in doubt.
        """
        if not nodes or len(self.known) < ENOUGH_ANSWERS:
            return np.full(len(answers.classes), -1)
        order = np.argsort([len(node) for node in nodes], kind="stable")
        sizes = [len(nodes[node]) for node in order]
        inside = csr_array(
            (
                np.ones(sum(sizes)),
                np.concatenate([nodes[n] for n in order]),
                np.cumsum([0, *sizes]),
            ),
            shape=(len(nodes), len(self.usual_scores) + 1),  # The last is for an unknown class.
        )
        doubtful = np.flatnonzero(self.confidence(self.known) < self.threshold(sure))[:2_000]
        known = self.known.take(doubtful)
        masses, truth = self._masses(known, inside), known.truth
        for bar in 1 - (1 - sure) * 0.5 ** np.arange(8):
            chosen = _first(masses >= bar)
            named = chosen >= 0
            if not named.any() or inside[chosen[named], truth[named]].mean() >= sure:
                break
        else:
            bar = np.inf
        parts = (answers.take(block) for block in blocks(len(answers), 512))
        found = [_first(self._masses(part, inside) >= bar) for part in parts]
        chosen = np.concatenate([*found, np.arange(0)])
        return np.where(chosen >= 0, order[chosen], -1)

    def _masses(self, answers: Ranking, inside: csr_array) -> Floats:
        """The first class has its confidence, and the others share what that leaves."""
        sure = self.confidence(answers)[:, None]
        rest = softmax(answers.scores[:, 1:] / self.temperature, axis=1) * (1 - sure)
        shares = np.zeros((len(answers), inside.shape[1]))
        np.put_along_axis(shares, answers.classes, np.hstack([sure, rest]), axis=1)
        return np.asarray(inside @ shares.T).T

    def _that_sure(self, known: Evidence, sure: float) -> tuple[Floats, Mask, Floats]:
        """Of the answers that sure, the surest first: their confidence, if right, and weight."""
        confidence = self.confidence(known.answers)
        count = np.count_nonzero(confidence >= sure) * (len(confidence) >= ENOUGH_ANSWERS)
        order = np.argsort(-confidence, kind="stable")[:count]
        return confidence[order], known.answers.right[order], one_a_scene(known.scenes[order])

    def _agrees(self, sure: float) -> bool:
        """Whether many held-out scenes were that sure, with no more mistakes than can be expected.

        Those of the labels count among them, and so does chance: it is a binomial test.
        """
        _, right, weights = self._that_sure(self.held_out, sure)
        scenes, wrong = weights.sum(), weights[~right].sum()
        as_many = betainc(wrong, scenes - wrong + 1, 1 - sure * (1 - STRAY)) if wrong else 1
        return bool(scenes >= sure * (scenes + _IN_ADVANCE) and as_many > _BY_CHANCE)

    def _borne_out(self, known: Evidence, sure: float, in_advance: float) -> float:
        """The least confidence from which the answers were in fact right that often."""
        confidence, right, weights = self._that_sure(known, sure)
        passes = np.cumsum(weights * right) >= sure * (np.cumsum(weights) + in_advance)
        if not passes.any():
            return np.inf
        return sure if passes[-1] else float(confidence[passes][-1])


def check_sure(sure: float) -> None:
    if not 0 < sure < 1:
        raise Refusal(f"--sure lies between 0 and 1, as 0.98 does, and {sure:g} does not.")


def _first(passes: Mask) -> Ints:
    return np.where(passes.any(axis=1), passes.argmax(axis=1), -1)
