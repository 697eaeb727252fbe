"""Levenshtein and optimal string alignment distances, by Myers's and Hyyrö's bit vectors."""

from matches cimport Shape
from words cimport bits_in, count_bits, equal, low_bits, splat, top_bit, word


cdef inline word edit_distance(
    const word* rows, Shape shape, word a_length, word b_length, bint swaps, word* carries
) noexcept nogil:
    """The distance, which a margin does not change. `carries` has room for 3 words a row."""
    if shape.words == 1:  # the same call, so that the compiler drops the carries from this copy
        return _edit_distance(rows, shape, a_length, b_length, swaps, carries, False, True)
    return _edit_distance(rows, shape, a_length, b_length, swaps, carries, True, True)


cdef inline word edit_distance_to_one(
    const word* rows, Shape shape, word a_length, bint swaps, word* carries
) noexcept nogil:
    """The same where every b has the shape's height."""
    cdef word b_length = splat(a_length, shape.height)
    if shape.words == 1:
        return _edit_distance(rows, shape, a_length, b_length, swaps, carries, False, False)
    return _edit_distance(rows, shape, a_length, b_length, swaps, carries, True, False)


cdef inline word _edit_distance(
    const word* rows, Shape shape, word a_length, word b_length, bint swaps, word* carries,
    bint is_long, bint is_ragged,
) noexcept nogil:
    # Bit i of `rises` (`falls`) says that the table's value goes up (down) by one from a[:i] to
    # a[:i + 1]. `gains` and `drops` say the same from one row to the next, and `level` that
    # the value equals its diagonal neighbour's.
    cdef word zero = splat(a_length, 0)
    cdef word distance = b_length
    cdef word rises, falls, gains, drops, level, row, previous, swappable
    cdef word last_rises, last_falls, rows_left, is_last, in_a
    cdef word gain_in = zero + 1, drop_in = zero, swap_in = zero
    cdef int j, w
    for w in range(shape.words if is_long else 1):
        rises = ~zero
        last_rises = equal(b_length, zero)
        falls = last_falls = level = previous = zero
        rows_left = b_length
        for j in range(shape.height):
            row = rows[j]
            if is_long and w > 0:
                gain_in, drop_in, swap_in = carries[3 * j], carries[3 * j + 1], carries[3 * j + 2]
            swappable = row & ~level
            level = row | drop_in
            level |= (((level & rises) + rises) ^ rises) | falls
            if swaps:
                level |= ((swappable + swappable) | swap_in) & previous
                previous = row
            gains = falls | ~(level | rises)
            drops = level & rises
            if is_long:
                carries[3 * j] = top_bit(gains)
                carries[3 * j + 1] = top_bit(drops)
                carries[3 * j + 2] = top_bit(swappable)
            gains = (gains + gains) | gain_in
            rises = (drops + drops) | drop_in | ~(level | gains)
            falls = gains & level
            if is_ragged:
                rows_left -= 1
                is_last = equal(rows_left, zero)
                last_rises |= rises & is_last
                last_falls |= falls & is_last
        if not is_ragged:
            last_rises, last_falls = rises, falls
        in_a = low_bits(a_length - splat(zero, w * bits_in(zero)))
        distance += count_bits(last_rises & in_a) - count_bits(last_falls & in_a)
        rows += shape.stride
    return distance


cdef inline double edit_similarity(int distance, int longer_length) noexcept nogil:
    return 1.0 - <double>distance / <double>max(longer_length, 1)
