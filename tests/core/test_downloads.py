"""What a download survives, from a hub on loopback."""

import ctypes
import errno
import io
import json
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import huggingface_hub
import pytest
import trustme

from core import Cancelled, Progress, Refusal, Settings
from core.dataset import caltech
from core.features import pretrained
from core.features.backbones.dinov2 import Quick
from core.features.networks import published
from core.runtime.parallel import Memo
from tests.checkpoints import make_dinov2
from tests.core.test_published import hub
from tests.making import ROOT
from tests.serving import TOKEN, most_of, serving

__all__ = ["hub"]
WEIGHTS, REPOSITORY = "model.safetensors", "facebook/dinov2-small"
UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


def as_quick(progress=None):
    return published.fetch(Quick.model, progress or Progress())


def as_pretrained(progress=None):
    return pretrained._folder(REPOSITORY, None, progress or Progress())


either = pytest.mark.parametrize("fetch", [as_quick, as_pretrained])


@pytest.fixture
def whole(tiny_models):
    return (tiny_models / "dinov2-small" / WEIGHTS).read_bytes()


def weights(folder):
    return (folder / WEIGHTS).read_bytes()


def cancelling(when):
    progress = Progress(lambda *report: when(*report) and progress.cancel())
    return progress


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_given_the_time_that_it_asks_for(status, hub, whole, caplog, monkeypatch):
    monkeypatch.setattr(huggingface_hub.logging.get_logger(), "propagate", True)
    for request in ("GET main", f"HEAD {WEIGHTS}", f"GET {WEIGHTS}"):
        hub.faults[request] = [status]
    assert weights(as_pretrained()) == whole
    assert len(hub.slept) == 3 and min(hub.slept) >= 30
    assert not caplog.records


@pytest.mark.parametrize("fault", ["cut", "no length"])
def test_a_break_goes_on_from_where_it_was(fault, hub, whole):
    hub.faults[f"GET {WEIGHTS}"] = ["hung up", fault, 429]
    folder = as_quick()
    assert weights(folder) == whole
    assert hub.ranges == [0, 0, *[most_of(len(whole))] * 2]
    assert {file.name for file in folder.iterdir()} == {"config.json", WEIGHTS}


