"""The settings and figures in plain words, for tooltips."""

ALPHA = (
    "How readily a decision is final. At 0, every doubtful case goes down both branches: slowest "
    "and most accurate. At 1 it goes down one: fastest."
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
    "Find the cheapest setting that loses at most this many points of accuracy against flat. It is "
    "chosen without the test images, so the accuracy then shown is a fair one."
)
HELD_OUT = (
    "The mean of the classes' accuracies on test images that no stage of training saw, give or "
    "take one standard error."
)
LEFT_OUT = (
    "The flat classifier's accuracy on each training image, had that image been left out. It "
    "flatters when photos come in bursts."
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
}
