"""The files that point at a set's images: `data.yaml`, Darknet's `.data`, and lists of images."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import yaml

from core.dataset.names import is_outside
from core.dataset.readers import voc, yolo_config
from core.dataset.readers.box_files import BoxFiles
from core.dataset.readers.parts import PLAIN_NAMES, part_in
from core.dataset.readers.yolo_config import NAME_LISTS, YAML, entries_of, located
from core.exports.dataset.changes import Changes
from core.runtime.errors import Refusal

_DARKNET = re.compile(r"(?m)^([ \t]*(train|valid|test|names|classes)[ \t]*=[ \t]*)(\S[^\r\n]*)")


class Pointing:
    """Makes them name what is in the export, by relative paths, and no photo that is gone."""

    def __init__(
        self, changes: Changes, paths: Sequence[str], place: Callable[[str], Path]
    ) -> None:
        """`paths` are the export's files, and `place` says where each goes."""
        self._changes, self._place, read = changes, place, changes.files
        texts = [p for p in paths if p.lower().endswith((".txt", ".names")) and p not in read.said]
        self._found = BoxFiles("", replace(read.folder, documents=texts), paths)
        self._label_files = set(read.paths)

    def files(self, written: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
        """Those that change. `written` have changed already."""
        found = self._found
        kinds: list[tuple[list[str], Callable[[str, str], str]]] = [
            (found.marked(YAML, yolo_config.MARK), self._config),
            (found.marked(".data", r"(?m)^\s*classes\s*="), partial(self._darknet, written)),
            ([p for p in found.folder.documents if not p.lower().endswith(NAME_LISTS)], self._list),
        ]
        for paths, rewrite in kinds:
            for path in paths:
                with suppress(Refusal):  # It was never read, and is copied as it is.
                    text = written[path].decode() if path in written else found.folder.text(path)
                    if (now := rewrite(path, text)) != text:
                        yield path, now.encode()

    def _config(self, path: str, text: str) -> str:
        """With no `path`, Ultralytics starts from the file's folder. `download` gets the source."""
        config = yolo_config.configs_in(self._found, [path]).get(path, {})
        given = {key: entries_of(config, key) for key in (*PLAIN_NAMES, "minival")}
        targets = (located(self._found, path, entry) for own in given.values() for entry in own)
        if not config or not (path in self._label_files or any(targets)):
            return text  # It is of another set.
        values: dict[str, Any] = dict.fromkeys({"path", "download"} & config.keys())
        for key, entries in given.items():
            if (now := [own for entry in entries if (own := self._entry(path, entry))]) != entries:
                values[key] = now if len(now) > 1 else next(iter(now), None)
        return with_values(text, values)

    def _darknet(self, written: Mapping[str, bytes], path: str, text: str) -> str:
        values = {key: own.strip() for _, key, own in _DARKNET.findall(text)}
        if names := written.get(located(self._found, path, values.get("names", "")) or ""):
            values["classes"] = str(len(names.splitlines()))
        values |= {key: self._entry(path, own) for key, own in values.items() if key != "classes"}
        return _DARKNET.sub(lambda line: line[1] + values[line[2]], text)

    def _entry(self, path: str, entry: str) -> str:
        if target := located(self._found, path, entry):
            return self._relative(target, path)
        self._changes.notes.append(f"{path} no longer names {entry}, which is not in the set.")
        return ""

    def _list(self, path: str, text: str) -> str:
        """Any text that is no list of images stays as it is."""
        found, changes, lines = self._found, self._changes, text.splitlines(keepends=True)
        of_voc = "imagesets/" in path.casefold()
        listed_in = voc.listed_in if of_voc else yolo_config.listed_in
        named = of_voc or path in self._label_files or part_in(PurePath(path).name)
        if not lines or not (named or ("." in lines[0] and any(listed_in(found, path, lines[:9])))):
            return text
        # A line may go on after the name, as with the 1 or -1 of VOC's lists for each class.
        starts = [(line.rsplit(maxsplit=1) or [""])[0] for line in lines]
        images, begun = listed_in(found, path, lines), listed_in(found, path, starts)
        of_yolo, kept = changes.files.reading.source == "yolo" and not of_voc and any(images), []
        for line, image, other in zip(lines, images, begun, strict=True):
            if (image or other) in changes.gone:
                continue
            if of_yolo and image and "." in PurePath(line).name:
                # Without the dot, Ultralytics starts from the working directory.
                kept.append(f"./{self._relative(image, path)}\n")
            elif of_yolo and is_outside(line.replace("\\", "/")):
                changes.notes.append(f"{path} no longer names images that are not in the set.")
            else:
                kept.append(line)
        return "".join(kept)

    def _relative(self, target: str, path: str) -> str:
        return Path(os.path.relpath(self._place(target), self._place(path).parent)).as_posix()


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
