"""Measures of ranked retrieval. An irrelevant name always wins a tie."""

import numpy as np

RECALLS = np.arange(11) / 10


def count_ahead(relevant: np.ndarray, irrelevant: np.ndarray) -> np.ndarray:
    """For each relevant score of one query, the irrelevant names that rank before it."""
    rivals = np.sort(irrelevant[irrelevant >= relevant.min()])
    return len(rivals) - np.searchsorted(rivals, relevant, "left")


class Ranking:
    """Where the relevant names of every query stand.

    Query i has `sizes[i]` relevant names, and `ahead` counts the irrelevant ones before each.
    """

    def __init__(self, sizes: np.ndarray, ahead: np.ndarray) -> None:
        self.sizes = sizes
        self.starts = np.cumsum(sizes) - sizes
        self.query = np.repeat(np.arange(len(sizes)), sizes)
        self.found = np.arange(len(ahead)) - self.starts[self.query] + 1
        self.ranks = self.found + ahead[np.lexsort((ahead, self.query))]
        self.precisions = self.found / self.ranks

    def average_precisions(self) -> np.ndarray:
        return np.add.reduceat(self.precisions, self.starts) / self.sizes

    def retrieved(self, cutoff: int) -> int:
        """The queries with a relevant name among the first `cutoff`."""
        return int((self.ranks[self.starts] <= cutoff).sum())

    def curve(self) -> list[float]:
        """At each of `RECALLS`, the mean over queries of the best precision from there on."""
        recalls = self.found / self.sizes[self.query]
        return [
            float(np.maximum.reduceat(self.precisions * (recalls >= level), self.starts).mean())
            for level in RECALLS
        ]
