"""What a method is. By default it is a tree, descended along one path."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial
from typing import ClassVar

from core.cascade.descent import Cascade, lay_routes
from core.cascade.scorers import Scorer, Scorers, pack
from core.cascade.staged import Look
from core.cascade.svm import KernelTrainer
from core.hierarchy import folding
from core.hierarchy.graph import ClassSet, Hierarchy
from core.model.shared_fit import SharedFit
from core.runtime.limits import MAX_PAIRED_CLASSES
from core.runtime.parallel import Memo, each
from core.runtime.progress import Progress
from core.settings import Choice, depth_stops


class Method(ABC):
    """One way of classifying, on one shared fit. It keeps what its operating points share."""

    name: ClassVar[str]
    title: ClassVar[str]
    """What it does, in two or three plain words."""
    summary: ClassVar[str]
    no_alpha: ClassVar[str] = (
        "It is a tree: every class goes down one branch, so nothing is postponed."
    )
    """Why the method has no α; empty if it has one."""
    no_depth: ClassVar[str] = ""
    usual_fractions: ClassVar[tuple[float, ...]] = (1.0, 0.1)
    """The branch fractions that a sweep tries, the default first."""
    compares_pairs: ClassVar[bool] = False
    """Whether it needs a matrix of every class against every other."""
    dial: ClassVar[str] = "depth"
    """The setting along which its curve runs."""
    hedges: ClassVar[bool] = False
    """Whether it may take several paths. Its margins are then log odds, and it is trained whole,
    whatever the depth."""
    tree_stands_alone: ClassVar[bool] = True
    """Whether its hierarchy is of any use without the classifiers that were trained with it."""
    follows_groups: ClassVar[bool] = False
    """Whether it is built on the user's own groups, and so changes with them."""
    stand_in: ClassVar[str] = ""
    """The method that the estimator takes in its place, on a set too large for a kernel matrix."""
    most_lost: ClassVar[float | None] = None
    """If its default α is chosen to be read: the most accuracy that this may cost."""

    def __init__(self, shared_fit: SharedFit) -> None:
        self.shared_fit = shared_fit
        self.samples = shared_fit.samples
        self.parents = shared_fit.samples.parents
        self.borrows_from: Method | None = None
        """For a fold: the same method on all the samples, whose hierarchies it takes over."""
        self.hierarchies: Memo[Choice, Hierarchy] = Memo()
        """By `shape`."""
        self._cascades: Memo[Choice, Cascade] = Memo(size=16)
        self._saved: dict[Choice, Cascade] = {}
        self.looks: Memo[Choice, tuple[Look, ...]] = Memo()

    # Settings

    def why_unavailable(self) -> str:
        """Why the method cannot run on these samples; empty if it can."""
        if self.compares_pairs and (n := self.samples.n_classes) > MAX_PAIRED_CLASSES:
            return (
                f"{self.name} compares every class with every other, and stops at "
                f"{MAX_PAIRED_CLASSES:,} classes; there are {n:,}. Use guided or kmeans."
            )
        return ""

    @property
    def has_stages(self) -> bool:
        """Whether α and depth decide how fully an image is described."""
        return False

    def answers_as_flat(self, choice: Choice) -> bool:
        return bool(self.no_depth) and choice.closer is None

    def alphas(self) -> tuple[float, ...]:
        """The values of α worth trying."""
        return ()

    def fractions(self, wanted: float | None = None) -> tuple[float, ...]:
        """The branch fractions worth trying, the default first; or `wanted`, if it can be had."""
        return (wanted,) if wanted and self.usual_fractions else self.usual_fractions

    def default_alpha(self, progress: Progress) -> float | None:
        return None

    def default_depth(self, choice: Choice, progress: Progress) -> int | None:
        return folding.top(self.opening(choice, progress), folding.JUDGED_ROWS).height

    def grid(self, fraction: float | None = None) -> list[Choice]:
        """The operating points of a sweep."""
        depths = depth_stops(self.samples.n_classes)[1:] if self.dial == "depth" else [None]
        return [
            Choice(self.name, alpha, depth, share)
            for share in self.fractions(fraction)[: 1 if self.samples.linear else None] or (None,)
            for alpha in reversed(self.alphas() or (None,))
            for depth in ([None] if self.no_depth else depths)
        ]

    # Hierarchies

    @classmethod
    def shape(cls, choice: Choice) -> Choice:
        """Just the settings that the hierarchy depends on."""
        return Choice(choice.method, choice.alpha)

    @abstractmethod
    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        """The whole hierarchy, whatever the choice's depth."""

    def hierarchy(self, choice: Choice, progress: Progress) -> Hierarchy:
        if self.borrows_from:
            return self.borrows_from.hierarchy(choice, progress)
        build = partial(self.build, choice, progress)
        return self.hierarchies.get(self.shape(choice), build, progress)

    def opening(self, choice: Choice, progress: Progress) -> Hierarchy:
        """The top of the hierarchy, as a picture first shows it."""
        return folding.top(self.hierarchy(choice, progress))

    # Cascades

    def cascade(self, choice: Choice, progress: Progress) -> Cascade:
        if choice in self._saved:
            return self._saved[choice]
        return self._cascades.get(choice, partial(self.train, choice, progress), progress)

    def sums(self, choice: Choice) -> bool:
        """Whether its cascade is `Summed`, and so has no classifiers of its own."""
        return False

    def choose_looks(self, choice: Choice, progress: Progress) -> tuple[Look, ...]:
        """Those before the full description. `closer` asks for the stage before the last."""
        if choice.closer is None or choice.closer == 1:
            return ()
        stage = self.shared_fit.stage(len(self.samples.kernel.stages) - 2, progress)
        return (stage.for_share(choice.closer, guesses=not self.sums(choice)),)

    def restore(self, choice: Choice, cascade: Cascade) -> None:
        """Take a saved cascade as it is, so that it gives the answers that it gave then."""
        self._saved[choice] = cascade

    def train(self, choice: Choice, progress: Progress) -> Cascade:
        top = self.hierarchy(choice, progress).to_depth(choice.depth)
        return self.cascade_of(top, choice, progress)

    def preview(self, choice: Choice, progress: Progress) -> Cascade:
        """A cascade that answers as the choice's does, and may be quicker to have."""
        return self.cascade(choice, progress)

    def branch(
        self, sides: tuple[ClassSet, ClassSet], fraction: float, progress: Progress
    ) -> Scorer:
        train = partial(self.shared_fit.trainer(progress).branch, *sides, fraction)
        return self.shared_fit.branches.get((*sides, fraction), train, progress)

    def cascade_of(self, hierarchy: Hierarchy, choice: Choice, progress: Progress) -> Cascade:
        shared_fit = self.shared_fit
        if len(hierarchy.sets) == 1:
            return replace(shared_fit.cascade, hierarchy=hierarchy)
        routes = lay_routes(hierarchy, shared_fit.shared_columns)
        branch = partial(self.branch, fraction=choice.branch_fraction or 1.0, progress=progress)
        branches = each(branch, hierarchy.decisions(), progress, "Training branches")
        return Cascade(hierarchy, routes, pack(branches), self.deciders(hierarchy, progress))

    def deciders(self, hierarchy: Hierarchy, progress: Progress) -> Scorers:
        """Each class's classifier, trained against the others of its terminal node."""
        shared_fit, trainer = self.shared_fit, self.shared_fit.trainer(progress)
        if not isinstance(trainer, KernelTrainer):
            return shared_fit.flat.scorers

        def terminal(classes: ClassSet) -> list[Scorer]:
            train = partial(trainer.terminal, classes, progress)
            return shared_fit.terminals.get(classes, train, progress)

        groups = [classes for classes in folding.rows_of(hierarchy) if len(classes) > 1]
        deciders = [Scorer(0.0)] * self.samples.n_classes  # A class that is alone needs none.
        trained = each(terminal, groups, progress, "Training terminal nodes")
        for classes, scorers in zip(groups, trained, strict=True):
            for label, scorer in zip(classes, scorers, strict=True):
                deciders[label] = scorer
        return pack(deciders)
