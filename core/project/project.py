"""The object that the window, the command line and Python programs all hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from core.dataset.annotations import Annotations
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit
from core.dataset.items import TEST, TRAIN
from core.dataset.names import Folders
from core.evaluation.classifier import Classifier
from core.evaluation.confusion import Confusion
from core.evaluation.prediction import Prediction, Predictor
from core.evaluation.tradeoff import MEASURES, Outcome, Point, Tradeoff, without_repeats
from core.features.inputs import Described, Failure, Paths
from core.hierarchy.folding import most_legible_alpha
from core.hierarchy.graph import ClassSet, Hierarchy
from core.model.fit import Fit, shape_of, train_flat
from core.model.methods import FASTEST_METHOD
from core.model.methods.method import Method
from core.project.collection import Collection
from core.project.naming import Name
from core.project.representatives import Representatives
from core.project.workspace import Workspace
from core.runtime.arrays import Ints, members
from core.runtime.atomic import require_writable
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import CLOSER_STOPS, FLAT, Choice, Depth
from core.storage.record import Record, Trained
from core.storage.writer import write_project


class Project(Workspace):
    """Made by `core.train` or `core.load`. Its methods may be called from several threads.

    `collection`, `classifier`, `answering` and `fit` are for the engine. A front end uses the rest.
    """

    def __init__(
        self,
        collection: Collection,
        dataset: Dataset,
        applied: tuple[Edit, ...] = (),
        classifier: Classifier | None = None,
        annotations: Annotations | None = None,
    ) -> None:
        super().__init__(collection, dataset, applied, annotations)
        self.burst_share: float | None = None
        """The share of images with another shot of their scene, once that has been looked into."""
        self.unedited_labels: Ints | None = None
        """What the flat classifier said of the test images before any edit."""
        self._classifier = classifier
        self._choice = FLAT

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
        closer: float | None = None,
        progress: Progress | None = None,
    ) -> Choice:
        """Set the operating point. What is not given is chosen from the training images."""
        progress = progress or Progress()
        choice = self.fit.resolve(progress, method, alpha, depth, branch_fraction, closer)
        unset = (alpha, depth, branch_fraction) == (None, "auto", None)
        self.choice = self.classifier.validation.safer(choice, progress) if unset else choice
        return self.choice

    def fastest_within(
        self,
        points: float,
        methods: Iterable[str] = (FASTEST_METHOD,),
        *,
        cost: str | None = None,
        closer: float | None = None,
        progress: Progress | None = None,
    ) -> Choice:
        """The cheapest choice within `points` percentage points of flat. No test image is asked.

        `cost` is one of `MEASURES`; by default, whichever takes the time. With `best` that is the
        closer look, so the least `closer` is found first, unless one is given.
        """
        if not 0 <= points <= 100:
            raise Refusal(f"--within is in percentage points, from 0 to 100, not {points}.")
        if cost is not None and cost not in MEASURES:
            raise Refusal(f"The cost is one of {', '.join(MEASURES)}, not {cost!r}.")
        choices = self._grid(methods, (1.0,))
        within = partial(
            self.classifier.validation.fastest_within, points / 100, progress=progress or Progress()
        )
        flat = self.fit.resolve(Progress(), FLAT.method, closer=closer)
        if closer is None and cost in (None, "total_seconds") and self.closer_stops:
            flat = within([replace(FLAT, closer=stop) for stop in self.closer_stops], "closer")
        if cost not in ("classifiers", "kernel_evaluations"):  # Counts repeat, and clocks do not.
            cost = "classifiers" if self.fit.samples.linear else "kernel_evaluations"
        return within([replace(one, closer=flat.closer) for one in choices], cost, fallback=flat)

    def point(self, choice: Choice | None = None, *, progress: Progress | None = None) -> Point:
        """Accuracy and cost on the test images: of the project's own choice, or of another."""
        return self.outcome(self._complete(choice), progress or Progress()).point

    def sweep(self, methods: Iterable[str], *, progress: Progress | None = None) -> list[Point]:
        """Every operating point of the methods."""
        return without_repeats(
            self.measure(self._grid(methods, self.closer_stops or (1.0,)), progress or Progress())
        )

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
        names = self.names_in(hierarchy)
        for node, classes in enumerate(hierarchy.sets):
            name = names.get(classes) or Name(self.name_of(classes))
            graph.nodes[node].update(name=name.text, suggested=name.suggested)
        return graph

    def classify(
        self, paths: Paths, *, progress: Progress | None = None
    ) -> list[Prediction | Failure]:
        """An answer for each image, each image under a folder, and each row of an `.npz`."""
        return list(chain.from_iterable(self.classify_in_batches(paths, progress or Progress())))

    def classify_vectors(
        self, features: ArrayLike, *, progress: Progress | None = None
    ) -> list[Prediction | Failure]:
        """For a project of vectors: an answer for each row of `features`."""
        described = self.inputs.of_vectors(np.asarray(features))
        return self._answers(described, progress or Progress())

    def save(self, path: str | PathLike[str], *, progress: Progress | None = None) -> None:
        """Write a `.taxo` file. An earlier file of that name stays whole until this one is."""
        collection, progress = self.collection, progress or Progress()
        require_writable(Path(path), self.sources())
        trained = None
        if self._classifier:
            trained = Trained(self._classifier, self.choice, self.burst_share, self.unedited_labels)
        record = Record(
            collection.settings,
            collection.dataset,
            collection.encoders,
            collection.kernel,
            collection.features,
            collection.thumbnails,
            collection.timing,
            self.annotations,
            self.applied,
            self.dataset,
            trained,
            self.meanings.senses,
            collection.layout.map,
        )
        write_project(record, collection.many_thumbnails, Path(path), progress)
        self.file = Path(path).absolute()

    # What follows is not part of the public API.

    def classify_in_batches(
        self, paths: Paths, progress: Progress
    ) -> Iterator[list[Prediction | Failure]]:
        in_doubt = self.answering.predictor(self.choice, progress).needs_closer_look
        for batch, own in self.inputs.in_batches(paths, progress, in_doubt):
            yield self._answers(batch, own)

    def _regroup(self, own: Mapping[str, Folders]) -> None:
        super()._regroup(own)
        if self._classifier:
            self._classifier = self._classifier.regrouped(self.dataset)
            vars(self).pop("_original", None)
            if self.why_unavailable(self.choice.method):
                self._choice = replace(FLAT, closer=self.choice.closer)

    def cover(self, label: int) -> bytes:
        """The class's picture: the user's choice, or else its most typical training image."""
        return self._names.covers.get(self.classes[label]) or self.thumbnail(self._typical[label])

    def representatives(self, rows: Sequence[ClassSet]) -> Sequence[Sequence[int]]:
        """Each row's classes, those first that best tell it from the other rows."""
        return self._representatives.ranked(tuple(rows))

    @property
    def has_classifier(self) -> bool:
        return self._classifier is not None

    @property
    def classifier(self) -> Classifier:
        if not self._classifier:
            raise Refusal(f"There is no classifier yet: {self.dataset.why_unavailable()}")
        return self._classifier

    @cached_property
    def _untested(self) -> Classifier:
        collection = self.collection
        fit = train_flat(collection.samples(self.dataset, collection.plain_kernel()), Progress())
        return Classifier(self.dataset, collection.features, fit, collection.timing)

    @property
    def answering(self) -> Classifier:
        """The classifier; or, where labels are too few to test one on, a flat one without that."""
        return self.classifier if self._classifier or len(self.classes) < 2 else self._untested

    @property
    def fit(self) -> Fit:
        return self.classifier.fit

    @property
    def closer_stops(self) -> tuple[float, ...]:
        """The values of `closer` worth trying; none, unless the features are `best`."""
        return CLOSER_STOPS if self.fit.can_exit_early else ()

    def why_unavailable(self, method: str) -> str:
        """Why a method cannot run here; empty if it can."""
        return self.fit.methods[method].why_unavailable()

    def method(self, name: str) -> Method:
        return self.fit.method(name)

    def default_choice(self, method: str, progress: Progress) -> Choice:
        choice = self.classifier.validation.safer(self.fit.resolve(progress, method), progress)
        return replace(choice, closer=self.choice.closer)

    def most_accurate(self) -> Choice:
        """The flat classifier, as depth 0 of the hierarchy in use, so that the picture stays."""
        flat = self.choice.method == FLAT.method
        return FLAT if flat else replace(self.choice, depth=0, closer=None)

    def clearest(self, progress: Progress) -> Choice:
        """The point whose picture reads best, whatever it costs in accuracy."""
        choice = self.fit.resolve(progress, self.fit.default_method, alpha=1)
        method = self.method(choice.method)
        if method.most_lost is not None:
            alpha = most_legible_alpha(
                method.alphas(), lambda alpha: self.opening(replace(choice, alpha=alpha), progress)
            )
            choice = self.fit.resolve(progress, choice.method, alpha)
        return replace(choice, closer=self.choice.closer)

    def pictured(self, progress: Progress) -> Choice:
        """The point whose taxonomy stands for the project: its own, unless that has none."""
        choice = self.clearest(progress) if self.choice.method == FLAT.method else self.choice
        return replace(choice, depth=None)

    def opening(self, choice: Choice, progress: Progress) -> Hierarchy:
        return self.fit.opening(choice, progress)

    def hierarchy(self, choice: Choice, progress: Progress) -> Hierarchy:
        return self.fit.hierarchy(choice, progress)

    def built(self, choice: Choice) -> Hierarchy | None:
        """The `hierarchy`, if it is there without waiting."""
        return self.fit.methods[choice.method].hierarchies.peek(shape_of(choice))

    def outcome(self, choice: Choice, progress: Progress) -> Outcome:
        return self.classifier.tradeoff.outcome(choice, progress)

    def measured(self, choice: Choice) -> Outcome | None:
        """The `outcome`, if it is there without waiting."""
        return self.classifier.tradeoff.outcomes.peek(choice)

    def measured_points(self) -> list[Point]:
        return [outcome.point for outcome in self.classifier.tradeoff.outcomes.values()]

    def on_original_labels(self, choice: Choice, progress: Progress) -> Point | None:
        """The point on the test images as they were found; None if no edit has touched them."""
        return self._original.outcome(choice, progress).point if self._original else None

    def measured_on_original_labels(self, choice: Choice) -> Point | None:
        outcome = self._original.outcomes.peek(choice) if self._original else None
        return outcome.point if outcome else None

    def confusion(self, outcome: Outcome | None = None) -> Confusion:
        """Of the test images at an operating point; else leave-one-out, of the flat classifier."""
        return self.classifier.tested(outcome) if outcome else self.classifier.left_out

    def often_wrong(self) -> set[int]:
        confusion = self.confusion()
        return set(np.flatnonzero(confusion.class_accuracies < confusion.accuracy / 2).tolist())

    def is_calibrated(self, choice: Choice) -> bool:
        return self.classifier.calibrations.peek(choice) is not None

    def predictor(self, choice: Choice, progress: Progress, *, wait: bool = True) -> Predictor:
        return self.classifier.predictor(choice, progress, wait=wait)

    @cached_property
    def _original(self) -> Tradeoff | None:
        """Relabelling the test images that a classifier gets wrong, or leaving them out, makes
        any classifier look perfect. Merging or leaving out whole classes changes the task."""
        found, dataset = self.found, self.dataset
        truth = self.renumbering()[found.labels[found.test]]
        fair = (truth >= 0) & (dataset.parts[found.test] != TRAIN)
        rows, truth = found.test[fair], truth[fair]
        if ((dataset.parts[rows] == TEST) & (dataset.labels[rows] == truth)).all():
            return None
        return Tradeoff(self.fit, partial(self.collection.features.take, rows), truth)

    @cached_property
    def _representatives(self) -> Representatives:
        return Representatives(self.fit.flat.left_out, self.dataset.parents)

    @cached_property
    def _typical(self) -> list[int]:
        left_out = self.fit.flat.left_out
        classes = members(left_out.truth, len(self.classes))
        return [int(self.dataset.train[own[left_out.own[own].argmax()]]) for own in classes]

    def _complete(self, choice: Choice | None) -> Choice:
        return self.choice if choice is None else self.fit.complete(choice)

    def _grid(self, methods: Iterable[str], stops: Sequence[float]) -> list[Choice]:
        names = dict.fromkeys([methods] if isinstance(methods, str) else methods)
        choices = [choice for name in names for choice in self.method(name).grid()]
        return [replace(choice, closer=stop) for stop in stops for choice in choices]

    def _answers(
        self, described: Sequence[Described | Failure], progress: Progress
    ) -> list[Prediction | Failure]:
        predictor = self.answering.predictor(self.choice, progress)
        answers: list[Prediction | Failure] = []
        for item in described:
            progress.report("Classifying", len(answers), len(described))
            answers.append(item if isinstance(item, Failure) else predictor.predict(*item))
        return answers
