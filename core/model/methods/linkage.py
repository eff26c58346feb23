"""Marszałek and Schmid's bottom-up baseline."""

from core.hierarchy.graph import Hierarchy
from core.hierarchy.merging import linkage_tree
from core.model.methods.method import Method
from core.runtime.progress import Progress
from core.settings import Choice


class Linkage(Method):
    name = "linkage"
    title = "Merge by likeness"
    summary = "Average linkage of the class means, bottom up"
    compares_pairs = True

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return linkage_tree(self.shared_fit.class_means(progress))


METHOD = Linkage
