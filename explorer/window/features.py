"""Which features a newly opened folder gets: asked once, and remembered."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QWidget

import resources
from core.features.estimates import to_download
from core.runtime.errors import Refusal
from core.settings import DEFAULT_MODEL, Settings
from explorer.dialogs import questions
from explorer.dialogs.features import FeaturesDialog
from explorer.state.jobs import JobRunner


class FeatureChoice:
    def __init__(self, window: QWidget, preferences: QSettings) -> None:
        self._window, self._preferences = window, preferences
        self.runner = JobRunner(window)

    def settle(self, path: Path, settings: Settings, then: Callable[[Settings], object]) -> None:
        """Go on with the user's features in `settings`. A download is always asked for."""

        def answered(chosen: Settings) -> None:
            self.remember(chosen)
            then(chosen)

        if not path.is_dir():
            then(settings)
        elif path.resolve() == resources.SAMPLE.resolve():  # Its vectors come with the program.
            then(replace(settings, features="best"))
        elif (known := self.remembered(settings)) and not to_download(known):
            then(known)
        else:
            for earlier in self._window.findChildren(FeaturesDialog):
                earlier.reject()
            questions.opened(FeaturesDialog(self._window, path, settings, self.runner, answered))

    def remember(self, settings: Settings) -> None:
        self._preferences.setValue("features", settings.features)
        self._preferences.setValue("model", settings.model)

    def remembered(self, settings: Settings) -> Settings | None:
        features = str(self._preferences.value("features", ""))
        if settings.model == DEFAULT_MODEL:
            settings = replace(settings, model=str(self._preferences.value("model", DEFAULT_MODEL)))
        with suppress(Refusal):  # None yet, or those of another version.
            return replace(settings, features=features)
        return None
