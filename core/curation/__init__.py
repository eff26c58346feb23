"""From a heap of images to a labelled set: suggestions, discovered groups, and review."""
