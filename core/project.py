"""A trained dataset: the object that the window, the command line and Python programs all hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Ints, members
from core.dataset.edits import Edit, edited
from core.dataset.layout import clean
from core.dataset.split import Dataset
from core.errors import Refusal
from core.evaluation.calibration import Calibration, calibrate
from core.evaluation.familiarity import Familiarity
from core.evaluation.rehearsal import Rehearsal
from core.evaluation.tradeoff import MEASURES, Point, Tradeoff, grid, without_repeats
from core.features.encoder import Encoder
from core.fit import Fit
from core.hierarchy.folders import folder_sets
from core.hierarchy.graph import ClassSet
from core.inputs import Described, describe_inputs, describe_vectors
from core.kernels import Vectors
from core.parallel import Memo
from core.prediction import Failure, Prediction, Predictor
from core.progress import Progress
from core.settings import FLAT, Choice, Depth, Settings


@dataclass(frozen=True, eq=False)
class Corpus:
    """The images as they were described. Edits and retraining leave it alone."""

    settings: Settings
    dataset: Dataset
    encoders: tuple[Encoder, ...]
    """Empty where the user brought vectors."""
    vectors: Vectors
    thumbnails: tuple[bytes, ...]
    seconds: float
    """To read and describe one image."""


@dataclass(frozen=True)
class Annotations:
    """What the user has added. None of it needs training."""

    names: dict[tuple[str, ...], str] = field(default_factory=dict)
    """Of nodes, by their classes."""
    covers: dict[str, bytes] = field(default_factory=dict)
    """A class's chosen picture, as a JPEG."""
    edits: tuple[Edit, ...] = ()
    """They take effect at the next retraining."""


