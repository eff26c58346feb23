"""From images to vectors: one file a representation."""
