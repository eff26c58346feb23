"""The forms in which browsers hand over a picture."""

import base64
import io
from urllib.parse import quote

import pytest
from PIL import Image
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

import resources
from core.runtime.errors import Refusal
from explorer.window import drops

FLAG = (resources.SAMPLE / "symbols/flags/flags-01.webp").read_bytes()
CAT = (resources.SAMPLE / "animals/cats/cats-01.webp").read_bytes()
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
STREAM, URIS, HTML, TEXT = "application/octet-stream", "text/uri-list", "text/html", "text/plain"
CONTENTS = 'application/x-qt-windows-mime;value="FileContents"'
NAMES = 'application/x-qt-windows-mime;value="FileGroupDescriptorW"'
PROMISE = "application/x-moz-file-promise"
ADDRESS = "https://example.invalid/a/my%20flag.webp?width=200"
UNNAMED = "pasted image"


def offered(offers):
    data = QMimeData()
    for kind, content in offers.items():
        data.setData(kind, content.encode() if isinstance(content, str) else content)
    return data


def arrivals(data):
    assert drops.acceptable(data)
    return [(one.name, one.source) for one in drops.interpret(data, has_project=True).to_classify]


def wide(text):
    return text.encode("utf-16-le")


def described(*names):
    files = (bytes(72) + wide(f"{name}\0").ljust(520, b"x") for name in names)
    return len(names).to_bytes(4, "little") + b"".join(files)


def data_url(content, kind="image/webp"):
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


FORMS = {
    "Chromium": ({STREAM: FLAG, URIS: ADDRESS}, "my flag.webp"),
    "bytes alone": ({STREAM: FLAG}, UNNAMED),
    "Wayland": ({f'{STREAM};name="é; 旗.webp"': FLAG, URIS: ADDRESS}, "é; 旗.webp"),
    "a name with no quotes": ({f"{STREAM};name=flag.webp": FLAG}, "flag.webp"),
    "a path for a name": ({f'{STREAM};name="/home/me/flag.webp"': FLAG}, "flag.webp"),
    "within a link": (
        {
            STREAM: FLAG,
            URIS: "https://example.invalid/File:Flags.png",
            HTML: f"<img src={ADDRESS}>",
        },
        "my flag.webp",
    ),
    "an address with no name": ({STREAM: FLAG, URIS: "https://example.invalid/get.php"}, UNNAMED),
    "beside a placeholder": ({STREAM: FLAG, HTML: f'<img src="{data_url(CAT)}">'}, UNNAMED),
    "Windows": ({CONTENTS: FLAG, NAMES: described("旗.webp"), URIS: ADDRESS}, "旗.webp"),
    "Windows, by index": ({f"{CONTENTS};index=0": FLAG}, UNNAMED),
    "Windows, both ways": ({CONTENTS: FLAG, f"{CONTENTS};index=0": FLAG}, UNNAMED),
    "Firefox": (
        {"image/png": b"", "image/webp": FLAG, f"{PROMISE}-dest-filename": wide("旗.webp")},
        "旗.webp",
    ),
    "Firefox's promise": ({PROMISE: FLAG, f"{PROMISE}-url": wide(ADDRESS)}, "my flag.webp"),
    "Firefox's file is gone": (
        {URIS: "file:///no/such/flag.webp", "image/webp": FLAG},
        "flag.webp",
    ),
    "Firefox's data URL": ({"text/x-moz-url": wide(f"{data_url(FLAG)}\nA flag")}, UNNAMED),
    "Firefox's page": ({HTML: f'<img src="{data_url(FLAG)}">'.encode("utf-16")}, UNNAMED),
    "a named data URL": ({URIS: data_url(FLAG, "image/webp;name=a%20b.webp")}, "a b.webp"),
    "a wrapped data URL": ({TEXT: b"DATA:;BASE64," + base64.encodebytes(FLAG)}, UNNAMED),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_picture_arrives_whole_and_under_its_name(form):
    offers, name = FORMS[form]
    assert arrivals(offered(offers)) == [(name, FLAG)]


@pytest.mark.parametrize(
    "url",
    [
        data_url(FLAG),
        data_url(FLAG).rstrip("="),
        "data:image/webp;base64," + quote(base64.b64encode(FLAG), safe=""),
        "data:image/webp," + quote(FLAG),
    ],
    ids=["base64", "no padding", "both encodings", "percent"],
)
@pytest.mark.parametrize(
    ("kind", "around"),
    [(URIS, "{}\r\n"), (TEXT, " {}\n"), (HTML, "<a><IMG alt='>' SRC='{}'/></a>")],
)
def test_a_data_url_is_read_wherever_it_stands(url, kind, around):
    assert arrivals(offered({kind: around.format(url)})) == [(UNNAMED, FLAG)]


def test_several_pictures_arrive_once_each():
    files = {f"{CONTENTS};index=0": FLAG, f"{CONTENTS};index=1": CAT, NAMES: described("a", "b")}
    assert arrivals(offered(files)) == [("a", FLAG), ("b", CAT)]
    urls = f"{data_url(FLAG)}\r\n{data_url(CAT)}"
    for offers in ({TEXT: urls}, {TEXT: urls, URIS: urls}):
        assert arrivals(offered(offers)) == [(UNNAMED, FLAG), (UNNAMED, CAT)]


def test_a_bitmap_stands_in_for_a_file_that_cannot_be_read():
    data, bitmap = offered({STREAM: SVG}), QImage(7, 5, QImage.Format.Format_RGB32)
    bitmap.fill("red")
    data.setImageData(bitmap)
    [(_, content)] = arrivals(data)
    assert Image.open(io.BytesIO(content)).size == (7, 5)


@pytest.mark.parametrize(
    "offers",
    [
        {URIS: ADDRESS},
        {TEXT: ADDRESS},
        {URIS: ADDRESS, STREAM: b""},
        {HTML: f'<img src="{ADDRESS}">'},
        {"text/x-moz-url": wide(f"{ADDRESS}\nA flag")},
        {
            URIS: ADDRESS,
            CONTENTS: f"[InternetShortcut]\r\nURL={ADDRESS}",
            NAMES: described("a.url"),
        },
    ],
)
def test_a_bare_address_is_not_fetched(offers):
    with pytest.raises(Refusal, match="nothing is fetched"):
        arrivals(offered(offers))


@pytest.mark.parametrize("offers", [{TEXT: "words"}, {HTML: "<p>words<![x]><img>"}, {STREAM: b""}])
def test_words_are_no_picture(offers):
    with pytest.raises(Refusal, match="holds no image"):
        arrivals(offered(offers))


def test_the_window_classifies_each_form_and_names_what_it_cannot_read(explorer):
    queries = explorer.state.queries
    for count, (offers, name) in enumerate(FORMS.values(), 1):
        explorer.drop(offered(offers))
        explorer.until(lambda count=count: len(queries.dropped) == count)
        explorer.until(lambda: queries.answer and queries.answer.query is queries.dropped[-1])
        assert (queries.answer.query.name, queries.answer.prediction.label) == (name, "flags")
    for offers, name in (
        ({f'{STREAM};name="logo.svg"': SVG, URIS: ADDRESS}, "logo.svg"),
        ({URIS: "data:image/png;base64,iVBOR"}, UNNAMED),
    ):
        explorer.drop(offered(offers))
        assert f"{name} cannot be classified" in explorer.message()
