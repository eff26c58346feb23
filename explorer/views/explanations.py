"""The picture, the settings and the figures in plain words, for tooltips and Help."""

ALPHA = (
    "How readily a decision is final. At 0, every doubt earns a closer look, or goes down both "
    "branches: slowest and most accurate. At 1 the first answer stands: fastest."
)
DEPTH = (
    "How many either-or decisions an image passes before the classes that are left compete "
    "directly. 0 is the flat classifier; deeper is cheaper, with more chances of a wrong turn."
)
FRACTION = (
    "The share of the training images that the either-or decisions may rest on. Fewer make each "
    "decision cheaper and a little less sure."
)
NO_FRACTION = "A linear decision costs the same however many images it rests on, so it uses all."
FASTEST = (
    "Find the cheapest setting that loses at most this many points against the most accurate. It "
    "is "
    "chosen without the test images, so the accuracy then shown is a fair one."
)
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
    "classifiers": (
        "Classifiers: how many yes-or-no questions are asked of an image. Flat asks "
        "one for each class."
    ),
    "kernel_evaluations": (
        "Kernel evaluations: how many training images an image is compared with. This is what "
        "takes the time."
    ),
    "seconds": (
        "Seconds: measured from an image's features to its label. Computing the features comes "
        "on top, and often takes longer."
    ),
    "total_seconds": "Total seconds: from reading an image's file to its label.",
}
COST_TITLES = {
    "classifiers": "Questions asked (classifiers)",
    "kernel_evaluations": "Comparisons (kernel evaluations)",
    "seconds": "Time to decide",
    "total_seconds": "Time from file to label",
}
