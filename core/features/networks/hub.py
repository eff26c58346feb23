"""The one way from the model hub, or from its mirror, to a folder on this machine.

The hub's client is imported late: it is too slow an import for the window.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from core.runtime.errors import Refusal, reason
from core.runtime.progress import Progress


class Part(NamedTuple):
    """A file of a model. The size is 0, or the checksum empty, where the hub does not say."""

    name: str
    size: int
    sha256: str


def cached_in(repository: str) -> Path:
    """Its folder in the hub's own cache, which has `snapshots/COMMIT` and `refs/main`."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))


@contextmanager
def downloading(title: str, folder: Path, variable: str, otherwise: str) -> Iterator[None]:
    """Around the calls below: it puts their failures into words.

    `variable` moves the `folder`, and `otherwise` says how to do without a download.
    """
    from huggingface_hub import constants

    from core.runtime.connection import NotDownloaded

    if constants.HF_HUB_OFFLINE:
        raise Refusal(
            f"{title} is not on this machine and the model hub cannot be reached: HF_HUB_OFFLINE "
            f"forbids a download. Unset it, or {otherwise}."
        )
    try:
        yield
    except NotDownloaded as error:
        host = re.sub(r"(?<=//)[^/]*@", "", _endpoint())  # Less any password.
        token = " with an HF_TOKEN that may read it" * error.is_denied
        raise Refusal(
            f"{title} could not be downloaded from {host}: {error}{token}, or {otherwise}."
        ) from error
    except OSError as error:
        raise Refusal(
            f"{title} could not be stored in {folder}: {reason(error)}. Make room, or set "
            f"{variable} to another folder."
        ) from error


def listed(
    repository: str, revision: str | None, patterns: Sequence[str], progress: Progress
) -> tuple[str, list[Part]]:
    """The commit that `revision` stands for, and those of its files that match a pattern."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_raise_for_status, utils

    from core.runtime.connection import BREAKS, NotDownloaded, attended

    patience = constants.HF_HUB_ETAG_TIMEOUT

    def part(name: str, commit: str) -> Part:
        url = _url(repository, commit, name)
        known = get_hf_file_metadata(url, timeout=patience, retry_on_errors=True)
        # Only a large file's tag is the checksum of its content.
        is_checksum = name.endswith(".safetensors") and re.fullmatch(
            "[0-9a-f]{64}", known.etag or ""
        )
        return Part(name, known.size or 0, known.etag if is_checksum else "")

    def ask() -> tuple[str, list[Part]]:
        utils.validate_repo_id(repository)
        url = f"{_endpoint()}/api/models/{repository}/revision/{revision or 'main'}"
        answer = utils.http_backoff(  # `model_info` would give up at a 429.
            "GET",
            url,
            headers=utils.build_hf_headers(),
            timeout=patience,
            retry_on_exceptions=BREAKS,
        )
        hf_raise_for_status(answer)
        try:
            said = answer.json()
            (commit,) = re.findall(r"\A[0-9a-f]{40}\Z", said["sha"])
            names = [file["rfilename"] for file in said["siblings"]]
        except (ValueError, LookupError, TypeError) as error:
            raise NotDownloaded("its answer is not a model hub's. Check HF_ENDPOINT") from error
        plain = [name for name in names if re.fullmatch(r"[\w.-]+", name)]
        wanted = [name for name in plain if any(fnmatchcase(name, one) for one in patterns)]
        return commit, [part(name, commit) for name in wanted]

    return attended(ask, lambda _: progress.report(f"Looking for {repository}"))


def fetch_parts(
    repository: str,
    commit: str,
    parts: Sequence[Part],
    folder: Path,
    stage: str,
    progress: Progress,
) -> None:
    """As plain files. Those that are there and whole are left as they are."""
    from huggingface_hub.utils import build_hf_headers

    from core.runtime.connection import attended
    from core.runtime.download import Source, download

    headers = attended(build_hf_headers, lambda _: progress.check())  # It may renew a login.
    done, total = 0, sum(part.size for part in parts)
    for name, size, sha256 in parts:
        source = Source(
            _url(repository, commit, name), size or None, sha256 or None, "sha256", headers
        )
        download(source, folder / name, stage, progress.after(done >> 10, total >> 10))
        done += size
    progress.report(stage, total >> 10, total >> 10)


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _url(repository: str, commit: str, name: str) -> str:
    from huggingface_hub import hf_hub_url

    return str(hf_hub_url(repository, name, revision=commit, endpoint=_endpoint()))
