"""`pretrained` without torch: a DINOv2 or a SigLIP in float32, preprocessed as it asks to be."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors import SafetensorError

from core.features.networks.framing import margin_of
from core.features.networks.graph import Graph, floats
from core.features.networks.session import Session, checkpoint_in
from core.features.networks.transformers import dinov2, siglip
from core.runtime.arrays import Array
from core.runtime.progress import Progress

_STEPS = {"do_resize": True, "do_rescale": True, "do_normalize": True, "rescale_factor": 1 / 255}
# What transformers takes where preprocessor_config.json is silent.
_PROCESSORS: dict[str, dict[str, Any]] = {
    "BitImageProcessor": {
        "size": {"shortest_edge": 224},
        "do_center_crop": True,
        "crop_size": {"height": 224, "width": 224},
        "image_mean": (0.48145466, 0.4578275, 0.40821073),
        "image_std": (0.26862954, 0.26130258, 0.27577711),
    },
    "SiglipImageProcessor": {
        "size": {"height": 224, "width": 224},
        "image_mean": 0.5,
        "image_std": 0.5,
    },
}


@dataclass(frozen=True)
class Preprocessing:
    resized: int | tuple[int, int]
    """The shorter side, or height and width."""
    size: tuple[int, int]
    """The height and width of the centre, which is all that the network sees."""
    resample: int
    mean: Array
    deviation: Array

    def __call__(self, picture: Image.Image) -> Array:
        if isinstance(self.resized, int):
            width, height = (int(self.resized * side / min(picture.size)) for side in picture.size)
        else:
            height, width = self.resized
        top, left = (height - self.size[0]) // 2, (width - self.size[1]) // 2
        centre = picture.resize((width, height), self.resample).crop(
            (left, top, left + self.size[1], top + self.size[0])
        )
        pixels: Array = (np.asarray(centre) / 255 - self.mean) / self.deviation
        return pixels.astype(np.float32)


@dataclass(frozen=True)
class GraphNetwork:
    preprocessing: Preprocessing
    session: Session
    adapted = False

    @cached_property
    def margin(self) -> float | None:
        return margin_of(self.preprocessing)

    def embed(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        vectors = []
        for picture in pictures:
            progress.check()
            vectors.append(self.session(self.preprocessing(picture)))
        return np.array(vectors)


def preprocessing_of(folder: Path) -> Preprocessing | None:
    """None unless the two configuration files describe a model that the graphs can run."""
    try:
        config, given = (
            json.loads((folder / name).read_bytes())
            for name in ("config.json", "preprocessor_config.json")
        )
        asked = _PROCESSORS[given["image_processor_type"].removesuffix("Fast")] | given
        plain = all(asked.get(step, usual) == usual for step, usual in _STEPS.items())
        if not plain or asked.get("do_pad") or not _is_known(config):
            return None
        size = asked["size"]
        crop = asked["crop_size"] if asked.get("do_center_crop") else size
        resized = size.get("shortest_edge") or (size["height"], size["width"])
        seen = crop["height"], crop["width"]
        if size.get("longest_edge") or np.any(np.greater(seen, resized)):
            return None
        mean, deviation = np.array(asked["image_mean"]), np.array(asked["image_std"])
        return Preprocessing(resized, seen, asked.get("resample", 3), mean, deviation)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def graph_network(folder: Path, progress: Progress) -> GraphNetwork | None:
    """None for a model that is left to torch."""
    if not (preprocessing := preprocessing_of(folder)):
        return None
    graph, size = Graph(), preprocessing.size
    try:
        with checkpoint_in(folder, progress) as whole:
            if whole.config["model_type"] == "dinov2":
                # A classifier keeps the same network under a prefix.
                classifies = "ForImageClassification" in str(whole.config.get("architectures"))
                prefix = "dinov2." * classifies
                inner = replace(whole, tensor=lambda name: whole.tensor(prefix + name))
                pooled = graph.rows(dinov2(graph, "pixels", inner, size), 0, 1)
            else:
                pooled = siglip(graph, "pixels", whole, size)
    except (OSError, SafetensorError, KeyError, TypeError):  # In shards, renamed, or bfloat16.
        return None
    return GraphNetwork(
        preprocessing, Session(graph, floats("pixels", *size, 3), graph.unit(pooled))
    )


def _is_known(config: Mapping[str, Any]) -> bool:
    if config["model_type"] == "dinov2":
        return config.get("hidden_act", "gelu") == "gelu" and not config.get("use_swiglu_ffn")
    activation = config.get("vision_config", config).get("hidden_act", "gelu")
    family = config["model_type"] in ("siglip", "siglip_vision_model")
    return family and activation in ("gelu", "gelu_pytorch_tanh")
