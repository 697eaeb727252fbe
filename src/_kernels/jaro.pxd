"""Jaro and Jaro-Winkler. Throughout, `a` is the longer text."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset
from matches cimport LANE_ROWS, LANE_WORDS, Shape
from stage cimport Text, char_t
from words cimport bits_in, count_bits, is_zero, less, low_bits, not_negative, splat, word

cdef enum:
    MAX_PREFIX = 4


cdef inline double jaro_similarity(
    int matched, int in_order, int a_length, int b_length, bint rounds_once
) noexcept nogil:
    """`in_order` counts the matched characters that agree when read off both texts in turn."""
    cdef int not_transposed = matched - ((matched - in_order) >> 1)
    return jaro_formula(matched, not_transposed, a_length, b_length, rounds_once)


cdef inline double jaro_formula(
    double matched, double not_transposed, double a_length, double b_length, bint rounds_once
) noexcept nogil:
    """The metric rounds each term, as the paper did; RapidFuzz from 4.1 on rounds one fraction."""
    cdef double total, divisor = 3.0, lengths = a_length * b_length
    if rounds_once:
        total = matched * matched * (a_length + b_length) + not_transposed * lengths
        divisor *= max(matched * lengths, 1.0)
    else:
        total = matched / max(a_length, 1.0) + matched / max(b_length, 1.0)
        total += not_transposed / max(matched, 1.0)
    return total / divisor if a_length > 0 else 1.0


cdef inline double winkler_boost(double jaro, double prefix) noexcept nogil:
    cdef double boosted = jaro + prefix * 0.1 * (1.0 - jaro)
    return boosted if jaro > 0.7 else jaro


cdef inline word common_prefix(const word* rows, int margin, word b_length) noexcept nogil:
    """`b_length` leaves out the margin."""
    cdef word prefix = splat(b_length, 0)
    cdef word agrees = ~prefix
    cdef int j
    for j in range(MAX_PREFIX):
        agrees &= ~is_zero(rows[margin + j] & splat(prefix, 1 << (margin + j)))
        agrees &= less(splat(prefix, j), b_length)
        prefix -= agrees
    return prefix


cdef inline word jaro_matches(
    const word* rows, Shape shape, word a_length, word b_length, word* in_order
) noexcept nogil:
    """Counts the matches of texts up to LANE_LENGTH. The lengths leave out the margin."""
    if shape.words == 1:  # the same call, so that the compiler drops what links the words
        return _jaro_matches(rows, shape, a_length, b_length, in_order, False)
    return _jaro_matches(rows, shape, a_length, b_length, in_order, True)


cdef inline word _jaro_matches(
    const word* rows, Shape shape, word a_length, word b_length, word* in_order, bint is_long
) noexcept nogil:
    cdef word zero = splat(a_length, 0)
    cdef word reach = not_negative((a_length >> 1) - 1) + 1
    cdef word[LANE_ROWS] alone  # the mask of "b[j] has no partner"
    cdef word[LANE_WORDS] taken
    cdef word window, free, choices, lowest, agree, b_left, to_edge
    cdef word matched = zero, ordered = zero
    cdef int j, w, start, height = shape.height - 2 * shape.margin
    cdef int words = shape.words if is_long else 1
    cdef const word* row = rows + shape.margin

    for w in range(words):
        start = w * bits_in(zero) - shape.margin  # the position in a of this word's bit 0
        taken[w] = free = low_bits(a_length - splat(zero, start)) & ~splat(zero, start < 0)
        to_edge = reach - splat(zero, start + 1)
        window, b_left = low_bits(to_edge), b_length
        for j in range(height):
            # Bit 0 is in the window for the rows less than `reach` from its position.
            to_edge += 1
            window += window
            if w == 0:
                window -= less(to_edge, reach + reach)
            else:
                window -= less(to_edge, reach + reach) & less(zero, to_edge)
            choices = row[w * shape.stride + j] & window & free
            if shape.margin:
                choices &= less(zero, b_left)
                b_left -= 1
            if w == 0:
                alone[j] = is_zero(choices)
            else:
                choices &= alone[j]
                alone[j] &= is_zero(choices)
            free ^= choices & -choices
        taken[w] ^= free
        matched += count_bits(taken[w])

    # Give the taken positions of a, lowest first, to the rows with a partner in turn.
    for w in range(words):
        free, agree = taken[w], zero
        for j in range(height):
            lowest = free & -free & ~alone[j]
            agree |= lowest & row[w * shape.stride + j]
            free ^= lowest
            if is_long:
                alone[j] |= ~is_zero(lowest)
        ordered += count_bits(agree)
    in_order[0] = ordered
    return matched


cdef inline double long_jaro(
    Text a, Text b, int32_t* position_of, int32_t* chain, uint8_t* taken, char_t* partners,
    bint rounds_once,
) noexcept nogil:
    """Jaro in linear time, where a match matrix would be quadratic.

    Each character's positions in a form a chain, counted from 1, that is used up from the left.
    `position_of` is as for match_one, and the other buffers are as long as a.
    """
    cdef int reach = max(a.length // 2 - 1, 0)
    cdef int i, j, position, matched = 0, in_order = 0
    cdef bint found
    for i in range(a.length, 0, -1):
        chain[i] = position_of[a.chars[i - 1]]
        position_of[a.chars[i - 1]] = i
    memset(taken, 0, a.length + 1)
    for j in range(b.length):
        position = position_of[b.chars[j]]
        while 0 < position <= j - reach:
            position = chain[position]
        found = <unsigned int>(position - 1) <= <unsigned int>(j + reach)
        taken[position] = found
        partners[matched] = b.chars[j]
        matched += found
        position_of[b.chars[j]] = chain[position] if found else position
    j = 0
    for i in range(a.length):
        position_of[a.chars[i]] = 0
        in_order += taken[i + 1] & (a.chars[i] == partners[j])
        j += taken[i + 1]
    return jaro_similarity(matched, in_order, a.length, b.length, rounds_once)


cdef inline int text_prefix(Text a, Text b) noexcept nogil:
    cdef int prefix = 0
    while prefix < min(b.length, MAX_PREFIX) and a.chars[prefix] == b.chars[prefix]:
        prefix += 1
    return prefix
