"""`python -m tests.damaging FOLDER SEED COUNT`: damaged files, under a cap on memory and time.

It prints a line for each case, `refused` or `read`, and stops at the first that is neither.
"""

import json
import random
import resource
import signal
import sys
from pathlib import Path

import numpy as np
import psutil

import core
from core import Refusal, Settings
from core.dataset.split import split
from core.project.gathering import scan
from tests.core.test_boxes import coco, voc, yolo
from tests.making import blobs, make_shapes, timeless

SECONDS, MORE_BYTES = 20, 1_500_000_000
PIECES = [
    *(b"\0", b"\xff", b'"', b"'", b",", b"\n", b"\r", b"[" * 5_000, b"{", b"<", b"&x;", b"&a *a "),
    *(
        b"-",
        b"e999",
        b"NaN",
        b"null",
        b"9" * 400,
        b"9" * 9,
        b"../",
        b"\\",
        b"\\ud800",
        b" " * 200_000,
    ),
]


def damaged(content, chance):
    start = chance.randrange(len(content))
    end = min(start + chance.choice([0, 1, 1, 4, 40]), len(content))
    middle = chance.choice(
        [b"", content[start:end] * 50, chance.randbytes(1), *chance.sample(PIECES, 4)]
    )
    return content[:start] + middle + content[end:] * (chance.random() > 0.1)


def tables(root):
    make_shapes(root / "images", ["disc", "bars"], 3)
    rows = [(f"{file.parent.name}{file.name}", file) for file in sorted(root.rglob("*.png"))]
    for name, file in rows:
        file.rename(root / name)
    (root / "labels.csv").write_text("file,label\n" + "".join(f"{n},{n[:4]}\n" for n, _ in rows))
    lines = (json.dumps({"file": name, "label": name[:4]}) + "\n" for name, _ in rows)
    (root / "labels.jsonl").write_text("".join(lines))


def cases(folder):
    """Each file that may be damaged, with what reads it and checks the result."""
    tables(folder / "table")

    def read_table(file):
        lines = file.read_bytes().split(b"\n")
        for item in scan(file.parent, Settings(labels=file)).items:
            if item.label in {"disc", "bars"} - {item.path[:4]}:  # Only if a cut joined two rows.
                own = [line for line in lines if item.path.encode() in line]
                assert any(item.label.encode() in line for line in own)

    yield from ((file, read_table) for file in sorted((folder / "table").glob("labels.*")))
    for make in (coco, voc, yolo):
        make(root := folder / make.__name__, {"train": (0, 1), "test": (2,)})

        def read_boxes(_, root=root):
            for x, y, width, height in filter(
                None, (i.box for i in split(scan(root), Settings()).items)
            ):
                assert 0 <= x < x + width <= 200.01 and 0 <= y < y + height <= 100.01

        files = {f.suffix: f for f in sorted(root.rglob("*.*")) if f.suffix != ".png"}
        yield from ((file, read_boxes) for file in files.values())

    features, labels = blobs(3, 6)
    np.savez(folder / "set.npz", features=features, labels=labels)
    whole = scan(folder / "set.npz").items

    def read_vectors(file):
        assert scan(file).items == whole

    yield folder / "set.npz", read_vectors
    project = core.train(folder / "set.npz")
    expected = list(map(timeless, project.classify_vectors(features)))
    project.save(folder / "p.taxo")

    def read_project(file):
        assert list(map(timeless, core.load(file).classify_vectors(features))) == expected

    yield folder / "p.taxo", read_project


def main(folder, seed, count):
    chance, known = random.Random(seed), list(cases(Path(folder)))
    for file, read in known:
        read(file)
    cap = psutil.Process().memory_info().vms + MORE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for number in range(int(count)):
        file, read = known[number % len(known)]
        whole = file.read_bytes()
        file.write_bytes(damaged(whole, chance))
        signal.alarm(SECONDS)
        try:
            read(file)
            print(file.name, "read")
        except Refusal as refusal:
            assert (20 < len(str(refusal)) < 2_000 and folder in str(refusal)) or file.name in str(
                refusal
            )
            print(file.name, "refused")
        file.write_bytes(whole)


if __name__ == "__main__":
    main(*sys.argv[1:])