class Project:
    """Made by `core.train` or `core.load`. Its methods may be called from several threads."""

    def __init__(
        self,
        corpus: Corpus,
        applied: tuple[Edit, ...],
        fit: Fit,
        familiarity: Familiarity | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.corpus = corpus
        self.applied = applied
        self.dataset = dataset = edited(corpus.dataset, applied)
        self.fit = fit
        self._choice = FLAT
        self.annotations = Annotations(edits=applied)
        self.burst_share: float | None = None
        """The share of images with another shot of their scene, once that has been looked into."""
        self.unedited_labels: Ints | None = None
        """What the flat classifier said of the test images before any edit."""

        def trial(rows: Ints) -> Tradeoff:
            return Tradeoff(fit, corpus.vectors.take(rows), dataset.labels[rows])

        val = trial(dataset.val) if len(dataset.val) else None
        self.tradeoff = trial(dataset.test)
        self.rehearsal = Rehearsal(fit, val)
        self.familiarity = familiarity or Familiarity.fit(fit.samples, val, progress or Progress())
        self.calibrations: Memo[Choice, Calibration] = Memo()

    @property
    def settings(self) -> Settings:
        return self.corpus.settings

    @property
    def classes(self) -> tuple[str, ...]:
        return self.dataset.classes

    @property
    def choice(self) -> Choice:
        """The operating point in use."""
        return self._choice

    @choice.setter
    def choice(self, choice: Choice) -> None:
        self._choice = self._complete(choice)

    def choose(
        self,
        method: str | None = None,
        *,
        alpha: float | None = None,
        depth: Depth = "auto",
        branch_fraction: float | None = None,
        progress: Progress | None = None,
    ) -> Choice:
        """Set the operating point. What is not given is chosen from the training images."""
        self.choice = self.fit.resolve(
            progress or Progress(), method, alpha, depth, branch_fraction
        )
        return self.choice

    def fastest_within(
        self,
        points: float,
        methods: Iterable[str] = ("hedged",),
        *,
        cost: str | None = None,
        progress: Progress | None = None,
    ) -> Choice:
        """The cheapest choice within `points` percentage points of flat. No test image is asked.

        `cost` is `classifiers` or `kernel_evaluations`; by default, whichever takes the time.
        """
        if not 0 <= points <= 100:
            raise Refusal(f"--within is in percentage points, from 0 to 100, not {points}.")
        if cost is not None and cost not in MEASURES:
            raise Refusal(f"The cost is one of {', '.join(MEASURES)}, not {cost!r}.")
        if cost in (None, "seconds"):  # Counts give the same choice every time, and clocks do not.
            cost = "classifiers" if self.fit.samples.linear else "kernel_evaluations"
        choices = self._grid(methods)
        return self.rehearsal.fastest_within(
            points / 100, choices, str(cost), progress or Progress()
        )

    def point(self, choice: Choice | None = None, *, progress: Progress | None = None) -> Point:
        """Accuracy and cost on the test images: of the project's own choice, or of another."""
        return self.tradeoff.outcome(self._complete(choice), progress or Progress()).point

    def sweep(self, methods: Iterable[str], *, progress: Progress | None = None) -> list[Point]:
        """Every operating point of the methods."""
        return without_repeats(self.measure(self._grid(methods), progress or Progress()))

    def measure(self, choices: Sequence[Choice], progress: Progress) -> list[Point]:
        points = []
        for done, choice in enumerate(choices):
            progress.report(f"Sweeping {choice.method}", done, len(choices))
            points.append(self.point(choice, progress=progress.quiet()))
        return points

    def graph(self, choice: Choice | None = None, *, progress: Progress | None = None) -> Any:
        """The cascade's hierarchy as a `networkx.DiGraph`. Its nodes are those that steps name."""
        choice = self._complete(choice)
        hierarchy = self.fit.hierarchy(choice, progress or Progress()).to_depth(choice.depth)
        graph = hierarchy.to_networkx(self.classes)
        for node, classes in enumerate(hierarchy.sets):
            graph.nodes[node]["name"] = self.name_of(classes)
        return graph

    def classify(
        self,
        paths: str | PathLike[str] | Iterable[str | PathLike[str]],
        *,
        progress: Progress | None = None,
    ) -> list[Prediction | Failure]:
        """An answer for each image, each image under a folder, and each row of an `.npz`."""
        progress = progress or Progress()
        sources = [Path(paths)] if isinstance(paths, str | PathLike) else [Path(p) for p in paths]
        described = describe_inputs(
            sources, self.corpus.encoders, self.fit.samples.kernel, progress
        )
        return self._answers(described, progress)

    def classify_vectors(
        self, features: ArrayLike, *, progress: Progress | None = None
    ) -> list[Prediction | Failure]:
        """For a project of vectors: an answer for each row of `features`."""
        described = describe_vectors(
            np.asarray(features), self.corpus.encoders, self.fit.samples.kernel
        )
        return self._answers(described, progress or Progress())

    def save(self, path: str | PathLike[str], *, progress: Progress | None = None) -> None:
        """Write a `.taxo` file. An earlier file of that name stays whole until this one is."""
        from core.storage.project_writer import write_project

        write_project(self, Path(path), progress or Progress())

    # Not part of the public API.

    def predictor(self, choice: Choice, progress: Progress, *, wait: bool = True) -> Predictor:
        """Without `wait`, the predictor is calibrated only if that has been done already."""
        compute = partial(calibrate, choice, self.rehearsal, progress)
        calibration = (
            self.calibrations.get(choice, compute, progress)
            if wait
            else self.calibrations.peek(choice)
        )
        cascade = self.fit.cascade(choice, progress)
        return Predictor(self.fit, self.classes, cascade, self.familiarity, calibration)

    def name_of(self, classes: ClassSet) -> str:
        """A node's name: the user's, else that of the folder with just these classes, else none."""
        if len(classes) == 1:
            return self.classes[classes[0]]
        names = self.annotations.names
        given = names.get(tuple(self.classes[label] for label in classes)) if names else None
        return given or self._folder_names.get(classes, "")

    def cover(self, label: int) -> bytes:
        """The class's picture: the user's choice, or else its most typical training image."""
        chosen = self.annotations.covers.get(self.classes[label])
        return chosen or self.corpus.thumbnails[self._typical[label]]

    def find(self, text: str) -> int | None:
        """The class whose name is `text`, else begins with it, else holds it; case aside."""
        if text in self.classes:
            return self.classes.index(text)
        wanted = clean(text).strip().casefold()
        hits = [
            (name.casefold().find(wanted), len(name), label)
            for label, name in enumerate(self.classes)
        ]
        return min((hit for hit in hits if hit[0] >= 0), default=(0, 0, None))[2]

    def relocate(self, root: Path) -> None:
        """Point the project at the place that its folder has moved to."""
        moved = replace(self.dataset, root=root.absolute())
        some = range(0, len(moved.paths), len(moved.paths) // 50 + 1)
        if 2 * sum(moved.file(row).is_file() for row in some) < len(some):
            raise Refusal(f"{root} does not hold this project's images, such as {moved.paths[0]}.")
        self.corpus = replace(self.corpus, dataset=replace(self.corpus.dataset, root=moved.root))
        self.dataset = moved

    @cached_property
    def _folder_names(self) -> dict[ClassSet, str]:
        return folder_sets(self.dataset.parents)

    @cached_property
    def _typical(self) -> list[int]:
        left_out = self.fit.flat.left_out
        classes = members(left_out.truth, len(self.classes))
        return [int(self.dataset.train[own[left_out.own[own].argmax()]]) for own in classes]

    def _complete(self, choice: Choice | None) -> Choice:
        if choice is None:
            return self.choice
        return self.fit.resolve(
            Progress(), choice.method, choice.alpha, choice.depth, choice.branch_fraction
        )

    def _grid(self, methods: Iterable[str]) -> list[Choice]:
        choices = []
        for method in dict.fromkeys([methods] if isinstance(methods, str) else methods):
            if why := self.fit.obstacle(method):
                raise Refusal(why)
            choices += grid(self.fit, method)
        return choices

    def _answers(
        self, described: Sequence[Described | Failure], progress: Progress
    ) -> list[Prediction | Failure]:
        predictor = self.predictor(self.choice, progress)
        answers: list[Prediction | Failure] = []
        for item in described:
            progress.report("Classifying", len(answers), len(described))
            answers.append(item if isinstance(item, Failure) else predictor.predict(*item))
        return answers
