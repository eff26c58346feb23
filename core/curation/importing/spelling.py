"""Labels that differ from a class, or from each other, only in how they are written."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal

from core.dataset.edits import Revision
from core.dataset.names import loosely, some_names
from core.runtime.errors import Question, Refusal

_ANSWERS = {"The same class": "same", "Another class": "new"}
_NUMBER = re.compile(r"\d{1,20}([.,]\d{1,8})?")


def respelled(
    labels: Iterable[str], revision: Revision, answer: str | None
) -> tuple[dict[str, str], list[str]]:
    """The class that each such label stands for, and what to tell the user.

    `A` and `a` may be two letters, so it is asked. Among new names the commonest spelling leads.
    """
    if answer not in (None, *_ANSWERS.values()):
        raise Refusal(f"--similar-names is same or new, not {answer!r}.")
    classes, alike = defaultdict[str, list[str]](list), {}
    for name in filter(revision.has, dict.fromkeys([*revision.classes, *revision.source.names])):
        classes[_key(name)].append(name)
    for name, _ in Counter(labels).most_common():
        if name and not revision.knows(name):
            own = classes[_key(name)] = classes[_key(name)] or [name]
            if own != [name]:
                alike[name] = own
    if not alike:
        return {}, []
    pairs = some_names(
        [f"{name!r} beside {' and '.join(map(repr, own))}" for name, own in alike.items()]
    )
    if not answer:
        problem = f"Some labels differ from a class only in how they are written: {pairs}."
        advice = "Correct them, or give --similar-names same or --similar-names new."
        raise Question(
            f"{problem} {advice}", f"{problem} What are they?", "similar_names", _ANSWERS
        )
    if answer == "new":
        return {}, [f"Kept as classes of their own: {pairs}."]
    if name := next((name for name, own in alike.items() if len(own) > 1), ""):
        raise Refusal(f"{name!r} could be {' or '.join(map(repr, alike[name]))}. Correct it.")
    return {name: own[0] for name, own in alike.items()}, [f"Taken as the same class: {pairs}."]


def _key(name: str) -> str:
    """A spreadsheet turns 007 into 7, and 0.50 into 0.5. A zero-width space does not show."""
    shown = (c for c in unicodedata.normalize("NFKC", name) if unicodedata.category(c) != "Cf")
    key = re.sub(r"(?<=[^\W_])[_-](?=[^\W\d_])", "", loosely("".join(shown)))
    return str(Decimal(key.replace(",", ".")).normalize()) if _NUMBER.fullmatch(key) else key
