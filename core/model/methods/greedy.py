"""Griffin and Perona's bottom-up tree."""

from core.hierarchy.graph import Hierarchy
from core.hierarchy.merging import greedy_tree
from core.model.methods.method import Method
from core.runtime.progress import Progress
from core.settings import Choice


class Greedy(Method):
    name = "greedy"
    title = "Merge by confusion"
    summary = "Joins the most confused groups, bottom up (Griffin and Perona)"
    compares_pairs = True

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return greedy_tree(self.shared_fit.mutual_confusion())


METHOD = Greedy
