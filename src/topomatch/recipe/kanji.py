"""Builds the table of Japanese readings."""

import unicodedata

import numpy as np

from topomatch._kernels.full import hash_word, simplify_romaji
from topomatch.folding import Folder
from topomatch.recipe.vocabulary import read_lines

LONGEST = 7


def build_kanji_table(folder: Folder) -> np.ndarray:
    """Rows of (key, reading), as full_kanji.pxd describes them."""
    rows = set()
    for entry in " ".join(read_lines("kanji.txt")).split():
        kanji = entry.rstrip("abcdefghijklmnopqrstuvwxyz,")
        for reading in entry[len(kanji) :].split(","):
            for char in kanji:
                keys = ord(char), hash_word(folder.fold(char))
                rows |= {(key, _packed(reading)) for key in keys}
    # Voicing does not count, so a kana reads the same whether or not its mark is composed.
    for char in map(chr, (*range(ord("ぁ"), ord("ゖ")), *range(ord("ァ"), ord("ヶ")))):
        rows.add((ord(char), _packed(folder.fold(unicodedata.normalize("NFD", char)[0]))))
    rows.add((ord("ヶ"), _packed("ga")))
    return np.array(sorted(rows), np.uint64)


def _packed(reading: str) -> int:
    letters = simplify_romaji(reading)[:LONGEST]
    return int.from_bytes(letters, "little") | len(letters) << 56
