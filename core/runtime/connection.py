"""The model hub's HTTP client, made to trust a company's certificates and to yield to Cancel.

It is slow to import, so this file is imported only when something is to be downloaded.
"""

import logging
import os
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar

import httpx2
import truststore
from huggingface_hub import constants, errors, set_client_factory, utils

from core.runtime.errors import Cancelled, reason

Result = TypeVar("Result")

BREAKS = httpx2.ReadTimeout, httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError
"""They are worth another try. A server that has never been reached is reported at once."""
_CERTIFICATES = "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"
_TICK = 0.05  # Seconds between two looks at the work.


class NotDownloaded(Exception):
    """The fault is not this machine's disk. The message is a cause, and then what to do."""

    @property
    def is_denied(self) -> bool:
        cause = self.__cause__
        return isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code in (401, 403)


def attended(work: Callable[[], Result], tick: Callable[[bool], None]) -> Result:
    """What `work` gives, from a thread of its own, since the client's waits cannot be cut short.

    Meanwhile `tick` is called in this thread, and told whether the server has asked us to wait.
    If it raises, the work is abandoned and makes no further request.
    """
    _configure(*map(os.environ.get, _CERTIFICATES))
    thread = _Requests(work)
    tick(False)
    thread.start()
    try:
        while not thread.ended.wait(_TICK):
            tick(thread.put_off)
    finally:
        thread.abandoned = True
    if isinstance(thread.error, httpx2.HTTPError | httpx2.InvalidURL | ValueError):
        raise NotDownloaded(_explained(thread.error)) from thread.error
    if thread.error:
        raise thread.error
    return thread.result


class _Requests(threading.Thread, Generic[Result]):
    result: Result

    def __init__(self, work: Callable[[], Result]) -> None:
        super().__init__(name="download", daemon=True)
        self._work = work
        self.ended = threading.Event()
        self.error: BaseException | None = None
        self.abandoned = self.put_off = False

    def run(self) -> None:
        try:
            self.result = self._work()
        except BaseException as error:
            self.error = error
        self.ended.set()


def _ours() -> "_Requests[object] | None":
    """The client is shared with any other use of the hub in this process."""
    thread = threading.current_thread()
    return thread if isinstance(thread, _Requests) else None


def _before(request: httpx2.Request) -> None:
    if (thread := _ours()) and thread.abandoned:
        raise Cancelled
    if not thread and constants.HF_HUB_OFFLINE:  # As the hub's default client does.
        raise errors.OfflineModeIsEnabled(f"HF_HUB_OFFLINE forbids a request to {request.url}.")


def _after(response: httpx2.Response) -> None:
    if thread := _ours():
        thread.put_off = response.status_code == 429 or response.is_server_error


@lru_cache(1)
def _configure(*places: str | None) -> None:
    """By default it ignores REQUESTS_CA_BUNDLE, and SSL_CERT_FILE hides the system's store."""

    def client() -> httpx2.Client:
        trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for place in filter(None, places):
            with suppress(OSError):  # One that is stale matters only if the server is not trusted.
                trusted.load_verify_locations(*((None, place) if Path(place).is_dir() else [place]))
        return httpx2.Client(
            verify=trusted,
            event_hooks={"request": [_before], "response": [_after]},
            follow_redirects=True,
            timeout=None,
        )

    set_client_factory(client)


def _explained(error: BaseException) -> str:
    if isinstance(error, errors.HfHubHTTPError):
        answer = f"it answered {error.response.status_code} {error.response.reason_phrase}"
        return f"{answer.strip()}. Try again"
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            why = (getattr(cause, "verify_message", None) or reason(cause)).rstrip(".")
            return (
                f"its certificate is not trusted ({why}). Add your company's certificate "
                "authority to the system's store, or set SSL_CERT_FILE to its PEM file"
            )
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, BREAKS):
        return "the connection broke or fell silent. Try again to go on from where it stopped"
    if isinstance(error, httpx2.TransportError):
        return f"it cannot be reached ({reason(error)}). Try again"
    return f"{reason(error).rstrip('.')}. Try again"


# It would print a warning for each retry, across the progress bar.
logging.getLogger(utils.http_backoff.__module__).addFilter(lambda _: not _ours())
