"""Broad kinds of thing, which images can tell apart when a word cannot."""

from functools import cache
from typing import NamedTuple

from core.hierarchy.names.wordnet import Sense, wordnet


class Kind(NamedTuple):
    caption: str
    realm: str
    """The widest heading above it, if there is one."""
    headings: tuple[str, ...] = ()
    """Those that it stands for. With none, it stands for its whole realm."""


KINDS = (
    Kind("an animal", "animals"),
    Kind("a mammal", "animals", ("mammals",)),
    Kind("a bird", "animals", ("birds",)),
    Kind("a fish", "animals", ("fish",)),
    Kind("a reptile", "animals", ("reptiles",)),
    Kind("an amphibian", "animals", ("amphibians",)),
    Kind("an insect", "animals", ("insects", "arachnids")),
    Kind("a butterfly", "animals", ("insects",)),
    Kind("a crustacean", "animals", ("crustaceans",)),
    Kind("a mollusk", "animals", ("molluscs",)),
    Kind("a sea creature", "animals", ("aquatic animals",)),
    Kind("a flower", "plants"),
    Kind("a tree", "plants"),
    Kind("a plant", "plants", ("plants", "leaves")),
    Kind("some food", "food"),
    Kind("a fruit", "food", ("fruit",)),
    Kind("a vegetable", "food", ("vegetables",)),
    Kind("a drink", "food", ("drinks", "dairy products")),
    Kind("a dish of food", "food", ("dishes", "desserts", "baked goods", "meat", "seafood")),
    Kind("a household object", "man-made things"),
    Kind("a device", "man-made things"),
    Kind("a symbol", "man-made things"),
    Kind("a vehicle", "man-made things", ("vehicles",)),
    Kind("a musical instrument", "man-made things", ("musical instruments",)),
    Kind("a piece of clothing", "man-made things", ("clothes", "footwear")),
    Kind("a piece of furniture", "man-made things", ("furniture",)),
    Kind("a building", "man-made things", ("buildings",)),
    Kind("a tool", "man-made things", ("tools",)),
    Kind("a microorganism", "", ("microorganisms",)),
    Kind("a mushroom", "", ("fungi",)),
    Kind("a person", "", ("people", "body parts")),
    Kind("a body part", "", ("body parts",)),
    Kind("a landscape", "", ("landforms", "bodies of water")),
    Kind("a mineral", "", ("minerals", "gems", "metals", "rocks")),
)


@cache
def kinds_of(sense: Sense) -> frozenset[Kind]:
    """Those that stand for it. A trilobite, having none, may pass for any kind of its realm."""
    own = headings_of(sense)
    exact = frozenset(kind for kind in KINDS if own.intersection(kind.headings))
    return exact or frozenset(kind for kind in KINDS if kind.realm in own)


def captions_of(sense: Sense) -> set[Kind]:
    """Its own kinds, and those that stand for its whole realm."""
    own = headings_of(sense)
    return {kind for kind in KINDS if kind.realm in own and not kind.headings} | kinds_of(sense)


def headings_of(sense: Sense) -> set[str]:
    return set(filter(None, map(wordnet().heading, wordnet().ancestors(sense))))
