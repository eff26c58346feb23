"""What to show for a node, whether it has a name or not."""

from collections.abc import Mapping, Sequence

from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.names.nodes import Name

_EXAMPLES = 2


def title(
    classes: ClassSet,
    hierarchy: Hierarchy,
    names: Mapping[ClassSet, Name],
    class_names: Sequence[str],
    sizes: Sequence[int],
) -> str:
    """Its name, else "All 101" for the root, else its largest classes: "dolphin, starfish +7"."""
    if name := names.get(classes):
        return name.text
    if len(classes) > 1 and classes == hierarchy.sets[0]:
        return f"All {len(classes):,}"
    largest = sorted(classes, key=lambda label: (-sizes[label], len(class_names[label])))
    # Discovered groups can share a name.
    shown = list(dict.fromkeys(class_names[label] for label in largest))[:_EXAMPLES]
    more = len(classes) - len(shown)
    return ", ".join(shown) + (f" +{more:,}" if more else "")
