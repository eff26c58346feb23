"""The one object that owns settings, results and selection, and its parts. No widgets here."""

from explorer.state.explorer import ExplorerState
from explorer.state.selection import Selection

__all__ = ["ExplorerState", "Selection"]
