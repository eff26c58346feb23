"""Embeddings from a Hugging Face vision model. Weights come to the machine; images never leave."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol, Self

from PIL import Image

from core.features.embeddings import given_folder
from core.features.encoder import Encoder, File
from core.features.networks import hub
from core.features.networks.framing import framed
from core.features.networks.through_torch import TorchNetwork, available
from core.runtime.arrays import Array
from core.runtime.atomic import replacing
from core.runtime.errors import Cancelled, Refusal, how_to_add, reason
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import Settings

_HOW = how_to_add("deep")
MISSING_EXTRA = f"Models other than DINOv2 and SigLIP need the deep extra. {_HOW}"

# Data alone: neither the repository's Python nor pickled weights are ever fetched.
_CONFIGURATION = ["config.json", "preprocessor_config.json"]
_MODEL_FILES = [*_CONFIGURATION, "model*.safetensors*"]


class _Network(Protocol):
    @property
    def adapted(self) -> bool: ...

    @property
    def margin(self) -> float | None: ...

    def embed(self, pictures: Sequence[Image.Image], progress: Progress) -> Array: ...


_networks: Memo[tuple[str, str], _Network] = Memo(size=1)


@dataclass(frozen=True, eq=False)
class Pretrained(Encoder):
    """A model's pooled output, scaled to unit length."""

    name = "pretrained"
    metric = "euclidean"

    model: str
    revision: str
    """The commit on the hub, or a hash of a local folder's files."""
    dimensions: int
    adapted: bool | None = False
    """Whether the model's output had to be pooled or unmasked by us. None if it is not known
    whether the project's vectors were."""
    whole: bool = True
    """Whether the model sees the whole picture. A project whose vectors are of crops keeps them."""

    @classmethod
    def fit(cls, training: Sequence[File], settings: Settings, progress: Progress) -> Self:
        model = str(given_folder(settings) or settings.model)
        folder = _folder(model, None, progress)
        revision = _revision(model, folder)
        network = _load(model, folder, progress)
        _networks.put((model, revision), network)
        width = network.embed([Image.new("RGB", (64, 64))], progress).shape[1]
        return cls(model, revision, width, network.adapted)

    @property
    def width(self) -> int:
        return self.dimensions

    def prepare(self, progress: Progress) -> None:
        self._network(progress)

    def encode(self, pictures: Sequence[Image.Image], progress: Progress) -> Array:
        if self.is_outdated(progress):
            raise Refusal(
                f"This project's vectors came from {self.model} in a way that was wrong. Update "
                "the project from its folder, which describes its images again."
            )
        network = self._network(progress)
        margin = network.margin if self.whole else None
        return network.embed([framed(one, margin) for one in pictures], progress)

    def is_outdated(self, progress: Progress) -> bool:
        return self.adapted is None and self._network(progress).adapted

    def is_at_hand(self) -> bool:
        return Path(self.model).is_absolute() or bool(_in_cache(self.model, self.revision))

    def _network(self, progress: Progress) -> _Network:
        return _networks.get((self.model, self.revision), partial(self._reload, progress), progress)

    def _reload(self, progress: Progress) -> _Network:
        folder = _folder(self.model, self.revision, progress)
        if _revision(self.model, folder) != self.revision:
            raise Refusal(f"The model in {self.model} has changed since training. Train again.")
        return _load(self.model, folder, progress)


def _load(model: str, folder: Path, progress: Progress) -> _Network:
    from core.features.networks.own_preprocessing import graph_network

    progress.report(f"Loading {model}")
    if not any(folder.glob("model*.safetensors")):
        raise Refusal(f"{model} has no model.safetensors. Choose a --model with such weights.")
    try:
        if network := graph_network(folder, progress):
            network.embed([Image.new("RGB", (64, 64))], progress)
            return network
        if not available():
            raise Refusal(MISSING_EXTRA)
        return TorchNetwork(model, folder)
    except (Cancelled, Refusal, MemoryError):
        raise
    except Exception as error:  # transformers has no one type for a model that it cannot use.
        if library := _library_at_fault(error):
            raise Refusal(
                f"{model} needs {library}, which is missing or does not match this torch. {_HOW}"
            ) from error
        raise Refusal(
            f"{model} is not a vision model with safetensors weights that runs without code "
            f"of its own: {reason(error)}"
        ) from error


def _library_at_fault(error: BaseException | None) -> str | None:
    while error:
        message = str(error).lower()
        for library in ("torchvision", "timm"):
            if f"{library}::" in message or (isinstance(error, ImportError) and library in message):
                return library
        error = error.__cause__ or error.__context__
    return None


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
    if Path(model).is_absolute():
        if not Path(model).is_dir():
            raise Refusal(f"The model's folder {model} is not there. Put it back, or train again.")
        return Path(model)

    return _in_cache(model, revision) or _downloaded(model, revision, progress)


def _downloaded(model: str, revision: str | None, progress: Progress) -> Path:
    """Laid out as the hub's client does where there are no symbolic links, so others find it."""
    from core.features.networks.own_preprocessing import preprocessing_of

    home = hub.cached_in(model)
    otherwise = "give --model another name or a local folder"
    with hub.downloading(model, home.parent, "HF_HUB_CACHE", otherwise):
        commit, parts = hub.listed(model, revision, _MODEL_FILES, progress)
        folder = home / "snapshots" / commit
        fetch = partial(hub.fetch_parts, model, commit, folder=folder, progress=progress)
        fetch([part for part in parts if part.name in _CONFIGURATION], stage=f"Looking for {model}")
        if not available() and not preprocessing_of(folder):
            raise Refusal(MISSING_EXTRA)  # Before the weights are fetched in vain.
        fetch(parts, stage=f"Downloading {model}")
        if not revision:
            (home / "refs").mkdir(parents=True, exist_ok=True)
            with replacing(home / "refs/main") as file:
                file.write(commit.encode())
    return folder


def _in_cache(model: str, revision: str | None) -> Path | None:
    """Only if all of it is there, down to the last shard."""
    home = hub.cached_in(model)
    with suppress(OSError, ValueError, LookupError):
        folder = home / "snapshots" / (revision or (home / "refs/main").read_text().strip())
        weights = ["model.safetensors"]
        if not (folder / weights[0]).is_file():
            index = json.loads((folder / "model.safetensors.index.json").read_bytes())
            weights = index["weight_map"].values()
        if all((folder / name).is_file() for name in {*_CONFIGURATION, *weights}):
            return folder
    return None
