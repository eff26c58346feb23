"""Matching a million rows of a table to their files, beside the last release."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = 1_000_000
FORMS = {
    "whole paths": ("c{folder}/i{n}.jpg", "c{folder}/i{n}.jpg"),
    "names alone": ("c{folder}/i{n}.jpg", "i{n}.jpg"),
    "no endings": ("images/i{n}.jpg", "i{n}"),
    "no endings or folders": ("c{folder}/i{n}.jpg", "i{n}"),
    "another machine's paths": ("c{folder}/i{n}.jpg", "C:\\me\\c{folder}\\i{n}.jpg"),
    "another case and ending": ("c{folder}/i{n}.jpg", "C{folder}/i{n}.png"),
    "shared names, whole paths": ("c{folder}/i{place}.jpg", "c{folder}/i{place}.jpg"),
    "shared names, another machine's": ("c{folder}/i{place}.jpg", "/me/c{folder}/i{place}.jpg"),
    "shared names, another case": ("c{folder}/i{place}.jpg", "C{folder}/i{place}.png"),
    "one name, whole paths": ("s{n}/image.jpg", "s{n}/image.jpg"),
}


def rows():
    from tests.benchmarks.history import RELEASE, check_out
    from tests.making import ROOT

    with tempfile.TemporaryDirectory() as scratch:
        release = check_out(RELEASE, Path(scratch))
        print("Seconds of processor time: to match the names, and to read the whole table")
        for form in FORMS:
            now = _measured(ROOT, form, scratch)
            line = f"{form:32} {now[0]:5.1f} {now[1]:5.1f}"
            if "name," not in form and "shared" not in form:  # The release would take hours.
                then = _measured(release, form, scratch)
                ratios = " and ".join(f"{a / b:.2f}" for a, b in zip(now, then, strict=True))
                line += f"   the release {then[0]:5.1f} {then[1]:5.1f}   {ratios} of its time"
            print(line, flush=True)


def _measured(tree, form, scratch):
    command = [sys.executable, "-P", __file__, form, scratch]
    return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tree)}))


def _measure(form, root):
    """In either version. The images need not exist, since none is read."""
    from core.dataset.readers.reading import Folder
    from core.dataset.readers.tables import read_table
    from core.runtime.progress import Progress
    from core.settings import Settings

    paths, names = (
        [pattern.format(n=n, folder=n // 100, place=n % 100) for n in range(ROWS)]
        for pattern in FORMS[form]
    )
    lines = (f"{name},class {n % 50}\n" for n, name in enumerate(names))
    (root / "labels.csv").write_text("image,label\n" + "".join(lines))
    folder, start = Folder(root, paths, (), Settings(), Progress()), time.process_time()
    found = folder.lookup.find(names) if hasattr(Folder, "lookup") else [*map(folder.find, names)]
    matching = time.process_time() - start
    assert found == paths
    del found, names
    folder, start = Folder(root, paths, (), Settings(), Progress()), time.process_time()
    items = read_table(folder, "labels.csv").items
    reading = time.process_time() - start
    assert [item.path for item in items] == paths
    return matching, reading


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1], Path(sys.argv[2]))))
