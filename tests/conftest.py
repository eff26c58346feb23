import os
import secrets
import shutil
import threading

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from hypothesis import HealthCheck, settings

import core
from core.features import bag
from core.features.backbones.dinov2 import Quick
from core.features.backbones.siglip import Siglip
from tests.checkpoints import make_dinov2, make_siglip, published_as
from tests.making import DATA, SHAPES, make_shapes

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also the tests that are marked as heavy")


def pytest_collection_modifyitems(config, items):
    heavy = {item for item in items if item.get_closest_marker("heavy")}
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=list(heavy))
        items[:] = [item for item in items if item not in heavy]
    # By far the longest file goes first, or the other workers would end long before its own.
    items.sort(key=lambda item: item.path.name != "test_public_data.py")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAXONOMY_EXPLORER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TAXONOMY_EXPLORER_DATA", str(data := tmp_path_factory.mktemp("data")))
        patch.delenv("TAXONOMY_EXPLORER_MODELS", raising=False)
        # Or `--features auto` would take the models that this computer happens to have.
        patch.setenv("HF_HUB_CACHE", empty := str(tmp_path_factory.mktemp("hub")))
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", empty)
        (data / "places").mkdir()
        yield data


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch, home):
    """Each test has its own journals, or one would replay the work of another."""
    folder = tmp_path_factory.getbasetemp() / "data" / secrets.token_hex(8)
    shutil.copytree(home / "places", folder / "places")
    monkeypatch.setenv("TAXONOMY_EXPLORER_DATA", str(folder))
    return folder


@pytest.fixture(scope="session")
def tiny_checkpoints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    make_dinov2(folder / Quick.model.name)
    make_siglip(folder / Siglip.model.name)
    return folder


@pytest.fixture
def tiny_models(tiny_checkpoints, monkeypatch):
    """In this process, `quick` and `best` run tiny networks, which are in the folder returned."""
    monkeypatch.setenv("TAXONOMY_EXPLORER_MODELS", str(tiny_checkpoints))
    for kind in (Quick, Siglip):
        tiny = published_as(kind.model, tiny_checkpoints / kind.model.name)
        monkeypatch.setattr(kind, "model", tiny)
    return tiny_checkpoints


@pytest.fixture
def real_models(monkeypatch):
    """In this process, Hugging Face's cache is the computer's own."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", HF_HUB_CACHE)


@pytest.fixture
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TAXONOMY_EXPLORER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def regions_found_once(monkeypatch):
    """`bag`'s slow detectors see each picture once, however many vocabularies are learned."""
    known, find = {}, bag.region_descriptors

    def remembered(picture):
        if (key := (picture.size, picture.tobytes())) not in known:
            known[key] = find(picture)
        return known[key]

    monkeypatch.setattr(bag, "region_descriptors", remembered)


@pytest.fixture(autouse=True)
def no_stray_threads():
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        if not thread.daemon:
            thread.join(2)
            assert not thread.is_alive(), f"{thread.name} outlived its test"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public image sets are not beside this clone")
    return DATA


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """Eight classes of twelve drawings, in two folders."""
    return make_shapes(tmp_path_factory.mktemp("images") / "shapes")


@pytest.fixture(scope="session")
def few_shapes(tmp_path_factory):
    """Four classes of nine drawings, for `bag`, whose detectors are slow."""
    return make_shapes(tmp_path_factory.mktemp("images") / "shapes", SHAPES[::2], 9)


@pytest.fixture(scope="session")
def shapes_file(shapes, tmp_path_factory):
    file = tmp_path_factory.mktemp("projects") / "shapes.taxo"
    core.train(shapes).save(file)
    return file


@pytest.fixture
def project(shapes_file):
    return core.load(shapes_file)


@pytest.fixture(scope="session")
def sample_file(tmp_path_factory):
    import resources

    file = tmp_path_factory.mktemp("projects") / "sample.taxo"
    project = core.train(resources.SAMPLE)
    project.sweep(["relaxed"])
    project.save(file)
    return file
