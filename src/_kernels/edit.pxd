"""Levenshtein and optimal string alignment distances, by Myers's and Hyyrö's bit vectors."""

from matches cimport Shape
from words cimport bits_in, count_bits, equal, low_bits, settled, splat, top_bit, word


cdef inline word edit_distance(
    const word* rows, Shape shape, word a_length, word b_length, bint swaps, word* carries
) noexcept nogil:
    """The distance, which a margin does not change. `carries` has room for 3 words a row."""
    if shape.words == 1:  # the same call, so that the compiler drops the carries from this copy
        return _edit_distance(rows, shape, a_length, b_length, swaps, carries, False, True, NULL)
    return _edit_distance(rows, shape, a_length, b_length, swaps, carries, True, True, NULL)


cdef inline word edit_distance_to_one(
    const word* rows, const Py_ssize_t* places, Shape shape, word a_length, bint swaps,
    word* carries,
) noexcept nogil:
    """The same where every b is one text, whose row j is at rows[places[j]]."""
    cdef word b_length = splat(a_length, shape.height)
    if shape.words == 1:
        return _edit_distance(rows, shape, a_length, b_length, swaps, carries, False, False, places)
    return _edit_distance(rows, shape, a_length, b_length, swaps, carries, True, False, places)


cdef inline word _edit_distance(
    const word* rows, Shape shape, word a_length, word b_length, bint swaps, word* carries,
    bint is_long, bint is_ragged, const Py_ssize_t* places,
) noexcept nogil:
    # Bit i of `rises` (`falls`) says that the table's value goes up (down) by one from a[:i] to
    # a[:i + 1]. From one row to the next, `stays` says that it does not go up and `drops` that
    # it goes down. `level` says that the value equals its diagonal neighbour's.
    cdef word zero = splat(a_length, 0)
    cdef word distance = b_length
    cdef word rises, falls, stays, drops, level, row, previous, swappable, carried
    cdef word last_rises, last_falls, rows_left, is_last, in_a
    cdef word stay_in = zero, drop_in = zero, swap_in = zero
    cdef Py_ssize_t j, w
    for w in range(shape.words if is_long else 1):
        rises = ~zero
        last_rises = equal(b_length, zero)
        falls = last_falls = level = previous = zero
        rows_left = b_length
        for j in range(shape.height):
            row = rows[j if is_ragged else places[j]]
            if is_long and w > 0:
                stay_in, drop_in, swap_in = carries[3 * j], carries[3 * j + 1], carries[3 * j + 2]
            swappable = row & ~level
            level = row | drop_in
            carried = (level & rises) + rises
            level |= falls
            if swaps:
                level |= ((swappable + swappable) | swap_in) & previous
                previous = row
            # The sum comes late, so it joins last, and `stays` does not wait for `level`.
            stays = (carried | settled(level | rises)) & ~falls
            level = settled(level) | (carried ^ rises)
            drops = level & rises
            if is_long and w + 1 < shape.words:
                carries[3 * j] = top_bit(stays)
                carries[3 * j + 1] = top_bit(drops)
                carries[3 * j + 2] = top_bit(swappable)
            stays = (stays + stays) | stay_in
            rises = (drops + drops) | drop_in | (stays & ~level)
            falls = level & ~stays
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


cdef inline double edit_similarity(double edits, double longer, bint rounds_once) noexcept nogil:
    """`rounds_once` is as for jaro_formula."""
    cdef double whole = max(longer, 1.0)
    return (whole - edits) / whole if rounds_once else 1.0 - edits / whole
