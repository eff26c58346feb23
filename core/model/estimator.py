"""The engine as a scikit-learn classifier."""

import re
import warnings
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from core.cascade.kinds import lacks_room, made_linear
from core.cascade.query import Queries
from core.cascade.samples import Samples
from core.features.kernels import Channel, Kernel, Vectors
from core.model.fit import train_flat
from core.model.methods import DEFAULT_METHOD, method_named
from core.runtime.arrays import Array
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

_KERNELS = {"rbf": "euclidean", "chi2": "chi2", "precomputed": ""}


class TaxonomyClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns a hierarchy of the classes, and classifies by descending it.

    Parameters
    ----------
    method : str, default="guided"
        Any method of the command line but "folders". Above 16,000 samples, or what memory holds,
        the classifiers are linear, "hedged" stands in for "relaxed", and `fit` warns of it.
    alpha : float from 0 to 1, or None
        How readily a decision is final. None is 0 for "guided", which then answers as the flat
        classifier does; "relaxed" chooses it from the training data.
    depth : int, None or "auto", default="auto"
        The depth at which nodes become terminal. 0 is the flat classifier, None no limit.
    branch_fraction : float, or None for the method's default
        The share of the samples that branch classifiers may rest on.
    kernel : "rbf", "chi2" or "precomputed", default="rbf"
        The first two are extended Gaussians, with γ the mean training distance. With the last,
        X is the kernel between the samples and the training samples.
    random_state : int, default=0
    n_jobs : int, or None for all cores. It does not change the result.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    hierarchy_ : networkx.DiGraph
        Nodes are numbered from the root, 0, and have `classes`, `postponed` and `depth`.
    choice_ : Choice
        The settings as they were resolved.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        alpha: float | None = None,
        depth: Any = "auto",
        branch_fraction: float | None = None,
        kernel: str = "rbf",
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.depth = depth
        self.branch_fraction = branch_fraction
        self.kernel = kernel
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """X has shape (n_samples, n_features), or (n_samples, n_samples) if precomputed."""
        if self.kernel not in _KERNELS:
            raise ValueError(f"kernel must be one of {', '.join(_KERNELS)}, not {self.kernel!r}.")
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("At least two classes are needed, and y has 1 class.")
        progress = self._progress()
        samples, method = self._samples(X, labels), self.method
        if self.kernel != "precomputed" and lacks_room(len(labels), 0):
            samples = made_linear(samples, progress)
            method = method_named(method).stand_in or method
            warnings.warn(self._linear_warning(samples, method), stacklevel=2)
        fit = train_flat(samples, progress)
        try:
            self.choice_ = fit.resolve(
                progress, method, self.alpha, self.depth, self.branch_fraction
            )
        except Refusal as refusal:
            raise ValueError(_with_parameters(str(refusal))) from None
        self._cascade, self._basis = fit.cascade(self.choice_, progress), fit.samples.basis
        self.hierarchy_ = self._cascade.hierarchy.to_networkx(
            self.classes_.tolist(), self.choice_.alpha
        )
        return self

    def predict(self, X: Any) -> Array:
        """The class of each sample. Only the kernel values on its path are computed."""
        queries = self._queries(X)
        labels = self._cascade.descend_all(self._basis, queries, self._progress())[:, 0]
        return np.asarray(self.classes_[labels])

    def decision_path(self, X: Any) -> Any:
        """A sparse (n_samples, n_nodes) matrix, 1 where a sample visits a node of `hierarchy_`."""
        queries = self._queries(X)
        descents = (self._cascade.descend(self._basis, queries, row) for row in range(queries.n))
        paths = [sorted({0, *(step.child for step in descent.steps)}) for descent in descents]
        nodes, ends = np.concatenate(paths), np.cumsum([0, *map(len, paths)])
        return csr_array(
            (np.ones(len(nodes), int), nodes, ends), (len(paths), len(self.hierarchy_))
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.positive_only = self.kernel == "chi2"
        return tags

    def _progress(self) -> Progress:
        return Progress(jobs=self.n_jobs if self.n_jobs and self.n_jobs > 0 else None)

    def _samples(self, X: Array, labels: Array) -> Samples:
        seed, vectors = self.random_state or 0, self._vectors(X)
        if self.kernel == "precomputed":
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"A precomputed kernel must be square, not {X.shape}.")
            # The engine's constants suit a kernel that is about 1 on its diagonal.
            self._scale = float(np.abs(np.diag(X)).mean()) or 1.0
            return Samples(Kernel(()), lambda: vectors, labels, seed, matrix=X / self._scale)
        kernel = Kernel((Channel("vectors", _KERNELS[self.kernel], X.shape[1]),)).scaled_to(vectors)
        return Samples(kernel, lambda: vectors, labels, seed)

    def _linear_warning(self, samples: Samples, method: str) -> str:
        landmarks = len(samples.landmarks)
        ground = f"kernel values at {landmarks:,} landmarks" if landmarks else "X as it is"
        text = (
            f"The kernel matrix of {len(samples.labels):,} samples does not fit, so the "
            f"classifiers are linear, on {ground}."
        )
        if method != self.method:
            text += f" The method is {method!r}, because {self.method!r} would take long."
        return text

    def _vectors(self, X: Array) -> Vectors:
        if self.kernel == "chi2" and X.min() < 0:
            raise ValueError("Negative values in data passed to the chi2 kernel.")
        reals = X[:, :0] if self.kernel == "precomputed" else X
        return Vectors(np.empty((len(X), 0), np.uint16), np.array(reals, np.float32, order="C"))

    def _queries(self, X: Any) -> Queries:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        return Queries.of(
            self._vectors(X), X / self._scale if self.kernel == "precomputed" else None
        )


def _with_parameters(message: str) -> str:
    """The engine names a setting by its flag, such as --branch-fraction."""
    return re.sub(r"--([a-z-]+)", lambda flag: flag[1].replace("-", "_"), message)
