"""Embeddings from a Hugging Face vision model. Weights come to the machine; images never leave."""

import hashlib
import importlib.util
import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from core.arrays import Array
from core.errors import Cancelled, Refusal, reason
from core.features.encoder import Encoder, File
from core.progress import Progress
from core.settings import Settings

INSTALL = "./run install deep"
MISSING_EXTRA = (
    f"pretrained features need the deep extra. In the program's folder, run: {INSTALL} "
    '(or, in an environment of your own: pip install ".[deep]")'
)

# Data alone: neither the repository's Python nor pickled weights are ever fetched.
_MODEL_FILES = ["config.json", "preprocessor_config.json", "model*.safetensors*"]
_BATCH = 8
_one_at_a_time = threading.Lock()  # The network already uses every core, or the whole GPU.


def available() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "transformers"))


@dataclass(frozen=True, eq=False)
class Pretrained(Encoder):
    """A model's pooled output, scaled to unit length."""

    name = "pretrained"
    metric = "euclidean"

    model: str
    revision: str
    """The commit on the hub, or a hash of a local folder's files."""
    dimensions: int

    @classmethod
    def fit(cls, training: Sequence[File], settings: Settings, progress: Progress) -> Self:
        local = Path(settings.model).expanduser()
        model = str(local.resolve()) if local.is_dir() else settings.model
        with _one_at_a_time:
            revision = _revision(model, _folder(model, None, progress))
            network = _network(model, revision, progress)
            return cls(model, revision, network.embed([Image.new("RGB", (64, 64))]).shape[1])

    @property
    def width(self) -> int:
        return self.dimensions

    def encode(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        batches = []
        for start in range(0, len(pictures), _BATCH):
            with _one_at_a_time:
                progress.check()
                network = _network(self.model, self.revision, progress)
                batches.append(network.embed(pictures[start : start + _BATCH]))
        return np.concatenate(batches)


class _Network:
    """A loaded model with its own preprocessing, on the fastest device there is."""

    def __init__(self, folder: Path) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        safe = {"local_files_only": True, "trust_remote_code": False}
        self._prepare = transformers.AutoImageProcessor.from_pretrained(folder, **safe)
        whole, loading = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **safe
        )
        # A classifier's checkpoint may lack the pooling layer, which is then left random.
        self._has_pooler = not any("pooler" in key for key in loading["missing_keys"])
        self._device = best_device()
        self._model = getattr(whole, "vision_model", whole).float().eval().to(self._device)

    def embed(self, pictures: Sequence[Image.Image]) -> Array:
        import torch

        pixels = self._prepare(images=list(pictures), return_tensors="pt")["pixel_values"]
        with torch.inference_mode():
            output = self._model(pixel_values=pixels.to(self._device))
            pooled = getattr(output, "pooler_output", None) if self._has_pooler else None
            vectors = output.last_hidden_state[:, 0] if pooled is None else pooled
            unit: Array = torch.nn.functional.normalize(vectors.flatten(1)).cpu().numpy()
        return unit


def best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@lru_cache(maxsize=1)
def _slot(model: str, revision: str) -> list[_Network]:
    """Where the one model in memory is kept."""
    return []


def _network(model: str, revision: str, progress: Progress) -> _Network:
    slot = _slot(model, revision)
    if not slot:
        folder = _folder(model, revision, progress)
        if _revision(model, folder) != revision:
            raise Refusal(f"The model in {model} has changed since training. Train again.")
        progress.report(f"Loading {model}")
        try:
            network = _Network(folder)
            network.embed([Image.new("RGB", (64, 64))])
        except Exception as error:  # transformers has no one type for a model that it cannot use.
            raise Refusal(
                f"{model} is not a vision model with safetensors weights that runs without code "
                f"of its own: {reason(error)}"
            ) from error
        slot.append(network)
    return slot[0]


def _revision(model: str, folder: Path) -> str:
    if not Path(model).is_absolute():
        return folder.name
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _MODEL_FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def _folder(model: str, revision: str | None, progress: Progress) -> Path:
    """The model's files: in the given folder, in the hub's cache, or else downloaded to it."""
    if not available():
        raise Refusal(MISSING_EXTRA)
    if Path(model).is_absolute():
        if not Path(model).is_dir():
            raise Refusal(f"The model's folder {model} is not there. Put it back, or train again.")
        return Path(model)

    import huggingface_hub as hub

    try:
        weights = hub.try_to_load_from_cache(model, "model.safetensors", revision=revision)
        if isinstance(weights, str) and all(
            any(Path(weights).parent.glob(p)) for p in _MODEL_FILES
        ):
            return Path(weights).parent
        progress.report(f"Downloading {model}")
        bar = _download_bar(f"Downloading {model}", progress)
        return Path(
            hub.snapshot_download(
                model, revision=revision, allow_patterns=_MODEL_FILES, tqdm_class=bar
            )
        )
    except Cancelled:
        raise
    except hub.errors.LocalEntryNotFoundError as error:
        raise Refusal(
            f"{model} is not on this machine and the model hub cannot be reached, or will not give "
            "it. Check the name and connect once to download it, or give --model a local folder."
        ) from error
    except Exception as error:  # The hub's client passes on the errors of several libraries.
        raise Refusal(f"The model {model} could not be downloaded: {reason(error)}") from error


def _download_bar(stage: str, progress: Progress) -> type:
    """A tqdm for the hub's client that draws nothing and passes its bytes on to `progress`."""
    tqdm: Any = importlib.import_module("tqdm").tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            if self.unit == "B":
                progress.report(stage, int(self.n) >> 10, int(self.total or 0) >> 10)

    return Bar
