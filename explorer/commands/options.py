"""The flags that several commands share."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from glob import glob
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from core.model.methods import METHODS
from core.runtime.errors import Refusal
from core.settings import REPRESENTATIONS, Depth, Settings

Folder = Annotated[
    Path | None,
    Argument(help="A folder of labelled images, or an .npz of vectors; else the sample."),
]
ProjectFile = Annotated[Path, Argument(metavar="FILE.taxo", help="A saved project.")]
Images = Annotated[
    list[Path],
    Argument(
        metavar="IMAGE_OR_FOLDER...",
        help="Or .npz files, for a project of vectors.",
        readable=False,  # One that cannot be read must not stop the others.
    ),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
OUTPUT = Option("--output", "-o", metavar="FILE.taxo", help="Save the project here.")
Replace = Annotated[
    bool,
    Option("--replace", help="Discard the work in the project that -o names, if there is one."),
]
TaxonomyFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Your own groups: a table, Newick, or an exported graph."),
]
Jobs = Annotated[int | None, Option(min=1, help="Threads to use; else all cores.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Describe the images on this Dask cluster.")
]
Repeats = Annotated[int, Option(min=1, help="Random splits to average over.")]
METHOD_HELP = f"One of {', '.join(METHODS)}."
Alpha = Annotated[float | None, Option(help="From 0, slowest and most accurate, to 1.")]
DepthText = Annotated[
    str, Option("--depth", help="Levels before nodes are terminal: a number, full, or auto.")
]
Fraction = Annotated[
    float | None, Option(help="Share of the training images that branch classifiers may rest on.")
]

Closer = Annotated[
    float | None,
    Option(metavar="M", help="With best, in place of α: the share of images that get SigLIP."),
]
Meaning = Annotated[
    float | None,
    Option(
        metavar="M",
        help="How much names count in guided's tree, from 0 to 1; else as they agree with looks.",
    ),
]
COSTS = "classifiers, kernel_evaluations, seconds or total_seconds"

_SETTINGS: dict[str, tuple[Any, str]] = {
    "features": (
        str,
        f"{', '.join(REPRESENTATIONS)}; + joins them. auto is the best that needs no download.",
    ),
    "labels": (str | None, "A table, or a file of boxes; or names, folders or none."),
    "image_column": (str | None, "The column of the table that names the images."),
    "label_column": (str | None, "The column of the table that holds the labels."),
    "train_per_class": (int | None, "This many training images a class, and the rest for testing."),
    "max_per_class": (int, "The most images of a class in each part of the split."),
    "first_images": (bool, "Train on each class's first images, not on random ones."),
    "first_classes": (int | None, "Use only this many classes, the first by name."),
    "exclude": (list[str] | None, "Leave out this class, or folder of classes. May be repeated."),
    "unlabelled": (list[str] | None, "Take this subfolder as unlabelled. May be repeated."),
    "class_depth": (int | None, "Take the folders this many levels down as the classes."),
    "group_bursts": (
        bool | None,
        "Keep each scene on one side of the split: by default, unless a paper's protocol is set.",
    ),
    "split_by": (str | None, "Keep each value of this column, such as a site, on one side."),
    "words": (int | None, "Vocabulary size; else 200 for pyramid and 8000 for bag."),
    "vocabulary": (str, "How pyramid learns its words: kmeans or gmm."),
    "model": (str, "A folder that holds the model or, for pretrained, a Hugging Face name."),
    "seed": (int, "One seed gives one result."),
}
_LISTS = ("exclude", "unlabelled")


def takes_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Put a flag for every field of `Settings` in place of the command's `settings` parameter."""

    @functools.wraps(command)
    def with_flags(**values: Any) -> None:
        given = {name: values.pop(name) for name in _SETTINGS}
        given |= {name: given[name] or () for name in _LISTS}
        command(settings=Settings(**given), **values)

    usual, keyword = Settings(), inspect.Parameter.KEYWORD_ONLY
    own = [
        p.replace(kind=keyword)
        for name, p in inspect.signature(command).parameters.items()
        if name != "settings"
    ]
    flags = [
        inspect.Parameter(
            name,
            keyword,
            default=None if name in (*_LISTS, "group_bursts") else getattr(usual, name),
            annotation=Annotated[kind, Option(_flag(name), help=text)],
        )
        for name, (kind, text) in _SETTINGS.items()
    ]
    with_flags.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in own + flags}
    return with_flags


def _flag(name: str) -> str:
    word = name.replace("_", "-")
    return f"--{word}/--no-{word}" if name == "group_bursts" else f"--{word}"


def with_wildcards(paths: list[Path]) -> list[Path]:
    """The shells of Windows leave * and ? to the program. Brackets are just part of a name."""
    found: list[Path] = []
    for path in paths:
        wild = re.search("[*?]", str(path)) and not os.path.lexists(path)
        matches = glob(str(path).replace("[", "[[]")) if wild else []  # noqa: PTH207
        found += map(Path, sorted(matches) or [str(path)])
    return found


def depth_from(text: str) -> Depth:
    if text == "auto":
        return "auto"
    if text in ("full", "none"):
        return None
    if not text.isdecimal():
        raise Refusal(f"--depth is a whole number from 0, full or auto, not {text!r}.")
    return int(text)
