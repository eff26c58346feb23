"""A tree from looks and meaning, whose descent decides how hard to look."""

from dataclasses import replace
from functools import partial

from core.cascade.descent import Cascade
from core.cascade.kinds import Trainer
from core.cascade.staged import Look
from core.cascade.summed import Summed
from core.hierarchy.graph import Hierarchy
from core.hierarchy.meaning import guided_tree
from core.hierarchy.straddling import straddlers
from core.model.methods.hedged import Hedged
from core.model.stages import paying_looks
from core.runtime.progress import Progress
from core.settings import GUIDED, Choice

_LEAST_HEDGED = 0.35  # Below this α, `Hedged` asks about as many classifiers as flat does, or more.


class Guided(Hedged):
    """With stages, or at α = 0, its branches are `Summed`. Otherwise it descends as `Hedged`."""

    name = GUIDED
    title = "Looks and meaning"
    summary = "Groups by looks and names, and looks closer only when in doubt"
    tree_stands_alone = True

    @property
    def has_stages(self) -> bool:
        return len(self.samples.kernel.stages) > 1

    def alphas(self) -> tuple[float, ...]:
        return tuple(step / 20 for step in range(21))

    def fractions(self, wanted: float | None = None) -> tuple[float, ...]:
        return (1.0,) if self.has_stages else super().fractions(wanted)

    def default_alpha(self, progress: Progress) -> float:
        """It loses nothing. `CrossValidation` raises it where that saves real time."""
        return 0.0

    def answers_as_flat(self, choice: Choice) -> bool:
        return not choice.alpha if choice.closer is None else choice.closer == 1

    @classmethod
    def shape(cls, choice: Choice) -> Choice:
        return Choice(choice.method, meaning=choice.meaning)

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        shared_fit = self.shared_fit
        meanings = () if choice.meaning == 0 else shared_fit.meanings(progress)
        tree = guided_tree(shared_fit.looks(progress), meanings, choice.meaning, progress)
        first = shared_fit.stage(0, progress) if self.has_stages else shared_fit.flat
        table = first.left_out.take(self.samples.proven)
        return replace(tree, straddlers=straddlers(tree, table.truth, table.classes))

    def sums(self, choice: Choice) -> bool:
        return self.has_stages or not choice.alpha

    def cascade(self, choice: Choice, progress: Progress) -> Cascade:
        if not self.sums(choice):
            alpha = _LEAST_HEDGED + (1 - _LEAST_HEDGED) * (choice.alpha or 0)
            return super().cascade(replace(choice, alpha=alpha), progress)
        key = replace(self.shape(choice), alpha=0.0, depth=choice.depth)
        return self._cascades.get(key, partial(self._summed, choice, progress), progress)

    def choose_looks(self, choice: Choice, progress: Progress) -> tuple[Look, ...]:
        cascade = self.cascade(choice, progress)
        if choice.closer is not None or not (self.has_stages and choice.alpha):
            return super().choose_looks(choice, progress)
        assert isinstance(cascade, Summed)
        early = range(len(self.samples.kernel.stages) - 1)
        stages = [self.shared_fit.stage(number, progress) for number in early]
        return paying_looks(stages, cascade.ways, choice.alpha)

    def tree(self, choice: Choice, trainer: Trainer, progress: Progress) -> Hierarchy:
        return self.hierarchy(choice, progress)

    def _summed(self, choice: Choice, progress: Progress) -> Summed:
        tree = self.hierarchy(choice, progress).to_depth(choice.depth)
        return Summed.over(tree, self.shared_fit.cascade, self.shared_fit.tuning.temperature)


METHOD = Guided