def test_a_connection_that_is_reset_or_falls_silent_is_made_again(hub, whole, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT", 0.2)
    hub.faults[f"GET {WEIGHTS}"] = ["reset", "stall"]
    assert weights(as_quick()) == whole
    assert hub.ranges[-1] == most_of(len(whole))


@either
@pytest.mark.parametrize(
    ("fault", "said"), [("cut", "connection broke"), (429, "429"), ("portal", "web page")]
)
def test_after_a_failure_the_next_try_asks_only_for_the_rest(fetch, fault, said, hub, whole):
    hub.faults[f"HEAD {WEIGHTS}"], hub.faults[f"GET {WEIGHTS}"], hub.fault = [None], ["cut"], fault
    with pytest.raises(Refusal, match=f"^[^\n]*{said}.*[Tt]ry again[^\n]*$"):
        fetch()
    assert not published.is_here(Quick.model)
    hub.fault, hub.ranges = None, []
    assert (weights(fetch()), hub.ranges) == (whole, [most_of(len(whole))])


def test_a_server_that_cannot_resume_starts_again(hub, whole):
    hub.ignores_ranges, hub.faults[f"GET {WEIGHTS}"] = True, ["cut"] * 9
    with pytest.raises(Refusal, match="connection broke"):
        as_quick()
    assert weights(as_quick()) == whole


@either
def test_a_damaged_file_is_not_kept(fetch, hub, whole, tmp_path):
    hub.faults[f"GET {WEIGHTS}"] = ["wrong"]
    with pytest.raises(Refusal, match="wrong checksum"):
        fetch()
    assert not [file for file in tmp_path.rglob(f"*{WEIGHTS}*") if file.stat().st_size]
    assert (weights(fetch()), hub.ranges) == (whole, [0, 0])


@either
def test_progress_moves_within_a_file_and_cancel_keeps_what_came(fetch, hub, whole, tmp_path):
    def at_the_stall(stage, done, total):
        sizes = [file.stat().st_size for file in tmp_path.rglob(f".{WEIGHTS}.partial")]
        return sizes == [most_of(len(whole))] and 0.9 * total < done < total

    hub.faults[f"GET {WEIGHTS}"] = ["stall"]
    with pytest.raises(Cancelled):
        fetch(cancelling(at_the_stall))
    assert (weights(fetch()), hub.ranges) == (whole, [0, most_of(len(whole))])


@pytest.mark.parametrize("request_", ["GET main", f"HEAD {WEIGHTS}", f"GET {WEIGHTS}"])
def test_cancel_does_not_wait_for_a_silent_server(request_, hub):
    hub.faults[request_] = ["silent"]
    with pytest.raises(Cancelled):
        as_pretrained(cancelling(lambda *_: hub.stalled.is_set()))
    assert not hub.slept  # No request had timed out.


def test_a_wait_is_announced_and_cancel_ends_it_with_no_further_request(hub, monkeypatch):
    woken, sleepers = threading.Event(), []

    def sleep(_):
        sleepers.append(threading.current_thread())
        woken.wait(60)

    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", sleep)
    hub.faults[f"GET {WEIGHTS}"] = [429]
    with pytest.raises(Cancelled):
        as_quick(cancelling(lambda stage, *_: sleepers and "server is busy" in stage))
    assert sleepers[0].is_alive()
    woken.set()
    sleepers[0].join()
    assert hub.ranges == [0]


KILLED = """
import os, pathlib, sys
from core.runtime.download import Source, download
from core.runtime.progress import Progress

url, target, reached = sys.argv[1], pathlib.Path(sys.argv[2]), int(sys.argv[3])
draft = target.with_name(f".{target.name}.partial")
dying = Progress(lambda *_: draft.stat().st_size < reached or os._exit(9))
download(Source(url), target, "", dying)
"""


def test_a_killed_program_leaves_its_bytes_and_no_lock_in_the_way(hub, whole, tmp_path):
    hub.faults[f"GET {WEIGHTS}"], reached = ["stall"], most_of(len(whole))
    url = f"{hub.url}/{REPOSITORY}/resolve/main/{WEIGHTS}"
    target = tmp_path / "models/dinov2-small" / WEIGHTS
    command = [sys.executable, "-c", KILLED, url, target, str(reached)]
    assert subprocess.run(command, cwd=ROOT).returncode == 9
    assert (weights(as_quick()), hub.ranges) == (whole, [0, reached])


def test_a_second_download_waits_for_the_first(hub, whole):
    hub.faults[f"GET {WEIGHTS}"] = ["stall"]
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(as_quick)
        hub.stalled.wait(60)
        second = as_quick(Progress(lambda stage, *_: "another" in stage and hub.ending.set()))
    assert (first.result(), weights(second)) == (second, whole)
    assert hub.ranges == [0, most_of(len(whole))]


@either
@pytest.mark.parametrize("stored", [False, True])
def test_the_token_goes_to_the_mirror_and_to_no_other_host(
    fetch, stored, hub, whole, tmp_path, monkeypatch
):
    hub.token = TOKEN
    with pytest.raises(Refusal, match=r"401.*HF_TOKEN"):
        fetch()
    if stored:
        (tmp_path / "token").write_text(TOKEN)
    else:
        monkeypatch.setenv("HF_TOKEN", TOKEN)
    with serving(hub.content_of, hub.is_large) as hub.storage:
        hub.storage.faults[f"GET {WEIGHTS}"] = ["cut"]
        assert weights(fetch()) == whole
    assert hub.storage.ranges == [0, most_of(len(whole))]
    assert not any("Authorization" in headers for headers in hub.storage.headers)
    told = {fact.partition("/")[0] for fact in hub.headers[-1]["User-Agent"].split("; ")}
    assert told <= {"unknown", "hf_hub", "python"}


@pytest.fixture
def company(hub, tmp_path, monkeypatch):
    """The same hub behind a company's own authority, whose certificate is in `company.pem`."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "company.pem")
    with serving(hub.content_of, hub.is_large, tls) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setitem(caltech.SETS, "set", caltech.Archive("Set", server.url, "", 1, ""))
        yield server


def test_a_certificate_that_is_not_trusted_is_named_at_once(company, hub, cold_cache):
    for fetch in (as_quick, as_pretrained, lambda: caltech.fetch("set", Progress())):
        with pytest.raises(Refusal, match=r"certificate is not trusted.*SSL_CERT_FILE"):
            fetch()
    assert not hub.slept and not company.asked


@pytest.mark.skipif(UNDER_WINE, reason="Wine 8 refuses the call that adds an authority")
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_companys_certificate_is_trusted_once_it_is_named(
    variable, company, whole, tmp_path, cold_cache, monkeypatch
):
    monkeypatch.setenv("CURL_CA_BUNDLE", str(tmp_path / "long gone.pem"))
    monkeypatch.setenv(variable, str(tmp_path / "company.pem"))
    assert weights(as_quick()) == whole
    with pytest.raises(Refusal, match="404"):
        caltech.fetch("set", Progress())


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for the store of Linux")
def test_the_systems_store_counts_beside_a_named_file(company, whole, tmp_path, monkeypatch):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "other.pem"))
    monkeypatch.setattr("ssl.get_default_verify_paths", lambda: Mock(cafile=None, capath=None))
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(tmp_path / "company.pem")])
    assert weights(as_quick()) == whole


def test_a_hub_that_is_not_there_is_reported_at_once_without_its_password(hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", hub.url.replace("//", "//me:secret@"))
    hub.shutdown()
    hub.server_close()
    with pytest.raises(Refusal, match=f"from {hub.url}: it cannot be reached"):
        as_quick()
    assert not hub.slept


@pytest.mark.parametrize(
    ("fetch", "variable"), [(as_quick, "TAXONOMY_EXPLORER_MODELS"), (as_pretrained, "HF_HUB_CACHE")]
)
def test_a_full_disk_is_named_and_what_fitted_is_kept(fetch, variable, hub, whole, monkeypatch):
    room, plain = len(whole) // 2, Path.open

    class Filling(io.FileIO):
        def write(self, data):
            if self.tell() == room:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[: room - self.tell()])

    def opened(path, mode="r", *given, **named):
        if mode == "ab":
            return io.BufferedWriter(Filling(path, mode))
        return plain(path, mode, *given, **named)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", opened)
        with pytest.raises(Refusal, match=f"No space left on device. Make room.*{variable}"):
            fetch()
    assert (weights(fetch()), hub.ranges) == (whole, [0, room])


@either
def test_it_needs_no_links_no_console_and_no_long_paths(fetch, hub, whole, tmp_path, monkeypatch):
    """As on Windows, under pythonw."""
    hub.faults[f"GET {WEIGHTS}"] = [429, "cut"]
    with monkeypatch.context() as patch:
        patch.setattr("os.symlink", Mock(side_effect=PermissionError))
        patch.setattr("sys.stdout", None)
        patch.setattr("sys.stderr", None)
        folder = fetch()
    assert weights(folder) == whole
    assert len(str((folder / f".{WEIGHTS}.partial").relative_to(tmp_path))) < 130


def test_a_pretrained_model_is_found_again_offline_by_us_and_by_the_hubs_client(hub, monkeypatch):
    monkeypatch.setattr(pretrained, "_networks", Memo())
    encoder = pretrained.Pretrained.fit([], Settings(), Progress())
    assert (encoder.revision, encoder.is_at_hand()) == (Quick.model.revision, True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    theirs = huggingface_hub.hf_hub_download(REPOSITORY, WEIGHTS)
    assert as_pretrained() == as_quick() == Path(theirs).parent
    assert hub.ranges == [0]
    with pytest.raises(huggingface_hub.errors.OfflineModeIsEnabled):
        huggingface_hub.get_session().get(hub.url)


def test_only_data_is_fetched_and_a_model_is_not_here_until_its_last_shard_is(hub, tmp_path):
    hub.root = tmp_path / "served"
    folder = make_dinov2(hub.root / "dinov2-small")
    shards = ["model-1.safetensors", "model-2.safetensors"]
    (folder / WEIGHTS).unlink()
    for name in (*shards, "own.py", "pytorch_model.bin"):
        (folder / name).write_text(name)
    index = {"weight_map": dict(zip("ab", shards, strict=True))}
    (folder / f"{WEIGHTS}.index.json").write_text(json.dumps(index))
    hub.faults[f"GET {shards[1]}"] = ["missing"]
    with pytest.raises(Refusal, match="404"):
        as_pretrained()
    assert not pretrained._in_cache(REPOSITORY, Quick.model.revision)
    fetched = as_pretrained()
    data = {"config.json", "preprocessor_config.json", f"{WEIGHTS}.index.json", *shards}
    assert {file.name for file in fetched.iterdir()} == data
    assert pretrained._in_cache(REPOSITORY, None) == fetched


@pytest.mark.parametrize(("name", "said"), [("no/such", "404"), ("../../up", "Repo id")])
def test_a_wrong_name_is_refused(name, said, hub, tmp_path):
    with pytest.raises(Refusal, match=f"{said}.*another name"):
        pretrained._folder(name, None, Progress())
    assert not (tmp_path / "hub").exists()
