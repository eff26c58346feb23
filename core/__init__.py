"""The engine of Taxonomy Explorer. The names exported here are its public API; see docs/python.md.

They are imported on first use, so that a program pays only for the parts that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.dataset.edits import Edit
    from core.errors import Cancelled, Refusal
    from core.estimator import TaxonomyClassifier
    from core.evaluation.findings import finding
    from core.evaluation.tradeoff import Point
    from core.prediction import Failure, Prediction
    from core.progress import Progress
    from core.project import Project
    from core.settings import Choice, Settings
    from core.storage.project_reader import load
    from core.training import retrain, train

__all__ = [
    "Cancelled",
    "Choice",
    "Edit",
    "Failure",
    "Point",
    "Prediction",
    "Progress",
    "Project",
    "Refusal",
    "Settings",
    "TaxonomyClassifier",
    "finding",
    "load",
    "retrain",
    "train",
]

_HOMES = {
    "dataset.edits": ["Edit"],
    "errors": ["Cancelled", "Refusal"],
    "estimator": ["TaxonomyClassifier"],
    "evaluation.findings": ["finding"],
    "evaluation.tradeoff": ["Point"],
    "prediction": ["Failure", "Prediction"],
    "progress": ["Progress"],
    "project": ["Project"],
    "settings": ["Choice", "Settings"],
    "storage.project_reader": ["load"],
    "training": ["retrain", "train"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"core.{module}"), name)
    raise AttributeError(f"module 'core' has no attribute {name!r}")
