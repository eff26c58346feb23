"""How the plots show what they show."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Display:
    """The switches of the heatmap and the chart."""

    held_out: bool = False
    by_node: bool = False
    diagonal: bool = True
    rates: bool = True
    logarithmic: bool = False
    measure: str = "classifiers"
    within: float = 2.0
    """The points of accuracy that the fastest preset may give up."""
    by: str | None = None
    """The column of metadata to count by."""
