"""Griffin and Perona's control."""

from core.hierarchy.graph import Hierarchy
from core.hierarchy.splitting import random_tree
from core.model.methods.method import Method
from core.runtime.progress import Progress
from core.settings import Choice


class Random(Method):
    name = "random"
    title = "By chance"
    summary = "A random balanced tree: the control"

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return random_tree(self.samples.n_classes, self.samples.seed, progress)


METHOD = Random
