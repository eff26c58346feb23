"""A few images, with the labels that each answer to a `Question` would give them."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from core.dataset.decode import THUMBNAIL_SIDE, Unreadable, decode, thumbnail
from core.dataset.readers.scanning import listed_items
from core.dataset.walk import list_images
from core.runtime.errors import Question, Refusal
from core.runtime.progress import Progress
from core.settings import Settings

SHOWN = 4
_CANDIDATES = 200


class Examples(NamedTuple):
    pictures: dict[str, bytes]
    """Thumbnails, by path."""
    labels: dict[str, list[str]]
    """By answer, one for each picture, or "" for none. An answer that is not enough is left out."""
    n_classes: dict[str, int]


def examples(root: Path, settings: Settings, question: Question, progress: Progress) -> Examples:
    """The images are those that show the most different labels."""
    given: dict[str, dict[str, str]] = {}
    for answer in question.answers.values():
        with suppress(Refusal):
            found = listed_items(root, settings.answering(question, answer), progress)
            if not found.question:
                given[answer] = {item.path: item.label for item in found.items if item.label}
    paths = list(dict.fromkeys(path for own in given.values() for path in own))
    paths = paths or list_images(root, progress)[0]
    paths = paths[:: len(paths) // _CANDIDATES + 1]
    pictures: dict[str, bytes] = {}

    def news(path: str) -> int:
        return sum(own.get(path) not in map(own.get, pictures) for own in given.values())

    while paths and len(pictures) < SHOWN:
        progress.check()
        paths.remove(path := max(paths, key=news))
        with suppress(Unreadable):
            pictures[path] = thumbnail(decode(root / path, None, THUMBNAIL_SIDE))
    return Examples(
        pictures,
        {answer: [own.get(path, "") for path in pictures] for answer, own in given.items()},
        {answer: len(set(own.values())) for answer, own in given.items()},
    )
