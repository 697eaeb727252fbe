"""The result of a search."""

from functools import cached_property

import numpy as np

from topomatch.search.attributes import Attributes
from topomatch.search.cascade import Ranking
from topomatch.search.index import Index
from topomatch.search.statuses import REVIEW, STATUSES, Verdicts
from topomatch.search.values import Coded, pick, take


class Matches:
    """The best places for each query. Arrays are (n, k), but for `status` and `confidence`.

    Where a query has fewer than k places, the rest of its row holds None in `ids` and `names`,
    NaN in `scores` and -1 in `rows`.
    """

    def __init__(
        self,
        index: Index,
        ids: np.ndarray,
        columns: Attributes,
        ranking: Ranking,
        verdicts: Verdicts,
        queries: np.ndarray,
    ) -> None:
        # Equal queries share a row of the ranking, and `queries` says which.
        self._index = index
        self._ids = ids
        self._columns = columns
        self._ranking = ranking
        self._statuses, self._confidences = verdicts
        self._queries = queries
        self._rows = take(index.rows, ranking.entries, -1)
        self._places = take(index.places, ranking.entries, -1)

    def __len__(self) -> int:
        return len(self._queries)

    def __repr__(self) -> str:
        counts = np.bincount(self._statuses[self._queries], minlength=len(STATUSES))
        summary = ", ".join(f"{n:,} {status}" for n, status in zip(counts, STATUSES, strict=True))
        return f"<Matches: {summary}>"

    @cached_property
    def ids(self) -> np.ndarray:
        """The places' ids, in the type they were given; an object array if any is None."""
        return Coded(self._places, self._ids).array()[self._queries]

    @cached_property
    def scores(self) -> np.ndarray:
        return self._ranking.scores[self._queries]

    @cached_property
    def names(self) -> np.ndarray:
        """Of each place's names, the one that matched."""
        return self._index.names(self._ranking.spellings)[self._queries]

    @cached_property
    def rows(self) -> np.ndarray:
        """The position of that name in the gazetteer's input."""
        return self._rows[self._queries]

    @cached_property
    def status(self) -> np.ndarray:
        """For each query, one of "accepted", "review", "ambiguous" and "no match"."""
        return np.array(STATUSES, object)[self._statuses][self._queries]

    @cached_property
    def confidence(self) -> np.ndarray:
        """For each query, how far the best place stands above its rivals and chance; 0 to 1."""
        return self._confidences[self._queries]

    @property
    def exact_in_review(self) -> int:
        """How many queries are under review though just one place has their exact name."""
        is_doubted = self._ranking.is_query[:, 0] & (self._statuses == REVIEW)
        return int(is_doubted[self._queries].sum())

    def column(self, name: str) -> np.ndarray:
        """A column of the gazetteer, for each match."""
        return self.coded_column(name).array()

    def coded_column(self, name: str) -> Coded:
        pick(self._columns, name, "the gazetteer")
        column = self._columns.at(name, self._rows, self._places)
        return Coded(column.codes[self._queries], column.values)

    def coded_ids(self) -> Coded:
        return Coded(self._places[self._queries], self._ids)

    def coded_names(self) -> Coded:
        spellings = self._ranking.spellings
        codes = np.where(spellings < 0, -1, np.arange(spellings.size).reshape(spellings.shape))
        return Coded(codes[self._queries], self._index.names(spellings).ravel())

    def coded_status(self) -> Coded:
        return Coded(self._statuses[self._queries], np.array(STATUSES, object))
