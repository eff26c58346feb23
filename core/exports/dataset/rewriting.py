"""COCO, VOC and YOLO label files, with the edits made in them and nothing else changed."""

import json
import re
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any
from xml.etree import ElementTree

import yaml

from core.dataset.readers import coco, voc, yolo
from core.dataset.readers.reading import Folder, Reading
from core.exports.dataset.changes import Changes
from core.exports.graphs import printable

Rewritten = Iterator[tuple[str, bytes]]
"""The files that change, by path, with their new contents."""


def _coco(folder: Folder, paths: Sequence[str], changes: Changes) -> Rewritten:
    """A renamed class keeps its id, and a new one gets the same id in every file."""
    files, known = {}, {}
    for path in paths:
        with coco.whole_file(folder, path):
            files[path] = json.loads(folder.content(path))
            known[path] = changes.renamed(coco.classes_in(files[path]))
    ids = {name: int(key) for own in known.values() for key, name in own.items() if key.isdecimal()}
    for name in changes.labels:
        ids.setdefault(name, max(ids.values(), default=0) + 1)
    for path, content in files.items():
        changes.begin_file()
        with coco.whole_file(folder, path):
            _drop_images(folder, path, content, changes.gone)
            usable = coco.annotations_in(folder, path, content, Reading("coco"))
            labels = {id(entry): changes.of_box(file, drawn) for entry, file, drawn in usable}
            _edit_coco(content, labels, known[path], ids, changes)
        yield path, json.dumps(content).encode()


def _drop_images(folder: Folder, path: str, content: dict[str, Any], gone: Set[str]) -> None:
    files = coco.images_in(folder, path, content) if gone else {}
    if ids := {key for key, (file, _) in files.items() if file in gone}:
        content["images"] = [image for image in content["images"] if str(image["id"]) not in ids]
        content["annotations"] = [
            entry
            for entry in content.get("annotations") or ()
            if not isinstance(entry, dict) or str(entry.get("image_id")) not in ids
        ]


def _edit_coco(
    content: dict[str, Any],
    labels: dict[int, str | None],
    names: dict[str, str],
    ids: dict[str, int],
    changes: Changes,
) -> None:
    """`labels` are by the identity of each usable annotation. Crowds follow their class."""
    before, categories, kept = coco.classes_in(content), content["categories"], []
    for category in categories:
        if names[key := str(category["id"])] != before[key]:
            category["name"] = names[key]
    for entry in content.get("annotations") or ():
        key = str(entry.get("category_id")) if isinstance(entry, dict) else ""
        label = labels.get(id(entry), changes.of_class(before[key]) if key in before else "")
        if label and label != names[key]:
            entry["category_id"] = _category(categories, names, label, ids.get(label))
        kept += [entry] * (label is not None)
    if "annotations" in content:
        content["annotations"] = kept
    used = {str(entry.get("category_id")) for entry in kept if isinstance(entry, dict)}
    content["categories"] = [
        category
        for category in categories
        if (key := str(category["id"])) in used or changes.of_class(names[key]) == names[key]
    ]


def _category(categories: list[Any], names: dict[str, str], label: str, wanted: int | None) -> Any:
    """The id of the class in this file, which gains it if need be."""
    for category in categories:
        if names[str(category["id"])] == label:
            return category["id"]
    if wanted is None or str(wanted) in names:
        wanted = max((int(key) for key in names if key.isdecimal()), default=0) + 1
    names[str(wanted)] = label
    categories.append({"id": wanted, "name": label, "supercategory": "none"})
    return wanted


def _voc(folder: Folder, paths: Sequence[str], changes: Changes) -> Rewritten:
    for path in (path for path in paths if path.lower().endswith(".xml")):
        if (root := voc.parse_voc(folder, path)) is None:
            continue
        changes.begin_file()
        image, before = voc.image_of(folder, path, root) or "", ElementTree.tostring(root)
        if image in changes.gone:
            changes.needless.add(path)
            continue
        for thing in root.findall("object"):
            if not (drawn := voc.drawn_in(root, thing, "")):
                continue
            if (label := changes.of_box(image, drawn)) is None:
                root.remove(thing)
            elif label and label != drawn.label:
                name = thing.find("name")
                name = ElementTree.SubElement(thing, "name") if name is None else name
                name.text = printable(label)
        if ElementTree.tostring(root) != before:
            yield path, ElementTree.tostring(root, "utf-8")


def _yolo(folder: Folder, paths: Sequence[str], changes: Changes) -> Rewritten:
    """Classes keep their numbers, those that are gone too, so that no other line must change."""
    configs = [path for path in paths if path.lower().endswith((".yaml", ".yml"))]
    listed = Reading("yolo")
    config = yolo.config_in(folder, configs[0], listed) if configs else {}
    given = yolo.class_names(folder, config, listed)
    texts = {p: folder.text(p).splitlines(keepends=True) for p in paths if p not in listed.files}
    boxes = (yolo.drawn_in(line, {}, "") for lines in texts.values() for line in lines)
    count = max([*given, *(int(box.label or 0) for box in boxes if box)], default=-1) + 1
    before = {str(number): given.get(number, str(number)) for number in range(count)}
    names = list(changes.renamed(before).values())
    names += [label for label in changes.labels if label not in names]
    for path, lines in texts.items():
        changes.begin_file()
        image, kept = yolo.image_of(folder, path) or "", []
        if image in changes.gone:
            changes.needless.add(path)
            continue
        for line in lines:
            drawn = yolo.drawn_in(line, given, "", "kpt_shape" in config)
            label = changes.of_box(image, drawn) if drawn else ""
            if label and label != names[int(float(line.split()[0]))]:
                names += [label] * (label not in names)
                line = re.sub(r"\S+", str(names.index(label)), line, count=1)
            kept += [line] * (label is not None)
        if kept != lines:
            yield path, "".join(kept).encode()
    if names == list(before.values()):
        return
    if in_config := isinstance(config.get("names"), list | dict):
        yield configs[0], _with_names(folder.text(configs[0]), names).encode()
    lists = folder.ending_in(".names", "classes.txt")
    for path in lists or ["classes.txt"] * (not in_config):
        yield path, "".join(" ".join(name.splitlines()) + "\n" for name in names).encode()


def _with_names(text: str, names: list[str]) -> str:
    """Only `names` and `nc` are written anew, so comments and the other keys stay as they are."""
    for key, node in reversed(yaml.compose(text, yaml.BaseLoader).value):
        if key.value in ("names", "nc"):
            numbered = dict(enumerate(names)) if isinstance(node, yaml.MappingNode) else names
            flow = yaml.safe_dump(
                numbered, default_flow_style=True, allow_unicode=True, width=10**9
            )
            last = node
            if isinstance(node, yaml.CollectionNode) and not node.flow_style:
                last = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
            value = flow.strip() if key.value == "names" else len(names)
            text = f"{text[: key.end_mark.index]}: {value}{text[last.end_mark.index :]}"
    return text


WRITERS: dict[str, Callable[[Folder, Sequence[str], Changes], Rewritten]] = {
    "coco": _coco,
    "voc": _voc,
    "yolo": _yolo,
}
