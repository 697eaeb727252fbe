"""Folding: any name to lower-case ASCII letters, digits and single spaces."""

import numpy as np

from topomatch._kernels import folding
from topomatch.tables import Tables, checked, require

# A script's number is its place here, so the order is part of the model file's format.
SCRIPTS = (
    *("none", "latin", "other", "cyrillic", "greek", "armenian", "georgian", "hebrew"),
    *("arabic", "indic", "thai", "hangul", "kana", "han"),
)
# The layout of a piece, as in fold.pxd.
PIECE_LETTERS = 7
SCRIPT_SHIFT = 3
MAY_JOIN = 128


class Folder(folding.Folder):
    """Folds names by a table. `tables` holds the arrays that make an equal Folder."""

    def __init__(self, tables: Tables) -> None:
        pieces = checked(tables, "fold_pieces", np.uint8, None, PIECE_LETTERS + 1)
        index = checked(tables, "fold_index", np.uint16, None, below=len(pieces))
        rules = checked(tables, "fold_rules", np.uint64, None)
        require(_are_valid(pieces), "fold_pieces")
        # A rule never starts with the space, and what it gives is not empty.
        joined = rules & 0xFFFF
        require((rules >> 32).all() and joined.max() < len(pieces), "fold_rules")
        require(pieces[joined, 0].all(), "fold_rules")
        super().__init__(index, pieces, rules)
        self.tables = {"fold_index": index, "fold_pieces": pieces, "fold_rules": rules}

    def __reduce__(self) -> tuple[type, tuple[Tables]]:
        return Folder, (self.tables,)


def _are_valid(pieces: np.ndarray) -> bool:
    """Piece 0 is a space, and every other has as many letters and digits as it says."""
    is_used = np.arange(PIECE_LETTERS, dtype=np.uint8) < pieces[1:, -1:] % (1 << SCRIPT_SHIFT)
    letters = pieces[1:, :-1]
    is_symbol = (letters - ord("a") < 26) | (letters - ord("0") < 10)
    return pieces[0].tobytes() == b" \0\0\0\0\0\0\1" and bool(
        np.where(is_used, is_symbol, letters == 0).all()
    )
