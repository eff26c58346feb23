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
PICTURE = """
<h3>Reading the picture</h3>
<p>All your classes start on the left, and <b>ribbons</b> lead to smaller groups of classes that
are alike. A ribbon is as wide as its classes are many, and a group that has a name has a
<b>bar</b>. Each <b>row</b> on the right shows one group, its large classes first.</p>
<p>An <b>amber</b> class has images on both sides of a split, so it has two parents (the papers
say <i>postponed</i>). It lies between their rows, or else is framed in its own; point at it to
see both. That is not the same as being often wrong, which has a red mark.</p>
<p>A name in <i>italics</i> is the program's suggestion. Right-click a bar to give it your own, or
choose <b>Edit › Use as My Groups</b> to take the whole picture and rearrange it.</p>
<h3>The sliders</h3>
<p><b>Decisiveness (α)</b> is how readily a decision is final. An image in doubt gets a closer look,
or goes down both branches. <b>Questions (depth)</b> is how many are asked before the classes that
are left compete directly, in full detail. More of either is faster and less accurate.</p>
<h3>The heatmap and the curve</h3>
<p>The heatmap has a row for each true class and a column for each answer, so whatever lies off
the diagonal is a mistake; click a cell to see its images. Each point of the curve is a setting,
with its cost and its accuracy on test images; click one to use it.</p>
"""
