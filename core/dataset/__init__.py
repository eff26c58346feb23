"""From a folder of images to labelled, split samples."""
