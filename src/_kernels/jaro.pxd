"""Jaro and Jaro-Winkler. Throughout, `a` is the longer text."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset
from matches cimport LANE_ROWS, LANE_WORDS, Shape
from stage cimport Text, char_t
from words cimport bits_in, count_bits, is_zero, less, low_bits, not_negative, splat, word

cdef enum:
    MAX_PREFIX = 4


cdef inline double jaro_similarity(
    int matched, int in_order, int a_length, int b_length
) noexcept nogil:
    """`in_order` counts the matched characters that agree when read off both texts in turn."""
    cdef double m = matched
    cdef double total = m / <double>max(a_length, 1) + m / <double>max(b_length, 1)
    total += <double>(matched - ((matched - in_order) >> 1)) / <double>max(matched, 1)
    return total / 3.0 + <double>(a_length == 0)


cdef inline double winkler_boost(double jaro, int prefix) noexcept nogil:
    cdef double boosted = jaro + <double>prefix * 0.1 * (1.0 - jaro)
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
    cdef word zero = splat(a_length, 0)
    cdef word reach = not_negative((a_length >> 1) - 1) + 1
    cdef word matched = zero
    cdef word[LANE_ROWS] waiting  # the mask of "b[j] has no partner yet"
    cdef word[LANE_ROWS] paired
    cdef word[LANE_WORDS] taken
    cdef word window, free, choices, lowest, agree, b_left = b_length
    cdef int j, w, start, height = shape.height - 2 * shape.margin
    cdef const word* row = rows + shape.margin

    for j in range(height):
        waiting[j] = paired[j] = less(zero, b_left)
        b_left -= 1
    for w in range(shape.words):
        start = w * bits_in(zero) - shape.margin  # the position in a of this word's bit 0
        taken[w] = low_bits(a_length - splat(zero, start))
        if start < 0:
            taken[w] &= ~(zero + 1)
        free = taken[w]
        window = low_bits(reach - splat(zero, start + 1))
        for j in range(height):
            window = window + window - less(splat(zero, max(j - start, start - j)), reach)
            choices = row[w * shape.stride + j] & window & waiting[j] & free
            free ^= choices & -choices
            waiting[j] &= is_zero(choices)
        taken[w] ^= free
        matched += count_bits(taken[w])

    # Give the taken positions of a, lowest first, to the paired rows in turn.
    in_order[0] = zero
    for w in range(shape.words):
        free = taken[w]
        agree = zero
        for j in range(height):
            lowest = free & -free & paired[j] & ~waiting[j]
            agree |= lowest & row[w * shape.stride + j]
            free ^= lowest
            paired[j] &= is_zero(lowest)
        in_order[0] += count_bits(agree)
    return matched


cdef inline double long_jaro(
    Text a, Text b, int32_t* position_of, int32_t* chain, uint8_t* taken, char_t* partners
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
    return jaro_similarity(matched, in_order, a.length, b.length)


cdef inline int text_prefix(Text a, Text b) noexcept nogil:
    cdef int prefix = 0
    while prefix < min(b.length, MAX_PREFIX) and a.chars[prefix] == b.chars[prefix]:
        prefix += 1
    return prefix
