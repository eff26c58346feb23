"""The networks of `quick` and `best`. Each is a file of this package that lists its `BACKBONES`.

A backbone says what it is `part_of`, and becomes a stage there, in the order of its `work`.
"""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from core.features.embeddings import Embedding, given_folder
from core.features.networks import published
from core.runtime.progress import Progress
from core.settings import AUTO, NO_DOWNLOAD, Settings

BACKBONES: list[type[Embedding]] = sorted(
    (
        kind
        for module in iter_modules(__path__)
        for kind in import_module(f"{__name__}.{module.name}").BACKBONES
    ),
    key=lambda kind: kind.work(),
)


def backbones_of(settings: Settings) -> list[type[Embedding]]:
    return [kind for kind in BACKBONES if set(kind.part_of) & set(settings.representations)]


def models_of(settings: Settings) -> list[published.Published]:
    return list(dict.fromkeys(kind.model for kind in backbones_of(settings)))


def fetch_models(settings: Settings, progress: Progress) -> list[Path]:
    """The folders of the published models that these settings use, downloaded if need be."""
    return [published.fetch(model, progress) for model in models_of(settings)]


def with_features(settings: Settings) -> Settings:
    """With `auto` decided, by the models that are on this computer. Nothing is downloaded."""
    if settings.features != AUTO:
        return settings
    given = given_folder(settings)
    for features in () if settings.names_words else ("best", "quick"):
        tried = replace(settings, features=features)
        if all(published.is_here(model, given) for model in models_of(tried)):
            return tried
    return replace(settings, features=NO_DOWNLOAD)
