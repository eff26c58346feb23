"""What `--features auto` comes to on the command line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from core.runtime.data import data_folder
from core.settings import AUTO, NO_DOWNLOAD, Settings
from explorer.commands.console import warn

_DECLINED = "no-download"
"""A file among the user's data. The other answers are remembered by their models being here."""


@contextmanager
def decided(settings: Settings, source: Path) -> Iterator[Settings]:
    """With the features that are on this computer. Only an answer on a terminal downloads any."""
    from core.dataset.readers.vectors import holds_vectors
    from core.features.backbones import with_features

    found = settings if holds_vectors(source) else with_features(settings)
    at_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    if settings.features != AUTO or found.features != NO_DOWNLOAD or settings.names_words:
        yield found
    elif at_terminal and source.is_dir() and not (data_folder() / _DECLINED).exists():
        yield replace(settings, features=_ask(settings))
    else:
        yield found
        warn([f"This used {NO_DOWNLOAD}. On photos, --features best is far more accurate."])


def _ask(settings: Settings) -> str:
    from rich.console import Console
    from rich.prompt import Prompt

    from core.features.estimates import OFFERED, QUESTION, download_words

    answers = {str(number): features for number, features in enumerate(OFFERED, 1)}
    warn([QUESTION])
    for number, features in answers.items():
        title, account = OFFERED[features]
        warn([f"  {number}  {title}: {account} {download_words(settings, features)}."])
    try:
        answer = answers[Prompt.ask("Choose", console=Console(stderr=True), choices=list(answers))]
    except EOFError:
        return NO_DOWNLOAD
    if answer == NO_DOWNLOAD:
        with suppress(OSError):  # Then it asks again next time.
            data_folder().mkdir(parents=True, exist_ok=True)
            (data_folder() / _DECLINED).touch()
    return answer
