"""A collection with some edits trained: all of a project that takes time to make."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from core.dataset.annotations import Annotations
from core.dataset.carrying import carried
from core.dataset.dataset import Dataset
from core.dataset.edits import Edit, Revision, edited
from core.dataset.items import MISSING, SPARE, TEST, TRAIN, VAL
from core.dataset.names import Folders
from core.evaluation.classifier import Classifier
from core.evaluation.tradeoff import Tradeoff
from core.features.weighting import weigh
from core.model.fit import train_flat
from core.model.flat_cache import flat_fit
from core.project.collection import Collection
from core.project.guidance import guide
from core.project.meanings import Meanings, meanings_of
from core.project.representatives import Representatives
from core.runtime.arrays import Ints, members
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import Choice
from core.storage.record import ClassifierRecord, Record


@dataclass(frozen=True, eq=False)
class Trained:
    collection: Collection
    dataset: Dataset
    """The labels and the split, as they were when the classifier was trained."""
    applied: tuple[Edit, ...] = ()
    """The edits that led there."""
    classifier: Classifier | None = None
    """None while the labels are too few to test one on."""
    meanings: Meanings = field(default_factory=lambda: Meanings({}, {}))
    unedited_labels: Ints | None = None
    """What the flat classifier predicted for the test images before any edit."""
    run: object = field(default_factory=object)
    """Shared by the values that come of one training."""

    def with_collection(self, collection: Collection) -> "Trained":
        """The same classifier, for items that have moved, gone or been added since."""
        found = collection.dataset
        dataset = self.dataset.with_items(found.items)
        dataset = replace(
            dataset, root=found.root, label_files=found.label_files, scale=found.scale
        )
        applied = carried(Annotations(edits=self.applied), self.collection.dataset, found).edits
        later = replace(self, collection=collection, dataset=dataset, applied=applied)
        if "original" in vars(self):  # With all that has been measured on it.
            vars(later)["original"] = self.original
        return later

    def regrouped(self, own: Mapping[str, Folders]) -> "Trained":
        """Groups need no retraining: only the methods that follow them start afresh."""
        groups = Revision(self.collection.dataset, self.applied).grouped(own)
        dataset = self.dataset.regrouped(groups)
        classifier = self.classifier and self.classifier.regrouped(dataset)
        return replace(self, dataset=dataset, classifier=classifier)

    def record(self, annotations: Annotations, choice: Choice) -> Record:
        """All that a project file holds."""
        collection, stored = self.collection, None
        if self.classifier:
            stored = ClassifierRecord(self.classifier, choice, self.unedited_labels)
        return Record(
            collection.identity,
            collection.settings,
            collection.dataset,
            collection.encoders,
            collection.kernel,
            collection.features,
            collection.thumbnails,
            collection.timing,
            annotations,
            self.applied,
            self.dataset,
            stored,
            self.meanings.senses,
            collection.layout.map,
        )

    @cached_property
    def successors(self) -> dict[str, str]:
        return Revision(self.collection.dataset, self.applied).successors if self.applied else {}

    def renumbering(self) -> Ints:
        """For each class as it was found, the class that it is now, or -1."""
        numbers = {name: label for label, name in enumerate(self.dataset.classes)}
        now = (self.successors.get(name, name) for name in self.collection.dataset.classes)
        return np.array([numbers.get(name, -1) for name in now], np.int64)

    @cached_property
    def untested(self) -> Classifier:
        """A flat one, for labels that are too few to test it on."""
        collection, progress = self.collection, Progress()
        samples = collection.samples(self.dataset, collection.plain_kernel(), progress)
        fit = train_flat(samples, progress)
        return Classifier(self.dataset, collection.features, fit, collection.timing)

    @cached_property
    def original(self) -> Tradeoff | None:
        """On the test images as they were found; None if no edit has touched them.

        Relabelling the test images that a classifier gets wrong, or leaving them out, makes any
        classifier look perfect. Merging or leaving out whole classes changes the task.
        """
        assert self.classifier
        found, dataset = self.collection.dataset, self.dataset
        truth = self.renumbering()[found.labels[found.test]]
        fair = (truth >= 0) & ~np.isin(dataset.parts[found.test], (TRAIN, MISSING))
        fair &= np.isin(found.test, self.collection.features.rows)
        rows, truth = found.test[fair], truth[fair]
        if ((dataset.parts[rows] == TEST) & (dataset.labels[rows] == truth)).all():
            return None
        return Tradeoff(self.classifier.fit, partial(self.collection.features.take, rows), truth)

    @cached_property
    def representatives(self) -> Representatives:
        assert self.classifier
        dataset = self.dataset
        held = dataset.labels[np.isin(dataset.parts, (TRAIN, VAL, TEST, SPARE))]
        sizes = np.bincount(held, minlength=len(dataset.classes))
        return Representatives(self.classifier.fit.flat.left_out, dataset.parents, sizes)

    @cached_property
    def typical(self) -> list[int]:
        """For each class, the row of its most typical training image."""
        assert self.classifier
        left_out = self.classifier.fit.flat.left_out
        classes = members(left_out.truth, len(self.dataset.classes))
        return [int(self.dataset.train[own[left_out.own[own].argmax()]]) for own in classes]


def trained_on(
    collection: Collection,
    edits: tuple[Edit, ...],
    progress: Progress,
    linear: bool | None = None,
    senses: Mapping[str, int] | None = None,
    earlier: Trained | None = None,
) -> Trained:
    """Train the flat classifier, if the labels allow. Hierarchies follow as they are asked for.

    Without `linear`, the memory at hand decides whether there is a kernel matrix. That of an
    `earlier` training of the same items is used again where only labels have changed.
    """
    seed = collection.settings.seed
    dataset = edited(collection.dataset, edits, seed)
    if failures := collection.describe(dataset.used, progress):
        row, why = next(iter(failures.items()))
        raise Refusal(
            f"The edits bring in {dataset.file(row)}, which cannot be read: {why}. Leave it out, "
            "or update the project from its folder."
        )
    if (more := collection.with_scenes(dataset, progress)) is not collection:
        return trained_on(more, edits, progress, linear, senses, earlier)
    if dataset.why_unavailable():
        return Trained(collection, dataset, edits)
    vectors, labels = collection.features.take(dataset.train), dataset.labels[dataset.train]
    kernel = collection.kernel.scaled_to(vectors)
    kernel = weigh(kernel, vectors, labels, dataset.scenes[dataset.train], seed, progress)
    del vectors
    samples = collection.samples(dataset, kernel, progress, linear)
    if earlier and earlier.classifier and np.array_equal(earlier.dataset.train, dataset.train):
        before = earlier.classifier.fit.shared_fit
        if before.samples.kernel == kernel:
            samples = replace(samples, matrix=before.matrix)
    sources = [encoder.key for encoder in collection.encoders]
    sources += [dataset.key(row) or str(dataset.file(row)) for row in dataset.train]
    fit = flat_fit(samples, sources, progress)
    classifier = Classifier(dataset, collection.features, fit, collection.timing, progress=progress)
    meanings = meanings_of(collection, dataset, progress, senses)
    guide(fit, dataset.classes, meanings.senses, collection.encoders)
    return Trained(collection, dataset, edits, classifier, meanings)
