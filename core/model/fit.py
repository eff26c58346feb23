"""From vectors or a kernel matrix, and labels, to any cascade. Every front end uses this."""

from copy import copy
from dataclasses import replace
from functools import partial

from core.cascade.descent import Cascade
from core.cascade.samples import Samples
from core.dataset.names import Folders
from core.features.kernels import Vectors
from core.hierarchy.graph import Hierarchy
from core.model.early_exit import EarlyExit
from core.model.methods import DEFAULT_METHOD, FASTEST_METHOD, METHODS, method_named
from core.model.methods.method import Method
from core.model.shared_fit import SharedFit
from core.runtime.errors import Refusal
from core.runtime.limits import MAX_KERNEL_IMAGES
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import CLOSER_CHANNEL, FLAT, Choice, Depth


class Fit:
    """Every method on one shared fit, each trained on demand. Several threads may use it."""

    def __init__(self, shared_fit: SharedFit, glance: EarlyExit | None = None) -> None:
        self.shared_fit = shared_fit
        self.samples = shared_fit.samples
        self.flat = shared_fit.flat
        self.methods = {name: method_named(name)(shared_fit) for name in METHODS}
        self._early_exits: Memo[None, EarlyExit] = Memo()
        if glance:
            self._early_exits.put(None, glance)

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
    def can_exit_early(self) -> bool:
        """Whether an image can be described in two steps, as with `best`."""
        return self.samples.kernel.span(CLOSER_CHANNEL) is not None

    def early_exit(self, progress: Progress) -> EarlyExit:
        return self._early_exits.get(
            None, partial(EarlyExit.trained, self.samples, progress), progress
        )

    def seen(self, images: Vectors, closer: float | None, progress: Progress) -> Vectors:
        return images if closer is None else self.early_exit(progress).seen(images, closer)

    @property
    def default_method(self) -> str:
        """The relaxed hierarchy takes too long to grow on a very large set."""
        large = len(self.samples.labels) > MAX_KERNEL_IMAGES or len(self.samples.landmarks)
        return FASTEST_METHOD if large else DEFAULT_METHOD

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
    ) -> Choice:
        """Fill in the defaults, and drop the settings that the method lacks."""
        name = method or self.default_method
        Choice(
            name, alpha, None if depth == "auto" else depth, branch_fraction, closer
        )  # Checks ranges.
        way = self.method(name)
        closer = closer if self.can_exit_early else None
        if way.no_depth:  # The baseline gives up nothing unasked.
            return Choice(name, closer=closer)
        if closer is None and self.can_exit_early:
            closer = self.early_exit(progress).usual
        if alpha is None or way.no_alpha:
            alpha = way.default_alpha(progress)
        choice = Choice(name, alpha, None, way.fractions(branch_fraction)[0], closer)
        return replace(
            choice, depth=way.default_depth(choice, progress) if depth == "auto" else depth
        )

    def complete(self, choice: Choice) -> Choice:
        """`resolve` a choice, in which no depth means no limit, and no `closer` always."""
        closer = 1 if choice.closer is None else choice.closer
        return self.resolve(
            Progress(), choice.method, choice.alpha, choice.depth, choice.branch_fraction, closer
        )

    def opening(self, choice: Choice, progress: Progress) -> Hierarchy:
        return self.method(choice.method).opening(choice, progress)

    def hierarchy(self, choice: Choice, progress: Progress) -> Hierarchy:
        """The whole hierarchy, whatever the choice's depth."""
        return self.method(choice.method).hierarchy(choice, progress)

    def cascade(self, choice: Choice, progress: Progress) -> Cascade:
        choice = FLAT if choice.depth == 0 else choice.always_closer
        return self.method(choice.method).cascade(choice, progress)


def train_flat(samples: Samples, progress: Progress) -> Fit:
    return Fit(SharedFit.trained(samples, progress))


def shape_of(choice: Choice) -> Choice:
    """Just the settings that the hierarchy depends on."""
    return method_named(choice.method).shape(choice)
