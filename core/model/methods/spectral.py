"""Griffin and Perona's top-down tree."""

from core.hierarchy.graph import Hierarchy
from core.hierarchy.spectral import spectral_tree
from core.model.methods.method import Method
from core.runtime.progress import Progress
from core.settings import Choice


class Spectral(Method):
    name = "spectral"
    title = "Split by confusion"
    summary = "Keeps confused classes together, top down (Griffin and Perona)"
    compares_pairs = True

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return spectral_tree(self.shared_fit.mutual_confusion(), progress)


METHOD = Spectral
