import unicodedata

import made_up
import numpy as np
import pytest
import reference_full

from topomatch.full import bundled_features
from topomatch.recipe.romanisation import build_fold_table

FOLDER = bundled_features().folder


@pytest.mark.parametrize(
    ("name", "folded"),
    [
        ("  Saint-Malo! ", "saint malo"),
        ("Łódź", "lodz"),
        ("L’Aquila", "laquila"),
        ("İSTANBUL Straße", "istanbul strasse"),
        ("Ｏｓａｋａ Ⅳ ٣", "osaka iv 3"),
        ("Нижний Новгород", "nizhniy novgorod"),
        ("Λουτρό", "loutro"),
        ("دمشق", "dmshq"),
        ("पुरी पटना ज़िला", "puri patana jila"),
        ("কোলকাতা", "kolakata"),
        ("โรงเรียนวัด", "rongreiynwad"),
        ("きょうと ジャカルタ ｶﾞ", "kyouto jakaruta ga"),
        ("서울", "seoul"),
        ("北京", "beijing"),
        ("a\0b\ud800c\U0010ffff", "a b c"),
        ("?", ""),
    ],
)
def test_examples(name, folded):
    assert FOLDER.fold(name) == FOLDER.fold(unicodedata.normalize("NFD", name)) == folded


def test_every_letter_folds_as_its_decomposition_does():
    for char in filter(str.isalpha, map(chr, range(0x10000))):
        for before in ("", "α", "क"):
            parts = unicodedata.normalize("NFD", before + char)
            assert FOLDER.fold(before + char) == FOLDER.fold(parts), char


def test_many_names_equal_the_reference():
    names = [*made_up.pairs(0, 500, [0, 1, 3, 20, 300])[0], "เมืองเก่า কোল ज़िला きゃ"]
    data, offsets = FOLDER.fold_all([*names, None])
    folded = [part.tobytes().decode() for part in np.split(data, offsets[1:-1])]
    assert folded == [*map(reference_full.Folding(FOLDER.tables).fold, names), ""]


def test_the_recipe_folds_as_the_bundled_table_does():
    rebuilt = type(FOLDER)(build_fold_table())
    # Later versions of Unicode add letters, so this keeps to blocks that were full long ago.
    text = "".join(map(chr, [*range(0x500), *range(0x900, 0x950), *range(0x3041, 0x3097)]))
    assert rebuilt.fold(text) == FOLDER.fold(text)
