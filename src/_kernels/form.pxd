"""The forms in which an edit or Jaro measure is reported: distance or similarity, cut and scaled.

A measure's raw value is its count of edits, or its Jaro or Jaro-Winkler similarity.
"""

from edit cimport edit_similarity
from libc.stdint cimport int32_t, uint16_t
from matches cimport LANE_LENGTH
from measures cimport EDIT_MEASURES
from stage cimport Stage

cdef enum:
    DISTANCE
    SIMILARITY
    NORMALIZED_DISTANCE
    NORMALIZED_SIMILARITY

cdef enum:
    HOPELESS_KEY = 1  # a spare cell of `of_edits`, for a pair that cannot meet the cutoff

ctypedef struct Form:
    Stage metric  # gives the measure as a similarity in [0, 1]
    int measure
    int kind
    bint rounds_once  # as the metric does
    bint has_cutoff
    double cutoff  # the worst score that is kept
    double beyond  # what a worse one becomes
    double multiplier
    # For each length of a name, the lengths outside which no other can meet the cutoff.
    uint16_t shortest[LANE_LENGTH + 1]
    uint16_t longest[LANE_LENGTH + 1]
    double of_edits[LANE_LENGTH + 1][LANE_LENGTH + 1]  # by the longer length and the edits


cdef inline bint counts_edits(const Form* form) noexcept nogil:
    return EDIT_MEASURES >> form.measure & 1


cdef inline bint _is_distance(const Form* form) noexcept nogil:
    return form.kind == DISTANCE or form.kind == NORMALIZED_DISTANCE


cdef inline double edits_of(double similarity, int longer_length) noexcept nogil:
    """Undoes edit_similarity."""
    return <int32_t>((1.0 - similarity) * longer_length + 0.5)


cdef inline void apply_form(
    const Form* form, double* scores, const uint16_t* longer_lengths, int count
) noexcept nogil:
    """Turns raw values into scores. Each case has its own loop, for the compiler to vectorise."""
    cdef int i
    if counts_edits(form):
        if form.kind == SIMILARITY:
            for i in range(count):
                scores[i] = longer_lengths[i] - scores[i]
        elif form.kind == NORMALIZED_DISTANCE:
            for i in range(count):
                scores[i] /= <double>max(<int>longer_lengths[i], 1)
        elif form.kind == NORMALIZED_SIMILARITY:
            for i in range(count):
                scores[i] = edit_similarity(scores[i], <int>longer_lengths[i], form.rounds_once)
    elif _is_distance(form):
        for i in range(count):
            scores[i] = 1.0 - scores[i]
    cut_and_scale(form, scores, count)


cdef inline void cut_and_scale(const Form* form, double* scores, int count) noexcept nogil:
    cdef double cutoff = form.cutoff, beyond = form.beyond, multiplier = form.multiplier
    cdef int i
    if form.has_cutoff and _is_distance(form):
        for i in range(count):
            scores[i] = scores[i] if scores[i] <= cutoff else beyond
    elif form.has_cutoff:
        for i in range(count):
            scores[i] = scores[i] if scores[i] >= cutoff else beyond
    if multiplier != 1.0:
        for i in range(count):
            scores[i] *= multiplier
