"""What to call a node: a folder, a word that its classes share, or what WordNet says they are."""
