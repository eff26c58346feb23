"""The experiments of the two papers, on any folder."""
