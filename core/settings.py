"""What the user may set: how to learn from a folder, and which operating point to run at."""

import math
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, Literal

from core.runtime.errors import Question, Refusal

REPRESENTATIONS = {
    "best": "quick, and SigLIP for a closer look: the most accurate on photos",
    "quick": "DINOv2-small on the whole picture: nearly as accurate, and far faster",
    "pyramid": "Dense SIFT in a spatial pyramid: shape and layout, in grey",
    "bag": "A bag of SIFT words from interest regions: texture, wherever it lies",
    "colour": "Colour histograms of the centre and the border",
    "pretrained": "Embeddings from a Hugging Face vision model of your choice",
}
AUTO = "auto"
"""The best of the features whose models are on this computer."""
NO_DOWNLOAD = "pyramid+colour"
VECTORS = "vectors"
"""The features of a project whose user brought vectors."""
WITH_VOCABULARY = frozenset({"pyramid", "bag"})
HISTOGRAMS = WITH_VOCABULARY | {"colour"}
CLOSER_STOPS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1.0)
GUIDED = "guided"
VOCABULARIES = ("kmeans", "gmm")
DEFAULT_MODEL = "facebook/dinov2-small"
_OF_THE_SPLIT = (
    "train_per_class",
    "max_per_class",
    "first_images",
    "group_bursts",
    "split_by",
    "seed",
)
_OF_THE_FEATURES = ("features", "words", "vocabulary", "model")

# A number of levels, None for no limit, or "auto" for that of the opening picture.
Depth = int | Literal["auto"] | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything that decides which images are used and how they are described."""

    features: str = AUTO
    """Representations joined by `+`, or `auto`."""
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
    group_bursts: bool | None = None
    """Keep each scene on one side of the split. By default, all but the papers' protocols do."""
    split_by: str | None = None
    """A column of metadata, such as a site. Each of its values stays on one side of the split."""
    words: int | None = None
    """Vocabulary size: by default 200 for `pyramid` and 8,000 for `bag`."""
    vocabulary: str = "kmeans"
    """How `pyramid` learns its words: `kmeans`, or `gmm` as Griffin and Perona do."""
    model: str = DEFAULT_MODEL
    """For `pretrained`: a Hugging Face model's name, or a local folder."""
    seed: int = 0
    labels: str | None = None
    """A label file; `names`, for the files' names; `folders`; or `none`. Else they are found."""
    image_column: str | None = None
    label_column: str | None = None
    unlabelled: tuple[str, ...] = ()
    """Subfolders whose images have no labels yet, by their paths within the folder."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "exclude", tuple(self.exclude))
        subfolders = (PurePath(name).as_posix() for name in self.unlabelled)
        object.__setattr__(self, "unlabelled", tuple(dict.fromkeys(subfolders)))
        if self.group_bursts is None:
            protocol = self.train_per_class or self.first_images
            object.__setattr__(self, "group_bursts", not protocol)
        if self.labels is not None:  # It may have come as a path.
            object.__setattr__(self, "labels", str(self.labels))
        for name in self.representations:
            if name not in REPRESENTATIONS and self.features not in (AUTO, VECTORS):
                known = ", ".join([AUTO, *REPRESENTATIONS])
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
    def names_words(self) -> bool:
        """Whether it sets what only SIFT's features have, so that `auto` must mean those."""
        return self.words is not None or self.vocabulary != VOCABULARIES[0]

    def splits_as(self, other: "Settings") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in _OF_THE_SPLIT)

    def describes_as(self, other: "Settings") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in _OF_THE_FEATURES)

    def answering(self, question: Question, answer: str) -> "Settings":
        answered: dict[str, Any] = {question.setting: answer}
        return replace(self, **answered)

    @property
    def representations(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.strip() for name in self.features.split("+")))


@dataclass(frozen=True)
class Choice:
    """A method with its settings resolved. What it lacks, or no limit on depth, is None."""

    method: str
    alpha: float | None = None
    depth: int | None = None
    branch_fraction: float | None = None
    closer: float | None = None
    """With `best`: about what share of images get a closer look. None, like 1, is all;
    but `guided` then leaves it to α."""
    meaning: float | None = None
    """How much the names count in the tree of `guided`. None is as far as they agree with looks."""

    def __post_init__(self) -> None:
        for name in ("alpha", "closer", "meaning"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise Refusal(f"--{name} runs from 0 to 1, not {value}.")
        if self.closer == 1 and self.method != GUIDED:
            object.__setattr__(self, "closer", None)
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
        if self.method != FLAT.method:
            parts.append("full depth" if self.depth is None else f"depth {self.depth}")
        if self.branch_fraction not in (None, 1):
            parts.append(f"branches on {self.branch_fraction:.0%}")
        if self.closer is not None:
            parts.append(f"closer {self.closer:g}")
        if self.meaning is not None:
            parts.append(f"meaning {self.meaning:g}")
        return ", ".join(parts)


FLAT = Choice("flat")


def depth_stops(n_classes: int) -> list[int | None]:
    """The depths worth trying: to well past that of a balanced tree, then no limit."""
    return [*range(min(math.ceil(math.log2(n_classes)) + 5, n_classes - 1)), None]
