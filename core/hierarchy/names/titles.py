"""What to show for a node, whether it has a name or not."""

from collections.abc import Mapping, Sequence

from core.hierarchy.graph import ClassSet, Hierarchy
from core.hierarchy.names.nodes import Name

_EXAMPLES = 2


def examples(classes: ClassSet, class_names: Sequence[str], sizes: Sequence[int]) -> list[int]:
    """The largest, and of those the most briefly named. Discovered groups can share a name."""
    first: dict[str, int] = {}
    for label in sorted(classes, key=lambda label: (-sizes[label], len(class_names[label]))):
        first.setdefault(class_names[label], label)
    return list(first.values())[:_EXAMPLES]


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
    shown = [class_names[label] for label in examples(classes, class_names, sizes)]
    more = len(classes) - len(shown)
    return ", ".join(shown) + (f" +{more:,}" if more else "")
