"""The classifiers on a hierarchy, and the descent through them."""
