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
        for head, tail in _cuts(name, fits):
            if not any(self._could_be(name, head, tail)):
                return f"{head}…{tail}"
        others = [other for other in self._sorted if other != name]
        for start in _starts(name):
            part = _longest(name[start:], "…{}…".format, fits)
            if len(part) >= _LEAST_HEAD and not any(part in other for other in others):
                return f"…{part}…"
        number = f"#{bisect_left(self._sorted, name) + 1}"
        head = _longest(name, lambda head: f"{head}…{number}", fits)
        return f"{head}…{number}" if head else number

    def _could_be(self, name: str, head: str, tail: str) -> Iterator[bool]:
        later = islice(self._sorted, bisect_left(self._sorted, head), None)
        for other in takewhile(lambda other: other.startswith(head), later):
            yield other != name and other.endswith(tail)


def _cuts(name: str, fits: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Beginnings and ends that fit together, the best first.

    An end is whole words where it can be: "…n_sagitta" would be read as "…sagitta".
    """

    def cut(start: int) -> tuple[str, str]:
        tail = name[start:]
        return _longest(name[: start - 1], lambda head: f"{head}…{tail}", fits), tail

    words = [cut(start) for start in _starts(name)[::-1] if fits(f"…{name[start:]}")]
    yield from ((head, tail) for head, tail in words if len(head) >= _LEAST_HEAD)
    yield (alone := _longest(name[:-1], "{}…".format, fits)), ""
    yield from words
    for kept in range(len(alone) // 2, len(alone)) if alone else ():
        head, tail = cut(len(name) - kept)
        if fits(f"{head}…{tail}"):
            yield head, tail


def _starts(name: str) -> list[int]:
    return [found.start() for found in _WORD_STARTS.finditer(name)]


def _longest(text: str, dressed: Callable[[str], str], fits: Callable[[str], bool]) -> str:
    """As much of the beginning of `text` as fits when it is `dressed`."""
    too_long = bisect_left(range(len(text) + 1), True, key=lambda n: not fits(dressed(text[:n])))
    return text[: max(too_long - 1, 0)]
