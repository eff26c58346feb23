"""Images in folders that are named as their classes."""

from core.dataset.items import LEFT_OUT, PARTS, UNLABELLED, Item
from core.dataset.names import parent_of
from core.dataset.readers import layout
from core.dataset.readers.parts import is_no_class
from core.dataset.readers.reading import Folder, Reading
from core.dataset.walk import Skipped


def has_classes(folder: Folder) -> bool:
    """Whether there are several, and their names say more than `train_images` does."""
    names = [name.rpartition("/")[2] for name in folder.layout.parents]
    return len(names) > 1 and not all(map(is_no_class, names))


def read_folders(folder: Folder) -> Reading:
    reading = Reading("folders", parents=folder.layout.parents)
    for path in folder.images:
        place = folder.layout.places[parent_of(path)]
        aside = PARTS[UNLABELLED if place.problem == layout.UNLABELLED else LEFT_OUT]
        part = aside if place.problem else place.part
        reading.items.append(Item(path, "", place.label or None, part))
        if place.problem:
            reading.skipped.append(Skipped(path, place.problem))
    return reading
