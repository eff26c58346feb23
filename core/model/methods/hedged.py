"""A tree that is descended along every branch that is still in doubt."""

from dataclasses import replace
from functools import cached_property, partial

from core.cascade import hedged
from core.cascade.descent import Cascade, lay_routes
from core.cascade.kinds import Trainer
from core.cascade.scorers import Scorer, pack, unpack
from core.cascade.svm import KernelTrainer
from core.hierarchy.graph import Hierarchy
from core.hierarchy.splitting import kmeans_tree
from core.model.methods.method import Method
from core.model.shared_fit import SharedFit
from core.runtime.parallel import Memo, each
from core.runtime.progress import Progress
from core.settings import Choice


class Hedged(Method):
    name = "hedged"
    title = "Second guesses"
    summary = "Doubtful images go down both branches, which saves classifiers"
    no_alpha = ""
    usual_fractions = (0.15, 0.1, 0.05, 1.0)
    dial = "alpha"
    hedges = True
    tree_stands_alone = False

    def __init__(self, shared_fit: SharedFit) -> None:
        super().__init__(shared_fit)
        self._whole: Memo[Choice, Cascade] = Memo()
        """By `_whole_of`. Depth and α only choose how much of it an image meets."""

    def alphas(self) -> tuple[float, ...]:
        return tuple(step / 25 for step in range(26))

    def fractions(self, wanted: float | None = None) -> tuple[float, ...]:
        """The fraction picks landmarks, and a linear model has its own."""
        return (1.0,) if self.samples.linear else super().fractions(wanted)

    def default_alpha(self, progress: Progress) -> float:
        return 0.4

    def default_depth(self, choice: Choice, progress: Progress) -> None:
        return None

    @classmethod
    def shape(cls, choice: Choice) -> Choice:
        return Choice(choice.method, branch_fraction=choice.branch_fraction)

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return self._trained(choice, progress).hierarchy

    def cascade(self, choice: Choice, progress: Progress) -> Cascade:
        cascade = super().cascade(replace(choice, alpha=None), progress)
        return replace(cascade, doubt=hedged.doubt(choice.alpha or 0, self._odds))

    def restore(self, choice: Choice, cascade: Cascade) -> None:
        self._whole.put(self._whole_of(choice), cascade)

    def train(self, choice: Choice, progress: Progress) -> Cascade:
        whole = self._trained(choice, progress)
        top = whole.hierarchy.to_depth(choice.depth)
        return replace(whole, hierarchy=top, routes=lay_routes(top, whole.routes.landmarks))

    def tree(self, choice: Choice, trainer: Trainer, progress: Progress) -> Hierarchy:
        return kmeans_tree(trainer.class_means(), progress)

    @cached_property
    def _odds(self) -> tuple[float, float]:
        return hedged.odds_of_a_score(self.shared_fit.tuning)

    def _whole_of(self, choice: Choice) -> Choice:
        fraction = self.fractions(choice.branch_fraction or 1.0)[0]
        return replace(self.shape(choice), branch_fraction=fraction)

    def _trained(self, choice: Choice, progress: Progress) -> Cascade:
        whole = self._whole_of(choice)
        return self._whole.get(whole, partial(self._train_whole, whole, progress), progress)

    def _train_whole(self, choice: Choice, progress: Progress) -> Cascade:
        fraction = choice.branch_fraction or 1.0
        flat, trainer = self.shared_fit.flat, self.shared_fit.trainer(progress)
        landmarks, deciders = self.shared_fit.shared_columns, flat.scorers
        if isinstance(trainer, KernelTrainer):
            exact, landmarks = trainer, hedged.choose_landmarks(trainer, fraction)

            def reduce(label: int) -> Scorer:
                scorer = hedged.reduced(exact, landmarks, label, unpack(flat.scorers, label))
                return scorer.shifted(flat.offsets[label])

            if fraction < 1:
                labels = range(self.samples.n_classes)
                deciders = pack(each(reduce, labels, progress, "Training compact classifiers"))
            progress.report("Whitening")
            trainer = hedged.on_landmarks(exact, landmarks, progress)
        linear = trainer
        tree = self.tree(choice, linear, progress)
        branches = each(
            lambda sides: linear.branch(*sides, 1.0),
            tree.decisions(),
            progress,
            "Training branches",
        )
        return Cascade(tree, lay_routes(tree, landmarks), pack(branches), deciders)


METHOD = Hedged
