"""From vectors or a kernel matrix, and labels, to any cascade. Every front end uses this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from core.arrays import Floats, Ints
from core.cascade import hedged
from core.cascade.descent import Cascade, lay_routes
from core.cascade.linear import LinearTrainer
from core.cascade.scorers import Scorer, Scorers, pack, unpack
from core.cascade.svm import KernelTrainer
from core.errors import Refusal
from core.evaluation.leave_one_out import LeaveOneOut
from core.hierarchy import folding
from core.hierarchy.folders import folder_tree
from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.merging import greedy_tree, linkage_tree
from core.hierarchy.relaxed import Relaxed, distinct_alphas
from core.hierarchy.spectral import spectral_tree
from core.hierarchy.splitting import kmeans_tree, ncut_tree, random_tree
from core.limits import MAX_PAIRED_CLASSES
from core.methods import method_named
from core.parallel import Memo, each
from core.progress import Progress
from core.samples import Samples
from core.settings import FLAT, Choice, Depth


@dataclass(frozen=True)
class Flat:
    """The one-against-rest classifier over all classes."""

    scorers: Scorers
    left_out: LeaveOneOut
    offsets: Floats
    """What was added to the biases to be fair to small classes."""


def train_flat(samples: Samples, progress: Progress) -> "Fit":
    trainer = _trainer(samples, progress)
    if isinstance(trainer, KernelTrainer):
        scorers, scores, offsets = trainer.flat(progress)
        left_out = LeaveOneOut.of(scores, samples.labels)
    else:
        scorers, left_out = trainer.flat(progress)
        offsets = np.zeros(samples.n_classes, np.float32)
    return Fit(samples, Flat(pack(scorers), left_out, offsets), trainer)


def _trainer(samples: Samples, progress: Progress) -> KernelTrainer | LinearTrainer:
    classes = samples.labels, samples.n_classes, samples.seed
    if not samples.linear:
        matrix = samples.matrix
        return KernelTrainer(
            samples.kernel.among(samples.vectors, progress) if matrix is None else matrix, *classes
        )
    if not len(samples.landmarks):
        progress.report("Whitening")
        return LinearTrainer(samples.vectors.reals, None, *classes)
    values = samples.queries(samples.vectors, progress).given
    return LinearTrainer(values, values[samples.landmarks].astype(np.float64), *classes)


class Fit:
    """Trains hierarchies and cascades on demand, and remembers whatever they can share.

    It may be used from several threads. After a project is opened, the kernel matrix is computed
    again only when something new is asked for.
    """

    def __init__(
        self, samples: Samples, flat: Flat, trainer: KernelTrainer | LinearTrainer | None = None
    ) -> None:
        self.samples = samples
        self.flat = flat
        self.hierarchies: Memo[Choice, Hierarchy] = Memo()
        """By `shape_of` their choices."""
        self._trainers: Memo[None, KernelTrainer | LinearTrainer] = Memo()
        if trainer:
            self._trainers.put(None, trainer)
        self._relaxed: Memo[None, Relaxed] = Memo()
        self._hedged: Memo[float, hedged.Hedged] = Memo()
        self._branches: Memo[tuple[ClassSet, ClassSet, float], Scorer] = Memo()
        self._terminals: Memo[ClassSet, list[Scorer]] = Memo()
        self._cascades: Memo[Choice, Cascade] = Memo(size=32)
        self._saved: dict[Choice, Cascade] = {}

    def trainer(self, progress: Progress) -> KernelTrainer | LinearTrainer:
        return self._trainers.get(None, partial(_trainer, self.samples, progress), progress)

    # Settings

    def obstacle(self, method: str) -> str:
        """Why the method cannot run on these samples; empty if it can."""
        n_images, n_classes = len(self.samples.labels), self.samples.n_classes
        if method == "relaxed" and self.samples.linear:
            return (
                f"relaxed cuts the kernel matrix of the images, and that of {n_images:,} does not "
                "fit. Use hedged, or fewer images with --max-per-class."
            )
        if method_named(method).compares_pairs and n_classes > MAX_PAIRED_CLASSES:
            return (
                f"{method} compares every class with every other, and stops at "
                f"{MAX_PAIRED_CLASSES:,} classes; there are {n_classes:,}. Use hedged or kmeans."
            )
        if method == "folders" and not any(self.samples.parents):
            return (
                "folders needs classes in nested folders, and these lie side by side. Use spectral."
            )
        return ""

    def alphas(self, method: str) -> tuple[float, ...]:
        """The values of α worth trying."""
        if method == "relaxed":
            return distinct_alphas(np.bincount(self.samples.labels))
        return hedged.ALPHAS if method == "hedged" else ()

    def fractions(self, method: str, wanted: float | None = None) -> tuple[float, ...]:
        """The branch fractions worth trying, the default first; or `wanted`, if it can be had."""
        if method == "hedged" and self.samples.linear:
            return (1.0,)  # Its fraction picks landmarks, and a linear model has its own.
        return (wanted,) if wanted else method_named(method).fractions

    def resolve(
        self,
        progress: Progress,
        method: str | None = None,
        alpha: float | None = None,
        depth: Depth = "auto",
        branch_fraction: float | None = None,
    ) -> Choice:
        """Fill in the defaults, and drop the settings that the method lacks."""
        name = method or ("hedged" if self.samples.linear else "relaxed")
        Choice(name, alpha, None if depth == "auto" else depth, branch_fraction)  # Checks ranges.
        if why := self.obstacle(name):
            raise Refusal(why)
        if name == "flat":
            return FLAT
        choice = Choice(name, None, None, self.fractions(name, branch_fraction)[0])
        if name == "hedged":
            choice = replace(choice, alpha=hedged.DEFAULT_ALPHA if alpha is None else alpha)
        elif name == "relaxed":
            if alpha is None:
                alpha = folding.opening_alpha(
                    self.alphas(name), lambda a: self.opening(Choice(name, a), progress)
                )
            choice = replace(choice, alpha=alpha)
        if depth == "auto":
            depth = None if name == "hedged" else self.opening(choice, progress).height
        return replace(choice, depth=depth)

    # Hierarchies

    def opening(self, choice: Choice, progress: Progress) -> Hierarchy:
        """The top of the choice's hierarchy. For `relaxed` it comes long before the whole."""
        root = tuple(range(self.samples.n_classes))
        if choice.method == "relaxed" and choice.alpha is not None:
            progress.report("Finding the first splits")
            return folding.opening(root, self._relaxer(progress).divider(choice.alpha, progress))
        return folding.opening(root, folding.divider(self.hierarchy(choice, progress)))

    def hierarchy(self, choice: Choice, progress: Progress) -> Hierarchy:
        """The whole hierarchy, whatever the choice's depth."""
        return self.hierarchies.get(
            shape_of(choice), partial(self._build, choice, progress), progress
        )

    def _build(self, choice: Choice, progress: Progress) -> Hierarchy:
        n_classes = self.samples.n_classes
        match choice.method:
            case "relaxed":
                return self._relaxer(progress).build(choice.alpha or 0, progress)
            case "hedged":
                return self._hedged_parts(choice, progress).hierarchy
            case "spectral":
                return spectral_tree(self.flat.left_out.mutual_confusion(n_classes), progress)
            case "greedy":
                return greedy_tree(self.flat.left_out.mutual_confusion(n_classes))
            case "random":
                return random_tree(n_classes, self.samples.seed, progress)
            case "ncut":
                return ncut_tree(self.trainer(progress).class_means(), progress)
            case "kmeans":
                return kmeans_tree(self.trainer(progress).class_means(), progress)
            case "linkage":
                return linkage_tree(self.trainer(progress).class_means())
            case "folders":
                return folder_tree(
                    self.samples.parents, self.trainer(progress).class_means(), progress
                )
        return Hierarchy.of(tuple(range(n_classes)), {})

    def _relaxer(self, progress: Progress) -> Relaxed:
        trainer = self.trainer(progress)
        if not isinstance(trainer, KernelTrainer):
            raise Refusal(self.obstacle("relaxed"))
        return self._relaxed.get(None, lambda: Relaxed(trainer.members, trainer.cut), progress)

    # Cascades

    def cascade(self, choice: Choice, progress: Progress) -> Cascade:
        if choice in self._saved:
            return self._saved[choice]
        choice = FLAT if choice.depth == 0 else choice
        if choice.method != "hedged":
            return self._cascades.get(choice, partial(self._plain, choice, progress), progress)
        unset = replace(choice, alpha=None)
        cascade = self._cascades.get(unset, partial(self._hedging, choice, progress), progress)
        return replace(cascade, doubt=hedged.doubt(choice.alpha or 0, self._odds))

    def restore(self, choice: Choice, hierarchy: Hierarchy, cascade: Cascade) -> None:
        """Take a saved cascade as it is, so that it gives the answers that it gave then."""
        self.hierarchies.put(shape_of(choice), hierarchy)
        if choice.method == "hedged" and choice.depth != 0:
            parts = hedged.Hedged(
                hierarchy, cascade.routes.landmarks, cascade.branches, cascade.deciders
            )
            self._hedged.put(self._landmark_fraction(choice), parts)
        else:
            self._saved[choice] = cascade

    @cached_property
    def _odds(self) -> tuple[float, float]:
        return hedged.odds_of_a_score(self.flat.left_out)

    def _landmark_fraction(self, choice: Choice) -> float:
        return self.fractions("hedged", choice.branch_fraction or 1.0)[0]

    @property
    def _shared(self) -> Ints:
        return np.arange(len(self.samples.landmarks))

    def _plain(self, choice: Choice, progress: Progress) -> Cascade:
        hierarchy = self.hierarchy(choice, progress).to_depth(choice.depth)
        if len(hierarchy.sets) == 1:
            return Cascade(
                hierarchy, lay_routes(hierarchy, self._shared), pack([]), self.flat.scorers
            )
        trainer = self.trainer(progress)

        def branch(sides: tuple[ClassSet, ClassSet]) -> Scorer:
            key = (*sides, choice.branch_fraction or 1.0)
            return self._branches.get(key, partial(trainer.branch, *key), progress)

        branches = pack(each(branch, _decisions(hierarchy), progress, "Training branches"))
        if choice.method == "relaxed" or not isinstance(trainer, KernelTrainer):
            return Cascade(
                hierarchy, lay_routes(hierarchy, self._shared), branches, self.flat.scorers
            )

        def terminal(classes: ClassSet) -> list[Scorer]:
            return self._terminals.get(
                classes, partial(trainer.terminal, classes, progress), progress
            )

        groups = [classes for classes in folding.rows_of(hierarchy) if len(classes) > 1]
        deciders = [Scorer(0.0)] * self.samples.n_classes  # A class that is alone needs none.
        trained = each(terminal, groups, progress, "Training terminal nodes")
        for classes, scorers in zip(groups, trained, strict=True):
            for label, scorer in zip(classes, scorers, strict=True):
                deciders[label] = scorer
        return Cascade(hierarchy, lay_routes(hierarchy, self._shared), branches, pack(deciders))

    def _hedging(self, choice: Choice, progress: Progress) -> Cascade:
        parts = self._hedged_parts(choice, progress)
        hierarchy = parts.hierarchy.to_depth(choice.depth)
        return Cascade(
            hierarchy, lay_routes(hierarchy, parts.landmarks), parts.branches, parts.deciders
        )

    def _hedged_parts(self, choice: Choice, progress: Progress) -> hedged.Hedged:
        fraction = self._landmark_fraction(choice)
        return self._hedged.get(fraction, partial(self._train_hedged, fraction, progress), progress)

    def _train_hedged(self, fraction: float, progress: Progress) -> hedged.Hedged:
        trainer, landmarks, deciders = self.trainer(progress), self._shared, self.flat.scorers
        if isinstance(trainer, KernelTrainer):
            exact, landmarks = trainer, hedged.choose_landmarks(trainer, fraction)

            def reduce(label: int) -> Scorer:
                scorer = hedged.reduced(exact, landmarks, label, unpack(self.flat.scorers, label))
                return scorer.shifted(self.flat.offsets[label])

            if fraction < 1:
                labels = range(self.samples.n_classes)
                deciders = pack(each(reduce, labels, progress, "Training compact classifiers"))
            progress.report("Whitening")
            trainer = hedged.on_landmarks(exact, landmarks, self.samples.seed)
        linear = trainer
        hierarchy = kmeans_tree(linear.class_means(), progress)
        branches = each(
            lambda sides: linear.branch(*sides, 1.0),
            _decisions(hierarchy),
            progress,
            "Training branches",
        )
        return hedged.Hedged(hierarchy, landmarks, pack(branches), deciders)


def shape_of(choice: Choice) -> Choice:
    """Just the settings that the hierarchy depends on."""
    if choice.method == "hedged":
        return Choice(choice.method, branch_fraction=choice.branch_fraction)
    return Choice(choice.method, choice.alpha)


def _decisions(hierarchy: Hierarchy) -> Sequence[tuple[ClassSet, ClassSet]]:
    return [hierarchy.decided(node) for node in range(len(hierarchy.sets)) if hierarchy.below(node)]
