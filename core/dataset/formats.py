"""Formats that people have and that we do not read: how each is known, and what to do about it."""

import re
from pathlib import Path
from typing import NamedTuple

HEAD = 2048
"""This many bytes tell a format. An SVG's root may come after a licence."""
TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_NOT_READ = ", which is not read; "


class _Format(NamedTuple):
    reason: str
    endings: str
    beginning: bytes = b"(?!)"


def not_read(name: str, remedy: str = "convert it to PNG or JPEG") -> str:
    return f"{name}{_NOT_READ}{remedy}"


RAW = not_read("camera RAW", "export it as JPEG")
ARCHIVE = "an archive; unpack it first"

_FORMATS = (
    _Format(
        "a Git LFS pointer, not the file itself; run `git lfs pull`",
        "",
        rb"version https://git-lfs\.",
    ),
    _Format(not_read("DICOM"), "dcm dicom ima", rb".{128}DICM|[\x02\x08]\0[\0-\x16]\0(UL|CS|UI)"),
    _Format(
        RAW,
        "dng cr2 cr3 crw nef nrw arw sr2 srf raf orf rw2 rwl pef srw x3f 3fr iiq erf kdc mrw",
        rb"II\*\0.{4}CR\x02|.{4}ftypcrx |FUJIFILMCCD|IIR[OS]|MMOR|IIU\0|II.{4}HEAPCCDR|FOVb|\0MRM",
    ),
    _Format(
        not_read("SVG"),
        "svg svgz",
        rb"(\xef\xbb\xbf)?(?>\s|<\?.*?\?>|<!--.*?-->)*+<(!DOCTYPE )?svg\b",
    ),
    _Format(not_read("JPEG XL"), "jxl", rb"\xff\x0a|\0\0\0\x0cJXL "),
    _Format(not_read("JPEG XR"), "jxr wdp", rb"II\xbc\x01"),
    _Format(not_read("a Photoshop file"), "psd psb", rb"8BPS\0"),
    _Format(not_read("a GIMP file"), "xcf", rb"gimp xcf "),
    _Format(not_read("OpenEXR"), "exr", rb"v/1\x01"),
    _Format(not_read("Radiance HDR"), "", rb"#\?(RADIANCE|RGBE)"),
    _Format(not_read("FITS"), "fits fts", rb"SIMPLE  = "),
    _Format(not_read("NIfTI"), "nii nii.gz", rb".{344}n[+i]1\0"),
    _Format(not_read("a microscope's own format"), "czi nd2 lif mrxs", rb"ZISRAWFILE"),
    _Format(not_read("TGA"), "tga"),
    _Format(not_read("PCX"), "pcx"),
    _Format(not_read("DDS"), "dds", rb"DDS \x7c\0"),
    _Format(not_read("QOI"), "qoi", rb"qoif\0"),
    _Format(not_read("an ICO or ICNS icon"), "ico icns"),
    _Format(not_read("a Windows metafile"), "wmf emf"),
    _Format(not_read("PDF"), "pdf", rb"%PDF-"),
    _Format(not_read("PostScript"), "eps", rb"%!PS"),
    _Format(
        not_read("a video", "save its frames as images"),
        "mp4 m4v mov avi mkv webm mpg mpeg wmv",
        rb".{4}ftyp(isom|mp4|qt  )|RIFF.{4}AVI ",
    ),
    _Format(
        ARCHIVE,
        "zip tar tgz gz bz2 xz zst 7z rar",
        rb"PK\x03\x04|\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]",
    ),
)
_BY_ENDING = {ending: kind.reason for kind in _FORMATS for ending in kind.endings.split()}
_BEGINNINGS = re.compile(
    b"|".join(b"(?P<f%d>%b)" % (place, kind.beginning) for place, kind in enumerate(_FORMATS)),
    re.DOTALL,
)
# Zip files that nobody would unpack for their images.
_ZIPPED = (
    ".taxo", ".npz", ".xlsx", ".xlsm", ".xlsb", ".ods", ".numbers", ".rds", ".rdata", ".docx",
    ".pptx", ".odt", ".pt", ".pth", ".keras",
)  # fmt: skip


def head_of(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        return file.read(HEAD)


def _by_ending(name: str) -> str:
    """Why a file of this name is not read; empty if its ending is of no such format."""
    endings = name.lower().split(".")[1:]
    return _BY_ENDING.get(".".join(endings[-2:])) or _BY_ENDING.get("".join(endings[-1:]), "")


def unread_format(name: str, head: bytes) -> str:
    """The format and the remedy, for a file that is no image of ours. Empty if it is unknown."""
    match = _BEGINNINGS.match(head)
    found = _FORMATS[int(str(match.lastgroup)[1:])].reason if match else ""
    if found == ARCHIVE and name.lower().endswith(_ZIPPED):
        return ""
    if found == ARCHIVE:  # An .svgz or a .nii.gz is better known by its name.
        return _by_ending(name) or found
    return found or _by_ending(name)


def is_raw(name: str, head: bytes) -> bool:
    """Most RAW files are TIFFs, of which Pillow would read the small preview."""
    return head.startswith(TIFF_MARKS) and unread_format(name, head) == RAW


def is_about_format(reason: str) -> bool:
    """Whether a file was skipped for its format, so that sorting the folder anew would not help."""
    return _NOT_READ in reason or any(reason == kind.reason for kind in _FORMATS)
