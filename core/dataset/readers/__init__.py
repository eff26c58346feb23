"""One file for each source of images and labels. Nothing after them knows which it was."""
