"""The engine of Taxonomy Explorer. The names exported here are its public API; see docs/python.md.

They are imported on first use, so that a program pays only for the parts that it needs.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# onnxruntime and the model hub's client report on their use unless these are set when they are
# imported. Every process of ours, a cluster's worker too, runs this file before it reaches either.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

if TYPE_CHECKING:
    from core.curation.accepting import accept_sure, classify_surely
    from core.curation.checking import spot_check
    from core.curation.counting import counts
    from core.curation.discovery import groups_of
    from core.curation.importing.changes import LabelChanges, label, label_changes
    from core.curation.labelling import discover
    from core.curation.map import map_of
    from core.curation.words import search
    from core.dataset.edits import Edit
    from core.evaluation.prediction import Prediction
    from core.evaluation.tradeoff import Point
    from core.exports.counts import export_counts
    from core.exports.dataset.forms import export_dataset
    from core.exports.model import export_model
    from core.exports.predictions import export_predictions
    from core.exports.report.page import export_report
    from core.features.inputs import Failure
    from core.findings.catalogue import finding
    from core.findings.duplicates import keep_best
    from core.model.estimator import TaxonomyClassifier
    from core.project.adding import add
    from core.project.changes import Changes, changes
    from core.project.loading import load
    from core.project.project import Project
    from core.project.taxonomy_files import Placement, with_taxonomy
    from core.project.training import retrain, train
    from core.project.updating import update
    from core.runtime.errors import Cancelled, Refusal
    from core.runtime.progress import Progress
    from core.settings import Choice, Settings

__all__ = [
    "Cancelled",
    "Changes",
    "Choice",
    "Edit",
    "Failure",
    "LabelChanges",
    "Placement",
    "Point",
    "Prediction",
    "Progress",
    "Project",
    "Refusal",
    "Settings",
    "TaxonomyClassifier",
    "accept_sure",
    "add",
    "changes",
    "classify_surely",
    "counts",
    "discover",
    "export_counts",
    "export_dataset",
    "export_model",
    "export_predictions",
    "export_report",
    "finding",
    "groups_of",
    "keep_best",
    "label",
    "label_changes",
    "load",
    "map_of",
    "retrain",
    "search",
    "spot_check",
    "train",
    "update",
    "with_taxonomy",
]

_HOMES = {
    "curation.counting": ["counts"],
    "project.taxonomy_files": ["Placement", "with_taxonomy"],
    "curation.discovery": ["groups_of"],
    "curation.importing.changes": ["LabelChanges", "label", "label_changes"],
    "curation.labelling": ["discover"],
    "curation.map": ["map_of"],
    "curation.accepting": ["accept_sure", "classify_surely"],
    "curation.checking": ["spot_check"],
    "curation.words": ["search"],
    "exports.dataset.forms": ["export_dataset"],
    "exports.counts": ["export_counts"],
    "exports.model": ["export_model"],
    "exports.predictions": ["export_predictions"],
    "exports.report.page": ["export_report"],
    "project.adding": ["add"],
    "dataset.edits": ["Edit"],
    "runtime.errors": ["Cancelled", "Refusal"],
    "model.estimator": ["TaxonomyClassifier"],
    "findings.catalogue": ["finding"],
    "findings.duplicates": ["keep_best"],
    "evaluation.tradeoff": ["Point"],
    "evaluation.prediction": ["Prediction"],
    "features.inputs": ["Failure"],
    "runtime.progress": ["Progress"],
    "project.project": ["Project"],
    "settings": ["Choice", "Settings"],
    "project.changes": ["Changes", "changes"],
    "project.updating": ["update"],
    "project.loading": ["load"],
    "project.training": ["retrain", "train"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"core.{module}"), name)
    raise AttributeError(f"module 'core' has no attribute {name!r}")
