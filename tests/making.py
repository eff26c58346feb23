"""Small data sets, made to order."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import core
from core.cascade.kinds import made_linear
from core.cascade.samples import Samples
from core.features.kernels import Channel, Kernel
from core.model.fit import train_flat
from core.runtime.progress import Progress

ROOT = Path(__file__).parent.parent
SOURCE = Path(core.__file__).parent.parent
"""Where the packages are. It is not `ROOT` when an installed program is tested."""
DATA = Path(os.environ.get("PUBLIC_SETS") or ROOT.parent / "shared" / "data")
SHAPES = (
    "round/disc", "round/ring", "round/dots", "round/oval",
    "straight/square", "straight/cross", "straight/bars", "straight/triangle",
)  # fmt: skip
TAG = "&lt;i&gt;" if os.name == "nt" else "<i>"
"""Markup, as far as a file's name can hold it."""
AWKWARD = (f"a&b {TAG}", "=SUM(A1)", "o'hare (x,y)", "猫")
in_a_clone = pytest.mark.skipif(SOURCE != ROOT, reason="it needs the source")


def drawing(shape, seed):
    """A dark shape on a pale ground, a little moved, sized and tinted by the seed."""
    random = np.random.default_rng([seed, *shape.encode()])
    image = Image.new("RGB", (96, 96), tuple(random.integers(225, 256, 3).tolist()))
    pen, ink = ImageDraw.Draw(image), tuple(random.integers(0, 90, 3).tolist())
    x, y, r = *(48 + random.integers(-6, 7, 2)).tolist(), int(random.integers(24, 34))
    box = x - r, y - r, x + r, y + r
    match shape:
        case "disc":
            pen.ellipse(box, ink)
        case "ring":
            pen.ellipse(box, outline=ink, width=5)
        case "oval":
            pen.ellipse((x - r - 8, y - r // 3, x + r + 8, y + r // 3), ink)
        case "dots":
            for dx, dy in ((-1, -1), (1, -1), (-1, 1), (1, 1)):
                pen.circle((x + dx * r * 0.7, y + dy * r * 0.7), 7, ink)
        case "square":
            pen.rectangle(box, ink)
        case "cross":
            pen.line(box, ink, 7)
            pen.line((x - r, y + r, x + r, y - r), ink, 7)
        case "bars":
            for left in range(x - r, x + r, 14):
                pen.rectangle((left, y - r, left + 5, y + r), ink)
        case "triangle":
            pen.polygon([(x, y - r), (x - r, y + r), (x + r, y + r)], ink)
    return image


def make_shapes(root, folders=SHAPES, count=12):
    """A folder that is not named as a shape gets the shape of its place in the list."""
    known = [path.split("/")[1] for path in SHAPES]
    for index, folder in enumerate(folders):
        name = folder.split("/")[-1]
        shape = name if name in known else known[index % len(known)]
        (root / folder).mkdir(parents=True, exist_ok=True)
        for number in range(count[index] if isinstance(count, list) else count):
            drawing(shape, 10_000 * index + number).save(root / folder / f"{number}.png")
    return root


def symlink(link, target):
    """Most users of Windows may make none, and Wine only pretends to."""
    with suppress(OSError if os.name == "nt" else ()):
        link.symlink_to(target)
    if not link.is_symlink():
        pytest.skip("this user can make no symbolic links")


def is_link(file):
    """Of the kind that an export makes on this system."""
    return file.stat().st_nlink > 1 if os.name == "nt" else file.is_symlink()


def touch(root, *paths):
    """Tiny images that all differ."""
    for number, path in enumerate(paths):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (2, 2), (number % 256, number // 256, 9)).save(root / path, "PNG")
    return root


def blobs(n_classes=8, each=15, spread=1.0, seed=0, dimensions=6):
    """Gaussian classes that overlap. `each` is one size, or one for each class."""
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(n_classes), each)
    centres = random.normal(size=(n_classes, dimensions))
    return (centres[labels] + spread * random.normal(size=(len(labels), dimensions))).astype(
        "f"
    ), labels


def planted(n_classes, each, dimensions, noise, seed=0):
    """Classes at the leaves of a random binary tree, each branch a random step."""
    random = np.random.default_rng(seed)
    centres = np.zeros((1, dimensions), np.float32)
    while len(centres) < n_classes:
        centres = np.repeat(centres, 2, axis=0)
        centres += random.standard_normal(centres.shape, np.float32)
    labels = np.repeat(np.arange(n_classes), each)
    centres = centres[random.permutation(len(centres))[:n_classes]]
    return centres[labels] + noise * random.standard_normal(
        (len(labels), dimensions), np.float32
    ), labels


def fitted(features, labels, linear=False, jobs=None, **more):
    kernel = Kernel((Channel("vectors", "euclidean", features.shape[1]),))
    vectors = kernel.pack({"vectors": features})
    parents = tuple((f"folder {label % 3}",) for label in range(labels.max() + 1))
    samples = Samples(kernel.scaled_to(vectors), lambda: vectors, labels, parents=parents, **more)
    return train_flat(made_linear(samples, Progress()) if linear else samples, Progress(jobs=jobs))


def timeless(answer):
    """A prediction or a point, without what a clock decides."""
    return {key: value for key, value in vars(answer).items() if not key.endswith("seconds")}


def circles(n, seed=0):
    """One ring inside another: no line divides them."""
    random, labels = np.random.default_rng(seed), np.arange(n) % 2
    angles = random.uniform(0, 2 * np.pi, n)
    rings = np.column_stack([np.cos(angles), np.sin(angles)]) * (1 - labels / 2)[:, None]
    return rings + 0.09 * random.normal(size=(n, 2)), labels


def in_line(n, seed=0, n_classes=5):
    """Separable classes in one dimension: most share their direction from the centre."""
    labels = np.arange(n) % n_classes
    return (labels + 0.1 * np.random.default_rng(seed).normal(size=n))[:, None], labels


def wide_column(n, seed=0, width=100):
    """Ten blobs in five dimensions, and a sixth of noise that is `width` times as wide."""
    random, labels = np.random.default_rng(seed), np.arange(n) % 10
    centres = 3 * np.random.default_rng(7).normal(size=(10, 5))
    points = centres[labels] + random.normal(size=(n, 5))
    return np.column_stack([points, width * random.normal(size=n)]), labels


def dendrogram_purity(tree, groups):
    """The mean, over pairs of classes in one group, of its share of the least node with both."""
    groups, shares = list(groups), []
    for first, second in itertools.combinations(range(len(groups)), 2):
        if groups[first] == groups[second]:
            least = min((own for own in tree.sets if first in own and second in own), key=len)
            shares.append(np.mean([groups[label] == groups[first] for label in least]))
    return np.mean(shares)
