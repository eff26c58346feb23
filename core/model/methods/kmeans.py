"""The tree that is cheapest to build."""

from core.hierarchy.graph import Hierarchy
from core.hierarchy.splitting import kmeans_tree
from core.model.methods.method import Method
from core.runtime.progress import Progress
from core.settings import Choice


class KMeans(Method):
    name = "kmeans"
    title = "Split by likeness"
    summary = "2-means of the class means, top down"

    def build(self, choice: Choice, progress: Progress) -> Hierarchy:
        return kmeans_tree(self.shared_fit.class_means(progress), progress)


METHOD = KMeans
