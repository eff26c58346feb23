"""The report, as a parser and as Chromium read it."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import core
from core import Edit, Settings
from core.dataset.walk import Skipped
from core.findings.confused import confused_pairs
from tests.making import AWKWARD, TAG, blobs, drawing, make_shapes

HOSTILE = '<img src="http://127.0.0.1:9/x"><script>console.error(1)</script>{{ 7*7 }}'


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    home = tmp_path_factory.mktemp("private")
    root = make_shapes(home / "a" / "set", [*AWKWARD, *"bcdefghijklm"], 8)
    shutil.copy(root / "b/0.png", root / f"c/{TAG}twin.png")
    drawing("ring", 5).save(home / "added.png")
    project = core.add(core.train(root), home / "added.png")[0]
    edits = Edit("rename", "d", HOSTILE), Edit("accept", project.dataset.paths[-1], "b")
    project = project.annotated(replace(project.annotations, edits=edits))
    core.export_report(project, home / "report.html")
    return home / "report.html"


def test_it_tells_the_whole_story_with_names_as_text_and_no_path_of_this_computer(report):
    page = Page(report)
    headings = ["What the set holds", "Accuracy", "Taxonomy", "Confusion", "Findings", "Edits"]
    assert {*AWKWARD, HOSTILE, *headings, "added.png", "accepted from the model"} <= set(page.texts)
    assert any(f"c/{TAG}twin.png" in text for text in page.texts)
    assert not {"script", "img", "iframe"} & {tag for tag, _ in page.tags}
    links = [own.get("href") or own.get("src") or "#" for _, own in page.tags]
    assert all(link.startswith(("#", "data:")) for link in links)
    ids = {own.get("id") for _, own in page.tags}
    assert {own["href"][1:] for tag, own in page.tags if tag == "use"} <= ids
    assert sum(tag == "image" for tag, _ in page.tags) > 10
    assert sum(tag == "details" and own["class"] == "node" for tag, own in page.tags) > 1
    assert not re.search(rf"{report.parent.name}|\.\./", report.read_text(encoding="utf-8"))


def test_a_project_with_no_labels_has_a_report_too(shapes, tmp_path):
    core.export_report(core.discover(shapes, Settings(features="colour")), tmp_path / "r.html")
    texts = Page(tmp_path / "r.html").texts
    assert {"96", "unlabelled", "Duplicates"} <= set(texts) and "Accuracy" not in texts


@pytest.mark.heavy
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_makes_no_request_and_logs_no_error(report, tmp_path):
    def visit(file):
        """What the console says, and the addresses that were asked for on behalf of the page."""
        run = subprocess.run(
            [
                *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server"),
                *("--disable-background-networking", "--disable-component-update"),
                "--host-resolver-rules=MAP * ~NOTFOUND",
                *("--enable-logging=stderr", f"--log-net-log={tmp_path / 'net.json'}"),
                *(f"--user-data-dir={tmp_path / file.stem}", "--dump-dom", file.as_uri()),
            ],
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert "What the set holds" in run.stdout
        events = (
            e.get("params", {}) for e in json.loads((tmp_path / "net.json").read_bytes())["events"]
        )
        asked = [e["url"] for e in events if "file://" in e.get("network_isolation_key", "")]
        return [line for line in run.stderr.splitlines() if ":CONSOLE" in line], asked

    assert visit(report) == ([], [])
    control = tmp_path / "control.html"
    control.write_text(f"What the set holds{HOSTILE.replace('127.0.0.1:9', 'example.invalid')}")
    assert all(visit(control))


def test_without_a_drawing_the_confusion_and_the_curve_are_tables(tmp_path):
    features, labels = blobs(6, 20)
    np.savez(tmp_path / "set.npz", features=features, labels=labels)
    project = core.train(tmp_path / "set.npz")
    core.export_report(project, tmp_path / "r.html")
    texts = [text for text in Page(tmp_path / "r.html").texts if text]
    first = confused_pairs(project, project.choice, core.Progress()).rows[0]
    start = texts.index("Of both classes") + 1
    assert texts[start : start + 4] == list(map(str, first[:4]))
    assert texts[texts.index("(in use)") + 1] == f"{project.point().accuracy:.1%}"


def test_an_image_that_is_in_use_is_not_called_unused(tmp_path):
    root = make_shapes(tmp_path / "set", ["a", "b"], 6)
    (root / "a/broken.png").write_bytes(b"\x89PNG no more")
    project = core.train(root)
    kept = Skipped(project.dataset.paths[0], "no label is given for it")
    dataset = replace(project.dataset, remarks=(*project.dataset.remarks, kept))
    core.export_report(core.Project(replace(project.trained, dataset=dataset)), tmp_path / "r.html")
    texts = [text for text in Page(tmp_path / "r.html").texts if text]
    assert texts[texts.index("Not used:") + 1].startswith("1: ")
    assert not any(kept.reason in text for text in texts)
