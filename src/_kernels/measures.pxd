"""From match matrices to the scores of whole texts, for a group of pairs or for one."""

from edit cimport edit_distance, edit_similarity
from grams cimport GRAM_SETS, INNER_SET, NGRAM_SET, SKIP_SET
from jaro cimport common_prefix, jaro_formula, jaro_matches, winkler_boost
from libc.math cimport sqrt
from matches cimport Shape
from words cimport LANES, equal, is_zero, lane_of, less, pairs_in, splat, to_doubles, word

cdef enum:
    OSA
    LEVENSHTEIN
    JARO
    JARO_WINKLER
    COSINE_NGRAMS
    JACCARD_NGRAMS
    DICE_BIGRAMS
    JACCARD_SKIPGRAMS
    MEASURES

cdef enum:  # sets of measures, a bit for each
    EDIT_MEASURES = 1 << OSA | 1 << LEVENSHTEIN
    JARO_MEASURES = 1 << JARO | 1 << JARO_WINKLER
    GRAM_MEASURES = (1 << MEASURES) - (1 << COSINE_NGRAMS)

ctypedef struct Scores:
    double of[MEASURES][LANES]


# In all of these, a is the longer text and the lengths leave out the margin.

cdef inline void score_edits(
    const word* rows, Shape shape, word a_length, word b_length, int wanted, word* carries,
    bint rounds_once, Scores* scores,
) noexcept nogil:
    cdef word padding = splat(a_length, 2 * shape.margin)
    cdef word a_padded = a_length + padding, b_padded = b_length + padding
    cdef word distance
    if wanted & 1 << OSA:
        distance = edit_distance(rows, shape, a_padded, b_padded, True, carries)
        _edit_scores(distance, a_length, rounds_once, scores.of[<int>OSA])
    if wanted & 1 << LEVENSHTEIN:
        distance = edit_distance(rows, shape, a_padded, b_padded, False, carries)
        _edit_scores(distance, a_length, rounds_once, scores.of[<int>LEVENSHTEIN])


cdef inline void _edit_scores(
    word distance, word a_length, bint rounds_once, double* scores
) noexcept nogil:
    cdef double[2][LANES] terms
    cdef int k
    to_doubles(distance, terms[0])
    to_doubles(a_length, terms[1])
    for k in range(pairs_in(distance)):
        scores[k] = edit_similarity(terms[0][k], terms[1][k], rounds_once)


cdef inline void score_jaro(
    const word* rows, Shape shape, word a_length, word b_length, bint rounds_once, Scores* scores
) noexcept nogil:
    cdef word in_order
    cdef word matched = jaro_matches(rows, shape, a_length, b_length, &in_order)
    cdef double[5][LANES] terms
    cdef double jaro
    cdef int k
    to_doubles(matched, terms[0])
    to_doubles(matched - ((matched - in_order) >> 1), terms[1])
    to_doubles(a_length, terms[2])
    to_doubles(b_length, terms[3])
    to_doubles(common_prefix(rows, shape.margin, b_length), terms[4])
    for k in range(pairs_in(matched)):
        jaro = jaro_formula(terms[0][k], terms[1][k], terms[2][k], terms[3][k], rounds_once)
        scores.of[<int>JARO][k] = jaro
        scores.of[<int>JARO_WINKLER][k] = winkler_boost(jaro, terms[4][k])


cdef inline void score_grams(
    const word* rows, word a_length, word b_length,
    const word* in_a, const word* in_b, const word* in_both, int wanted, Scores* scores,
) noexcept nogil:
    """The three arrays hold the size of each of the GRAM_SETS."""
    cdef word[GRAM_SETS] shared
    cdef word[GRAM_SETS] total
    cdef word is_tiny = less(a_length, splat(a_length, 2))
    cdef word a_size = in_a[<int>NGRAM_SET], b_size = in_b[<int>NGRAM_SET]
    cdef int k
    for k in range(GRAM_SETS):
        # An empty text shares nothing with another, though its padding might.
        shared[k] = in_both[k] & (is_zero(a_length) | ~is_zero(b_length))
        total[k] = in_a[k] + in_b[k]
    # Texts too short for a bigram still score 1 when equal.
    total[<int>INNER_SET] |= is_tiny & 2
    shared[<int>INNER_SET] |= is_tiny & equal(a_length, b_length) & (rows[1] >> 1) & 1

    if wanted & 1 << COSINE_NGRAMS:
        for k in range(pairs_in(a_length)):
            scores.of[<int>COSINE_NGRAMS][k] = lane_of(&shared[<int>NGRAM_SET], k) / sqrt(
                <int>lane_of(&a_size, k) * lane_of(&b_size, k)
            )
    if wanted & 1 << JACCARD_NGRAMS:
        _jaccard(shared[<int>NGRAM_SET], total[<int>NGRAM_SET], scores.of[<int>JACCARD_NGRAMS])
    if wanted & 1 << DICE_BIGRAMS:
        _ratio(shared[<int>INNER_SET] * 2, total[<int>INNER_SET], scores.of[<int>DICE_BIGRAMS])
    if wanted & 1 << JACCARD_SKIPGRAMS:
        _jaccard(shared[<int>SKIP_SET], total[<int>SKIP_SET], scores.of[<int>JACCARD_SKIPGRAMS])


cdef inline void _jaccard(word shared, word total, double* scores) noexcept nogil:
    _ratio(shared, total - shared, scores)


cdef inline void _ratio(word part, word whole, double* scores) noexcept nogil:
    cdef int k
    for k in range(pairs_in(part)):
        scores[k] = <double>lane_of(&part, k) / <double>lane_of(&whole, k)
