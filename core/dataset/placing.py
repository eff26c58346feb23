"""Which side of the split the images go to that edits bring in."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.dataset.dataset import Dataset
from core.dataset.items import LEFT_OUT, SPARE, TEST, TRAIN, VAL
from core.dataset.scenes import same_file, same_picture, scenes_of
from core.dataset.sites import TRAINING_SHARE
from core.dataset.split import rank_of
from core.runtime.arrays import Ints

_FEW = 3


@dataclass(frozen=True, eq=False)
class Placing:
    source: Dataset
    labels: Sequence[str | None]
    parts: Ints
    """It is filled in."""
    seed: int

    def arrivals(self, rows: Sequence[int], has_tests: bool) -> None:
        """Newly labelled images join their scene's side; else they train.

        Where there is nothing to test on, a spot check tests. Without one the usual share of each
        class is held out; but not its first few labels, unless no class has more.
        """
        if not rows:
            return
        scenes, parts, source = self._scenes, self.parts, self.source
        sides = {scenes[row]: parts[row] for row in np.flatnonzero(parts < LEFT_OUT).tolist()}
        if source.tested_by_check:
            sides = {scenes[row]: TEST for row in source.checked.tolist()} | sides
        by_class: dict[str | None, list[int]] = defaultdict(list)
        for row in self._ranked(rows):
            by_class[self.labels[row]].append(row)
        share = 1 if has_tests or source.tested_by_check else TRAINING_SHARE
        largest = max(by_class.values(), key=len)
        for own in by_class.values():
            quota = max(round(share * len(own)), min(_FEW, len(own) - (own is largest)), 1)
            for place, row in enumerate(own):
                parts[row] = sides.setdefault(scenes[row], TRAIN if place < quota else TEST)

    def accepted(self, rows: Sequence[int]) -> None:
        """The model's own labels never test. They train, unless their scene is held out."""
        if rows:
            scenes, out = self._scenes, np.flatnonzero(np.isin(self.parts, (VAL, TEST)))
            held = {scenes[row] for row in np.setdiff1d(out, rows).tolist()}
            self.parts[rows] = [SPARE if scenes[row] in held else TRAIN for row in rows]

    def give_training_images(self, own: set[int]) -> None:
        """A class made of held-out images alone would vanish, so most of them cross over.

        The user's own split is never crossed, and no image leaves the others of its scene behind.
        """
        parts = self.parts
        if not own or any(parts[row] == TRAIN for row in own):
            return
        scenes, movable = self._scenes, (SPARE,) if self.source.given_split else (SPARE, TEST)
        tested = {scenes[row] for row in np.flatnonzero(parts == TEST).tolist() if row not in own}
        free = [
            row
            for row in self._ranked(sorted(own))
            if parts[row] in movable
            and self.source.items[row].part not in ("val", "test")
            and scenes[row] not in tested
        ]
        crossing = {scenes[row] for row in free[: round(TRAINING_SHARE * len(free))]}
        parts[[row for row in free if scenes[row] in crossing]] = TRAIN

    def whole_scenes(self, chosen: Mapping[int, int], accepted: Collection[int]) -> None:
        """An image that the user moves takes its scene along, or its twins would flatter the test.

        Only the user's own moves can part a scene, and not even those a site.
        """
        source, parts = self.source, self.parts
        is_plain = source.plain and not source.split_by
        scenes = same_file(source.items).tolist() if is_plain else self._scenes
        used = np.flatnonzero(parts < LEFT_OUT).tolist()
        if source.split_by:
            sides = {scenes[row]: parts[row] for row in sorted(used, key=lambda row: -parts[row])}
        else:
            sides, used = {}, [row for row in used if row not in chosen]
        sides |= {scenes[row]: part for row, part in chosen.items()}
        for row in used:
            side = sides.get(scenes[row], parts[row])
            parts[row] = SPARE if side != TRAIN and row in accepted else side

    def _ranked(self, rows: Sequence[int]) -> list[int]:
        """In the order of choosing. A scene takes the place of its first file."""
        items, leaders = self.source.items, dict[int, str]()
        ranks = {r: leaders.setdefault(self._scenes[r], rank_of(items[r], self.seed)) for r in rows}
        return sorted(rows, key=ranks.__getitem__)

    @cached_property
    def _scenes(self) -> list[int]:
        """A spot check speaks for its batch, bursts and all, so it holds out only its copies."""
        items, by_check = self.source.items, self.source.tested_by_check
        scenes = same_picture(items) if by_check else scenes_of(items, self.labels)
        return list(self.source.with_sites(scenes).tolist())
