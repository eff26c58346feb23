"""Label files of boxes, with the edits made in them and nothing else changed."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from core.dataset.readers import coco, voc, yolo, yolo_config
from core.dataset.readers.box_files import label_of
from core.exports.dataset.changes import Changes
from core.exports.dataset.pointing import with_values
from core.exports.graphs import printable
from core.runtime.errors import Refusal
from core.runtime.limits import MAX_CLASSES

Rewritten = Iterator[tuple[str, bytes]]
"""The files that change, by path, with their new contents."""

_DEEPEST = 200  # Levels of XML that are written. The library takes a call for each.


def _staying(changes: Changes) -> list[str]:
    return [path for path in changes.files.said if path not in changes.needless]


def _coco(changes: Changes) -> Rewritten:
    """A renamed class keeps its id, and a new one gets the same id in every file."""
    folder = changes.files.folder
    files = {path: coco.load(folder, path) for path in _staying(changes)}
    used = set[str]().union(*map(_used_ids, files.values()))
    known, ids = {}, dict[str, int]()
    for path, content in files.items():
        # Roboflow's first category has no boxes, and may be called as a class is.
        pairs = sorted(coco.classes_in(content).items(), key=lambda pair: pair[0] not in used)
        known[path] = changes.renamed(dict(pairs))
        ids |= {name: int(key) for key, name in reversed(known[path].items()) if key.isdecimal()}
    for name in changes.labels:
        ids.setdefault(name, max(ids.values(), default=0) + 1)
    for path, content in files.items():
        _edit_coco(changes, path, content, known[path], ids)
        yield path, json.dumps(content).encode()


def other_coco_files(changes: Changes, paths: list[str]) -> Rewritten:
    """Captions and key points take no edit, but must not name a photo that is not there."""
    folder = changes.files.folder
    for path in changes.files.marked(".json", coco.MARK, paths) if changes.gone else ():
        with suppress(Refusal), coco.whole_file(folder, path):
            if (content := coco.load(folder, path)) and _drop_images(changes, path, content):
                yield path, json.dumps(content).encode()


def _drop_images(changes: Changes, path: str, content: dict[str, Any]) -> bool:
    images = content["images"]
    files = coco.files_of(changes.files.folder, path, images)
    ids = {str(one["id"]) for one, file in zip(images, files, strict=True) if file in changes.gone}
    content["images"] = [image for image in images if str(image["id"]) not in ids]
    if entries := content.get("annotations"):
        content["annotations"] = [
            one
            for one in entries
            if not isinstance(one, dict) or str(one.get("image_id")) not in ids
        ]
    return bool(ids)


def _edit_coco(
    changes: Changes, path: str, content: dict[str, Any], names: dict[str, str], ids: dict[str, int]
) -> None:
    before, categories, kept = coco.classes_in(content), content["categories"], []
    for category in categories:
        if names[key := str(category["id"])] != before[key]:
            category["name"] = names[key]
    for number, entry in enumerate(content["annotations"]):
        key = str(entry.get("category_id")) if isinstance(entry, dict) else ""
        label = changes.of_entry(path, number, before.get(key))
        if label and label != names[key]:
            entry["category_id"] = _category(categories, names, label, ids.get(label))
        kept += [entry] * (label is not None)
    content["annotations"] = kept
    _drop_images(changes, path, content)
    used = _used_ids(content)
    content["categories"] = [
        category
        for category in categories
        if (key := str(category["id"])) in used or changes.of_class(names[key]) == names[key]
    ]


def _used_ids(content: dict[str, Any]) -> set[str]:
    return {str(one.get("category_id")) for one in content["annotations"] if isinstance(one, dict)}


def _category(categories: list[Any], names: dict[str, str], label: str, wanted: int | None) -> Any:
    """The id of the class in this file, which gains it if need be."""
    if known := next((key for key, name in names.items() if name == label), None):
        return next(category["id"] for category in categories if str(category["id"]) == known)
    if wanted is None or str(wanted) in names:
        wanted = max((int(key) for key in names if key.isdecimal()), default=0) + 1
    names[str(wanted)] = label
    categories.append({"id": wanted, "name": label, "supercategory": "none"})
    return wanted


def _voc(changes: Changes) -> Rewritten:
    for path in _staying(changes):
        root, changed = changes.files.xml(path, voc.LARGEST), False
        for number, thing in enumerate(root.findall("object")):
            before = label_of(thing.findtext("name")) or ""
            label = changes.of_entry(path, number, before)
            changed |= label != before
            if label is None:
                root.remove(thing)
            elif label != before:
                name = thing.find("name")
                name = ElementTree.SubElement(thing, "name") if name is None else name
                name.text = printable(label)
        if changed:
            level = [root]
            for _ in range(_DEEPEST):
                level = [child for element in level for child in element]
            for element in level:
                del element[:]
            if level:
                changes.notes.append(f"{path} has lost what lay over {_DEEPEST} levels deep.")
            yield path, ElementTree.tostring(root, "utf-8")


def _labelme(changes: Changes) -> Rewritten:
    for path in _staying(changes):
        content = json.loads(changes.files.folder.content(path))
        before, shapes, flags = json.dumps(content), content["shapes"] or [], content.get("flags")
        for number, (name, on) in enumerate(list((flags or {}).items()), len(shapes)):
            if (label := changes.of_entry(path, number, name)) and label != label_of(name):
                flags[name] = False
                flags[label] = flags.get(label) or on
                if changes.of_class(name) != name:
                    del flags[name]
        for number, shape in reversed(list(enumerate(shapes))):
            old = label_of(shape.get("label")) if isinstance(shape, dict) else None
            if (label := changes.of_entry(path, number, old)) is None:
                del shapes[number]
            elif label and label != old:
                shape["label"] = label
        if json.dumps(content) != before:
            yield path, json.dumps(content, indent=2).encode()


def _yolo(changes: Changes) -> Rewritten:
    """One list of classes serves the whole export, as a trainer expects.

    Those of the first list keep their numbers, even if they are gone, so that few lines change.
    """
    files = changes.files
    configs = yolo_config.configs_in(files, files.reading.files)
    lists = yolo_config.class_lists(files, configs)
    drawn = {path: [d for own in files.said[path].values() for d in own] for path in files.said}
    labels = [one.label or "" for own in drawn.values() for one in own]
    first = next(filter(None, lists.values()), {})
    unnamed = {int(n) for n in {*labels} - {*first.values()} if n.isdecimal() and len(n) < 9}
    count = max((n for n in {*first, *unnamed} if n < MAX_CLASSES), default=-1) + 1
    before = [first.get(number, str(number)) for number in range(count)]
    others = dict.fromkeys([*(name for own in lists.values() for name in own.values()), *labels])
    known = set(before)
    whole = before + [name for name in others if name not in known]
    names = list(changes.renamed({str(n): name for n, name in enumerate(whole)}).values())
    names += [label for label in changes.labels if label not in names]
    for path in _staying(changes):
        lines = files.folder.text(path).splitlines(keepends=True)
        kept = lines.copy()
        for one in drawn[path]:
            row = yolo.row_of(lines[number := one.entries[0]])
            if (label := changes.of_entry(path, number, one.label)) is None:
                kept[number] = ""
            elif row and names[row.number : row.number + 1] != [label]:
                names += [label] * (label not in names)
                kept[number] = re.sub(r"\S+", str(names.index(label)), lines[number], count=1)
        if kept != lines:
            yield path, "".join(kept).encode()
    if names == before and all(own == first for own in lists.values()):
        return
    for path, config in configs.items():
        numbered = dict(enumerate(names)) if isinstance(config.get("names"), dict) else names
        values = {"names": numbered} | ({"nc": len(names)} if "nc" in config else {})
        yield path, with_values(files.folder.text(path), values).encode()
    for path in lists.keys() - configs.keys() or ["classes.txt"] * (not configs):
        yield path, "".join(" ".join(name.splitlines()) + "\n" for name in names).encode()


WRITERS: dict[str, Callable[[Changes], Rewritten]] = {
    "coco": _coco,
    "voc": _voc,
    "yolo": _yolo,
    "labelme": _labelme,
}
