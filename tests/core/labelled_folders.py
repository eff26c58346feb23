"""Small folders of images, with label files beside them."""

import json

from core import Settings
from core.project.gathering import scan
from tests.making import touch

KINDS = ("fox", "deer")
LABELS = {f"cam{n // 4}/{n}.png": KINDS[n % 2] for n in range(8)}
SORTED = {f"{KINDS[n % 2]}/{n}.png": KINDS[n % 2] for n in range(8)}
SWAPPED = dict(zip(SORTED, sorted(SORTED.values()), strict=True))
FLAT = {f"images/i{n}.png": KINDS[n % 2] for n in range(8)}


def found_in(root, images, files, **settings):
    touch(root, *images)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (root / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return scan(root, Settings(**settings), to_train=False)


def labels_of(found):
    return {item.path: item.label for item in found.labelled}


def lines(form, labels, heading=""):
    """`form` may use the image's path, folder, name and stem, its label, and numbers for both."""
    rows = [
        form.format(
            path=path, folder=path.rpartition("/")[0], name=(name := path.rpartition("/")[2]),
            stem=name[:-4], label=label, n=n, code=n % 2, from_one=n % 2 + 1, held=int(n < 6),
        )
        for n, (path, label) in enumerate(labels.items())
    ]  # fmt: skip
    return "\n".join([heading] * bool(heading) + rows) + "\n"


def coco(labels):
    return {
        "images": [{"id": n, "file_name": path} for n, path in enumerate(labels)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(KINDS)],
        "annotations": [
            {"image_id": n, "category_id": KINDS.index(label), "bbox": [0, 0, 2, 2]}
            for n, label in enumerate(labels.values())
        ],
    }
