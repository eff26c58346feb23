"""LICENCES.txt, which lists all that is installed, and the `licences` folder with their texts."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import NamedTuple

_OPENING = """\
Taxonomy Explorer comes with the software below. The full texts are in the folder "licences", \
beside the program.

UNDER THE GPL
Only GCC's runtime libraries: libgfortran within NumPy's and SciPy's OpenBLAS, and libgcc and \
libstdc++ beside libheif and in the launchers. The GCC Runtime Library Exception lets any program \
use them. The x265 encoder, which pillow-heif usually brings, is not included: the file of that \
name is an empty stand-in. Nor are FFmpeg and Qt's tools.

UNDER THE LGPL, VERSION 3
Qt and PySide6 (source: download.qt.io/official_releases), and libheif and libde265 (source: \
github.com/strukturag). They are unchanged, and are separate files in Lib\\site-packages, which \
you may replace.

ALL PARTS
"""
_NOT_INSTALLED = {
    "ca-certificates",
    "packaging",
    "pip",
    "setuptools",
    "tk",
    "tzdata",
    "vc",
    "wheel",
}
_NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_SYSTEM = Path("/usr/share/common-licenses")


class Part(NamedTuple):
    name: str
    version: str
    licence: str
    texts: list[Path]


def write_licences(program: Path, conda: Path) -> None:
    site = program / "Lib/site-packages"
    wheels = [_wheel(one) for one in distributions(path=[str(site)])]
    parts = [*_of_python(conda), *_with_the_program(site)]
    parts += [part for part in wheels if part.name != "taxonomy-explorer"]
    if refused := [part.name for part in parts if not is_allowed(part.licence)]:
        sys.exit(f"These have no licence that the installer may carry: {', '.join(refused)}.")
    lines = []
    for part in sorted(parts, key=lambda part: part.name.lower()):
        lines.append(f"{f'{part.name} {part.version}'.strip()}: {part.licence}\n")
        (folder := program / "licences" / part.name).mkdir(parents=True)
        for number, text in enumerate(part.texts):
            taken = (folder / text.name).exists()
            shutil.copyfile(text, folder / (f"{number}-{text.name}" if taken else text.name))
    (program / "LICENCES.txt").write_text(_OPENING + "".join(lines), "utf-8-sig", newline="\r\n")


def is_allowed(licence: str) -> bool:
    """Whether it is stated, and one of the choices that it gives is not the GPL."""
    gpl = re.compile(r"(?<!L)GPL|(?<!Lesser )General Public")
    return any(choice and not gpl.search(choice) for choice in licence.split(" OR "))


def _wheel(wheel: Distribution) -> Part:
    facts = wheel.metadata
    kinds = [line for line in facts.get_all("Classifier", []) if line.startswith("License ::")]
    stated = [*facts.get_all("License-Expression", []), *facts.get_all("License", [])]
    short = [text for text in stated if "\n" not in text and text != "UNKNOWN"]
    licence = short[0] if short else " OR ".join(line.rpartition(":: ")[2] for line in kinds)
    files = [Path(str(file.locate())) for file in wheel.files or () if _NOTICE.search(str(file))]
    texts = [file for file in files if file.is_file() and file.suffix != ".py"]
    # Some wheels name their licence without its text.
    if "LGPL" in licence:
        texts += [_SYSTEM / "LGPL-3", _SYSTEM / "GPL-3"]
    elif "Apache" in licence and not texts:
        texts.append(_SYSTEM / "Apache-2.0")
    return Part(facts["Name"], wheel.version, licence, texts)


def _of_python(conda: Path) -> Iterator[Part]:
    for record in conda.glob("conda-meta/*.json"):
        facts = json.loads(record.read_bytes())
        if facts["name"] not in _NOT_INSTALLED:
            texts = Path(facts["extracted_package_dir"], "info/licenses").rglob("*")
            own = [text for text in texts if text.is_file()]
            yield Part(facts["name"], facts["version"], facts["license"], own)


def _with_the_program(site: Path) -> Iterator[Part]:
    yield Part("Inter", "", "OFL-1.1", [site / "resources/fonts/LICENSE"])
    yield Part("Lucide", "", "ISC", [site / "resources/icons/LICENSE"])
    yield Part("Open Clip Art Library", "", "Public domain", [site / "resources/SAMPLE_CREDIT.md"])
    yield Part("WordNet", "3.0", "WordNet", [site / "core/hierarchy/names/WORDNET_LICENSE"])
    yield Part("NSIS", "", "Zlib AND CPL-1.0", [Path("/usr/share/doc/nsis/copyright")])
