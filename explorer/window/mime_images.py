"""The pictures that a browser, or another program, puts in a drag or on the clipboard."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from html.parser import HTMLParser
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import unquote, unquote_to_bytes

from PySide6.QtCore import QBuffer, QIODevice, QMimeData, QUrl
from PySide6.QtGui import QImage

from core.dataset.decode import THUMBNAIL_SIDE, Unreadable, decode

_WINDOWS = 'application/x-qt-windows-mime;value="{}"'
_FILE_CONTENTS = _WINDOWS.format("FileContents")
_FILE_TYPES = ("image/", "application/octet-stream", "application/x-moz-nativeimage")
_FIREFOX_FILE = "application/x-moz-file-promise"
_FIREFOX_ADDRESSES = (f"{_FIREFOX_FILE}-url", "text/x-moz-url-data", "text/x-moz-url")
_DATA_URL = re.compile(r"data:([^,]*),(.*)", re.IGNORECASE | re.DOTALL)
_PICTURE_NAME = re.compile(r".+\.(jpe?g|jfif|png|webp|avif|hei[cf]|gif|bmp|tiff?|svg|jxl)", re.I)
_UNNAMED = "pasted image"


class Picture(NamedTuple):
    name: str
    content: bytes


def may_hold_pictures(data: QMimeData) -> bool:
    """Judged by the types alone: the content need not be ready before the drop."""
    kinds = (*_FILE_TYPES, _FILE_CONTENTS, _FIREFOX_FILE, *_FIREFOX_ADDRESSES, "text/html")
    return data.hasImage() or any(kind.startswith(kinds) for kind in data.formats())


def pictures(data: QMimeData) -> list[Picture]:
    """The best offer that can be read, or else the first, so that its fault gets named."""
    chosen: list[Picture] = []
    for offer in _offers(data):
        # Windows offers a link as the contents of a shortcut file.
        files = [
            one for one in offer if one.content and b"[InternetShortcut]" not in one.content[:99]
        ]
        if any(_readable(one.content) for one in files):
            chosen = files
            break
        chosen = chosen or files
    shared = _name_beside(data) if len(chosen) == 1 else ""
    return [Picture(_base_name(name or shared) or _UNNAMED, content) for name, content in chosen]


def addresses(data: QMimeData) -> list[str]:
    """All that may say where the pictures are. A page's own come first: a link may wrap them."""
    return [address for listed in _address_lists(data) for address in listed]


def _offers(data: QMimeData) -> Iterator[list[Picture]]:
    """The same pictures in each form that they come in. Files as sent precede a bitmap of them."""
    yield _windows_files(data)
    kinds = [
        kind for kind in data.formats() if kind.startswith(_FILE_TYPES) or kind == _FIREFOX_FILE
    ]
    for kind in sorted(kinds, key=lambda kind: (kind.startswith("image/"), kind != "image/png")):
        yield [Picture(_name_in(kind), _content(data, kind))]
    yield [Picture("", _bitmap(data))]
    for listed in _address_lists(data):
        yield [picture for address in listed if (picture := _embedded(address))]


def _windows_files(data: QMimeData) -> list[Picture]:
    """Qt lists `FileContents` once, and gives each file to whoever asks for its index."""
    if not any(kind.startswith(_FILE_CONTENTS) for kind in data.formats()):
        return []
    names = _windows_names(data)
    count = max(1, len(names), sum(kind.startswith(_FILE_CONTENTS) for kind in data.formats()))
    contents = [_content(data, f"{_FILE_CONTENTS};index={index}") for index in range(count)]
    contents[0] = contents[0] or _content(data, _FILE_CONTENTS)
    return [Picture(name or "", content) for name, content in zip_longest(names, contents)]


def _windows_names(data: QMimeData) -> list[str]:
    """A FILEGROUPDESCRIPTORW: a count, then 72 bytes of facts and 520 of name for each file."""
    group = _content(data, _WINDOWS.format("FileGroupDescriptorW"))
    starts = range(4 + 72, len(group), 72 + 520)[: int.from_bytes(group[:4], "little")]
    return [_wide(group[start : start + 520]) for start in starts]


def _bitmap(data: QMimeData) -> bytes:
    image = data.imageData()
    if not isinstance(image, QImage) or image.isNull():
        return b""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG", 90)  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _address_lists(data: QMimeData) -> Iterator[list[str]]:
    page = _ImageSources()
    page.feed(data.html().replace("<![", "<!"))  # Python fails on marked sections it does not know.
    yield page.sources
    for kind in _FIREFOX_ADDRESSES:
        yield _wide(_content(data, kind)).splitlines()[:1]  # The second line is a title.
    yield [bytes(url.toEncoded().data()).decode() for url in data.urls()]
    yield re.split(r"\s+(?=data:)", data.text().strip())


class _ImageSources(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.sources: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img" and (source := dict(attrs).get("src")):
            self.sources.append(source.strip())


def _embedded(address: str) -> Picture | None:
    """What a `data:` URL holds (RFC 2397). Browsers forgive line breaks and missing padding."""
    if not (match := _DATA_URL.fullmatch(address)):
        return None
    kind, content = match[1], unquote_to_bytes(match[2])
    if kind.strip().lower().endswith(";base64"):
        with suppress(ValueError):  # One that was cut short is refused as any unreadable file is.
            content = base64.urlsafe_b64decode(content + b"==")
    return Picture(unquote(_name_in(kind)), content)


def _name_in(kind: str) -> str:
    """The name in a type such as `application/octet-stream;name="cat.jpg"`."""
    header = Message()
    header["Content-Type"] = kind
    return header.get_filename("")


def _name_beside(data: QMimeData) -> str:
    """The name that Firefox would save the picture under, or the one that ends its address."""
    endings = (
        QUrl(address).fileName() for address in addresses(data) if not _DATA_URL.match(address)
    )
    return _wide(_content(data, f"{_FIREFOX_FILE}-dest-filename")) or next(
        filter(_PICTURE_NAME.fullmatch, endings), ""
    )


def _base_name(name: str) -> str:
    """Names come from pages, and must not pass for paths on this computer."""
    return re.split(r"[/\\\0]", name)[-1].strip()


def _readable(content: bytes) -> bool:
    with suppress(Unreadable):
        decode(content, None, THUMBNAIL_SIDE)
        return True
    return False


def _content(data: QMimeData, kind: str) -> bytes:
    return bytes(data.data(kind).data())


def _wide(text: bytes) -> str:
    """Windows and Firefox write UTF-16, which a zero may end."""
    return text.decode("utf-16", "replace").partition("\0")[0]
