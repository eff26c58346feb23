"""The ways of classifying. Each is a file of this package that defines `METHOD`.

They are imported on first use, so that their names can be listed without loading the engine.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from core.runtime.errors import Refusal
from core.settings import GUIDED

if TYPE_CHECKING:
    from core.model.methods.method import Method

METHODS = (
    GUIDED,
    "relaxed",
    "hedged",
    "spectral",
    "greedy",
    "random",
    "ncut",
    "kmeans",
    "linkage",
    "folders",
    "flat",
)

DEFAULT_METHOD = GUIDED
GROUPS_METHOD = "folders"
SWEPT_METHODS = (GUIDED, "relaxed", "spectral", "hedged")


@cache
def method_named(name: str) -> "type[Method]":
    if name not in METHODS:
        raise Refusal(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
    kind: type[Method] = import_module(f"{__name__}.{name}").METHOD
    return kind
