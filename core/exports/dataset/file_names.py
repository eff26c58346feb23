"""Names for files and folders that every system takes, and that no loader passes over."""

import re
from collections import Counter
from collections.abc import Iterable

from core.dataset.names import clean, natural

_ILLEGAL = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]')
# Hidden or clutter to a loader; trimmed by Windows; or one of its devices, with any ending.
_TROUBLE = re.compile(
    r"^(\.|__|@eadir$|\$recycle\.bin$|thumbs\.db$|desktop\.ini$| |$)|[. ]$"
    r"|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)",
    re.IGNORECASE,
)
_MOST_BYTES = 100  # Several such names make a path, and Windows stops at 260 characters.


def legal(name: str) -> str:
    short = clean(name).encode()[:_MOST_BYTES].decode(errors="ignore")
    plain = _ILLEGAL.sub("_", short)
    return f"({plain})" if _TROUBLE.search(plain) else plain


class Names:
    """Those within one folder. They differ even where letter case is not told apart."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._tries: Counter[str] = Counter()

    def take(self, wanted: str, ending: str = "") -> str:
        stem = legal(wanted)
        name, key = stem + ending, _folded(stem + ending)
        while _folded(name) in self._taken:
            self._tries[key] += 1
            name = f"{stem} ({self._tries[key] + 1}){ending}"
        self._taken.add(_folded(name))
        return name

    def take_all(self, wanted: Iterable[str]) -> dict[str, str]:
        """A name that is legal as it stands is served first, and so stays itself."""
        ordered = sorted(set(wanted), key=lambda name: (legal(name) != name, natural(name)))
        return {name: self.take(name) for name in ordered}


def _folded(name: str) -> str:
    return name.upper().casefold()
