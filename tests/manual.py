"""The manual's pages, taken apart for the tests that run and check them."""

import re
from typing import NamedTuple

from tests.making import ROOT

DOCS = sorted(f"docs/{file.name}" for file in (ROOT / "docs").glob("*.md"))
PAGES = ["README.md", *DOCS]
_FENCED = re.compile(r"^ *```(\w*) ?(.*)\n((?s:.*?))^ *```$", re.MULTILINE)


class Block(NamedTuple):
    language: str
    name: str
    """The word after the language. For a sample file, it is the file's path."""
    text: str


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks_of(page):
    return [Block(*found) for found in _FENCED.findall(text_of(page))]


def prose_of(page):
    return _FENCED.sub("", text_of(page))


def spans_in(text):
    """What stands between backticks."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def first_column(page, heading):
    """The spans in the first column of the table that has this heading there."""
    table = re.search(rf"^\| {re.escape(heading)} \|.*\n((?:\|.*\n)+)", prose_of(page), re.M)[1]
    return [span for row in table.splitlines() for span in spans_in(row.split("|")[1])]


def lines_for_the_model():
    (lines,) = (one.text for page in PAGES for one in blocks_of(page) if "onnxruntime." in one.text)
    return lines
