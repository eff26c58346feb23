"""What the user has added to a project."""

from dataclasses import dataclass, field

from core.dataset.edits import Edit
from core.dataset.names import Folders


@dataclass(frozen=True)
class Annotations:
    names: dict[tuple[str, ...], str] = field(default_factory=dict)
    """Of nodes, by their classes."""
    covers: dict[str, bytes] = field(default_factory=dict)
    """A class's chosen picture, as a JPEG."""
    edits: tuple[Edit, ...] = ()
    """They take effect at the next retraining."""
    groups: dict[str, Folders] = field(default_factory=dict)
    """By class, the groups above it, in place of those that it was found in."""
