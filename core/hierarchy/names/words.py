"""Class names as people write them, taken apart into English words."""

import re

_WORD = re.compile(r"[^\W\d_]+(?:['’]s\b)?")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NEGATIONS = {"no", "non", "not", "without"}
_LINKS = {"and", "or", "of", "with", "in", "on", "for", *_NEGATIONS}
_VIEWS = {"body", "face", "head", "side", "front", "rear", "back", "top", "view", "photo", "image"}
_ENDINGS = (
    ("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"),
    ("mice", "mouse"), ("geese", "goose"), ("teeth", "tooth"), ("feet", "foot"),
    ("children", "child"), ("people", "person"), ("i", "us"), ("ae", "a"),
)  # fmt: skip
_PLURALS = (
    (r"(fish|sheep|deer|fowl|craft|ware|wear|equipment|clothing|ics|[^su]s)$", r"\1"),
    (r"\b(wo|gentle|police|fire|work|crafts|sports)?man$", r"\1men"),
    (r"\bperson$", "people"),
    (r"\bchild$", "children"),
    (r"mouse$", "mice"),
    (r"\bgoose$", "geese"),
    (r"\bfoot$", "feet"),
    (r"\btooth$", "teeth"),
    (r"(lea|loa|[lr])f$", r"\1ves"),
    (r"knife$", "knives"),
    (r"([^aeiou])y$", r"\1ies"),
    (r"(s|x|z|ch|sh|[tm]ato)$", r"\1es"),
)


def words_of(name: str) -> list[str]:
    """As they are written, without numbers, and without the folders in `Greek/alpha`."""
    return _WORD.findall(_CAMEL.sub(" ", name.rpartition("/")[2]))


def subject_of(name: str) -> list[str]:
    """The words that say what is pictured: the cougar of `cougar_face`, and none of `no_cougar`."""
    words = words_of(name)
    ends = (n for n, word in enumerate(words) if word.lower() in (_LINKS if n else _NEGATIONS))
    words = words[: next(ends, len(words))]
    while len(words) > 1 and words[-1].lower() in _VIEWS:
        words.pop()
    return words


def singulars(word: str) -> list[str]:
    """What a word in lower case might be the plural of. Only a dictionary can tell."""
    return [word.removesuffix(many) + one for many, one in _ENDINGS if word.endswith(many)]


def plural(noun: str) -> str:
    for pattern, ending in _PLURALS:
        changed, count = re.subn(pattern, ending, noun)
        if count:
            return changed
    return f"{noun}s"


def plain(text: str) -> str:
    """As it reads, whatever its case and whatever parts its words."""
    return re.sub(r"[\s_-]+", " ", text.casefold())


def gist(text: str) -> str:
    """What `Big-Cat` and `big cats` have in common."""
    return re.sub(r"(?:(?<=ss|ch|sh)e|(?<=[xo])e|(?<!s))s$", "", re.sub("ies$", "y", plain(text)))
