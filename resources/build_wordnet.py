"""Builds `core/hierarchy/names/wordnet.npz` from WordNet 3.0, as in Debian's `wordnet-base`.

python -m resources.build_wordnet [/usr/share/wordnet]
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.hierarchy.names.wordnet import FILE
from core.hierarchy.names.words import plural

FIELDS = {
    "Tops": 3, "animal": 5, "artifact": 6, "body": 8, "food": 13, "object": 17, "person": 18,
    "plant": 20, "substance": 27,
}  # fmt: skip
_ABSTRACT = {"physical_entity", "object", "whole", "living_thing", "organism", "causal_agent"}
_NOUN_OR_ADJECTIVE = "135"


class Synset(NamedTuple):
    field: int
    words: list[str]
    parents: list[int]
    is_instance: bool = False


def _lines(file: Path) -> Iterator[list[str]]:
    return (line.split() for line in file.read_text().splitlines() if not line.startswith(" "))


def _synsets(folder: Path) -> dict[int, Synset]:
    synsets = {}
    for offset, field, _, count, *rest in _lines(folder / "data.noun"):
        n = 2 * int(count, 16)
        links = rest[n + 1 : n + 1 + 4 * int(rest[n])]
        parents = [int(to) for how, to in zip(links[::4], links[1::4], strict=True) if how == "@"]
        synsets[int(offset)] = Synset(int(field), rest[:n:2], parents, "@i" in links[::4])
    return synsets


def _uses(folder: Path) -> dict[str, Counter[int]]:
    """By word and number of its noun sense, counted from 1. Its adjectives are under 0."""
    uses: dict[str, Counter[int]] = defaultdict(Counter)
    for key, number, count in _lines(folder / "cntlist.rev"):
        word, _, kind = key.partition("%")
        if kind[0] in _NOUN_OR_ADJECTIVE:
            uses[word][int(number) if kind[0] == "1" else 0] += int(count)
    return uses


def _shares(word: str, senses: list[Synset], uses: Counter[int]) -> list[float]:
    """Usage in prose, flattened and leant towards what people photograph."""
    fields = {sense.field for sense in senses}
    edible, alive = FIELDS["food"] in fields, fields & {FIELDS["animal"], FIELDS["plant"]}
    weights = []
    for number, sense in enumerate(senses, 1):
        weight = (uses[number] + 1) ** 0.5 / number**0.5
        if sense.field == FIELDS["person"] or (edible and sense.field == FIELDS["plant"]):
            weight /= 4
        if sense.field not in FIELDS.values() or (alive and sense.field == FIELDS["substance"]):
            weight /= 6  # An abstraction, a fur or a timber.
        if sense.words[0].lower().replace("_", "") != word.replace(
            "_", ""
        ):  # It is better known by another word.
            weight /= 2
        weights.append(weight)
    return [weight / (sum(weights) + uses[0] ** 0.5 / 3) for weight in weights]


def _amend(index: dict[str, list[int]], synsets: dict[int, Synset]) -> dict[int, str]:
    """Add the groups of `wordnet_headings.txt` to `synsets`, and give all its headings."""

    def sense_of(key: str) -> int:
        word, field, *number = key.split("/")
        senses = [sense for sense in index[word] if synsets[sense].field == FIELDS[field]]
        return senses[int(number[0]) - 1 if number else 0]

    text = re.sub("#.*", "", Path(__file__).with_name("wordnet_headings.txt").read_text())
    headings = {}
    for entry in filter(None, map(str.strip, re.split("[;\n]", text))):
        group, _, keys = entry.partition(" = ")
        if members := [synsets[sense_of(key)] for key in keys.split()]:
            parent = sense_of(group) if "/" in group else max(synsets) + 1
            if parent not in synsets:
                synsets[parent], headings[parent] = Synset(members[0].field, [group], []), group
            for member in members:
                member.parents.append(parent)
        else:
            key, _, heading = entry.partition(" ")
            headings[sense_of(key)] = heading or plural(key.partition("/")[0].replace("_", " "))
    return headings


def build(folder: Path) -> None:
    synsets, uses = _synsets(folder), _uses(folder)
    index = {row[0]: list(map(int, row[-int(row[2]) :])) for row in _lines(folder / "index.noun")}
    headings = _amend(index, synsets)
    kept = {n: s for n, s in synsets.items() if s.field in FIELDS.values() and not s.is_instance}
    # Links to the abstractions at the top are cut: "organism" would make flowers kin to birds.
    kinds = {n for n, synset in kept.items() if synset.words[0] not in _ABSTRACT}
    parents = {n: [one for one in synset.parents if one in kinds] for n, synset in kept.items()}

    @cache
    def ancestors(sense: int) -> frozenset[int]:
        return frozenset([sense]).union(*map(ancestors, parents[sense]))

    sizes = Counter(kind for sense in kept for kind in ancestors(sense))

    lemmas: dict[str, dict[int, int]] = {}
    for word, senses in index.items():
        shares = _shares(word, [synsets[sense] for sense in senses], uses[word])
        own = {s: max(round(255 * p), 1) for s, p in zip(senses, shares, strict=True) if s in kept}
        if own:
            spelt = re.sub("[_-]", " ", word)
            lemmas[spelt] = own | lemmas.get(spelt, {})
    meanings = [lemmas[word] for word in sorted(lemmas)]

    def text(lines: list[str]) -> np.ndarray:
        return np.frombuffer("\n".join(lines).encode(), np.uint8)

    np.savez_compressed(
        FILE,
        senses=np.array(list(kept), np.int32),
        fields=np.array([synset.field for synset in kept.values()], np.uint8),
        sizes=np.array([sizes[sense] for sense in kept], np.int32),
        words=text([synset.words[0].replace("_", " ") for synset in kept.values()]),
        headings=text([headings.get(sense, "") for sense in kept]),
        parents=np.array([one for own in parents.values() for one in own], np.int32),
        parent_starts=np.array([0, *accumulate(map(len, parents.values()))], np.int32),
        lemmas=text(sorted(lemmas)),
        lemma_starts=np.array([0, *accumulate(map(len, meanings))], np.int32),
        meanings=np.array([sense for own in meanings for sense in own], np.int32),
        shares=np.array([share for own in meanings for share in own.values()], np.uint8),
    )


if __name__ == "__main__":
    build(Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/wordnet"))
