"""Class names cut to fit, so that none can be read as another."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile

_WORD_STARTS = re.compile(r"(?<=[/ _.-])[^/ _.-]|(?<=[a-z])[A-Z]|(?<=\D)\d")
_LEAST_HEAD = 3


class ShortNames:
    def __init__(self, names: Sequence[str]) -> None:
        self._sorted = sorted(set(names))

    def of(self, name: str, fits: Callable[[str], bool]) -> str:
        """The name if it fits. Else some of it, around "…", that no other name could be cut to.

        Where there is room for no such part, a number tells it from the others.
        """
        if fits(name):
            return name
        for head, tail in _by_word(name, fits):
            # The stump in "chaetognath_n…sagitta" is too easily overlooked to tell it apart.
            whole = max((start for start in _starts(name) if start < len(head)), default=None)
            if not any(self._could_be(name, head[:whole] if tail else head, tail)):
                return f"{head}…{tail}"
        for start in _starts(name):
            part = _longest(name[start:], "…{}…".format, fits)
            holders = (other for other in self._sorted if part in other and other != name)
            if len(part) >= _LEAST_HEAD and not any(holders):
                return f"…{part}…"
        for head, tail in _by_letter(name, fits):
            if not any(self._could_be(name, head, tail)):
                return f"{head}…{tail}"
        number = f"#{bisect_left(self._sorted, name) + 1}"
        head = _longest(name, lambda head: f"{head}…{number}", fits)
        return f"{head}…{number}" if head else number

    def _could_be(self, name: str, head: str, tail: str) -> Iterator[bool]:
        later = islice(self._sorted, bisect_left(self._sorted, head), None)
        for other in takewhile(lambda other: other.startswith(head), later):
            yield other != name and other.endswith(tail)


def _by_word(name: str, fits: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Beginnings and ends that fit together, the best first.

    These ends are whole words, since "…n_sagitta" would be read as "…sagitta".
    """
    cuts = [_cut(name, start, fits) for start in _starts(name)[::-1] if fits(f"…{name[start:]}")]
    yield from ((head, tail) for head, tail in cuts if len(head) >= _LEAST_HEAD)
    yield _longest(name[:-1], "{}…".format, fits), ""
    yield from cuts


def _by_letter(name: str, fits: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    most = len(_longest(name[:-1], "{}…".format, fits))
    starts = range(len(name) - most // 2, len(name) - most - 1, -1)
    return (_cut(name, start, fits) for start in starts if fits(f"…{name[start:]}"))


def _cut(name: str, start: int, fits: Callable[[str], bool]) -> tuple[str, str]:
    """The end from `start` on, after as much of the beginning as then fits."""
    tail = name[start:]
    return _longest(name[: start - 1], lambda head: f"{head}…{tail}", fits), tail


def _starts(name: str) -> list[int]:
    return [found.start() for found in _WORD_STARTS.finditer(name)]


def _longest(text: str, dressed: Callable[[str], str], fits: Callable[[str], bool]) -> str:
    """As much of the beginning of `text` as fits when it is `dressed`."""
    too_long = bisect_left(range(len(text) + 1), True, key=lambda n: not fits(dressed(text[:n])))
    return text[: max(too_long - 1, 0)]
