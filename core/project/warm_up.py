"""Compiling and importing ahead of need, so that training does not stop for them.

Each takes one core, while every other thread that needs the result waits. Done beside the reading
and describing of the images, they leave no core idle.
"""

import numpy as np
from PIL import Image

from core.cascade.samples import Samples
from core.cascade.svm import KernelTrainer
from core.features.backbones import with_features
from core.features.dense_sift import dense_sift, prepare
from core.features.kernels import Channel, Kernel
from core.runtime.progress import Progress
from core.settings import HISTOGRAMS, Settings


def warm_up(settings: Settings, progress: Progress) -> None:
    """Take four made-up images through the steps of training, in the order of their need.

    Embeddings need none of it.
    """
    if HISTOGRAMS.isdisjoint(with_features(settings).representations):
        return
    progress = progress.quiet()
    dense_sift(prepare(Image.new("RGB", (1, 1))))
    progress.check()
    kernel = Kernel((Channel("counts", "intersection", 4), Channel("reals", "chi2", 4)))
    vectors = kernel.pack({"counts": np.eye(4), "reals": np.eye(4)})
    trainer = KernelTrainer(
        Samples(kernel, lambda: vectors, np.arange(4) % 2), kernel.among(vectors, progress)
    )
    trainer.flat(progress)
    trainer.cut(np.arange(4))
