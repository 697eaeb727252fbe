"""Jaro's formula as a table, as its four divisions cost a matrix as much as finding the matches."""

from jaro cimport jaro_similarity
from matches cimport LANE_LENGTH
from words cimport lanes, lanes_of

cdef enum:
    TABLED_LENGTH = 32  # of the query; with it, a key fits in a lane
    TABLE_KEYS = (LANE_LENGTH + 1) * (TABLED_LENGTH + 1) * ((TABLED_LENGTH >> 1) + 1)

ctypedef struct JaroTable:
    # It starts zeroed. A query length's part is filled when first needed.
    int filled_as[TABLED_LENGTH + 1]  # 1 + rounds_once
    double scores[TABLED_LENGTH + 1][TABLE_KEYS]


cdef inline lanes jaro_keys(
    int query_length, lanes length, lanes matched, lanes in_order
) noexcept nogil:
    cdef lanes keys = length * lanes_of(query_length + 1) + matched
    return keys * lanes_of((query_length >> 1) + 1) + ((matched - in_order) >> 1)


cdef inline const double* jaro_scores(
    JaroTable* table, int query_length, bint rounds_once
) noexcept nogil:
    """The similarity for each of jaro_keys."""
    cdef double* scores = table.scores[query_length]
    cdef int length, longer, shorter, matched, swaps, key
    if table.filled_as[query_length] != 1 + rounds_once:
        for length in range(LANE_LENGTH + 1):
            longer, shorter = max(length, query_length), min(length, query_length)
            for matched in range(shorter + 1):
                key = (length * (query_length + 1) + matched) * ((query_length >> 1) + 1)
                for swaps in range((matched >> 1) + 1):
                    scores[key + swaps] = jaro_similarity(
                        matched, matched - 2 * swaps, longer, shorter, rounds_once
                    )
        table.filled_as[query_length] = 1 + rounds_once
    return scores
