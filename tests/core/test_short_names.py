import re

import pytest

from core.dataset.short_names import ShortNames

NAMES = [
    "chaetognath_non_sagitta",
    "chaetognath_sagitta",
    "chaetognath_other",
    "crocodile",
    "crocodile_head",
    "hydromedusae_shapeA",
    "hydromedusae_shapeA_sideview_small",
    "hydromedusae_shapeB",
    *(f"Japanese_({kind})/character0{n}" for kind in ("katakana", "hiragana") for n in (1, 2)),
    "x" * 80,
    "x" * 81,
]


@pytest.mark.parametrize("length", range(5, 36))
def test_a_cut_name_fits_and_can_be_no_other(length):
    short = ShortNames(NAMES)
    texts = [short.of(name, lambda text: len(text) <= length) for name in NAMES]
    assert len(set(texts)) == len(NAMES) and max(map(len, texts)) <= length
    assert "non" in texts[0] or "sagitta" not in texts[0]
    for name, text in zip(NAMES, texts, strict=True):
        pattern = ".*".join(map(re.escape, text.split("…")))
        assert [one for one in NAMES if re.fullmatch(pattern, one)] == [name] * ("#" not in text)
        assert text == name or len(name) > length


def test_the_word_that_tells_two_names_apart_is_kept_whole():
    short = ShortNames(NAMES)
    assert short.of(NAMES[0], lambda text: len(text) <= 17) == "chaet…non_sagitta"
    assert short.of(NAMES[1], lambda text: len(text) <= 17) == "chaetognath_sagi…"
