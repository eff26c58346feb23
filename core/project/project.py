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
from core.dataset.carrying import carried
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit, Revision
from core.dataset.items import MISSING, Item
from core.dataset.names import Folders
from core.dataset.readers.cells import groups_cell
from core.evaluation.classifier import Classifier
from core.evaluation.confusion import Confusion
from core.evaluation.prediction import Prediction, Predictor
from core.evaluation.tradeoff import Outcome, Point, without_repeats
from core.features.inputs import Described, Failure, Inputs, Paths
from core.features.kernels import Vectors
from core.hierarchy.folders import groups_begun
from core.hierarchy.graph import ClassSet, Hierarchy
from core.model.fit import Fit, shape_of
from core.model.methods import DEFAULT_METHOD, GROUPS_METHOD
from core.model.methods.method import Method
from core.project import choosing
from core.project.collection import Collection
from core.project.gathering import described_again
from core.project.naming import Name, Naming
from core.project.timing import timing_note
from core.project.trained import Trained, trained_on
from core.runtime.arrays import Ints
from core.runtime.atomic import require_writable
from core.runtime.errors import Refusal
from core.runtime.parallel import Memo
from core.runtime.progress import Progress
from core.settings import FLAT, GUIDED, Choice, Depth, Settings
from core.storage.versions import Versions
from core.storage.writer import write_project


