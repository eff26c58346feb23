"""No hierarchy at all: every class competes with every other."""

from core.hierarchy.graph import Hierarchy
from core.model.methods.method import Method
from core.runtime.progress import Progress
from core.settings import Choice


class OneAgainstRest(Method):
    name = "flat"
    title = "No groups"
    summary = "Every class against the rest: the slow and accurate baseline"
    no_alpha = "The flat classifier makes no branch decisions."
    no_depth = "The flat classifier has no levels."
    usual_fractions = ()

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return Hierarchy.of(tuple(range(self.samples.n_classes)), {})


METHOD = OneAgainstRest
