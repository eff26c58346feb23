"""From file to vector on one thread: against the release, and against torch on the same weights.

Times are the processor's, so that other programs' turns do not count.

In int8 a change in the last bit of an early layer leaves a cosine of about 0.996, so stored vectors
allow only exact savings. Four fifths of the time is in matrix products, and onnxruntime's fused
attention, norms and GELU are no faster.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from core import Progress, Settings
from core.dataset.decode import decode
from core.features.describe import ENCODERS
from tests.benchmarks.history import RELEASE, check_out
from tests.benchmarks.measuring import report
from tests.making import DATA, ROOT

FASTER, COSINE = 1.2, 0.999
IMAGES, BATCH, ROUNDS = 32, 8, 3
NETWORKS = {"quick": ("quick",), "best": ("quick", "siglip")}
"""Those that the release has too. It has no glance."""

# Either tree runs this. It answers each line of names and paths with the seconds and the vectors.
DESCRIBER = """
import json, sys, time
from pathlib import Path
from core import Progress, Settings
from core.features.describe import ENCODERS, describe
from core.features.encoder import File

for line in sys.stdin:
    names, paths = json.loads(line)
    encoders = [ENCODERS[name].fit([], Settings(), Progress()) for name in names]
    files, start = [File(Path(path), "", None) for path in paths], time.process_time()
    vectors, failures = describe(files, encoders, Progress(jobs=1), cached=False)
    assert not failures, failures
    seconds = time.process_time() - start
    print(json.dumps([seconds, [vectors[name].tolist() for name in names]]), flush=True)
"""


@contextmanager
def describer(tree):
    """It stays open, so that the trees can take turns and share whatever disturbs the machine."""
    command = [sys.executable, "-c", DESCRIBER]
    environment = os.environ | {"PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tree, env=environment, **pipes) as process:

        def describe(names, paths):
            print(json.dumps([names, list(map(str, paths))]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield describe


def torch_describer():
    """In float32 and in batches, on the same squares. It needs the deep extra."""
    import torch
    import transformers

    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    models = {}
    for name in ("glance", "quick", "siglip"):
        family = transformers.SiglipVisionModel if name == "siglip" else transformers.Dinov2Model
        encoder = ENCODERS[name].fit([], Settings(), Progress())
        models[name] = family.from_pretrained(encoder.folder(Progress()))

    @torch.inference_mode()
    def embed(name, pictures):
        kind = ENCODERS[name]
        squares = [p.resize((kind.side, kind.side), Image.Resampling.BICUBIC) for p in pictures]
        pixels = (np.array(squares) / 255 - kind.mean) / kind.deviation
        output = models[name](torch.tensor(pixels).float().permute(0, 3, 1, 2))
        patches = [] if name == "siglip" else [output.last_hidden_state[:, 1:].mean(axis=1)]
        return torch.nn.functional.normalize(torch.hstack([output.pooler_output, *patches])).numpy()

    def describe(names, paths):
        start = time.process_time()
        pictures = [decode(path, None) for path in paths]
        vectors = [embed(name, pictures) for name in names]
        return time.process_time() - start, vectors

    return describe


def some_of(name):
    paths = sorted(p for p in (DATA / name).rglob("*") if p.suffix in (".jpg", ".png"))
    return paths[:: len(paths) // IMAGES][:IMAGES]


def as_from_a_phone(paths, folder):
    """No public set has such large photos, so these are enlarged, and given a sensor's grain."""
    grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 3), np.int16)
    for number, path in enumerate(paths):
        pixels = np.asarray(decode(path, None).resize((4000, 3000))) + grain
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg")
        yield folder / f"{number}.jpg"


def race(describers, names, paths):
    """Each one's milliseconds an image, by each batch's best round, and its vectors.

    The vectors have the shape (n_networks * n_images, width).
    """
    seconds, vectors = np.zeros(len(describers)), [[] for _ in describers]
    for start in range(0, len(paths), BATCH):
        batch = paths[start : start + BATCH]
        rounds = [[describe(names, batch) for describe in describers] for _ in range(ROUNDS)]
        seconds += np.min([[taken for taken, _ in one] for one in rounds], axis=0)
        for kept, (_, made) in zip(vectors, rounds[0], strict=True):
            kept.append(np.vstack(made))
    return 1e3 * seconds / len(paths), [np.vstack(kept) for kept in vectors]


def cosines(these, those):
    each = (these * those).sum(axis=1)
    return each.min(), f"{each.mean():.4f}, at worst {each.min():.4f}"


def faster(theirs, ours):
    return f"{theirs / ours:.2f}× ({theirs:.1f} ms against {ours:.1f} ms)"


def compare(what, paths, ours, release, torch):
    for features, names in NETWORKS.items():
        (now, before, slow), (new, old, exact) = race((ours, release, torch), names, paths)
        met = before / now >= FASTER
        report(f"{what}, {features}: against the release", faster(before, now), f"{FASTER}×", met)
        worst, figures = cosines(new, old)
        report("  cosine to the release's vectors", figures, str(COSINE), worst >= COSINE)
        report("  against torch", faster(slow, now))
        report("  cosine to torch's float32", cosines(new, exact)[1])
        report("  the release's cosine to it", cosines(old, exact)[1])
    (now, slow), (new, exact) = race((ours, torch), ("glance",), paths)
    report(f"{what}, the glance: against torch", faster(slow, now))
    report("  cosine to torch's float32", cosines(new, exact)[1])


def networks():
    torch = torch_describer()
    with (
        tempfile.TemporaryDirectory() as folder,
        describer(ROOT) as ours,
        describer(check_out(RELEASE, Path(folder))) as release,
    ):
        sets = {name: some_of(name) for name in ("caltech101", "plankton", "omniglot")}
        sets["12 megapixels"] = list(as_from_a_phone(some_of("fruit")[::4], Path(folder)))
        for what, paths in sets.items():
            compare(what, paths, ours, release, torch)