class Project:
    """Made by `core.train` or `core.load`. It is a value: only its `choice` can be set.

    Edits, additions and training give a new one, so any thread may read or save it at any time.
    `trained`, `collection`, `classifier`, `answering` and `fit` are for the engine.
    """

    trained: Trained
    annotations: Annotations
    _choice: Choice
    _versions: Versions

    def __init__(
        self,
        trained: Trained,
        annotations: Annotations | None = None,
        choice: Choice = FLAT,
        versions: Versions | None = None,
    ) -> None:
        vars(self).update(
            trained=trained,
            annotations=annotations or Annotations(edits=trained.applied),
            _choice=choice,
            _versions=versions or Versions(),
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in ("choice", "_choice"):
            raise AttributeError(f"A project's {name} cannot be set.")
        super().__setattr__(name, value)

    @property
    def choice(self) -> Choice:
        """The operating point in use."""
        return self._choice

    @choice.setter
    def choice(self, choice: Choice) -> None:
        self._choice = self._complete(choice)

    @property
    def settings(self) -> Settings:
        return self.collection.settings

    @property
    def classes(self) -> tuple[str, ...]:
        return self.dataset.classes

    def choose(
        self,
        method: str | None = None,
        alpha: float | None = None,
        depth: Depth = "auto",
        branch_fraction: float | None = None,
        closer: float | None = None,
        meaning: float | None = None,
        *,
        progress: Progress | None = None,
    ) -> Choice:
        """Set the operating point. What is not given is chosen from the training images."""
        given = method, alpha, depth, branch_fraction, closer, meaning
        self.choice = choosing.default(self.classifier, progress or Progress(), *given)
        return self.choice

    def fastest_within(
        self,
        points: float,
        methods: Iterable[str] = (DEFAULT_METHOD,),
        cost: str | None = None,
        closer: float | None = None,
        meaning: float | None = None,
        *,
        progress: Progress | None = None,
    ) -> Choice:
        """The cheapest choice within `points` percentage points of flat. No test image is asked.

        `cost` is one of `MEASURES`; by default, whichever takes the time. Where there are stages
        that is describing. For methods that have no say in it, the least `closer` is found first.
        """
        given = points, methods, cost, closer, self.choice.meaning if meaning is None else meaning
        return choosing.fastest_within(self.classifier, *given, progress or Progress())

    def point(self, choice: Choice | None = None, *, progress: Progress | None = None) -> Point:
        """Accuracy and cost on the test images: of the project's own choice, or of another."""
        return self.outcome(self._complete(choice), progress or Progress()).point

    def sweep(self, methods: Iterable[str], *, progress: Progress | None = None) -> list[Point]:
        """Every operating point of the methods."""
        choices = choosing.grid(self.fit, methods, self.choice.meaning)
        return without_repeats(self.measure(choices, progress or Progress()))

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
        graph = hierarchy.to_networkx(self.classes, choice.alpha)
        names = self.names_in(hierarchy)
        for node, classes in enumerate(hierarchy.sets):
            name = names.get(classes) or Name(self.name_of(classes))
            graph.nodes[node].update(name=name.text, suggested=name.suggested)
        if choice.method == GROUPS_METHOD:
            for node, own in enumerate(groups_begun(hierarchy, self.parents)):
                graph.nodes[node]["groups"] = groups_cell(own)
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

    def save(
        self, path: str | PathLike[str], replace: bool = False, *, progress: Progress | None = None
    ) -> None:
        """Write a `.taxo` file. An earlier file of that name stays whole until this one is.

        Without `replace`, it refuses to overwrite work that this project does not have.
        """
        path, progress = Path(path), progress or Progress()
        record = self.trained.record(self.annotations, self.choice)
        require_writable(path, self.sources())
        expected = None if replace else self._versions.check(path, record, progress)
        guard = partial(self._versions.replacing, path, expected)
        write_project(record, self.collection.many_thumbnails, path, progress, guard)

    # What follows is not part of the public API. First, the ways to another project.

    def annotated(self, annotations: Annotations, checked: bool = True) -> "Project":
        """With these in place of its own. If `checked`, untrainable edits are refused."""
        own, trained = self.annotations, self.trained
        if checked and annotations.edits not in (own.edits, self.applied):
            self.collection.revisions.check(annotations.edits, own.edits, self.settings.seed)
        if annotations.groups != own.groups:
            trained = trained.regrouped(annotations.groups)
        later = Project(trained, annotations, self.choice, self._versions)
        if later.has_classifier and later.why_unavailable(self.choice.method):
            later._choice = replace(FLAT, closer=self.choice.closer)
        if "_names" in vars(self) and replace(annotations, edits=()) == replace(own, edits=()):
            vars(later)["_names"] = self._names
        return later

    def with_items(self, items: Sequence[Item]) -> "Project":
        """With its own items as they are now, and any more after them. Nothing is trained."""
        return self.with_collection(self.collection.with_items(items))

    def with_collection(self, collection: Collection) -> "Project":
        work = carried(self.annotations, self.found, collection.dataset)
        return Project(self.trained.with_collection(collection), work, self.choice, self._versions)

    def retrained(self, collection: Collection, progress: Progress) -> "Project":
        """With all its work, trained on its own collection or on one that has come of it."""
        work = carried(self.annotations, self.found, collection.dataset)
        same_items = collection.dataset is self.found
        before = self.trained if same_items and self.has_classifier else None
        linear = self.fit.samples.linear if before else None
        same_features = collection.kernel == self.collection.kernel
        senses = self.trained.meanings.senses if same_features else None
        trained = trained_on(collection, work.edits, progress, linear, senses, before)
        same_tests = np.array_equal(trained.collection.dataset.test, self.found.test)
        if before and same_tests and work.edits:
            trained = replace(trained, unedited_labels=self._unedited_labels(progress))
        fresh = Project(trained, None, FLAT, self._versions).annotated(work, checked=False)
        if fresh.has_classifier:
            earlier = self.choice if self.has_classifier else None
            fresh.choice = choosing.surviving(fresh.classifier, earlier, same_features, progress)
        return fresh

    def refreshed(self, progress: Progress, download: bool = True) -> "Project":
        """Itself, unless its images must be described again before a new one can be compared."""
        can_tell = download or all(encoder.is_at_hand() for encoder in self.collection.encoders)
        if not (can_tell and self.collection.is_outdated(progress)):
            return self
        return self._refreshed.get(
            None,
            lambda: self.retrained(described_again(self.collection, progress), progress),
            progress,
        )

    # The items

    @property
    def collection(self) -> Collection:
        return self.trained.collection

    @property
    def found(self) -> Dataset:
        """As it was found and split, before any edit."""
        return self.collection.dataset

    @property
    def dataset(self) -> Dataset:
        """The labels and the split, as they were when the classifier was trained."""
        return self.trained.dataset

    @property
    def applied(self) -> tuple[Edit, ...]:
        return self.trained.applied

    @property
    def is_trained(self) -> bool:
        """Whether the classifier has learned every edit, and from no image that is missing."""
        without = np.flatnonzero(self.dataset.parts == MISSING)
        return self.annotations.edits == self.applied and np.array_equal(
            without, self.found.missing
        )

    def revision(self) -> Revision:
        """The labels with every edit made, trained or not."""
        return self._revision

    def is_described(self, row: int) -> bool:
        return row in self.collection.features.rows

    @property
    def inputs(self) -> Inputs:
        """Describes new images as the project's own were described."""
        return Inputs(self.collection.encoders, self.collection.kernel, self.found.scale)

    @property
    def feature_seconds(self) -> float:
        return self.collection.timing.whole

    @property
    def timing_note(self) -> str:
        """Where the times of describing come from, if not from the computer that trained it."""
        return timing_note(self.collection.timing, self.collection.encoders)

    def thumbnail(self, row: int) -> bytes:
        return self.collection.thumbnail(row)

    def has_thumbnail(self, row: int) -> bool:
        """Whether `thumbnail` can answer without reading the item's file."""
        return self.collection.thumbnails.get(self.collection.dataset, row) is not None

    def vector(self, row: int) -> Vectors:
        """Of an item that has been described, as all those of the split have."""
        return self.collection.features.take(np.array([row]))

    def sources(self) -> Iterator[Path]:
        """The files that the project was made from."""
        return self.collection.sources()

    def require_exportable(self, path: Path) -> None:
        """Refuse a target that cannot be written, or that is the project or one of its sources."""
        require_writable(path, chain(self._versions.files, self.sources()))

    # Names and pictures

    @property
    def parents(self) -> tuple[Folders, ...]:
        return self.dataset.parents

    def name_of(self, classes: ClassSet) -> str:
        return self._names.of_node(classes)

    def names_in(self, hierarchy: Hierarchy) -> Mapping[ClassSet, Name]:
        return self._names.in_hierarchy(hierarchy)

    def title_of(self, classes: ClassSet, hierarchy: Hierarchy) -> str:
        """Its name, else "All 101" for the root, else examples such as "dolphin, starfish +7"."""
        return self._names.title(classes, hierarchy)

    def cover(self, label: int) -> bytes:
        """The class's picture: the user's choice, or else its most typical training image."""
        return self._names.covers.get(self.classes[label]) or self.thumbnail(
            self.trained.typical[label]
        )

    def representatives(self, rows: Sequence[ClassSet]) -> Sequence[Sequence[int]]:
        """Each row's classes: those first that suit its title and tell it from the others."""
        ranked = self.trained.representatives.ranked(tuple(rows))
        return [self._names.true_to_title(row) for row in ranked]

    # The classifier

    def classify_in_batches(
        self, paths: Paths, progress: Progress
    ) -> Iterator[list[Prediction | Failure]]:
        project = self.refreshed(progress)
        if project is not self:
            project.choice = self.choice
        rounds = project.answering.fit.staged(project.choice, progress).rounds
        for batch, own in project.inputs.in_batches(paths, progress, rounds):
            yield project._answers(batch, own)

    @property
    def has_classifier(self) -> bool:
        return self.trained.classifier is not None

    @property
    def classifier(self) -> Classifier:
        if not self.trained.classifier:
            raise Refusal(f"There is no classifier yet: {self.dataset.why_unavailable()}")
        return self.trained.classifier

    @property
    def answering(self) -> Classifier:
        """The classifier; or, where labels are too few to test one on, a flat one without that."""
        return (
            self.classifier
            if self.has_classifier or len(self.classes) < 2
            else self.trained.untested
        )

    @property
    def fit(self) -> Fit:
        return self.classifier.fit

    def usual_cost(self, choice: Choice) -> str:
        return self.fit.usual_cost(choice)

    def why_unavailable(self, method: str) -> str:
        """Why a method cannot run here; empty if it can."""
        return self.fit.methods[method].why_unavailable()

    def method(self, name: str) -> Method:
        return self.fit.method(name)

    def default_choice(self, method: str, progress: Progress) -> Choice:
        return choosing.default(self.classifier, progress, method)

    def most_accurate(self) -> Choice:
        """The flat classifier's answers, by the method in use, so that the picture stays."""
        if self.choice.method == GUIDED:
            return replace(self.choice, alpha=0.0, closer=None)
        flat = self.choice.method == FLAT.method
        return FLAT if flat else replace(self.choice, depth=0, closer=None)

    def clearest(self, progress: Progress) -> Choice:
        """The point whose picture reads best, whatever it costs in accuracy."""
        return choosing.clearest(self.fit, self.choice, progress)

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
        original = self.trained.original
        return original.outcome(choice, progress).point if original else None

    def measured_on_original_labels(self, choice: Choice) -> Point | None:
        outcome = self.trained.original and self.trained.original.outcomes.peek(choice)
        return outcome.point if outcome else None

    def confusion(self, outcome: Outcome | None = None) -> Confusion:
        """Of the test images at an operating point; else leave-one-out, of the flat classifier.

        The model's own labels are in neither.
        """
        return self.classifier.tested(outcome) if outcome else self.classifier.left_out

    def often_wrong(self) -> set[int]:
        confusion = self.confusion()
        return set(np.flatnonzero(confusion.class_accuracies < confusion.accuracy / 2).tolist())

    def is_calibrated(self, choice: Choice) -> bool:
        return self.classifier.calibrations.peek(choice) is not None

    def predictor(self, choice: Choice, progress: Progress, *, wait: bool = True) -> Predictor:
        return self.classifier.predictor(choice, progress, wait=wait)

    @cached_property
    def _revision(self) -> Revision:
        return self.collection.revisions.at(self.annotations.edits)

    @cached_property
    def _names(self) -> Naming:
        trained = self.trained
        return Naming(self.dataset, self.annotations, trained.successors, trained.meanings.terms)

    @cached_property
    def _refreshed(self) -> Memo[None, "Project"]:
        return Memo()

    def _unedited_labels(self, progress: Progress) -> Ints | None:
        if not self.applied and MISSING not in self.dataset.parts:
            return self.outcome(FLAT, progress).predicted
        return self.trained.unedited_labels

    def _complete(self, choice: Choice | None) -> Choice:
        return self.choice if choice is None else self.fit.complete(choice)

    def _answers(
        self, described: Sequence[Described | Failure], progress: Progress
    ) -> list[Prediction | Failure]:
        predictor = self.answering.predictor(self.choice, progress)
        answers: list[Prediction | Failure] = []
        for item in described:
            progress.report("Classifying", len(answers), len(described))
            answers.append(item if isinstance(item, Failure) else predictor.predict(*item))
        return answers
