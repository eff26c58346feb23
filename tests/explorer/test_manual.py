"""The manual against the program. Examples, signatures and names are read from its own pages.

A page's examples run in their order, in a folder that has the images which they speak of. A `csv`
or `text` block with a path after its language is written there as a file.
"""

import ast
import csv
import inspect
import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer

import core
from core.dataset.edits import ACTIONS
from core.experiments.catalogue import EXPERIMENTS
from core.findings.catalogue import FINDINGS
from core.model.methods import METHODS
from core.runtime.table import Table
from core.settings import REPRESENTATIONS
from explorer.cli import app
from tests.making import ROOT, blobs, drawing, in_a_clone, make_shapes
from tests.manual import DOCS, PAGES, blocks_of, first_column, prose_of, spans_in, text_of

MOST_WORDS = 14_000
# These install the program or start the tests, and are not run here.
INSTALLING = re.compile(
    r"\./run (installer|test)\b|uv |pipx |py -m venv |\S*[Ss]etup\S*\.exe|\S+ desktop-entry"
)
HEAVY = ("command-line", "counting", "curating", "methods", "papers", "python")
SHELLS = ("sh", "bat", "powershell")
KEYS = ("docs/command-line.md", "keys")
PROGRAM = ("./run", "taxonomy-explorer", r".venv\Scripts\taxonomy-explorer")
COMMANDS = typer.main.get_command(app).commands
SHAPES = ("disc", "bars", "triangle")
TAXA = ("sagitta", "eukrohnia", "salp")


