"""Names for files and folders that every system takes, and that no loader passes over."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from core.dataset.names import clean, natural

_ILLEGAL = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]')
# Hidden or clutter to a loader; trimmed by Windows; or one of its devices, with any ending.
_TROUBLE = re.compile(
    r"^(\.|__|@eadir$|\$recycle\.bin$|thumbs\.db$|desktop\.ini$| |$)|[. ]$"
    r"|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)",
    re.IGNORECASE,
)
# Hugging Face puts a folder into each part that a word of its name stands for, in lower case.
_PART_WORD = re.compile(
    r"(?<![^-._ 0-9])(train(ing)?|val(id(ation)?)?|dev|test(ing)?|eval(uation)?)(?![^-._ 0-9])"
)
LATE_MARKS = "~\uff5e"
"""The first sorts after all ASCII, and the second after the name of any `class_folder`."""
_MOST_BYTES = 100  # Several such names make a path, and Windows stops at 260 characters.


def legal(name: str) -> str:
    short = clean(name).encode()[:_MOST_BYTES].decode(errors="ignore")
    plain = _ILLEGAL.sub("_", short)
    return f"({plain})" if _TROUBLE.search(plain) else plain


def class_folder(name: str) -> str:
    plain = _PART_WORD.sub(lambda word: word[0].capitalize(), legal(name))
    return plain if plain < LATE_MARKS[-1] else f"({plain})"


class Names:
    """Those within one folder. They differ even where letter case is not told apart."""

    def __init__(self, spelled: Callable[[str], str] = legal) -> None:
        self._spelled = spelled
        self._taken: set[str] = set()
        self._tries: Counter[str] = Counter()

    def take(self, wanted: str, ending: str = "") -> str:
        stem = self._spelled(wanted)
        name, key = stem + ending, _folded(stem + ending)
        while _folded(name) in self._taken:
            self._tries[key] += 1
            name = f"{stem} ({self._tries[key] + 1}){ending}"
        self._taken.add(_folded(name))
        return name

    def take_all(self, wanted: Iterable[str]) -> dict[str, str]:
        """A name that is legal as it stands is served first, and so stays itself."""
        ordered = sorted(set(wanted), key=lambda name: (self._spelled(name) != name, natural(name)))
        return {name: self.take(name) for name in ordered}


def _folded(name: str) -> str:
    return name.upper().casefold()
