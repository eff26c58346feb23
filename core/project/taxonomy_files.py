"""A taxonomy from a file, as the user's own groups: its names are matched to the classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from core.dataset.names import clean, some_names
from core.dataset.readers.taxonomies import IsClass, is_taxonomy, read_taxonomy
from core.dataset.readers.trees import Lineage
from core.dataset.scan import Scan
from core.project.groups import Groups
from core.project.naming import UNNAMED_GROUP, is_unnamed
from core.project.project import Project
from core.runtime.errors import Refusal
from core.runtime.progress import Progress

_LISTED = 50


class Placement(NamedTuple):
    groups: Groups
    """For every class, the groups above it."""
    unmatched: list[str]
    """The file's names that are no class."""
    unplaced: list[str]
    """The classes that it does not name. They are in no group."""

    def notes(self) -> list[str]:
        lists = {
            "Names that match no class": self.unmatched,
            "Classes with no place": self.unplaced,
        }
        return [
            f"{what} in the taxonomy: {some_names(names, _LISTED)}."
            for what, names in lists.items()
            if names
        ]


def with_taxonomy(
    project: Project, path: str | PathLike[str], *, progress: Progress | None = None
) -> tuple[Project, Placement]:
    """The project with the file's groups in place of its own, and how the two matched."""
    found, own = placement(project, Path(path), progress or Progress()), project.annotations
    return project.annotated(replace(own, groups=own.groups | found.groups)), found


def placement(project: Project, path: Path, progress: Progress) -> Placement:
    revision = project.revision()
    found = placed(path, revision.classes, progress, revision.successors)
    # The classifier may still have classes that have been merged or renamed since.
    earlier = {name: found.groups.get(revision.became(name), ()) for name in project.classes}
    return found._replace(groups=earlier | found.groups)


def regrouped(found: Scan, path: Path, progress: Progress) -> Scan:
    own = placed(path, list(found.counts), progress)
    return replace(found, parents=found.parents | own.groups, notes=(*found.notes, *own.notes()))


def holds_taxonomy(project: Project, path: Path, progress: Progress) -> bool:
    return is_taxonomy(path, _finder(project.revision().classes, {}), progress)


def placed(
    path: Path, classes: Sequence[str], progress: Progress, former: Mapping[str, str] | None = None
) -> Placement:
    """`former` gives the classes that some names have become."""
    if not classes:
        raise Refusal(f"There are no classes yet for {path} to group. Label some images first.")
    now, ever = _finder(classes, {}), _finder(classes, former or {})
    entries, lineages = read_taxonomy(path, ever, progress), dict[str, Lineage]()
    for name, lineage in entries:
        if (own := now(name)) and lineages.setdefault(own, lineage) != lineage:
            raise Refusal(f"{path} puts {name} in two places. Leave it in one.")
    for name, lineage in entries:  # A class may go by an earlier name, or be one of the groups.
        lineages.setdefault(ever(name) or "", lineage)
    inner = {g: own[:n] for _, own in entries for n, g in enumerate(own, 1) if isinstance(g, str)}
    for group, lineage in inner.items():
        lineages.setdefault(ever(group) or "", lineage)
    lineages.pop("", None)
    if not lineages:
        example = f", such as {entries[0][0]}," if entries else ""
        raise Refusal(f"No name in {path}{example} is one of the classes, such as {classes[0]}.")
    if not any((groups := _named(lineages)).values()):
        raise Refusal(f"{path} puts no class in a group.")
    unmatched = (name for name, _ in entries if not (ever(name) or name in inner))
    return Placement(
        {name: groups.get(name, ()) for name in classes},
        list(dict.fromkeys(unmatched)),
        [name for name in classes if name not in groups],
    )


def _finder(classes: Iterable[str], former: Mapping[str, str]) -> IsClass:
    """From a name to its class: as it is spelled, or else but for case, spaces and dashes."""
    exact = {name: name for name in classes}
    exact = {old: new for old, new in former.items() if new in exact} | exact
    alike = defaultdict[str, set[str]](set)
    for name, own in exact.items():
        for spelling in (name, name.rpartition("/")[2]):
            alike[_loosely(spelling)].add(own)
    loose = {key: own.pop() for key, own in alike.items() if len(own) == 1 and key}
    return lambda name: exact.get(name) or loose.get(_loosely(name))


def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]", "", clean(name).casefold())


def _named(lineages: Mapping[str, Lineage]) -> Groups:
    """A group with no name gets a number, unless it holds one class, or just what another does."""
    paths = {name: [own[:n] for n in range(1, len(own) + 1)] for name, own in lineages.items()}
    sizes = Counter(path for own in paths.values() for path in own)
    taken = {path[-1] for path in sizes if is_unnamed(str(path[-1]))}
    free = (UNNAMED_GROUP.format(n) for n in range(1, len(sizes) + 1))
    numbers = defaultdict[Lineage, str]((name for name in free if name not in taken).__next__)
    groups = {}
    for name, own in paths.items():
        seen = {1, len(paths), *(sizes[path] for path in own if isinstance(path[-1], str))}
        above = []
        for path in own:
            if isinstance(path[-1], str):
                above.append(clean(path[-1]))
            elif sizes[path] not in seen:
                above.append(numbers[path])
                seen.add(sizes[path])
        groups[name] = tuple(above)
    return groups
