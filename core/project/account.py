"""An image's descent in one plain sentence."""

from core.evaluation.prediction import Prediction
from core.hierarchy.graph import Hierarchy
from core.project.project import Project


def in_words(project: Project, prediction: Prediction, hierarchy: Hierarchy) -> str:
    """Such as "animals › birds at a glance; looked closer to tell ibis from flamingo"."""
    names, label, first = project.names_in(hierarchy), prediction.label, prediction.first_label
    number = project.classes.index(label)
    way = [step.child for step in prediction.steps if hierarchy.holds(step.child, number)]
    if first is not None:
        way = [node for node in way if node in prediction.settled]
    trail = [names[own].text for node in way if (own := hierarchy.sets[node]) in names]
    if first is None:
        return " › ".join([*trail, label]) + " at a glance" * (prediction.looked_closer is False)
    other = prediction.first_rival if first == label else first
    start = f"{' › '.join(trail)} at a glance; looked" if trail else "Looked"
    return f"{start} closer to tell {label} from {other}"
