"""The split that some tables give together: by a column, or by one list for each part."""

from collections.abc import Sequence
from pathlib import PurePath

from core.dataset.names import parent_of
from core.dataset.readers.cells import parts_in
from core.dataset.readers.parts import parsed
from core.dataset.readers.reading import Folder, Reading
from core.dataset.readers.sheets import Sheet
from core.dataset.readers.tables import images_in, part_of


def parts_by(folder: Folder, lists: Sequence[tuple[Sheet, str, str | None]]) -> dict[str, str]:
    """By image. Each table comes with its column of images, and that of the split if it has one."""
    parts: dict[str, str] = {}
    training: set[str] = set()
    for sheet, image, heading in sorted(lists, key=lambda own: part_of(own[0]) != "train"):
        told, own_part = parts_in(sheet, heading, Reading("table")), part_of(sheet) or "train"
        said = [
            (path, part or own_part)
            for path, part in zip(images_in(folder, sheet, image, told), told, strict=True)
            if path
        ]
        paths = {path for path, _ in said}
        if not heading and part_of(sheet) != "train":
            if not _holds_out(folder, sheet, image, paths, training, bool(parts)):
                continue
        elif "trainval" not in sheet.path.casefold():
            training |= paths
        # A table of several folds lists each image again.
        for path, part in dict(reversed(said)).items():
            if parts.get(path, "train") == "train":
                parts[path] = part
    return parts


def _holds_out(
    folder: Folder, sheet: Sheet, image: str, paths: set[str], training: set[str], has_fellows: bool
) -> bool:
    """Not if it is a lone `test_errors.csv`, or lists the namesakes of training images."""
    if not has_fellows and parsed(PurePath(sheet.path).stem)[1]:
        return False
    if "/" in sheet.columns[image][0].replace("\\", "/"):
        return True
    in_train = any(folder.parts[parent_of(path)] == "train" for path in paths)
    is_lone_test = in_train and not has_fellows and part_of(sheet) == "test"
    return not is_lone_test and 2 * len(paths & training) <= len(paths)
