"""What the user may set: how to learn from a folder, and which operating point to run at."""

from dataclasses import dataclass
from typing import Literal

from core.errors import Refusal

REPRESENTATIONS = {
    "pyramid": "Dense SIFT in a spatial pyramid: shape and layout, in grey",
    "bag": "A bag of SIFT words from interest regions: texture, wherever it lies",
    "colour": "Colour histograms of the centre and the border",
    "pretrained": "Embeddings from a pretrained vision model: by far the most accurate",
}
VOCABULARIES = ("kmeans", "gmm")
DEFAULT_MODEL = "facebook/dinov2-small"

# A number of levels, None for no limit, or "auto" for that of the opening picture.
Depth = int | Literal["auto"] | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything that decides which images are used and how they are described."""

    features: str = "pyramid+colour"
    """Representations joined by `+`."""
    train_per_class: int | None = None
    """The papers' protocol: this many training images a class, and the rest for testing."""
    max_per_class: int = 200
    """Without `train_per_class`: the most images of a class in each part of the split."""
    first_images: bool = False
    """Train on each class's first images by name, not on random ones."""
    first_classes: int | None = None
    """Use only this many classes, the first by name."""
    exclude: tuple[str, ...] = ()
    """Classes, or folders of classes, to leave out."""
    class_depth: int | None = None
    """Take the folders this many levels down as the classes, with all that lies below them."""
    group_bursts: bool = False
    """Keep repeated shots of one scene on one side of the split."""
    words: int | None = None
    """Vocabulary size: by default 200 for `pyramid` and 8,000 for `bag`."""
    vocabulary: str = "kmeans"
    """How `pyramid` learns its words: `kmeans`, or `gmm` as Griffin and Perona do."""
    model: str = DEFAULT_MODEL
    """For `pretrained`: a Hugging Face model's name, or a local folder."""
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "exclude", tuple(self.exclude))
        for name in self.channels:
            if name not in REPRESENTATIONS and self.features != "vectors":
                known = ", ".join(REPRESENTATIONS)
                raise Refusal(f"There are no features called {name!r}. Choose from {known}.")
        if self.vocabulary not in VOCABULARIES:
            raise Refusal(f"The vocabulary is kmeans or gmm, not {self.vocabulary!r}.")
        least = {"train_per_class": 1, "max_per_class": 1, "class_depth": 1, "seed": 0}
        for name, minimum in (least | {"first_classes": 2, "words": 2}).items():
            value = getattr(self, name)
            if value is not None and value < minimum:
                flag = name.replace("_", "-")
                raise Refusal(f"--{flag} must be at least {minimum}, not {value}.")

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.strip() for name in self.features.split("+")))


@dataclass(frozen=True)
class Choice:
    """A method with its settings resolved. What it lacks, or no limit on depth, is None."""

    method: str
    alpha: float | None = None
    depth: int | None = None
    branch_fraction: float | None = None

    def __post_init__(self) -> None:
        if self.alpha is not None and not 0 <= self.alpha <= 1:
            raise Refusal(f"--alpha runs from 0 to 1, not {self.alpha}.")
        if self.depth is not None and self.depth < 0:
            raise Refusal(f"--depth must be at least 0, not {self.depth}.")
        if self.branch_fraction is not None and not 0 < self.branch_fraction <= 1:
            raise Refusal(
                f"--branch-fraction is above 0 and at most 1, not {self.branch_fraction}."
            )

    def __str__(self) -> str:
        parts = [self.method]
        if self.alpha is not None:
            parts.append(f"α = {self.alpha:.2f}")
        if self != FLAT:
            parts.append("full depth" if self.depth is None else f"depth {self.depth}")
        if self.branch_fraction not in (None, 1):
            parts.append(f"branches on {self.branch_fraction:.0%}")
        return ", ".join(parts)


FLAT = Choice("flat")
