"""From vectors or a kernel matrix, and labels, to any cascade. Every front end uses this."""

from copy import copy
from dataclasses import replace
from functools import partial

from core.cascade.descent import Cascade
from core.cascade.samples import Samples
from core.cascade.staged import Look, Staged
from core.dataset.names import Folders
from core.hierarchy.graph import Hierarchy
from core.model.methods import DEFAULT_METHOD, METHODS, method_named
from core.model.methods.method import Method
from core.model.shared_fit import SharedFit
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import FLAT, GUIDED, Choice, Depth


class Fit:
    """Every method on one shared fit, each trained on demand. Several threads may use it."""

    def __init__(self, shared_fit: SharedFit) -> None:
        self.shared_fit = shared_fit
        self.samples = shared_fit.samples
        self.flat = shared_fit.flat
        self.methods = {name: method_named(name)(shared_fit) for name in METHODS}

    def regrouped(self, parents: tuple[Folders, ...]) -> "Fit":
        """With other groups of the user's. All that does not depend on them is shared."""
        fit = copy(self)
        fit.methods = dict(self.methods)
        for name, method in self.methods.items():
            if method.follows_groups:
                fit.methods[name] = type(method)(self.shared_fit)
                fit.methods[name].parents = parents
        return fit

    @property
    def has_closer(self) -> bool:
        """Whether the full description takes two steps or more, as with `best`."""
        kernel = self.samples.kernel
        return len(kernel.stages) - len(kernel.glances) > 1

    @property
    def temperature(self) -> float:
        return self.shared_fit.tuning.temperature

    def method(self, name: str) -> Method:
        """The method, or a refusal that says why it cannot run here."""
        method = self.methods[method_named(name).name]
        if why := method.why_unavailable():
            raise Refusal(why)
        return method

    def resolve(
        self,
        progress: Progress,
        method: str | None = None,
        alpha: float | None = None,
        depth: Depth = "auto",
        branch_fraction: float | None = None,
        closer: float | None = None,
        meaning: float | None = None,
    ) -> Choice:
        """Fill in the defaults, and drop the settings that the method lacks."""
        name, levels = method or DEFAULT_METHOD, None if depth == "auto" else depth
        Choice(name, alpha, levels, branch_fraction, closer, meaning)  # Checks ranges.
        way = self.method(name)
        closer, meaning = closer if self.has_closer else None, meaning if name == GUIDED else None
        if way.no_depth:
            return Choice(name, closer=closer)
        if alpha is None or way.no_alpha:
            alpha = way.default_alpha(progress)
        choice = Choice(name, alpha, levels, way.fractions(branch_fraction)[0], closer, meaning)
        return (
            replace(choice, depth=way.default_depth(choice, progress))
            if depth == "auto"
            else choice
        )

    def complete(self, choice: Choice) -> Choice:
        """`resolve` a choice, in which no depth means no limit."""
        return self.resolve(Progress(), **vars(choice))

    def answers_as_flat(self, choice: Choice) -> bool:
        return self.methods[(choice := _acting(choice)).method].answers_as_flat(choice)

    def stated_closer(self, choice: Choice) -> float | None:
        """As results give it: 1 for always, and None where there is none or α decides."""
        always = self.has_closer and choice.closer is None and choice.method != GUIDED
        return 1.0 if always else choice.closer

    def usual_cost(self, choice: Choice) -> str:
        """The measure that its settings really move."""
        staged = self.methods[choice.method].has_stages or choice.closer is not None
        return "total_seconds" if staged else "classifiers"

    def opening(self, choice: Choice, progress: Progress) -> Hierarchy:
        return self.method(choice.method).opening(choice, progress)

    def hierarchy(self, choice: Choice, progress: Progress) -> Hierarchy:
        """The whole hierarchy, whatever the choice's depth."""
        return self.method(choice.method).hierarchy(choice, progress)

    def cascade(self, choice: Choice, progress: Progress) -> Cascade:
        choice = replace(_acting(choice), closer=None)
        return self.method(choice.method).cascade(choice, progress)

    def staged(self, choice: Choice, progress: Progress) -> Staged:
        method = self.method((choice := _acting(choice)).method)
        looks = method.looks.get(choice, partial(method.choose_looks, choice, progress), progress)
        return Staged(self.cascade(choice, progress), self.samples.kernel, looks)

    def restore_looks(self, choice: Choice, looks: tuple[Look, ...]) -> None:
        self.methods[(choice := _acting(choice)).method].looks.put(choice, looks)


def _acting(choice: Choice) -> Choice:
    """At depth 0 every method is flat."""
    return replace(FLAT, closer=choice.closer) if choice.depth == 0 else choice


def train_flat(samples: Samples, progress: Progress) -> Fit:
    return Fit(SharedFit.trained(samples, progress))


def shape_of(choice: Choice) -> Choice:
    """Just the settings that the hierarchy depends on."""
    return method_named(choice.method).shape(choice)
