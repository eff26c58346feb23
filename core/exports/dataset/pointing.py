"""The files that point at a set's images: `data.yaml`, Darknet's `.data`, and lists of images."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import yaml

from core.dataset.readers import voc, yolo_config
from core.dataset.readers.box_files import BoxFiles
from core.dataset.readers.parts import PLAIN_NAMES, part_in
from core.exports.dataset.changes import Changes
from core.runtime.errors import Refusal

_PLACES = (*PLAIN_NAMES, "minival")
_DARKNET = re.compile(r"(?m)^([ \t]*(train|valid|test|names|classes)[ \t]*=[ \t]*)([^\r\n]*)")


def pointed(
    changes: Changes,
    paths: Sequence[str],
    written: Mapping[str, bytes],
    place: Callable[[str], Path],
) -> Iterator[tuple[str, bytes]]:
    """Those that change, so that they name what is in the export, by relative paths.

    `paths` are its files, `written` those that have changed already, and `place` where each goes.
    """
    read = changes.files
    texts = [path for path in paths if path.lower().endswith((".txt", ".names"))]
    texts = [path for path in texts if path not in read.said]
    found = BoxFiles("", replace(read.folder, documents=texts), paths)

    def text(path: str) -> str:
        return written[path].decode() if path in written else found.folder.text(path)

    def leading(path: str, entry: str) -> str | None:
        if target := yolo_config.located(found, path, entry):
            return _relative(place(target), place(path))
        changes.notes.append(f"{path} names {entry}, which is not in the set.")
        return None

    for path in found.marked(yolo_config.YAML, r"\b(names|nc)\W?\s*:"):
        with suppress(Refusal):  # It was not read, and is copied as it is.
            for config in yolo_config.configs_in(found, [path]).values():
                # With no `path`, Ultralytics starts from this file. `download` fetches the source.
                values: dict[str, Any] = {
                    key: None for key in ("path", "download") if key in config
                }
                for key in _PLACES:
                    before = yolo_config.entries_of(config, key)
                    now = [own for entry in before if (own := leading(path, entry))]
                    if now != before:
                        values[key] = now if len(now) > 1 else next(iter(now), None)
                if values:
                    yield path, with_values(text(path), values).encode()
    for path in found.marked(".data", r"(?m)^\s*classes\s*="):
        with suppress(Refusal):
            content = text(path)
            values = {key: own.strip() for _, key, own in _DARKNET.findall(content)}
            if (names := yolo_config.located(found, path, values.get("names", "?"))) in written:
                values["classes"] = str(written[str(names)].count(b"\n"))
            values |= {k: leading(path, v) or "" for k, v in values.items() if k != "classes"}
            yield path, _DARKNET.sub(lambda m: m[1] + values[m[2]], content).encode()  # noqa: B023
    for path in (path for path in texts if not path.lower().endswith(yolo_config.NAME_LISTS)):
        with suppress(Refusal):
            lines = text(path).splitlines(keepends=True)
            if (kept := _list(changes, found, path, lines, place)) != lines:
                yield path, "".join(kept).encode()


def _list(
    changes: Changes, found: BoxFiles, path: str, lines: list[str], place: Callable[[str], Path]
) -> list[str]:
    """Without the photos that are gone. Any other text stays as it is."""
    of_voc = "imagesets/" in path.casefold()
    named = of_voc or path in changes.files.paths or part_in(PurePath(path).name)
    if not (
        named or (lines and "." in lines[0] and yolo_config.listed_in(found, path, lines[:1])[0])
    ):
        return lines
    listed_in = voc.listed_in if of_voc else yolo_config.listed_in
    # A line may go on after the name, as with the 1 or -1 of VOC's lists for each class.
    starts = [(line.rsplit(maxsplit=1) or [""])[0] for line in lines]
    images, begun = listed_in(found, path, lines), listed_in(found, path, starts)
    of_yolo, kept = changes.files.reading.source == "yolo" and not of_voc and any(images), []
    for line, image, other in zip(lines, images, begun, strict=True):
        if (image or other) in changes.gone:
            continue
        if of_yolo and image and "." in PurePath(line).name:
            line = f"./{_relative(place(image), place(path))}\n"  # Or it is taken from the cwd.
        elif of_yolo and not image and os.path.isabs(line):  # noqa: PTH117
            changes.notes.append(f"{path} named images that are not in the set.")
            continue
        kept.append(line)
    return kept


def _relative(target: Path, file: Path) -> str:
    return Path(os.path.relpath(target, file.parent)).as_posix()


def with_values(text: str, values: Mapping[str, Any]) -> str:
    """YAML with these keys written anew, or taken out for None. Comments and the rest stay."""

    def pair(key: str) -> str:
        flow = yaml.safe_dump([values[key]], default_flow_style=True, allow_unicode=True, width=1e9)
        return f"{key}: {flow.strip()[1:-1]}"

    root = yaml.compose(text, yaml.BaseLoader)
    new = values.keys() - {key.value for key, _ in root.value}
    for key, node in reversed(root.value):
        if key.value not in values:
            continue
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        start, end = key.start_mark.index, len(text[: node.end_mark.index].rstrip())
        if end < start:  # An alias has the place of its anchor.
            end = start + len(re.split(r"[,}#\r\n]", text[start:])[0])
        own = pair(key.value) if values[key.value] is not None or root.flow_style else ""
        text = text[:start] + own + text[end:]
    first, between = root.value[0][0].start_mark.index, ", " if root.flow_style else "\n"
    return text[:first] + "".join(pair(key) + between for key in sorted(new)) + text[first:]
