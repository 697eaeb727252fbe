"""The last step of every ensemble: from a row's total to its score."""

from libc.math cimport NAN, exp
from stage cimport BATCH

ctypedef struct Link:
    double bias
    double divisor
    bint logistic


cdef inline void finish(
    const Link* link, const float* columns, int width, int count, double* totals
) noexcept nogil:
    """Turns totals into scores in place. A row with a NaN feature scores NaN."""
    cdef int missing[BATCH]
    cdef const float* column
    cdef Py_ssize_t i, f
    for i in range(count):
        missing[i] = 0
        totals[i] = link.bias + totals[i] / link.divisor
    if count == 1:  # spares the set-up of a vector loop for each feature
        for f in range(width):
            missing[0] |= columns[f * BATCH] != columns[f * BATCH]
    else:
        for f in range(width):
            column = columns + f * BATCH
            for i in range(count):
                missing[i] |= -(column[i] != column[i])
    if link.logistic:
        for i in range(count):
            totals[i] = 1 / (1 + exp(-totals[i]))
    for i in range(count):
        if missing[i]:
            totals[i] = NAN
