"""WordNet 3.0's nouns for things that can be seen. `resources/build_wordnet.py` writes the file."""

from bisect import bisect_left
from functools import cache
from pathlib import Path

import numpy as np

from core.hierarchy.names.words import singulars

FILE = Path(__file__).with_name("wordnet.npz")

Sense = int
"""A synset's offset in WordNet 3.0, as in ImageNet's `n01443537`."""
NO_SENSE = 0


class WordNet:
    """Flat arrays that are searched in place, so that loading builds nothing."""

    def __init__(self) -> None:
        with np.load(FILE) as file:
            self._arrays = arrays = dict(file)
        self._lemmas, self._words, self._headings = (
            arrays.pop(name).tobytes().decode().split("\n")
            for name in ("lemmas", "words", "headings")
        )
        self._senses: list[Sense] = arrays["senses"].tolist()
        self._ancestors: dict[Sense, frozenset[Sense]] = {}

    def __contains__(self, sense: Sense) -> bool:
        return self._senses[self._row(sense) % len(self._senses)] == sense

    def senses_of(self, lemma: str) -> dict[Sense, float]:
        """The share of a word's uses that each sense has. The rest are not of things."""
        row = bisect_left(self._lemmas, lemma)
        if self._lemmas[row % len(self._lemmas)] != lemma:
            return {}
        span = slice(*self._arrays["lemma_starts"][row : row + 2])
        senses, shares = (self._arrays[name][span].tolist() for name in ("meanings", "shares"))
        return {sense: share / 255 for sense, share in zip(senses, shares, strict=True)}

    def look_up(self, phrase: str) -> dict[Sense, float]:
        """Like `senses_of`, for a plural too. `glasses` is both a word and a plural,
        and `binocular` is known only as `binoculars`."""
        singular = next(filter(None, map(self.senses_of, singulars(phrase))), {})
        own = self.senses_of(phrase)
        if own and singular and phrase.endswith("s") and not phrase.endswith("ss"):
            return {sense: share / 2 for sense, share in (singular | own).items()}
        return own or singular or self.senses_of(f"{phrase}s")

    def parents(self, sense: Sense) -> list[Sense]:
        row = self._row(sense)
        start, stop = self._arrays["parent_starts"][row : row + 2]
        parents: list[Sense] = self._arrays["parents"][start:stop].tolist()
        return parents

    def ancestors(self, sense: Sense) -> frozenset[Sense]:
        """The sense itself is among them."""
        if sense not in self._ancestors:
            above = map(self.ancestors, self.parents(sense))
            self._ancestors[sense] = frozenset([sense]).union(*above)
        return self._ancestors[sense]

    def word(self, sense: Sense) -> str:
        return str(self._words[self._row(sense)])

    def heading(self, sense: Sense) -> str:
        """What a group of such things is plainly called; empty if only specialists have a word."""
        return str(self._headings[self._row(sense)])

    def field(self, sense: Sense) -> int:
        """The number of its lexicographer file: animals, artifacts, food, plants and so on."""
        return int(self._arrays["fields"][self._row(sense)])

    def rarity(self, sense: Sense) -> float:
        """Minus the logarithm of the share of all senses that lie under it."""
        return float(np.log(len(self._senses) / self._arrays["sizes"][self._row(sense)]))

    def _row(self, sense: Sense) -> int:
        return bisect_left(self._senses, sense)


@cache
def wordnet() -> WordNet:
    return WordNet()
