"""SigLIP, which `best` adds to `quick`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.features.embeddings import Embedding
from core.features.networks import published

if TYPE_CHECKING:
    from core.features.networks.graph import Graph
    from core.features.networks.transformers import Checkpoint


@dataclass(frozen=True, eq=False)
class Siglip(Embedding):
    """The last stage of `best`. Its vectors lie in one space with those of words."""

    name = "siglip"
    part_of = ("best",)
    model = published.SIGLIP
    published_width, published_patch = 768, 16
    side = 224
    mean = deviation = (0.5, 0.5, 0.5)

    @classmethod
    def dimensions_of(cls, checkpoint: "Checkpoint") -> int:
        return len(checkpoint.tensor("vision_model.post_layernorm.bias"))

    def pooled(self, graph: "Graph", pixels: str, checkpoint: "Checkpoint") -> str:
        from core.features.networks.transformers import siglip

        return siglip(graph, pixels, checkpoint, (self.side, self.side))


BACKBONES = (Siglip,)
