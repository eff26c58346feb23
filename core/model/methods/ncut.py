"""Marszałek and Schmid's top-down baseline."""

from core.hierarchy.graph import Hierarchy
from core.hierarchy.splitting import ncut_tree
from core.model.methods.method import Method
from core.runtime.progress import Progress
from core.settings import Choice


class NormalizedCuts(Method):
    name = "ncut"
    title = "Cut by likeness"
    summary = "Normalized cuts of the classes, top down"
    compares_pairs = True

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return ncut_tree(self.shared_fit.class_means(progress), progress)


METHOD = NormalizedCuts
