"""Likely duplicates within one list of places."""

from dataclasses import dataclass

import numpy as np

from topomatch.search.matches import Matches


@dataclass(frozen=True)
class Duplicates:
    """One row for each pair of places, best first.

    Attributes:
        ids: (n, 2), the two places.
        names: (n, 2), the names of theirs that score highest.
        scores: (n,).
    """

    ids: np.ndarray
    names: np.ndarray
    scores: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)


def pair_up(places: np.ndarray, names: np.ndarray, found: Matches, least: float) -> Duplicates:
    """`found` holds the matches of `names`, which belong to `places`."""
    others, other_names = found.coded_ids(), found.coded_names()
    rows, ranks = np.nonzero((found.scores >= least) & (others.codes != places[:, None]))
    pairs = np.c_[places[rows], others.codes[rows, ranks]].astype(np.int64)
    pair_names = np.c_[names[rows], other_names.values[other_names.codes[rows, ranks]]]
    is_reversed = pairs[:, 0] > pairs[:, 1]
    for both in pairs, pair_names:
        both[is_reversed] = both[is_reversed, ::-1]
    scores, numbers = found.scores[rows, ranks], pairs[:, 0] << 31 | pairs[:, 1]
    order = np.lexsort((numbers, -scores))
    kept = order[np.sort(np.unique(numbers[order], return_index=True)[1])]
    return Duplicates(others.values[pairs[kept]], pair_names[kept], scores[kept])
