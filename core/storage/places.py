"""Paths in a project file, which must lead to the images and tell nothing else of a computer.

The manifest lists each place outside the project's folder, and that folder itself, as its route
from the project file. A route that would spell out where the owner lives is cut to its last name.
The whole paths stay on the computer that saved them, for when the project file is moved alone.
"""

import json
import os
from collections import ChainMap
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

from core.dataset.items import digest_of
from core.dataset.names import is_outside, path_from
from core.dataset.stamps import holds
from core.runtime.atomic import replacing
from core.runtime.data import data_folder
from core.runtime.errors import Refusal

_MARK = "\0"
"""Begins a path that is told as the number of a place, and then a slash and a name, or nothing."""

Manifest = dict[str, Any]


def concealed(manifest: Manifest, file: Path) -> Manifest:
    """The manifest as it is to be saved in `file`. This computer remembers what is left out."""
    root, numbers = Path(manifest["root"]).absolute(), dict[tuple[Path, bool], int]()
    folder = (root if manifest["encoders"] else root.parent).resolve()

    def numbered(place: Path, relative: bool = False) -> str:
        return f"{_MARK}{numbers.setdefault((place, relative), len(numbers))}"

    def whole(text: str) -> str:
        return numbered(Path(text)) if Path(text).is_absolute() else text

    def within(text: str) -> str:
        above, _, name = text.rpartition("/")
        if text.startswith("../"):
            return f"{numbered(Path(os.path.normpath(folder / above)), True)}/{name}"
        return f"{numbered(Path(f'{above}/'))}/{name}" if Path(text).is_absolute() else text

    manifest = _respelled(manifest | {"root": str(root)}, whole, within)
    known: dict[str, Path] = {}
    for place, _ in numbers:
        route = _route(file.resolve().parent, place)
        while route in known:
            route = f"./{route}"
        known[route] = place
    _remember(manifest["identity"], file, known)
    places = [
        {"route": route, "relative": relative}
        for route, (_, relative) in zip(known, numbers, strict=True)
    ]
    return _in_passing(manifest, [place for place, _ in numbers]) | {"places": places}


def revealed(manifest: Manifest, file: Path) -> Manifest:
    """The manifest of `file`, with its paths as they are on this computer."""
    if not (listed := manifest["places"]):
        return manifest
    remembered, witnesses = _remembered(manifest["identity"], file), _witnesses(manifest)
    places = [
        _found(file, one["route"], remembered, witnesses.get(f"{_MARK}{number}"))
        for number, one in enumerate(listed)
    ]

    def whole(text: str) -> str:
        return str(places[int(text[1:])]) if text.startswith(_MARK) else text

    root = Path(whole(manifest["root"]))
    folder, beginnings = root if manifest["encoders"] else root.parent, list[str]()
    for place, one in zip(places, listed, strict=True):
        text = path_from(folder, place / "name") if one["relative"] else (place / "name").as_posix()
        text = text if is_outside(text) else f"../{folder.resolve().name}/{text}"
        text = text.removesuffix("name")
        while text in beginnings:  # Two places that have become one must not give equal ids.
            text += "./"
        beginnings.append(text)

    def within(text: str) -> str:
        number, _, name = text.partition("/")
        return beginnings[int(number[1:])] + name if text.startswith(_MARK) else text

    return _respelled(manifest, whole, within)


