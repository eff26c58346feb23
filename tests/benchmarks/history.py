"""The last release, from git's history, for the benchmarks that compare with it."""

import subprocess
import sys
import tarfile
from importlib.util import find_spec

from tests.making import DATA, ROOT

RELEASE = "e9cf132"


def check_out(commit, folder):
    """The commit's tree, with the public image sets where it looks for them."""
    archive, tree = folder / "release.tar", folder / "release"
    if subprocess.call(["git", "archive", "--output", archive, commit], cwd=ROOT):
        sys.exit(f"This benchmark needs a clone whose history has the commit {commit}.")
    with tarfile.open(archive) as files:
        files.extractall(tree, filter="data")
    if not find_spec("pi_heif"):  # The release imports it; pillow-heif has the same interface.
        (tree / "pi_heif.py").write_text("from pillow_heif import register_heif_opener\n")
    (folder / "shared").mkdir()
    (folder / "shared" / "data").symlink_to(DATA)
    return tree
