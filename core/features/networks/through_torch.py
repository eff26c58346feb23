"""Any other vision model of transformers, which needs the `deep` extra."""

import importlib.util
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from core.features.networks.framing import margin_of
from core.runtime.arrays import Array, blocks
from core.runtime.errors import Refusal
from core.runtime.imports import IMPORTING
from core.runtime.progress import Progress

_BATCH = 8
_CLASS_TOKENS = ("cls_token", "class_embedding", "class_token")
_one_at_a_time = threading.Lock()  # The network already uses every core, or the whole GPU.


def available() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "transformers"))


def best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


class TorchNetwork:
    """A loaded model with its own preprocessing, on the fastest device there is."""

    def __init__(self, name: str, folder: Path) -> None:
        with IMPORTING:  # It brings scikit-learn.
            import transformers
            import transformers.modeling_utils

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        safe = {"local_files_only": True, "trust_remote_code": False}
        self._prepare = transformers.AutoImageProcessor.from_pretrained(folder, **safe)
        self.margin = margin_of(
            lambda one: self._prepare(images=[one], return_tensors="pt")["pixel_values"].numpy()
        )
        whole, loading = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **safe
        )
        # A classifier's checkpoint may lack the pooling layer, which is then left random.
        self._has_pooler = not any("pooler" in key for key in loading["missing_keys"])
        self._device = best_device()
        self._model = getattr(whole, "vision_model", whole).float().eval().to(self._device)
        masks = whole.config.model_type == "vit_mae"
        if masks:
            whole.config.mask_ratio = 0.0

        probe = [Image.radial_gradient("L").convert("RGB")]
        output, weights = self._run(probe), " ".join(self._model.state_dict())
        self._averages = self._own_pooling(output) is None
        if self._averages:
            shape = output.last_hidden_state.shape
            channels_last = len(shape) == 4 and shape[1] == shape[2] != shape[3]
            if channels_last or getattr(whole.config, "is_encoder_decoder", False):
                raise Refusal(f"{name} gives no vector for a whole image. Choose another --model.")
            self._averages = len(shape) == 4 or not any(t in weights for t in _CLASS_TOKENS)
        self.adapted = masks or self._averages
        if not np.allclose(self._pooled(output), self._pooled(self._run(probe)), atol=1e-3):
            raise Refusal(f"{name} gives other vectors each time. Choose another --model.")

    def embed(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        batches = []
        for block in blocks(len(pictures), _BATCH):
            with _one_at_a_time:
                progress.check()
                batches.append(self._pooled(self._run(pictures[block])))
        return np.concatenate(batches)

    def _run(self, pictures: Sequence[Image.Image]) -> Any:
        import torch

        pixels = self._prepare(images=list(pictures), return_tensors="pt")["pixel_values"]
        # By default CUDA's convolutions keep 10 bits of a factor, which is not float32.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return self._model(pixel_values=pixels.to(self._device))

    def _own_pooling(self, output: Any) -> Any:
        return getattr(output, "pooler_output", None) if self._has_pooler else None

    def _pooled(self, output: Any) -> Array:
        """The model's own pooling, or else its class token, or else the mean over the picture."""
        import torch

        if (vectors := self._own_pooling(output)) is None:
            hidden = output.last_hidden_state
            places = (2, 3) if hidden.ndim == 4 else 1
            vectors = hidden.mean(places) if self._averages else hidden[:, 0]
        unit: Array = torch.nn.functional.normalize(vectors.flatten(1)).cpu().numpy()
        return unit
