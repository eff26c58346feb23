"""The picture, the settings and the figures in plain words, for tooltips and Help."""

ALPHA = (
    "Decisiveness (α)",
    ("careful", "fast"),
    "How readily a decision is final. At 0, every doubt earns a closer look, or goes down both "
    "branches: slowest and most accurate. At 1 the first answer stands: fastest.",
)
DEPTH = (
    "Depth",
    ("flat", "whole"),
    "How many either-or decisions an image passes before the classes that are left compete "
    "directly. 0 is the flat classifier; deeper is cheaper, with more chances of a wrong turn.",
)
FRACTION = (
    "The share of the training images that the either-or decisions may rest on. Fewer make each "
    "decision cheaper and a little less sure."
)
FASTEST = (
    "Find the cheapest setting that loses at most so many points against the most accurate. It is "
    "chosen without the test images, so the accuracy then shown is a fair one."
)
TRAINING = "Leave-one-out: each is judged by a flat classifier that never saw it."
TEST = "Through the operating point in use, which keeps no second choices."
MOST_ACCURATE = "Every class competes with every other, in full detail (the flat classifier)."
CLEAREST = "The setting whose picture is easiest to read, whatever that costs in accuracy."
HELD_OUT = (
    "The mean of the classes' accuracies on test images that no stage of training saw. The range "
    "is its 95% interval."
)
LEFT_OUT = (
    "The flat classifier's accuracy on each training image, had its whole scene been left out. "
    "Labels that the model gave do not count."
)
COSTS = {
    "classifiers": "Classifiers: the yes-or-no questions asked of an image. Flat asks one a class.",
    "kernel_evaluations": "Kernel evaluations: the training images that an image is compared with.",
    "seconds": "Time to decide: from an image's features, which often take longer, to its label.",
    "total_seconds": "Time from file to label: with reading and describing the image.",
}
