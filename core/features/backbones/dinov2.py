"""DINOv2-small: all of `quick`, and the first stages of `best`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from core.features.embeddings import Embedding
from core.features.networks import published

if TYPE_CHECKING:
    from core.features.networks.graph import Graph
    from core.features.networks.transformers import Checkpoint


@dataclass(frozen=True, eq=False)
class Quick(Embedding):
    """DINOv2-small's class token, beside the mean of its patches.

    In leave-one-out on training images, the mean and a larger side each lowered the log loss. This
    side is about the largest at which skipping the closer look still saves two thirds of the time.
    """

    name = "quick"
    part_of = ("quick", "best")
    model = published.DINOV2
    published_width, published_patch = 384, 14
    side = 168
    mean, deviation = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

    @classmethod
    def dimensions_of(cls, checkpoint: "Checkpoint") -> int:
        return 2 * len(checkpoint.tensor("layernorm.bias"))

    def pooled(self, graph: "Graph", pixels: str, checkpoint: "Checkpoint") -> str:
        from core.features.networks.transformers import dinov2

        tokens = dinov2(graph, pixels, checkpoint, (self.side, self.side))
        patches = graph.op("ReduceMean", graph.rows(tokens, 1, self.side**2), np.array([0]))
        return graph.op("Concat", graph.rows(tokens, 0, 1), patches, axis=0)


@dataclass(frozen=True, eq=False)
class Glance(Quick):
    """The same network on a quarter of the pixels."""

    name, side, is_glance = "glance", 84, True


BACKBONES = Glance, Quick