def read_table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_table(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def heap(folder, count, first=100, names=SHAPES):
    """Images that lie in no class's folder. Their names tell what `true_label` will say."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = [Path(folder, f"{n}-{names[n % 3]}.png") for n in range(first, first + count)]
    for number, path in enumerate(paths, first):
        drawing(SHAPES[number % 3], number).save(path)
    return paths


def true_label(image):
    return re.search(r"\d-(\w+)\.png", image)[1]


def benchmarks():
    """Their file runs when it is imported."""
    listed = re.search(r"BENCHMARKS = (\{.*?\})", text_of("tests/benchmarks/__main__.py"), re.S)
    return set(ast.literal_eval(listed[1]))


class Reader:
    """Someone who types in what a page shows, and does by hand what its comments say."""

    def __init__(self, run, stack):
        self._run, self._stack, self.opened = run, stack, []
        vectors, labels = blobs(3, 8)
        self.names = {"vectors": vectors, "labels": labels, "input": true_label}
        self.names["paths"] = [f"{row}.png" for row in range(len(labels))]
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._address = f"127.0.0.1:{probe.getsockname()[1]}"

    def follow(self, page):
        for language, name, text in blocks_of(page):
            if language == "python":
                exec(compile(text, page, "exec"), self.names)
            elif language in SHELLS:
                for line in filter(None, text.splitlines()):
                    self.type(line)
            elif (page, name) != KEYS:
                Path(name).write_text(text, encoding="utf-8")
        for span in spans_in(prose_of(page)):
            if span.split()[0] in COMMANDS and re.search(r"[a-z]\.taxo", span):
                self.type(f"./run {span}")

    def type(self, line):
        if INSTALLING.match(line):
            return
        command, _, remark = line.replace("HOST:8786", self._address).partition("#")
        command, _, file = map(str.strip, command.partition(">"))
        program, *words = shlex.split(command.replace("\\", "\\\\"))
        if program == "dask":
            self._start_dask(words)
        elif program == ".ci/run" or words[:1] in (["lint"], ["benchmark"], ["install"]):
            check_script(program, *words)
        else:
            status, out, err = self._run(*words)
            assert status == 0, f"{line}\n{err}"
            assert "-o" not in words or Path(words[words.index("-o") + 1]).exists(), line
            if file:
                Path(file).write_text(out, encoding="utf-8")
            self._by_hand(remark.strip(), file or (words and words[-1]))

    def _by_hand(self, remark, file):
        if remark == "fill a column, label":
            rows = read_table(file)
            write_table(file, [row | {"label": true_label(row["Image"])} for row in rows])
        elif remark == "change some cells":
            change = {"disc/0.png": {"label": "bars"}}
            write_table(file, [row | change.get(row["path"], {}) for row in read_table(file)])
        elif remark == "then the haul comes":
            heap("survey/haul12", 111, 200, TAXA)
        elif remark == "takes them in":
            Path("moved").mkdir()
            Path("photos").rename("moved/photos")

    def _start_dask(self, words):
        pytest.importorskip("distributed")
        host = self._address if words[0] == "scheduler" else "127.0.0.1"
        local = "--host", host, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        alone = ["--no-nanny"] * (words[0] == "worker")  # So that it has no child to outlive it.
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *words, *local, *alone],
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        assert any("Scheduler at" in line or "Registered to" in line for line in process.stderr)


def check_script(program, task=None, *arguments):
    """What takes minutes is not run, but it must exist."""
    assert (ROOT / program).is_file()
    if task:
        assert re.search(rf"^ +{task}\)", text_of("run"), re.MULTILINE)
    if task == "install":
        extras = tomllib.loads(text_of("pyproject.toml"))["project"]["optional-dependencies"]
        assert set(arguments) <= set(extras)
    elif task == "benchmark":
        assert set(arguments) <= benchmarks() | {"--data", "FOLDER", "NAME"}


def lay_out(text):
    """The files that a page takes for granted."""
    for folder in ("photos", "fruit", "path/to/photos"):
        if f" {folder}" in text or f'"{folder}"' in text:
            make_shapes(Path(folder), SHAPES, 18 if "paper ms" in text else 10)
    heap("new", 72 if "spot-check --rows 60" in text else 6)
    if "shop.taxo" in text:
        make_shapes(Path("photos"), SHAPES, 10)
        core.train("photos", core.Settings(features="quick")).save("shop.taxo")
    if "week12" in text:
        heap("photos/week12", 3)
    if "heap" in text:
        heap("heap", 132, 300)
    if "survey" in text:
        images = enumerate(heap("survey/images", 36, names=TAXA))
        rows = [(f"images/{one.name}", true_label(one.name), f"s{n % 4}") for n, one in images]
        write_table(
            "survey/labels.csv",
            [dict(zip(("file", "label", "site"), row, strict=True)) for row in rows],
        )
    Path("download").mkdir()
    for number in range(4):
        drawing(SHAPES[number // 2], number).save(f"download/{number + 1}.jpg")
    drawing("triangle", 7).save("photo.jpg")
    write_table("mended.csv", [{"path": "disc/0.png", "label": "bars"}])


def after_readme(reader):
    assert Path("path/to/photos") in reader.opened
    assert list(map(str, core.load("f.taxo").annotations.edits)) == ["relabel disc/0.png as bars"]


def after_folders(reader):
    dogs = core.load("dogs.taxo").dataset
    assert dogs.classes == ("beagle", "collie")
    assert [dogs.paths[row] for row in dogs.train] == ["1.jpg", "3.jpg"]
    shop = core.load("shop.taxo").dataset
    assert shop.root == Path("moved/photos").resolve() and len(shop.unlabelled) == 3
    assert core.load("mine.taxo").classes == ("0", "1", "2")


def after_curating(reader):
    shop = core.load("shop.taxo")
    assert core.spot_check(shop).images == 60
    assert core.Edit("relabel", "disc/0.png", "bars") in shop.annotations.edits
    assert set(core.load("heap.taxo").classes) == set(SHAPES)


def after_counting(reader):
    rows = read_table("counts.csv")
    assert set(first_column("docs/counting.md", "Column")) <= set(rows[0])
    haul = {row["class"]: row for row in rows if row["batch"] == "haul12"}
    assert sum(int(haul[name]["labelled"]) for name in TAXA) == 100
    for name, count in {**dict.fromkeys(TAXA, 37), "arrow worms": 74}.items():
        assert float(haul[name]["low"]) <= count <= float(haul[name]["high"])
    names = dict(core.load("by_taxa.taxo").graph().nodes("name")).values()
    assert "arrow worms" in names


def after_exports(reader):
    columns = set(first_column("docs/exports.md", "Column")) - {"x", "y", "width", "height"}
    assert set(read_table("labels.csv")[0]) == columns
    assert {one.name.lstrip("~") for one in Path("clean/train").iterdir()} == set(SHAPES)
    listed = re.search(r"The\s+metadata\s+are\s+JSON:(.*?)\.", prose_of("docs/exports.md"), re.S)
    assert set(spans_in(listed[1])) == set(reader.names["facts"])


def after_command_line(reader):
    assert len(read_table("labels.csv")) == 6


def after_python(reader):
    assert reader.names["model"].score(reader.names["X"][1000:], reader.names["y"][1000:]) > 0.9
    assert core.spot_check(reader.names["project"]).images >= 60
    assert {one.name.lstrip("~") for one in Path("clean/train").iterdir()} == set(SHAPES)
    assert Path("model.onnx").is_file()


def after_papers(reader):
    assert {"flat", "relaxed"} < {row["method"] for row in read_table("results/ms-fig7.csv")}


def marked(page):
    return pytest.param(page, marks=[pytest.mark.heavy] * (Path(page).stem in HEAVY))


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if blocks_of(page)])
@pytest.mark.usefixtures("tiny_models", "regions_found_once")
def test_a_pages_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        reader = Reader(run, stack)
        monkeypatch.setattr(
            "explorer.window.application.show_window", lambda path, *_: reader.opened.append(path)
        )
        monkeypatch.setattr("core.dataset.caltech.fetch", lambda *_: tmp_path / "photos")
        lay_out(text_of(page))
        reader.follow(page)
    if check := globals().get(f"after_{Path(page).stem.lower().replace('-', '_')}"):
        check(reader)


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_of_a_kind_that_is_run(page):
    assert not re.search(r"```|~~~|<pre|\n\n(    |\t)", prose_of(page))
    blocks = blocks_of(page)
    for language, name, text in blocks:
        if language in SHELLS:
            for line in filter(None, text.splitlines()):
                assert INSTALLING.match(line) or line.split()[0] in (*PROGRAM, "dask", ".ci/run")
        elif language != "python" and (page, name) != KEYS:
            assert name and any(Path(name).name in one.text for one in blocks), text


def options_of(*commands):
    parameters = [one for name in commands for one in COMMANDS[name].params]
    return {"--help", *(flag for one in parameters for flag in (*one.opts, *one.secondary_opts))}


@pytest.mark.parametrize("page", PAGES)
def test_every_option_is_one_of_its_command(page):
    lines = [line for one in blocks_of(page) for line in one.text.splitlines()]
    for line in [*spans_in(prose_of(page)), *(one for one in lines if one.startswith(PROGRAM))]:
        words = line.partition("#")[0].split()
        if INSTALLING.match(line) or not words:
            continue
        if words[0] == "./run" and words[1:2] in (["lint"], ["benchmark"], ["install"]):
            check_script(*words)
            continue
        named = [word for word in words[: 1 + (words[0] in PROGRAM)] if word in COMMANDS]
        flags = {word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word)}
        if words[0] != "python":
            assert flags <= options_of(*named or COMMANDS), line


def test_the_table_of_commands_has_each_with_its_arguments():
    shown = {}
    for name, *arguments in map(str.split, first_column("docs/command-line.md", "Command")):
        shown[name] = [(not one.startswith("["), one.endswith("...")) for one in arguments]
    real = {
        name: [(p.required, p.nargs == -1) for p in one.params if p.param_type_name == "argument"]
        for name, one in COMMANDS.items()
        if name != "window"
    }
    assert shown == real


def keys_in(value):
    """Less those that are the user's names, and those of the settings."""
    if isinstance(value, list):
        return {key for one in value for key in keys_in(one)}
    if not isinstance(value, dict):
        return set()
    named = ("classes", "capped", "groups", "settings")
    inner = [one for key, one in value.items() if key not in named or isinstance(one, list)]
    return set(value) | keys_in(inner)


def documented_keys():
    (block,) = (one for one in blocks_of(KEYS[0]) if one.name == KEYS[1])
    entries = dict(re.findall(r"^(\w+) +(.*(?:\n .*)*)", block.text, re.MULTILINE))

    def keys(name):
        parts = re.findall("HEAD|POINT|STEP", entries[name])
        return set(re.findall(r'"(\w+)"', entries[name])).union(*map(keys, parts))

    return {name: keys(name) for name in entries}


def test_the_json_has_just_the_documented_keys(run, tmp_path, monkeypatch):
    def printed(*words):
        return json.loads(run(*words, "--json")[1])

    monkeypatch.chdir(tmp_path)
    make_shapes(Path("photos"), SHAPES, 8)
    Path("photos/disc/broken.png").write_text("No picture.", encoding="utf-8")
    new, colour = heap("photos/new", 33), ("--features", "colour")
    learning = "photos", *colour, "--unlabelled", "new"
    real = {
        "scan": printed("scan", *learning),
        "train": printed("train", *learning, "-o", "p.taxo"),
        "sweep": printed("sweep", *learning, "--method", "flat"),
        "discover": printed("discover", "photos/new", *colour),
        "classify": [
            printed("classify", "p.taxo", new[0], "photos/disc/broken.png", *more)
            for more in ((), ("--sure", 0.9))
        ],
    }
    spectral = core.load("p.taxo")
    spectral.choose("spectral", depth=None)
    spectral.save("p.taxo")
    real["classify"] += printed("classify", "p.taxo", new[0])
    core.retrain(core.load("p.taxo"), [core.Edit("relabel", "disc/0.png", "bars")]).save("p.taxo")
    drawn = printed("findings", "p.taxo", "--kind", "spot-check", "--rows", 20)
    rows = [{"path": r["image"], "label": true_label(r["image"])} for r in drawn["spot-check"]]
    rows += [{"path": path, "label": "triangle"} for path in ("disc/0.png", "gone.png")]
    write_table("check.csv", rows)
    write_table("groups.csv", [{"path": "bars/0.png", "label": "bars", "groups": "straight"}])
    real["label"] = [printed("label", "p.taxo", "check.csv", "-o", "p.taxo")]
    real["label"] += [printed("label", "p.taxo", "groups.csv", "-o", "p.taxo")]
    for name in ("0.png", "1.png"):
        shutil.move(f"photos/disc/{name}", f"photos/bars/moved {name}")
    real["update"] = printed("update", "p.taxo")

    documented = documented_keys()
    assert {name for name in documented if name.islower()} == {*real, "findings"}
    for name, result in real.items():
        assert keys_in(result) == documented[name], name
    assert {one.name for one in fields(core.Point)} == documented["POINT"]


def calls():
    spans = {span for page in PAGES for span in spans_in(prose_of(page))}
    return sorted(span for span in spans if re.fullmatch(r"[\w.]+\(.*\)", span))


def parameters(function):
    """Those that can be given by position, each with its default."""
    real = inspect.signature(function).parameters.values()
    usual = [one for one in real if one.kind == one.POSITIONAL_OR_KEYWORD and one.name != "self"]
    return [(one.name, one.default) for one in usual]


@pytest.mark.parametrize("text", calls())
def test_a_documented_signature_is_true(text):
    call = ast.parse(text, mode="eval").body
    name = ast.unparse(call.func)
    if name == "cv2.Mat":
        image = np.zeros((4, 5, 3), np.uint8)
        assert eval(text, {"cv2": cv2, "image": image}).shape == image.shape
    elif name == "listener":
        heard = []
        listener = eval(f"lambda {text[9:-1]}: heard.append((stage, done, total))", locals())
        core.Progress(listener).report("Reading", 1, 2)
        assert heard == [("Reading", 1, 2)]
    else:
        shown = [(one.id, inspect.Parameter.empty) for one in call.args]
        shown += [(one.arg, ast.literal_eval(one.value)) for one in call.keywords]
        owners = core, core.Project, core.Changes, core.Progress, Table
        owner = next(one for one in owners if name in getattr(one, "__all__", dir(one)))
        assert parameters(getattr(owner, name)) == shown


def test_every_public_name_is_in_the_manual_and_every_function_with_its_signature():
    names = {span.partition("(")[0] for span in spans_in(prose_of("docs/python.md"))}
    assert {getattr(core, name).__name__ for name in core.__all__} == set(core.__all__) <= names
    functions = {name for name in core.__all__ if inspect.isfunction(getattr(core, name))}
    assert functions <= {text.partition("(")[0] for text in calls()}


def test_the_tables_of_names_are_whole():
    assert set(first_column("docs/tour.md", "`--kind`")) == set(FINDINGS)
    assert set(first_column("docs/methods.md", "`--method`")) == set(METHODS)
    assert set(first_column("docs/methods.md", "Name")) == set(REPRESENTATIONS)
    assert set(map(ast.literal_eval, first_column("docs/python.md", "`action`"))) == set(ACTIONS)
    assert set(EXPERIMENTS) <= set(spans_in(prose_of("docs/papers.md")))
    assert benchmarks() <= set(spans_in(prose_of("docs/measurements.md")))


@pytest.mark.parametrize("page", ["docs/developing.md", "docs/papers.md"])
@in_a_clone
def test_the_source_files_that_it_names_exist(page):
    paths = [one for one in spans_in(prose_of(page)) if re.fullmatch(r"[\w/]+(/|\.py)", one)]
    modules = re.findall(r"python -m ([\w.]+)", prose_of(page))
    assert paths
    for path in paths + [f"{module.replace('.', '/')}.py" for module in modules]:
        assert any((ROOT / top / path).exists() for top in ("", "core", "explorer")), path


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
@in_a_clone
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_manual_is_short():
    assert sum(len(text_of(page).split()) for page in DOCS) < MOST_WORDS