def _respelled(
    manifest: Manifest, whole: Callable[[str], str], within: Callable[[str], str]
) -> Manifest:
    """`whole` changes the system's own paths, and `within` those from the project's folder."""

    def some(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
        return {**fields, **{name: whole(fields[name]) for name in names if fields.get(name)}}

    def paths(texts: list[str]) -> tuple[str, ...]:
        return tuple(within(text) if _is_placed(text) else text for text in texts)

    items = manifest["items"]
    placed = {name for key in ("ids", "paths") for name in items[key] if _is_placed(name)}

    def edits(listed: list[dict[str, str]]) -> list[dict[str, str]]:
        return [e | {"target": within(e["target"])} if e["target"] in placed else e for e in listed]

    return some(manifest, "root") | {
        "settings": some(manifest["settings"], "labels", "model"),
        "encoders": [e | {"fields": some(e["fields"], "model")} for e in manifest["encoders"]],
        "label_files": paths(manifest["label_files"]),
        "items": items | {"ids": paths(items["ids"]), "paths": paths(items["paths"])},
        "edits": edits(manifest["edits"]),
        "applied": edits(manifest["applied"]),
    }


def _is_placed(text: str) -> bool:
    return text.startswith(_MARK) or is_outside(text)


def _in_passing(manifest: Manifest, places: list[Path]) -> Manifest:
    """Notes and the list of what was skipped lead nowhere, so last names are enough for them."""
    parents = [place.parent for place in places if place.parent.name]
    above = {text for up in parents for text in (f"{up}{os.sep}", f"{up}/", f"{up.as_posix()}/")}
    longest_first = sorted(above, key=len, reverse=True)

    def short(text: str) -> str:
        for beginning in longest_first if os.sep in text or "/" in text else ():
            text = text.replace(beginning, "")
        return text

    def skipped(one: dict[str, str]) -> dict[str, str]:
        path = PureWindowsPath(one["path"])  # It takes either slash.
        name = path.name if path.drive or is_outside(one["path"]) else one["path"]
        return {"path": name, "reason": one["reason"]}

    return manifest | {
        "notes": [short(note) for note in manifest["notes"]],
        **{
            key: manifest[key] | {"skipped": [skipped(one) for one in manifest[key]["skipped"]]}
            for key in ("found", "edited")
        },
    }


def _route(start: Path, place: Path) -> str:
    """Only the name, if the way leads into the home folder or through the top of the disk."""
    real, home = place.resolve(), Path("~").expanduser().resolve()
    with suppress(ValueError):  # On two drives.
        common = Path(os.path.commonpath([start, real]))
        if common.name and (common.is_relative_to(home) or not real.is_relative_to(home)):
            return PurePath(os.path.relpath(real, start)).as_posix()
    return "home" if real == home else real.name or "."


def _witnesses(manifest: Manifest) -> dict[str, tuple[str, str]]:
    """For each place, the path within it and the digest of an image that it should hold."""
    found: dict[str, tuple[str, str]] = {}
    items = manifest["items"]
    for path, digest in zip(items["paths"], items["digests"], strict=True):
        place, _, name = path.partition("/")
        found.setdefault(*((place, (name, digest)) if place[:1] == _MARK else ("", (path, digest))))
    if "" in found:
        found[manifest["root"]] = found[""]
    return found if manifest["encoders"] else {}


def _found(
    file: Path, route: str, remembered: Mapping[str, str], witness: tuple[str, str] | None
) -> Path:
    """At the end of the route, if the file has moved together with it; else where it last was."""
    beside = Path(os.path.normpath(file.resolve().parent / route))
    last = Path(remembered.get(route, beside))
    if last.resolve() == beside or not os.path.exists(beside):  # noqa: PTH110  It never raises.
        return last
    if witness and not holds(beside / witness[0], witness[1]) and os.path.exists(last):  # noqa: PTH110
        return last
    return beside


def _record_of(identity: str) -> Path:
    return data_folder() / "places" / f"{digest_of(identity.encode())}.json"


def _saves(identity: str) -> dict[str, dict[str, str]]:
    """For each file that the project was saved in, the latest last: its places, by their routes."""
    with suppress(OSError, ValueError, TypeError):
        return {
            file: dict(own)
            for file, own in dict(json.loads(_record_of(identity).read_bytes())).items()
        }
    return {}


def _remembered(identity: str, file: Path) -> Mapping[str, str]:
    """The file's own come first, since a copy of the project may have its own copy of the set."""
    saves = _saves(identity)
    return ChainMap(saves.get(str(file.resolve()), {}), *reversed(saves.values()))


def _remember(identity: str, file: Path, places: Mapping[str, Path]) -> None:
    """Without the record a project still opens, so failing to write it stops no save."""
    saves, record, name = _saves(identity), _record_of(identity), str(file.resolve())
    saves[name] = saves.pop(name, {}) | {route: str(place) for route, place in places.items()}
    with suppress(OSError, Refusal):
        record.parent.mkdir(parents=True, exist_ok=True)
        with replacing(record) as out:
            out.write(json.dumps(saves).encode())
